import type { RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { TargetSeen } from '../../shared/schemas/runner/target.ts';
import { changesOnBranch, compareWithTarget } from '../../shared/system/compare-with-target.ts';
import { containsCommit } from '../../shared/system/git-history.ts';
import type { JobContext } from '../context/run-context.ts';
import { RunFailure } from '../context/run-failure.ts';
import { fetchInputs } from '../git/bundle.ts';
import { fastForward } from '../git/fast-forward.ts';
import { fetchTip } from '../git/fetch.ts';
import { fetchTarget } from '../git/merge-target.ts';
import { push } from '../git/push.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';

type LandSpec = Extract<RunSpec, { kind: 'land' }>;

/** Moves the target to the verified commit, unless it has moved on. None of the repository's code runs. */
export async function land(run: JobContext, repo: TrustedRepo, runSpec: LandSpec): Promise<void> {
  const { target, work, input, existing, branch } = runSpec;
  await fetchInputs(repo, run.api, existing ? [input, existing] : [input]);
  const githubModule = run.runEnvironment.github && (await import('./merge-pull-request.ts'));
  const onGithub = await githubModule?.openPullRequestLanding(run, runSpec);
  const branchTip = await fetchTip(repo, repo.remote, branch);
  const branchChanges = branchTip ? await changesOnBranch(repo, work.commit, branchTip) : undefined;
  const readTarget = async (): Promise<TargetSeen> => ({
    ...(await compareWithTarget(repo, { ...work, ...branchChanges }, await fetchTarget(repo, target))),
    branchTip,
    branchChanges,
  });

  let seen = await readTarget();
  // Later commits may have changed the same lines, and then only the merge's own commit shows the work.
  const mergeCommit = onGithub?.mergeCommit;
  if (!seen.merged && mergeCommit && (await containsCommit(repo, seen.tip, mergeCommit)))
    seen.merged = (await compareWithTarget(repo, work, mergeCommit)).merged;
  if (!seen.merged) {
    onGithub?.waitIfQueued();
    if (branchChanges) throw new RunFailure('diverged', `The branch ${branch} was changed after it was verified.`);
    await refuseRemovedBases(repo, runSpec, seen.tip);
  }
  if (!seen.merged && !seen.behind) {
    if (!branchTip) await push(repo, work.commit, branch);
    // Whatever the push says, only the target itself shows whether it arrived, or was overtaken.
    const [outcome] = await Promise.allSettled([onGithub ? onGithub.merge() : fastForward(repo, work.commit, target)]);
    seen = await readTarget();
    if (outcome.status === 'rejected' && !seen.merged && !seen.behind) throw outcome.reason;
  }
  run.record({ target: seen });
  run.log(seen.merged ? `${target} holds the work, at ${seen.merged.commit}.\n` : `${target} is at ${seen.tip}.\n`);
}

/** A delivered branch keeps its history, so landing it would bring back a commit that people removed from the target. */
async function refuseRemovedBases(repo: TrustedRepo, { work, target, bases }: LandSpec, tip: string): Promise<void> {
  for (const base of bases) {
    if ((await containsCommit(repo, tip, base)) || !(await containsCommit(repo, work.commit, base))) continue;
    const fix = `Put it back and retry, or cancel the story and submit it again.`;
    throw new RunFailure('unusable', `${target} no longer holds ${base}, and landing would bring it back. ${fix}`);
  }
}
