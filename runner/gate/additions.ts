import { Refusal } from '../../shared/schemas/refusal.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate } from '../../shared/schemas/runner/work.ts';
import type { RunContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { resultsOnBase } from './base-results.ts';
import type { Candidate } from './candidate.ts';
import { runSetupAndChecks } from './checks.ts';
import { readConfig } from './read-config.ts';
import { runOnBase } from './run-on-base.ts';

type Tested = Pick<Candidate, 'commit' | 'base'>;
type PlainCommands = NonNullable<GateSpec['withoutAdditions']>;

/**
 * A clone lacks what a story added to the committed setup and services, so the repository's checks run once more
 * without it. Records those that then fail. That is a waiver and not a fault, since the story may need its additions.
 */
export async function confirmWithoutAdditions(
  context: RunContext,
  repo: TrustedRepo,
  tested: Tested,
  gateSpec: GateSpec,
  gate: Gate,
): Promise<Gate> {
  if (gate.faults.length > 0) return gate;
  const ofRoot = await withoutFolderAdditions(repo, tested.commit, gateSpec);
  for (const plain of [gateSpec.withoutAdditions, ofRoot]) {
    const needAdditions = plain ? await checksNeedingAdditions(context, repo, tested, gateSpec, plain) : [];
    if (needAdditions.length > 0) return { ...gate, ranWith: { ...gate.ranWith, needAdditions } };
  }
  return gate;
}

/** To the root's checks, what a subfolder's config adds is an addition too. */
async function withoutFolderAdditions(repo: TrustedRepo, commit: string, gateSpec: GateSpec) {
  const root = gateSpec.configFolder ? await readConfig(repo, commit) : undefined;
  if (!root || root instanceof Refusal) return undefined;
  const { withoutFolderConfig } = await import('../../shared/story/folder-config.ts');
  return withoutFolderConfig(gateSpec, root.config);
}

/** A check is left out if the base needs the additions just as much, since the committed config then lacks them anyway. */
async function checksNeedingAdditions(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base }: Tested,
  gateSpec: GateSpec,
  { checks: commands, ...preparation }: PlainCommands,
): Promise<string[]> {
  const checks = gateSpec.checks.filter(({ run }) => commands.includes(run));
  if (checks.length === 0) return [];
  context.log("\nRunning the repository's checks again, without what the story added to the setup and services.\n");
  const options = { ...preparation, base, keepsRewrites: true };
  const { runs } = await runSetupAndChecks(context, repo, { ...options, commit }, checks);
  const failed = checks.filter((_, index) => !runs[index] || runs[index].fault).map(({ run }) => run);
  if (failed.length === 0) return [];

  const onBase = await runOnBase(context, repo, { ...options, purpose: 'Testing whether they pass that way', checks });
  const passed = onBase.runs.filter(({ fault }) => !fault).map(({ result }) => result.run);
  const failedOnBoth = failed.filter((run) => !passed.includes(run));
  const withAdditions = await resultsOnBase(context, repo, base, gateSpec, failedOnBoth);
  return failed.filter((run) => passed.includes(run) || withAdditions.get(run) !== 'passed');
}
