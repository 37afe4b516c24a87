import { tribunalIdentity } from '../schemas/runner/commit-style.ts';
import type { Change, WorkOnTarget } from '../schemas/runner/target.ts';
import { git, gitFields, type Repository, repositoryWithEnv } from './git.ts';
import { changedPaths, commitsTouching, containsCommit, mergeBase, pathspecOf } from './git-history.ts';

const diffTree = ['diff-tree', '-r', '-z'];

export interface MergedTree {
  tree: string;
  /** The paths that git could not merge. Text files among them hold markers, with the story's side first. */
  conflicts: string[];
}

/**
 * The commit after which all changes are the story's own. It is later than the work's base if people have merged the
 * target into the branch. Git's merge base will not do once the target holds a delivery, or has lost the base.
 */
export async function baseOnTarget(repository: Repository, work: WorkOnTarget, tip: string): Promise<string> {
  const common = await mergeBase(repository, tip, work.commit);
  if (!common || (await containsCommit(repository, work.base, common))) return work.base;
  for (const { commit } of work.deliveries) if (await containsCommit(repository, common, commit)) return work.base;
  const fork = await mergeBase(repository, common, work.base);
  if (fork === work.base) return common;

  // The base is an earlier story's commit, which the target lacks or has as a squash.
  const both = fork ? await mergeTrees(repository, fork, work.base, common) : undefined;
  if (!both || both.conflicts.length > 0) return work.base;
  const isSquashed = (await changedPaths(repository, common, both.tree)).length === 0;
  return isSquashed ? common : commitOfFiles(repository, both.tree, [common, work.base]);
}

/** The states of the work that the target may have taken, oldest first. */
async function versionsOf(repository: Repository, work: WorkOnTarget, base: string, tip: string): Promise<Change[]> {
  const { existing, commit, versions = work.deliveries } = work;
  const common = await mergeBase(repository, tip, commit);
  const hasCommon = common && !(await containsCommit(repository, base, common));
  const [merged, later]: [Change[], Change[]] = [[], []];
  if (existing && (await containsCommit(repository, existing.commit, existing.base))) merged.push(existing);
  for (const version of versions) {
    if (version.commit === commit || !(await containsCommit(repository, commit, version.commit))) continue;
    (hasCommon && (await containsCommit(repository, common, version.commit)) ? merged : later).push(version);
  }
  // The target may have merged the branch between two of people's commits.
  return [...merged, ...(hasCommon ? [{ base, commit: common }] : []), ...later, work];
}

/**
 * Applies the story's changes to the target's tip. Where the target already holds an earlier version of a file, by
 * a merge, a squash or a copy, only what the story has changed since that version is applied.
 */
export async function mergeWithTarget(repository: Repository, work: WorkOnTarget, tip: string): Promise<MergedTree> {
  const base = await baseOnTarget(repository, work, tip);
  const plain = await mergeTrees(repository, base, work.commit, tip);
  const byTarget = new Set(await changedPaths(repository, base, tip));
  const held = new Map<string, string>();
  for (const earlier of await versionsOf(repository, work, base, tip)) {
    const suspects = new Set([...plain.conflicts, ...(await changedPaths(repository, earlier.commit, work.commit))]);
    const paths = await pathsHeldByTarget(repository, earlier, base, tip, suspects.intersection(byTarget));
    for (const path of paths) held.set(path, earlier.commit);
  }
  if (held.size === 0) return plain;
  return mergeTrees(repository, await treeWithVersions(repository, base, held), work.commit, tip);
}

/** Those of the paths in which some commit of the target, after `base`, holds all that a change did, and none has reverted it. */
async function pathsHeldByTarget(
  repository: Repository,
  change: Change,
  base: string,
  tip: string,
  among: Set<string>,
) {
  if (among.size === 0) return [];
  const paths = (await changedPaths(repository, change.base, change.commit)).filter((path) => among.has(path));
  const sinceChange = new Set(await changedPaths(repository, change.base, base));
  const candidates = paths.filter((path) => !sinceChange.has(path));
  const atTip = await pathsWithChange(repository, change, tip, candidates);
  const open = candidates.filter((path) => !atTip.includes(path));
  if (open.length === 0) return atTip;
  const revert = { base: change.commit, commit: change.base };
  const held = new Set<string>();
  for (const commit of new Set([...(await commitsTouching(repository, base, tip, open)), tip])) {
    for (const path of await pathsWithChange(repository, revert, commit, [...held])) held.delete(path);
    const lacking = open.filter((path) => !held.has(path));
    for (const path of await pathsWithChange(repository, change, commit, lacking)) held.add(path);
  }
  return [...atTip, ...held];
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

/** The base's tree, with each of these paths as it is in the commit that is given for it. */
async function treeWithVersions(repository: Repository, base: string, versions: Map<string, string>): Promise<string> {
  const withIndex = repositoryWithEnv(repository, { GIT_INDEX_FILE: `${repository.cwd}/merge-base.index` });
  await git(withIndex, ['read-tree', base]);
  let input = '';
  for (const [path, commit] of versions) {
    const [entry] = await gitFields(repository, ['ls-tree', '-z', '--full-tree', commit, '--', ...pathspecOf([path])]);
    input += `${entry ?? `0 ${'0'.repeat(base.length)}\t${path}`}\0`;
  }
  await git(withIndex, ['update-index', '-z', '--index-info'], { input });
  return git(withIndex, ['write-tree']);
}

/** Git 2.38 cannot be given a merge base, so each side's files are merged as a child of the base's. */
export async function mergeTrees(
  repository: Repository,
  base: string,
  story: string,
  target: string,
): Promise<MergedTree> {
  const root = await commitOfFiles(repository, base, []);
  const sides = await Promise.all([story, target].map((side) => commitOfFiles(repository, side, [root])));
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ...sides];
  const [tree = '', ...conflicts] = await gitFields(repository, args, { allowsExitCode1: true });
  return { tree, conflicts };
}

function commitOfFiles(repository: Repository, files: string, parents: string[]): Promise<string> {
  const identity = [`user.name=${tribunalIdentity.name}`, `user.email=${tribunalIdentity.email}`];
  const writer = { ...repository, settings: [...(repository.settings ?? []), ...identity] };
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Copy', ...parents.flatMap((parent) => ['-p', parent])];
  return git(writer, [...args, `${files}^{tree}`]);
}
