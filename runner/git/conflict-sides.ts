import { hash } from 'node:crypto';
import type { Conflict, DroppedSide } from '../../shared/schemas/runner/work.ts';
import { git, type Repository } from '../../shared/system/git.ts';
import { isLockFile } from '../workspace/lock-files.ts';

type Hunk = NonNullable<Conflict['hunks']>[number];

export const maxConflictsTracked = 100;
const maxHunksTracked = 6;
const maxLinesTracked = 4;

/** An empty string if the path does not exist. */
export const objectAt = (repo: Repository, tree: string, path: string) =>
  git(repo, ['rev-parse', '--quiet', '--verify', `${tree}:${path}`], { allowsExitCode1: true });

/** A merge of three commits may put one hunk inside another. This matches only those with none inside. */
const innermostHunk =
  /^<{7} [0-9a-f]{40}.*\r?\n((?:(?!<{7} )[^\n]*\n)*?)={7}\r?\n((?:(?!<{7} )[^\n]*\n)*?)>{7} [0-9a-f]{40}.*\r?\n/gm;

/** Replaces each hunk with what `resolve` makes of its two sides. */
function resolveHunks(text: string, resolve: (story: string, target: string) => string): string {
  const resolved = text.replace(innermostHunk, (_, story, target) => resolve(story, target));
  return resolved === text ? text : resolveHunks(resolved, resolve);
}

const encoding = 'latin1';

/** An empty string if the object is missing, or is not a file. */
async function textOf(repo: Repository, object: string): Promise<string> {
  const isFile = object && (await git(repo, ['cat-file', '--batch-check'], { input: object })).includes(' blob ');
  // `git` drops the last line break, so this asks for a format that ends in one more.
  return isFile ? (await git(repo, ['cat-file', '--batch='], { input: object, encoding })).slice(1) : '';
}

/** Spaces are left out, since a fix may indent or format a line that it keeps. */
const hashedLinesOf = (text: string): Set<string> =>
  new Set(text.split('\n').flatMap((line) => (line.trim() ? hash('sha1', line.replace(/\s/g, '')).slice(0, 8) : [])));

/** Works out what a file would be if its conflict were resolved by taking one side, whole or hunk by hunk. */
export async function conflictAt(
  repo: Repository,
  path: string,
  trees: Record<'merged' | 'story' | 'target', string> & { base?: string },
) {
  const text = await textOf(repo, await objectAt(repo, trees.merged, path));
  const onBase = trees.base ? await textOf(repo, await objectAt(repo, trees.base, path)) : '';
  const takingOnly = async (tree: string, input: string) => {
    const byHunk = input === text ? [] : [await git(repo, ['hash-object', '--stdin'], { input, encoding })];
    return [await objectAt(repo, tree, path), ...byHunk];
  };
  return {
    path,
    storyOnly: await takingOnly(
      trees.story,
      resolveHunks(text, (story) => story),
    ),
    targetOnly: await takingOnly(
      trees.target,
      resolveHunks(text, (_, target) => target),
    ),
    // A lock file that is made anew rightly has one side of many a hunk.
    hunks: isLockFile(path) ? [] : distinctLinesOfHunks(text, hashedLinesOf(onBase)),
  } satisfies Conflict;
}

/** For each hunk, the lines that only one of its sides has. */
function distinctLinesOfHunks(text: string, onBase: Set<string>): Hunk[] {
  const outside = hashedLinesOf(resolveHunks(text, () => ''));
  const hunks: Hunk[] = [];
  resolveHunks(text, (storyText, targetText) => {
    const [ofStory, ofTarget] = [hashedLinesOf(storyText), hashedLinesOf(targetText)];
    const own = [ofStory.difference(ofTarget), ofTarget.difference(ofStory)];
    const [story = [], target = []] = own.map((lines) => [...lines.difference(outside)].slice(0, maxLinesTracked));
    // A side with no lines of its own has deleted some of the base's, or else has only added what the other has too.
    const isDeletion = own.some(({ size }) => size === 0) && [...story, ...target].some((line) => onBase.has(line));
    if (isDeletion || (story.length > 0 && target.length > 0)) hunks.push({ story, target });
    return storyText + targetText;
  });
  return hunks.slice(0, maxHunksTracked);
}

/** The sides that a commit drops, by keeping only the other side of a file or of one of its hunks. */
export async function droppedSides(repo: Repository, commit: string, conflicts: Conflict[]): Promise<DroppedSide[]> {
  const dropped = new Map<string, DroppedSide>();
  for (const { path, storyOnly, targetOnly, hunks = [] } of conflicts) {
    const object = await objectAt(repo, commit, path);
    const kept = hashedLinesOf(await textOf(repo, object));
    const keepsOnly = (one: string[], other: string[]) =>
      kept.isSupersetOf(new Set(one)) && kept.isDisjointFrom(new Set(other));
    // A side that deleted the file has no hunks, and is dropped by any file in that place.
    const undoesDeletion = (side: string[]) => object !== '' && side.length === 1 && side[0] === '';
    const isStorys = storyOnly.includes(object) || undoesDeletion(targetOnly);
    const isTargets = targetOnly.includes(object) || undoesDeletion(storyOnly);
    if ((isStorys && !isTargets) || hunks.some(({ story, target }) => keepsOnly(story, target)))
      dropped.set(`target ${path}`, { path, side: 'target' });
    if ((isTargets && !isStorys) || hunks.some(({ story, target }) => keepsOnly(target, story)))
      dropped.set(`story ${path}`, { path, side: 'story' });
  }
  return [...dropped.values()];
}
