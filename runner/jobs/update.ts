import type { RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import { compareWithTarget } from '../../shared/system/compare-with-target.ts';
import type { JobContext } from '../context/run-context.ts';
import { fetchInputs } from '../git/bundle.ts';
import { commitOfMerge, fetchTarget } from '../git/merge-target.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { gateWork } from './gate-work.ts';
import { uploadWork } from './upload-work.ts';

/** Merges the target's tip into the work, and runs the gate on the result. No agent runs. */
export async function update(run: JobContext, repo: TrustedRepo, runSpec: Extract<RunSpec, { kind: 'update' }>) {
  const { target, input, existing, leftOut = [] } = runSpec;
  await fetchInputs(repo, run.api, existing ? [input, existing] : [input]);
  const tip = await fetchTarget(repo, target);
  const seen = await compareWithTarget(repo, runSpec.work, tip);
  run.record({ target: seen });
  if (seen.merged && runSpec.isDelivered) return run.log(`${target} already holds the work.\n`);

  run.log(`Merging ${target} at ${tip}.\n`);
  const work = await commitOfMerge(repo, runSpec.work, { ...runSpec, tip });
  if (leftOut.length > 0) work.leftOut = [...(work.leftOut ?? []), ...leftOut];
  await uploadWork(run, repo, work);
  await gateWork(run, repo, work, runSpec);
}
