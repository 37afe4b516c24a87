import type { RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import { compareWithTarget } from '../../shared/system/compare-with-target.ts';
import { containsCommit } from '../../shared/system/git-history.ts';
import type { JobContext } from '../context/run-context.ts';
import { RunFailure } from '../context/run-failure.ts';
import { fetchInputs } from '../git/bundle.ts';
import { fetchTip } from '../git/fetch.ts';
import { refusePurgedCommits } from '../git/purged.ts';
import { push } from '../git/push.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';

/** Pushes the verified commit. Nothing is checked out, so none of its code can run. */
export async function deliver(
  run: JobContext,
  repo: TrustedRepo,
  runSpec: Extract<RunSpec, { kind: 'deliver' }>,
): Promise<void> {
  const { input, branch } = runSpec;
  await fetchInputs(repo, run.api, [input]);
  await refusePurgedCommits(repo, { ...run.source, ...runSpec, commit: input.commit });
  const { unlessBehind } = runSpec;
  const tip = unlessBehind && (await fetchTip(repo, repo.remote, unlessBehind.target));
  const seen = tip ? await compareWithTarget(repo, unlessBehind.work, tip) : undefined;
  if (seen?.behind) {
    run.record({ target: seen });
    return run.log(`The target has moved to ${tip}, so the work is updated first.\n`);
  }
  if (runSpec.madeOn) await refuseIfReset(repo, branch, runSpec.madeOn);
  await push(repo, input.commit, branch, runSpec);
  run.log(`Pushed ${input.commit} to ${branch}.\n`);
  const { github } = run.runEnvironment;
  if (github) await (await import('./pull-request.ts')).openOrUpdatePullRequest(run, repo, github, runSpec);
}

/** Git would take the push, and so bring back the commits that people dropped. */
async function refuseIfReset(repo: TrustedRepo, branch: string, madeOn: string): Promise<void> {
  const tip = await fetchTip(repo, repo.remote, branch);
  if (tip && tip !== madeOn && (await containsCommit(repo, madeOn, tip)))
    throw new RunFailure(
      'diverged',
      `The branch ${branch} was reset, and has lost commits that the verified commit has.`,
    );
}
