import { type DiffRange, diffArgs } from '../../git/changes.ts';
import { type Hunk, hunksOf } from '../../git/hunks.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import type { Rewrites } from '../../workspace/tracked-files.ts';

/** The files in which setup undoes lines of the work, although on the base it leaves that part of the file alone. */
export async function editedByHand(
  repo: TrustedRepo,
  span: DiffRange,
  onWork?: Rewrites,
  onBase?: Rewrites,
): Promise<Set<string>> {
  const paths = new Set<string>();
  for (const [path, rewrite] of onWork ?? []) {
    const there = onBase?.get(path) ?? [];
    if (rewrite.length === 0 || there.length === 0) continue;
    const isUndone = ({ from, to, removed, added }: Hunk) =>
      !touches(there, from, removed.length) && touches(rewrite, to, added.length);
    if ((await hunksOf(repo, diffArgs(span), path)).flatMap(byLine).some(isUndone)) paths.add(path);
  }
  return paths;
}

/** Splits a hunk, since a timestamp and an edit of the next line make one. */
const byLine = ({ from, to, removed, added }: Hunk): Hunk[] =>
  Array.from({ length: Math.max(removed.length, added.length) }, (_, at) => ({
    from: from + Math.min(at, removed.length),
    to: to + Math.min(at, added.length),
    removed: removed.slice(at, at + 1),
    added: added.slice(at, at + 1),
  }));

/** Whether a rewrite changes one of `count` lines after the first `start`. An insertion touches the lines beside it. */
const touches = (rewrite: Hunk[], start: number, count: number): boolean =>
  rewrite.some(({ from, removed }) => {
    const gap = Math.max(start - from - removed.length, from - start - count);
    return gap < 0 || (gap === 0 && (count === 0 || removed.length === 0));
  });
