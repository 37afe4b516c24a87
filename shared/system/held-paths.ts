import type { Change } from '../schemas/runner/target.ts';
import { gitFields, type Repository } from './git.ts';
import { changedPaths, commitsTouching } from './git-history.ts';
import { mergeTrees } from './merge-trees.ts';
import { rewrittenCopyOf } from './rewritten-copy.ts';

const diffTree = ['diff-tree', '-r', '-z'];

/**
 * The paths in which the target has gained a change since `base`, and has not reverted it. It was taken from the story if some
 * commit held all of it, or is known as its copy. A like edit in only some files, such as a hotfix, may be the target's own.
 */
export async function pathsHeldByTarget(
  repository: Repository,
  change: Change,
  base: string,
  tip: string,
): Promise<{ paths: string[]; isTaken: boolean }> {
  const all = await changedPaths(repository, change.base, change.commit);
  const sinceChange = new Set(await changedPaths(repository, change.base, base));
  const paths = all.filter((path) => !sinceChange.has(path));
  const commits = paths.length > 0 ? await commitsTouching(repository, base, tip, paths) : [];
  if (commits.length === 0) return { paths: [], isTaken: false };
  const atTip = await pathsWithChange(repository, change, tip, paths);
  if (atTip.length === paths.length) return { paths, isTaken: true };

  const revert = { base: change.commit, commit: change.base };
  let held = new Set<string>();
  let wasWhole = false;
  for (const commit of new Set([...commits, tip])) {
    for (const path of await pathsWithChange(repository, revert, commit, [...held])) held.delete(path);
    if (held.size < paths.length && (await pathsWithChange(repository, change, commit, all)).length === all.length) {
      held = new Set(paths);
      wasWhole = true;
    }
  }
  const copy = !wasWhole && atTip.length > 0 ? await rewrittenCopyOf(repository, change, tip) : undefined;
  return { paths: [...held.union(new Set(atTip))], isTaken: wasWhole || Boolean(copy?.isWhole) };
}

/** Those of the paths in which a commit holds all that a change did. */
async function pathsWithChange(repository: Repository, change: Change, commit: string, paths: string[]) {
  if (paths.length === 0) return [];
  const { tree, conflicts } = await mergeTrees(repository, change.base, change.commit, commit);
  const lacking = new Set([...conflicts, ...(await changedPaths(repository, commit, tree))]);
  const unchanged = paths.filter((path) => !lacking.has(path));
  if (unchanged.length === 0 || lacking.size === 0) return unchanged;
  // Where either side has moved a file or its folder, the merge applies the change under the new name.
  const [byChange, byCommit, missing] = await Promise.all([
    renamesIn(repository, change.base, change.commit),
    renamesIn(repository, change.base, commit),
    deletedPaths(repository, change.commit, commit),
  ]);
  return unchanged.filter((path) => {
    const newNames = [byChange, byCommit].flatMap((renames) => renames.get(path) ?? []);
    return newNames.length > 0 ? !newNames.some((name) => lacking.has(name)) : !missing.has(path);
  });
}

/** The new name of each file that was moved. */
async function renamesIn(repository: Repository, from: string, to: string): Promise<Map<string, string>> {
  const fields = await gitFields(repository, [...diffTree, '--name-status', '-M', '-l0', '--diff-filter=R', from, to]);
  return new Map(fields.flatMap((path, index) => (index % 3 === 1 ? [[path, fields[index + 1] ?? '']] : [])));
}

const deletedPaths = async (repository: Repository, from: string, to: string) =>
  new Set(await gitFields(repository, [...diffTree, '--name-only', '--no-renames', '--diff-filter=D', from, to]));
