import type { GateSpec } from '../../../shared/schemas/runner/run-spec.ts';
import type { Gate, GateFault } from '../../../shared/schemas/runner/work.ts';
import type { RunContext } from '../../context/run-context.ts';
import { listPaths } from '../../git/paths.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import type { Candidate } from '../candidate.ts';
import { type CommitCheckResults, runSetupAndChecks } from '../checks.ts';

/**
 * The gate undoes each rewrite, so a later check tests the committed file, where in a clone it tests the generated one.
 * Checks that passed after such an undoing therefore run once more with the rewrites kept. A failure there is a
 * fault whatever the base does, since the check may fail on the base for want of the very work that it tests.
 */
export async function confirmWithRewritesKept(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base }: Pick<Candidate, 'commit' | 'base'>,
  { setup, services, checks }: GateSpec,
  { rewrittenBySetup, hasSetupStaged, runs }: CommitCheckResults,
  gate: Gate,
): Promise<Gate> {
  if (gate.faults.length > 0 || checks.length === 0) return gate;
  const undone = new Set([
    ...rewrittenBySetup,
    ...(hasSetupStaged ? ['.git/index'] : []),
    ...runs.slice(0, -1).flatMap(({ rewritten, hasStaged }) => (hasStaged ? [...rewritten, '.git/index'] : rewritten)),
  ]);
  if (undone.size === 0) return gate;

  const files = listPaths([...undone]);
  context.log(`\nRunning the checks again, and keeping what is written to ${files}.\n`);
  const options = { commit, base, setup, services, keepsRewrites: true };
  const kept = await runSetupAndChecks(context, repo, options, checks);
  const stopped = kept.setupFault ?? kept.serviceFault;
  const faults: GateFault[] = stopped ? [{ kind: 'setup', message: stopped }] : [];
  const cause = `It passes on the committed files, but fails once setup and the earlier checks have rewritten ${files}.`;
  const results = gate.checks.map((first, index) => {
    const again = kept.runs[index];
    if (!again?.fault) return first;
    const advice = 'To see that, run setup and then the checks in order. Fix what those files are made from.';
    faults.push({ kind: 'check', message: `The check ${again.fault}: ${first.run}\n${cause} ${advice}` });
    return { ...again.result, notes: [cause] };
  });
  return { ...gate, faults, checks: results };
}
