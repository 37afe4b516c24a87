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

/**
 * The protections that cover none of the paths, each with a path that it would cover if it counted from a subfolder. A
 * config may well protect a file that does not exist yet, so a glob that is not the story's own is listed only with such a path.
 */
export function unmatchedGlobs(paths: string[], own: string[], ofConfig: string[]) {
  return [...new Set([...own, ...ofConfig])]
    .filter((glob) => !glob.startsWith('!') && !paths.some(globMatcher([glob])))
    .map((glob) => ({ glob, deeper: paths.find(globMatcher([`**/${glob.replace(/^\.?\//, '')}`])) }))
    .filter(({ glob, deeper }) => deeper || own.includes(glob));
}
