import type { DeliveredBranch, RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import { containsCommit, mergeBase } from '../../shared/system/git-history.ts';
import { baseOnTarget } from '../../shared/system/merge-with-target.ts';
import type { RunApi } from '../api/run-api.ts';
import { fetchInputs } from '../git/bundle.ts';
import { parentsIfOurs } from '../git/commit.ts';
import { fetchTip } from '../git/fetch.ts';
import { merge, mergeChangesOntoTip, pathsWithConflictMarkers } from '../git/merge.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';

export type BuildSpec = Extract<RunSpec, { kind: 'build' }>;

export interface StartingCommit {
  /** The commit that the work is diffed against. */
  base: string;
  /** The parent of the work's commit: the base or, after a delivery, the branch's tip. */
  parent: string;
  /** The commit that is checked out for the builder. */
  commit: string;
  conflicts: string[];
}

export async function findStartingCommit(
  api: RunApi,
  repo: TrustedRepo,
  { agent, baseInputs, inputs, delivered, rejected }: BuildSpec,
  target: string | undefined,
): Promise<StartingCommit> {
  await fetchInputs(repo, api, [
    ...baseInputs,
    ...inputs,
    ...[delivered, rejected].flatMap((other) => other?.input ?? []),
  ]);
  // The root's bundle may become the last copy of accepted work, so it needs no other bundle.
  if (!agent.job.isRoot) repo.storedWork.push(...[...baseInputs, ...inputs].filter(({ bundle }) => bundle));
  const base = await merge(repo, baseInputs.length > 0 ? baseInputs.map(({ commit }) => commit) : [repo.base]);
  const work = inputs.map(({ commit }) => commit);
  const start = delivered
    ? await startOnBranch(repo, delivered, base.commit, work, target)
    : { ...(await merge(repo, [base.commit, ...work])), base: base.commit, parent: base.commit };
  const unresolved =
    start.commit === base.commit ? base.conflicts : await pathsWithConflictMarkers(repo, start.commit, base.conflicts);
  const ofUpdate = await pathsWithConflictMarkers(repo, start.commit, agent.job.merge?.conflicts ?? []);
  return { ...start, conflicts: [...new Set([...unresolved, ...start.conflicts, ...ofUpdate])] };
}

/** The fix of an update merges the target as the update did, unless people have done that. */
export async function mergesBase(repo: TrustedRepo, base: string, parent: string, delivered?: DeliveredBranch) {
  if (!delivered?.mergesBase || base === parent) return false;
  return parent === delivered.input.commit || !(await containsCommit(repo, parent, base));
}

/** After a delivery, the work goes on from the branch as people have left it. */
async function startOnBranch(
  repo: TrustedRepo,
  { branch, input, madeOn: known, deliveries = [] }: DeliveredBranch,
  base: string,
  work: string[],
  target: string | undefined,
): Promise<StartingCommit> {
  const parent = (await fetchTip(repo, repo.remote, branch)) ?? input.commit;
  const madeOn = work[0] ? (known ?? (await parentOfWork(repo, work[0]))) : input.commit;
  const start = work[0] ? await mergeChangesOntoTip(repo, parent, madeOn, work) : { commit: parent, conflicts: [] };
  const isAsDelivered = parent === input.commit && parent === madeOn;
  if (isAsDelivered) return { ...start, base, parent };

  const targetTip = (target && (await fetchTip(repo, repo.remote, target))) || repo.base;
  const hadOfBase = await mergeBase(repo, madeOn, base);
  // People have rebased the branch or undone a merge, so against the old base the work would seem to undo commits.
  if (hadOfBase && !(await containsCommit(repo, parent, hadOfBase))) {
    if (hadOfBase === base) return { ...start, base: (await mergeBase(repo, parent, targetTip)) ?? base, parent };
    if (await containsCommit(repo, targetTip, hadOfBase)) {
      const restored = await merge(repo, [start.commit, hadOfBase]);
      return { commit: restored.commit, conflicts: [...start.conflicts, ...restored.conflicts], base, parent };
    }
  }
  // If people have merged the target into the branch, its changes are still not the story's.
  const later = await baseOnTarget(repo, { commit: start.commit, base, deliveries }, targetTip);
  return { ...start, base: (await containsCommit(repo, targetTip, later)) ? later : base, parent };
}

/** Returns the commit's parent, or the commit itself if it is a person's, as when a builder changed nothing. */
async function parentOfWork(repo: TrustedRepo, commit: string): Promise<string> {
  return (await parentsIfOurs(repo, commit))?.[0] ?? commit;
}
