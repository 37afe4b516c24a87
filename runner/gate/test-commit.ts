import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { CheckResult, Gate, GateFault } from '../../shared/schemas/runner/work.ts';
import { checkOnBaseText } from '../../shared/text/base-evidence.ts';
import type { JobContext } from '../context/run-context.ts';
import { changesIn, type DiffRange } from '../git/changes.ts';
import { listPaths } from '../git/paths.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { isLockFile } from '../workspace/lock-files.ts';
import { confirmWithoutAdditions } from './additions.ts';
import { resultsOnBase } from './base-results.ts';
import type { Candidate } from './candidate.ts';
import { type CheckRun, runSetupAndChecks } from './checks.ts';
import { holdIfEnvironmentFails, holdIfRemovedCheckFails } from './environment-faults.ts';
import { confirmWithoutPointers } from './lfs-files.ts';
import { hasFault, notRun, withCheckNote } from './outcomes.ts';
import { ranWith } from './ran-with.ts';
import { excusedRewrites } from './rewrites/excused-rewrites.ts';
import { confirmWithRewritesKept } from './rewrites/kept-rewrites.ts';
import { staleFileFaults } from './rewrites/stale-files.ts';
import { confirmWithoutWorkspaceVariables } from './workspace-variables.ts';

/** A path may be protected just because `setup` runs it with secrets, so a change to one withholds them. */
export function withSecretsIfSafe(run: JobContext, found: GateFault[]): JobContext {
  const withholdsSecrets = hasFault(found, 'protected') && run.runEnvironment.setupEnv.length > 0;
  return withholdsSecrets ? { ...run, runEnvironment: { ...run.runEnvironment, setupEnv: [] } } : run;
}

/** Runs `setup` and the checks despite other faults, unless the commit holds a secret, which they could print. */
export async function testCommit(
  run: JobContext,
  repo: TrustedRepo,
  { base, commit }: Candidate,
  gateSpec: GateSpec,
  found: GateFault[],
): Promise<Gate> {
  const { setup, services, checks } = gateSpec;
  const noneRun = checks.map(({ run }): CheckResult => ({ run, ...notRun }));
  if (hasFault(found, 'secret') || (!setup && !services && checks.length === 0)) return { faults: [], checks: noneRun };

  const context = withSecretsIfSafe(run, found);
  const span: DiffRange = [base, commit];
  const work = await changesIn(repo, span, ['--no-renames']);
  const results = await runSetupAndChecks(
    context,
    repo,
    { commit, base, setup, services, work, isForGate: true },
    checks,
  );
  await holdIfEnvironmentFails(run, repo, commit, gateSpec, results);
  const { setupFault, serviceFault, runs } = results;
  if (setupFault) {
    const cause = context !== run ? 'A protected path changed, so setup ran without the secrets of setupEnv. ' : '';
    return { faults: [{ kind: 'setup', message: cause + setupFault }], checks: noneRun };
  }
  if (serviceFault) {
    const message = `${serviceFault}\n\nIt works on the base, so the work broke it.`;
    return { faults: [{ kind: 'setup', message }], checks: noneRun.map((none, index) => runs[index]?.result ?? none) };
  }

  const excused = await excusedRewrites(context, repo, { span, work }, gateSpec, runs);
  const failed = runs.filter(({ fault }) => fault).map(({ result }) => result.run);
  const onBase = await resultsOnBase(context, repo, base, gateSpec, failed);
  holdIfRemovedCheckFails(gateSpec, failed, onBase);
  for (const { result, fault } of runs) if (fault) result.onBase = onBase.get(result.run);
  const changed = new Set(work.map(({ path }) => path));
  const rewrittenWork = results.rewrittenBySetup.filter((path) => changed.has(path) && !isLockFile(path));
  const rewrittenOthers = results.rewrittenBySetup.filter((path) => !changed.has(path) && !isLockFile(path));
  const judged = runs.map((each, index) => judgeCheck(each, new Set(excused[index]), rewrittenOthers));
  const note = `Setup rewrote ${listPaths(rewrittenWork)}, which the work changed. This check may have tested what setup made of that, not the commit.`;
  const gate = {
    ...ranWith(run, gateSpec, results),
    faults: [
      ...(results.unpublishedSubmodules ?? []).map(unpublishedFault),
      ...(await staleFileFaults(context, repo, { base, setup }, rewrittenOthers)),
      ...judged.flatMap(({ faults }) => faults),
    ],
    checks: judged.map(({ result }) => (rewrittenWork.length > 0 ? withCheckNote(result, note) : result)),
  };
  const tested = { commit, base, work };
  const withRewrites = await confirmWithRewritesKept(context, repo, tested, gateSpec, results, gate);
  const withoutVariables = await confirmWithoutWorkspaceVariables(context, repo, tested, gateSpec, withRewrites);
  const withoutPointers = await confirmWithoutPointers(context, repo, tested, gateSpec, withoutVariables);
  return confirmWithoutAdditions(context, repo, tested, gateSpec, withoutPointers);
}

const unpublishedFault = (path: string): GateFault => ({
  kind: 'undeliverable',
  message: `The submodule ${path} is at a commit that cannot be fetched from its remote, so no other clone can check it out. A person must push that commit, or the work must use one that is published.`,
});

function judgeCheck({ result, fault, rewritten }: CheckRun, excused: Set<string>, rewrittenBySetup: string[]) {
  const undone =
    rewrittenBySetup.length > 0 &&
    `What setup changed in ${listPaths(rewrittenBySetup)} was undone first. If the check needs that, such as an executable bit, commit it.`;
  const message = [`The check ${fault}: ${result.run}`, checkOnBaseText(result), undone].filter(Boolean).join('\n');
  const faults: GateFault[] = fault ? [{ kind: 'check', message }] : [];
  if (rewritten.length === 0) return { faults, result };
  const unexcused = rewritten.filter((path) => !excused.has(path));
  if (unexcused.length === 0) {
    return {
      faults,
      result: withCheckNote(result, `It rewrote ${listPaths(rewritten)}, as it does on the base. That was undone.`),
    };
  }

  const files = listPaths(unexcused);
  const advice =
    'A check must pass on the files as they are committed. Run it yourself and keep its result, as you would with a ' +
    'formatter. If it writes something new each time, leave that file as it is on the base, or delete it and add it ' +
    'to .gitignore.';
  faults.push({ kind: 'check', message: `The check rewrote ${files}: ${result.run}\n${advice}` });
  return {
    faults,
    result: { ...withCheckNote(result, `It rewrote ${files}, and so fails.`), outcome: 'failed' as const },
  };
}
