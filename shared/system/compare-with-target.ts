import { basename } from 'node:path';
import type { BranchChanges, Merged, TargetSeen, WorkOnTarget } from '../schemas/runner/target.ts';
import { arrivalOf } from './arrival-on-target.ts';
import { git, type Repository, repositoryWithSettings, unlessGitFails } from './git.ts';
import { changedPaths, commitsTouching, containsCommit, hasCommit, revList, statusesOfPaths } from './git-history.ts';
import { type MergedTree, mergeTrees } from './merge-trees.ts';
import { isPastBase, mergeWithTarget } from './merge-with-target.ts';
import { type Copy, rewrittenCopyOf } from './rewritten-copy.ts';

const maxListed = 20;

/**
 * Says whether work is behind its target, conflicts with it, or has reached it. It writes only loose objects. A caller
 * that compares many stories can share `pathsByTarget` among those that have one base.
 */
export async function compareWithTarget(
  repository: Repository,
  work: WorkOnTarget,
  tip: string,
  pathsByTarget = () => changedPaths(repository, work.base, tip),
): Promise<TargetSeen> {
  const { commit, base } = work;
  const upToDate = { commit, tip, behind: false, conflicts: [] };
  if (tip === base) return upToDate;
  const common = await unlessGitFails(git(repository, ['merge-base', tip, commit]));
  if (common === commit) {
    const first = await arrivalOf(repository, commit, tip, work.target);
    const merged = await mergedAt(repository, work, first, tip);
    // A later story that went on without this one brings its commit into the history, and none of its changes.
    if (merged.isVerifiedTree || !(await lacksAllOf(repository, work, first))) return { ...upToDate, merged };
  }
  if (common === tip && (await containsCommit(repository, tip, base)) && (await isPastBase(repository, work, tip)))
    return { ...upToDate, ...(work.deliveries.some((each) => each.commit === tip) && { partialCopy: tip }) };

  const { conflicts, copy } = await tryMerge(repository, work, tip, common, pathsByTarget());
  if (copy?.isWhole) return { ...upToDate, merged: await mergedAt(repository, work, copy.id, tip) };
  return { ...upToDate, behind: true, conflicts: conflicts.slice(0, maxListed), ...(copy && { partialCopy: copy.id }) };
}

/** Finds the conflicts with a target that has moved, and the copy of the work that it may hold. */
async function tryMerge(
  repository: Repository,
  work: WorkOnTarget,
  tip: string,
  common: string | undefined,
  pathsByTarget: Promise<string[]>,
): Promise<{ conflicts: string[]; copy?: Copy }> {
  const { base, commit, isStacked } = work;
  const [byStory, byTarget] = await Promise.all([
    statusesOfPaths(repository, base, commit),
    pathsByTarget.then((paths) => new Set(paths)),
  ]);
  // A list may compare many stories, and most share no file with what the target has gained. People may have put new
  // files elsewhere, though, or taken an earlier delivery that changed others.
  const names = new Set(byTarget.values().map((path) => basename(path)));
  const mayHaveMoved = byStory.entries().some(([path, status]) => status === 'A' && names.has(basename(path)));
  if (byTarget.isDisjointFrom(byStory) && !mayHaveMoved) {
    const onlyAdds = byStory.values().every((status) => status === 'A');
    const mayBeCopied = common !== commit && (onlyAdds || work.deliveries.length > 1);
    return { conflicts: [], copy: mayBeCopied ? await editedCopy(repository, work, tip) : undefined };
  }
  const merge = await mergeWithTarget(repository, work, tip);
  const { conflicts } = merge;
  // Git asks before it puts a new file into a folder that was moved, and people mostly agree.
  const agreeing = repositoryWithSettings(repository, 'merge.directoryRenames=true');
  const agreed = mayHaveMoved && conflicts.length > 0 ? await mergeWithTarget(agreeing, work, tip) : merge;
  const lacking = new Set(await changedPaths(repository, tip, agreed.tree));
  // After a squash, people may have moved or deleted a file that the work added.
  const mayHoldAll = agreed.conflicts.length === 0 && lacking.isDisjointFrom(byTarget);
  // Work that takes back some of an earlier story's adds nothing to a target that has neither, so it must hold both.
  const whole = isStacked && common ? { base: common, commit, deliveries: [] } : work;
  const id = mayHoldAll && ((await firstCopy(repository, whole, tip)) ?? (!isStacked && lacking.size === 0 && tip));
  const isCopy = id && !(await mayHoldUnfixedWork(repository, work, id));
  return { conflicts, copy: isCopy ? { id, isWhole: true } : await editedCopy(repository, work, tip) };
}

