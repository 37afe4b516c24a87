import { isDeepStrictEqual } from 'node:util';
import type { Change, WorkOnTarget } from '../schemas/runner/target.ts';
import { git, gitFields, type Repository, repositoryWithEnv, unlessGitFails } from './git.ts';
import { changedPaths, containsCommit, mergeBase, pathspecOf } from './git-history.ts';
import { pathsHeldByTarget } from './held-paths.ts';
import { commitOfFiles, type MergedTree, mergeCommits, mergeTrees } from './merge-trees.ts';

/**
 * The commit after which all changes are the story's own. It is later than the work's base if people have merged the
 * target into the branch. Git's merge base will not do once the target holds a delivery, or has lost the base.
 */
export const baseOnTarget = async (repository: Repository, work: WorkOnTarget, tip: string): Promise<string> =>
  baseGiven(repository, work, await commonHistory(repository, tip, work.commit));

async function baseGiven(repository: Repository, work: WorkOnTarget, common: string | undefined): Promise<string> {
  if (!common || !(await isPastBase(repository, work, common))) return work.base;
  for (const delivery of work.deliveries.toReversed()) {
    if (!(await containsCommit(repository, common, delivery.commit))) continue;
    if (common === delivery.commit) return work.base;
    // People may have merged the target's other changes into the branch along with the delivery.
    const others = await mergeTrees(repository, delivery.commit, delivery.base, common);
    return others.conflicts.length > 0 ? work.base : commitOfFiles(repository, others.tree, [work.base]);
  }
  const fork = await mergeBase(repository, common, work.base);
  if (fork === work.base) return common;

  // The base is an earlier story's commit, which the target lacks or has as a squash.
  const both = fork ? await mergeTrees(repository, fork, work.base, common) : undefined;
  if (!both || both.conflicts.length > 0) return work.base;
  const isSquashed = (await changedPaths(repository, common, both.tree)).length === 0;
  return isSquashed ? common : commitOfFiles(repository, both.tree, [common, work.base]);
}

/** Whether the work has more of a commit of its history than its base has. An update has taken out what only a former base had. */
export async function isPastBase(repository: Repository, { base, deliveries }: WorkOnTarget, commit: string) {
  for (const each of new Set([base, ...deliveries.map((delivery) => delivery.base)]))
    if (await containsCommit(repository, each, commit)) return false;
  return true;
}

/** The merge base. Where two commits have several, this is their merge, as it is for git. */
async function commonHistory(repository: Repository, one: string, other: string): Promise<string | undefined> {
  const all = await git(repository, ['merge-base', '--all', one, other], { allowsExitCode1: true });
  let [common, ...others] = all.split('\n');
  for (const next of others) {
    const parents = [common ?? '', next];
    common = await commitOfFiles(repository, (await mergeCommits(repository, parents)).tree, parents);
  }
  return common || undefined;
}

/** The earlier states of the work that the target may have taken, oldest first. */
async function versionsOf(
  repository: Repository,
  work: WorkOnTarget,
  base: string,
  common: string | undefined,
): Promise<Change[]> {
  const { existing, commit, versions = work.deliveries } = work;
  const hasCommon = common && (await isPastBase(repository, { ...work, base }, common));
  const [merged, later]: [Change[], Change[]] = [[], []];
  const fork = existing && (await unlessGitFails(mergeBase(repository, existing.commit, existing.base)));
  if (fork) merged.push({ commit: existing.commit, base: fork });
  for (const version of versions) {
    if (version.commit === commit || !(await containsCommit(repository, commit, version.commit))) continue;
    (hasCommon && (await containsCommit(repository, common, version.commit)) ? merged : later).push(version);
  }
  // The target may have merged the branch between two of people's commits.
  return [...merged, ...(hasCommon ? [{ base, commit: common }] : []), ...later];
}

export interface MergeWithTarget extends MergedTree {
  /** The files in which the target has the same change as an earlier version, and keeps what the work has since dropped. */
  keptPaths: string[];
}

/**
 * Applies the story's changes to the target's tip. Where the target already holds an earlier version of the work, by
 * a merge or a squash, only what the story has changed since that version is applied.
 */
export async function mergeWithTarget(
  repository: Repository,
  work: WorkOnTarget,
  tip: string,
): Promise<MergeWithTarget> {
  const common = await commonHistory(repository, tip, work.commit);
  const base = await baseGiven(repository, work, common);
  const plain = await mergeTrees(repository, base, work.commit, tip);
  const versions = await versionsOf(repository, work, base, common);
  const [taken, alike] = [new Map<string, string>(), new Map<string, string>()];
  for (const version of plain.conflicts.length > 0 ? [...versions, work] : versions) {
    const { paths, isTaken } = await pathsHeldByTarget(repository, version, base, tip);
    for (const path of paths) for (const held of isTaken ? [taken, alike] : [alike]) held.set(path, version.commit);
  }
  const mergeSince = async (held: Map<string, string>) =>
    held.size === 0 ? plain : mergeTrees(repository, await treeWithVersions(repository, base, held), work.commit, tip);
  const merged = await mergeSince(taken);
  if (isDeepStrictEqual(taken, alike)) return { ...merged, keptPaths: [] };

  const ifTaken = await mergeSince(alike);
  const conflicts = new Set([...merged.conflicts, ...ifTaken.conflicts]);
  const keptPaths = (await changedPaths(repository, merged.tree, ifTaken.tree)).filter((path) => !conflicts.has(path));
  return { ...merged, keptPaths };
}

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
