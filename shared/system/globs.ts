import picomatch from 'picomatch';

/**
 * Finds the last of the globs that matches a path, as it was written. Globs count from the repository's root, and one
 * that names a folder covers all in it.
 */
export function lastMatchingGlob(globs: string[]): (path: string) => string | undefined {
  const rules = globs.map((glob) => {
    const pattern = glob.replace(/^!?(\.?\/)?/, '').replace(/\/$/, '') || '**';
    // Folders such as `(auth)` and `[...slug]` are common, and as patterns they would not match themselves.
    const readings = [pattern, pattern.replace(/[()[\]]/g, '\\$&')].flatMap((each) => [each, `${each}/**`]);
    return { glob, matches: picomatch(readings, { dot: true }) };
  });
  // A glob's wildcards stop at a line end, which a file name may hold.
  return (path) => rules.findLast(({ matches }) => matches(path.replace(/[\n\r\u2028\u2029]/g, ' ')))?.glob;
}

/** Whether the globs cover a path. One that starts with "!" takes it out again. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const globOf = lastMatchingGlob(globs);
  return (path) => globOf(path)?.startsWith('!') === false;
}