/** A clone lacks work that was reviewed uncommitted, so anything else that a commit brings may be what the fix removed. */
async function mayHoldUnfixedWork(repository: Repository, { existing, base, commit }: WorkOnTarget, other: string) {
  if (!existing || (await hasCommit(repository, existing.commit))) return false;
  return !(await addsNothing(repository, await mergeTrees(repository, base, commit, `${other}^`), other));
}

/** Undefined if the branch holds nothing that the commit lacks. */
export async function changesOnBranch(
  repository: Repository,
  commit: string,
  branchTip: string,
): Promise<BranchChanges | undefined> {
  if (branchTip === commit) return undefined;
  const addedCommits = await revList(repository, `-${maxListed}`, '--first-parent', `${commit}..${branchTip}`);
  return { addedCommits, ...(!(await containsCommit(repository, branchTip, commit)) && { isRewritten: true }) };
}

const addsNothing = async (repository: Repository, { tree, conflicts }: MergedTree, commit: string) =>
  conflicts.length === 0 && (await changedPaths(repository, commit, tree)).length === 0;

async function lacksAllOf(repository: Repository, { base, commit }: WorkOnTarget, other: string): Promise<boolean> {
  const [byStory, byOther] = await Promise.all([commit, other].map((side) => changedPaths(repository, base, side)));
  if (new Set(byStory).isDisjointFrom(new Set(byOther))) return true;
  return addsNothing(repository, await mergeTrees(repository, commit, base, other), other);
}

/** `first` is the target's first commit that holds the work. */
async function mergedAt(repository: Repository, work: WorkOnTarget, first: string, tip: string): Promise<Merged> {
  const commit = (await lastAddedCommit(repository, work, first, tip)) ?? first;
  return { commit, isVerifiedTree: (await changedPaths(repository, work.commit, commit)).length === 0 };
}

/** A fast-forward or a rebase puts what people added to the branch after the work, so that merge ends with their commits. */
async function lastAddedCommit(repository: Repository, work: WorkOnTarget, first: string, tip: string) {
  const { commit, addedCommits = [] } = work;
  if (addedCommits.length === 0) return undefined;
  const isMergeCommit = first !== commit && (await containsCommit(repository, first, commit));
  for (const added of isMergeCommit ? [] : addedCommits) {
    if (await containsCommit(repository, tip, added))
      return (await containsCommit(repository, added, first))
        ? arrivalOf(repository, added, tip, work.target)
        : undefined;
    // Git may have removed the commits of a deleted branch.
    if (!(await containsCommit(repository, added, work.base))) continue;
    const holdsAdded = async (other: string) =>
      addsNothing(repository, await mergeTrees(repository, commit, added, other), other);
    if (await holdsAdded(first)) return undefined;
    for (const other of await commitsTouching(repository, first, tip, await changedPaths(repository, commit, added)))
      if (await holdsAdded(other)) return other;
  }
  return undefined;
}

/** The squash, or the last commit of the rebase, that brought the work into the target. */
async function firstCopy(repository: Repository, work: WorkOnTarget, tip: string): Promise<string | undefined> {
  const paths = await changedPaths(repository, work.base, work.commit);
  if (paths.length === 0) return undefined;
  for (const commit of await commitsTouching(repository, work.base, tip, paths))
    if (await addsNothing(repository, await mergeWithTarget(repository, work, commit), commit)) return commit;
  return undefined;
}

/** The same, where people changed the work on the way or since, as they do to resolve a conflict or drop a file. */
async function editedCopy(repository: Repository, work: WorkOnTarget, tip: string) {
  const copy = await rewrittenCopyOf(repository, work, tip);
  const isReverted =
    copy && (await addsNothing(repository, await mergeTrees(repository, copy.id, `${copy.id}^`, tip), tip));
  return isReverted ? undefined : copy;
}
