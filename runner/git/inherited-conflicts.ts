import type { InheritedConflict } from '../../shared/schemas/runner/work.ts';
import type { Repository } from '../../shared/system/git.ts';
import { conflictAt, droppedSides, maxConflictsTracked, objectAt } from './conflict-sides.ts';
import { pathsWithConflictMarkers } from './merge.ts';

/** Records the conflicts of the merge that a builder starts from, so that a gate can tell whether one side was lost. */
export async function inheritedConflictsIn(
  repo: Repository,
  merged: string,
  conflicts: string[],
): Promise<InheritedConflict[]> {
  const marked = new Set(await pathsWithConflictMarkers(repo, merged, conflicts));
  // A builder can overlook a conflict that has no marker, so those come first under the limit.
  const paths = [...conflicts.filter((path) => !marked.has(path)), ...marked].slice(0, maxConflictsTracked);
  return Array.fromAsync(paths, async (path) => ({
    path,
    object: await objectAt(repo, merged, path),
    ...(marked.has(path) && { sides: await conflictAt(repo, path, { merged, story: merged, target: merged }) }),
  }));
}

/** The paths in which a commit has only one side: the one that git left, or the one that the builder chose. */
export async function unresolvedIn(
  repo: Repository,
  commit: string,
  conflicts: InheritedConflict[],
): Promise<string[]> {
  const paths = new Set<string>();
  for (const { path, object, sides } of conflicts) {
    const hasOneSide = sides
      ? (await droppedSides(repo, commit, [sides])).length > 0
      : (await objectAt(repo, commit, path)) === object;
    if (hasOneSide) paths.add(path);
  }
  return [...paths];
}
