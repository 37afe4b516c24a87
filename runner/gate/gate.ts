import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate, GateFault } from '../../shared/schemas/runner/work.ts';
import type { JobContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { copiedFiles } from '../workspace/copied-files.ts';
import { mountedFoldersOf } from '../workspace/mount.ts';
import type { Candidate } from './candidate.ts';
import { inspect } from './inspection/inspect.ts';
import { startNewTests } from './new-tests-trial.ts';
import { runLastingProofs } from './proofs.ts';
import { testCommit, withSecretsIfSafe } from './test-commit.ts';

const maxFaultsPerKind = 20;

/** Runs the part of review that needs no model: the inspection, `setup`, the services and the checks. */
export async function runGate(
  run: JobContext,
  repo: TrustedRepo,
  candidate: Candidate,
  gateSpec: GateSpec,
): Promise<Gate> {
  run.onGateStart();
  const inspection = await inspect(repo, candidate, gateSpec, run.secrets, copiedFiles(run), mountedFoldersOf(run));
  const faults = limitFaultsPerKind(inspection.faults);
  const { secretsByPeople } = inspection;
  const exempted = inspection.exemptions.length > 0 && { exemptions: inspection.exemptions };
  for (const { message } of faults) run.log(`\n${message}\n`);
  await using newTests = gateSpec.skipsNewTests
    ? undefined
    : await startNewTests(run, repo, candidate, gateSpec, faults.length > 0);
  const tested = await testCommit(run, repo, candidate, gateSpec, faults);
  const found = [...faults, ...tested.faults];
  const proved = await runLastingProofs(withSecretsIfSafe(run, faults), repo, candidate, gateSpec, found);
  const all = [...found, ...limitFaultsPerKind(proved.faults)];
  return {
    ...tested,
    ...proved,
    ...exempted,
    ...(secretsByPeople && { secretsByPeople }),
    ...(await newTests?.finish(all.length > 0)),
    faults: all,
  };
}

function limitFaultsPerKind(faults: GateFault[]): GateFault[] {
  return [...Map.groupBy(faults, ({ kind }) => kind)].flatMap(([kind, ofKind]) => {
    const more = ofKind.length - maxFaultsPerKind;
    return more > 0 ? [...ofKind.slice(0, -more), { kind, message: `And ${more} more like these.` }] : ofKind;
  });
}
