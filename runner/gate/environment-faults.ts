import { configFileName } from '../../shared/schemas/config/file-name.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import { clip } from '../../shared/text/sanitize.ts';
import type { RunContext } from '../context/run-context.ts';
import { RunFailure } from '../context/run-failure.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { BaseResults } from './base-results.ts';
import type { CommitCheckResults } from './checks.ts';
import { runOnBase } from './run-on-base.ts';

type SetupAndCheckOutcome = Omit<CommitCheckResults, 'rewrittenBySetup'>;

/**
 * Ends the run as `unusable` if a service or a missing setting failed it, and the work is not the cause. No builder
 * could fix that. The commit's own services must have stopped, since the base's are started to compare.
 */
export async function holdIfEnvironmentFails(
  context: RunContext,
  repo: TrustedRepo,
  commit: string,
  { setup, services, checks, isConfigCleared }: GateSpec,
  outcome: SetupAndCheckOutcome,
): Promise<void> {
  const { serviceFault, runs } = outcome;
  const suspects = isConfigCleared ? [] : suspectedSettingsIn(outcome);
  if (!serviceFault && suspects.length === 0) return;

  // Earlier checks run on the base too, since they may build what a later one needs.
  const count = serviceFault ? runs.length : runs.findLastIndex(({ missing }) => missing.length > 0) + 1;
  const purpose = 'Testing whether the same happens';
  const baseRun = { base: repo.base, purpose, setup, services, checks: checks.slice(0, count) };
  const onBase = commit === repo.base ? outcome : await runOnBase(context, repo, baseRun);
  if (serviceFault && (onBase.serviceFault || onBase.setupFault)) {
    throw new RunFailure('unusable', `${serviceFault}\n\n${serviceAdvice}`);
  }
  const alsoOnBase = new Set(suspectedSettingsIn(onBase).map(({ setting }) => setting));
  holdForMissingSettings(suspects.filter(({ setting }) => alsoOnBase.has(setting)));
}

/** A story loses no check. But where the base has neither a check nor its script, a builder should not make it pass. */
export function holdIfRemovedCheckFails(
  { removedChecks = [], isConfigCleared }: GateSpec,
  failed: string[],
  onBase: BaseResults,
): void {
  const outdated = failed.filter((run) => removedChecks.includes(run) && onBase.get(run) === 'failed');
  if (outdated.length === 0 || isConfigCleared) return;
  const message = [
    `The story has a check that the work's own ${configFileName} lacks, and that fails without the work too. The target may have removed it, or an earlier story may be behind the target.`,
    `To go on without it, write "skipChecks: ${JSON.stringify(outdated)}" in a file, run "tribunal edit STORY FILE", and retry. That is a waiver.`,
    'To have a builder fix it instead, retry with nothing changed.',
  ].join('\n');
  throw new RunFailure('unusable', message, { blamesConfig: true });
}

const serviceAdvice =
  'It does not work on the base either. Install what it needs, or correct services, and retry. A story keeps the ' +
  `services that it was submitted with, so a change to ${configFileName} reaches only new stories. For this one, ` +
  'write "services:" with the corrected list in a file, and run "tribunal edit STORY FILE".';

interface SuspectedMissingSetting {
  setting: string;
  /** The command that failed, and its output. */
  evidence: string;
}

const suspectedSettingsIn = ({
  setupFault = '',
  setupMissing = [],
  runs,
}: SetupAndCheckOutcome): SuspectedMissingSetting[] => [
  ...setupMissing.map((setting) => ({ setting, evidence: setupFault })),
  ...runs.flatMap(({ missing, fault, result }) =>
    missing.map((setting) => ({ setting, evidence: `The check ${fault}: ${result.run}\n\n${result.output}` })),
  ),
];

function holdForMissingSettings(suspects: SuspectedMissingSetting[]): void {
  const [first] = suspects;
  if (!first) return;
  const message = [
    'A command failed for a reason that no builder can fix.',
    ...new Set(suspects.map(({ setting }) => setting)),
    'Then retry. Finished work is kept, and only goes through the gate again. If that is not the cause, retry with nothing changed, and the failure is treated as an ordinary one.',
    `\n${clip(first.evidence.trim(), 2000)}`,
  ].join('\n');
  throw new RunFailure('unusable', message, { blamesConfig: true });
}
