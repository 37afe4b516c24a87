import picomatch from 'picomatch';
import { isAnyDepthGlob } from '../schemas/story/any-depth-glob.ts';

const maxRangeLength = 10_000;

/** `{08..12}` as in bash. Picomatch would take it for a range of single characters, which is right only for letters. */
function expandRange(one: string, other: string): string {
  const [from = '', to = ''] = [one, other].toSorted((a, b) => a.length - b.length || (a < b ? -1 : 1));
  if (/^([a-z]{2}|[A-Z]{2})$/.test(from + to)) return `[${from}-${to}]`;
  if (!/^\d+ \d+$/.test(`${from} ${to}`)) return RegExp.escape(`{${one}..${other}}`);
  const length = Number(to) - Number(from) + 1;
  // A longer one, such as a range of dates, covers all numbers of as many digits.
  if (length > maxRangeLength) return `\\d{${from.length},${to.length}}`;
  return `(?:${Array.from({ length }, (_, step) => `${Number(from) + step}`.padStart(from.length, '0')).join('|')})`;
}

/** Splits `{tests/,./docs}`, since each of its paths must be read as a glob of its own. Picomatch does the other braces. */
function alternativesOf(glob: string, depth = 3): string[] {
  const [group] = (depth > 0 && glob.match(/\{(?=[^{}]*,)(?=[^{}]*\/)[^{}]*\}/)) || [];
  if (!group) return [glob];
  const parts = group
    .slice(1, -1)
    .split(/, */)
    .filter((part) => part || group !== glob);
  return parts.flatMap((part) =>
    alternativesOf(
      glob.replace(group, () => part),
      depth - 1,
    ),
  );
}

function readingsOf(glob: string): string[] {
  const fromRoot = glob.replace(/^\.?\//, '').replace(/\/$/, '') || '**';
  // In a GitHub workflow's filters, `tests/**.py` covers subfolders too.
  const pattern = fromRoot.replace(/(?<=^|\/)\*\*(?=[^*/])/g, '**/*').replace(/, +(?=[^{]*\})/g, ',');
  // Folders such as `(auth)` and `[...slug]` are common, and as patterns they would not match themselves.
  const literals = [/[()[\]]/g, /[()]/g].map((brackets) => pattern.replace(brackets, '\\$&'));
  return [...new Set([pattern, ...literals])].flatMap((each) => [each, `${each}/**`]);
}

/**
 * Finds the last of the globs that matches a path, as it was written. Globs count from the repository's root, and one
 * that names a folder covers all in it. `asMeant` holds the pattern to use for each.
 */
export function lastMatchingGlob(globs: string[], asMeant = globs): (path: string) => string | undefined {
  const rules = asMeant.map((glob, index) => {
    const readings = alternativesOf(glob.replace(/^!/, '')).flatMap(readingsOf);
    return { glob: globs[index], matches: picomatch(readings, { dot: true, posix: true, expandRange }) };
  });
  // A glob's wildcards stop at a line end, which a file name may hold.
  return (path) => rules.findLast(({ matches }) => matches(path.replace(/[\n\r\u2028\u2029]/g, ' ')))?.glob;
}

/** The same for protections, of which one like `*.lock` applies at any depth. In subfolders, `!*.lock` lifts that glob and no other. */
export function lastMatchingProtection(globs: string[]): (path: string) => string | undefined {
  const asMeant = globs.map((glob, index) =>
    isAnyDepthGlob(glob) && !globs.includes(`!${glob}`, index) ? `**/${glob}` : glob,
  );
  const globOf = lastMatchingGlob(globs, asMeant);
  // A submodule is one path, so a protection of files inside it holds for the whole of it.
  return (path) => globOf(path) ?? globs.findLast((glob) => glob.replace(/^\.?\//, '').startsWith(`${path}/`));
}

/** Whether the protections cover a path. One that starts with "!" takes it out again. */
export function globMatcher(globs: string[]): (path: string) => boolean {
  const globOf = lastMatchingProtection(globs);
  return (path) => globOf(path)?.startsWith('!') === false;
}

/**
 * The protections that cover none of the paths. `deeper` is a path that one would cover if it counted from a subfolder, and
 * `similar` one that it would cover but for a slip. A config may well protect a file that does not exist yet, so a glob
 * that is not the story's own is listed only with such a path.
 */
export function unmatchedGlobs(paths: string[], own: string[], ofConfig: string[]) {
  // A subfolder's config has each of its globs twice: as written, and counted from that folder.
  const spellingsOf = (glob: string) => [
    glob,
    ...ofConfig.filter((other) => !other.startsWith('!') && other.endsWith(`/${glob.replace(/^\.?\//, '')}`)),
  ];
  return [...new Set([...own, ...ofConfig])]
    .filter(
      (glob) => !glob.startsWith('!') && !paths.some(globMatcher(own.includes(glob) ? [glob] : spellingsOf(glob))),
    )
    .map((glob) => ({
      glob,
      deeper: paths.find(globMatcher([`**/${glob.replace(/^\.?\//, '')}`])),
      similar: paths.find(looseMatcher(glob)),
    }))
    .filter(({ glob, deeper, similar }) => deeper || similar || own.includes(glob));
}

/** Overlooks case, plurals, the two spellings of `.yaml`, backslashes, and several globs in one item. */
function looseMatcher(glob: string): (path: string) => boolean {
  const loosely = (text: string) =>
    text
      .toLowerCase()
      .replace(/\.yml$/, '.yaml')
      .replace(/(?<=(?:^|\/)[\w-]+)s(?=\/|$)/g, '');
  const parts = glob.replaceAll('\\', '/').split(/[\s,]+(?![^{]*\})/);
  const matches = globMatcher([glob, ...parts].filter(Boolean).map(loosely));
  return (path) => matches(loosely(path));
}
