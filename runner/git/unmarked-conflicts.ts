import type { UnmarkedConflict } from '../../shared/schemas/runner/work.ts';
import type { Repository } from '../../shared/system/git.ts';
import { pathsWithConflictMarkers } from './merge.ts';
import { maxConflictsTracked, objectAt } from './merge-target.ts';

/** Of a merge's conflicts, those in which git kept one side and wrote no marker, so that a builder can overlook them. */
export async function unmarkedConflictsIn(
  repo: Repository,
  merged: string,
  conflicts: string[],
): Promise<UnmarkedConflict[]> {
  const marked = new Set(await pathsWithConflictMarkers(repo, merged, conflicts));
  const paths = conflicts.filter((path) => !marked.has(path)).slice(0, maxConflictsTracked);
  return Array.fromAsync(paths, async (path) => ({ path, object: await objectAt(repo, merged, path) }));
}

/** The paths that a commit still has as the merge left them. */
export async function unresolvedIn(repo: Repository, commit: string, conflicts: UnmarkedConflict[]): Promise<string[]> {
  const paths = new Set<string>();
  for (const { path, object } of conflicts) if ((await objectAt(repo, commit, path)) === object) paths.add(path);
  return [...paths];
}
