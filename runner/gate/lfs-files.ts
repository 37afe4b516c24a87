import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate } from '../../shared/schemas/runner/work.ts';
import { git } from '../../shared/system/git.ts';
import type { RunContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Candidate } from './candidate.ts';
import { runSetupAndChecks } from './checks.ts';
import { withCheckNote } from './outcomes.ts';

/** Gives each pointer other content, as a clone does, and keeps git from seeing that as a change. */
const changePointers =
  `git grep -lz '^oid sha256:' -- ':(attr:filter=lfs)' | ` +
  `xargs -0 sh -c 'for file; do echo content >> "$file"; done; git update-index --assume-unchanged -- "$@"' sh`;

const pointerNote =
  'A workspace has only the pointers of Git LFS files. If this check reads one, do not fit the work to the pointer: a person can skip the check.';

/**
 * A workspace has pointers where a clone has Git LFS files, so a check that reads one proves nothing about a clone.
 * The checks run once more with other content in those files. One that then fails is a waiver, since no builder can fix that.
 */
export async function confirmWithoutPointers(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base }: Pick<Candidate, 'commit' | 'base'>,
  { setup, services, checks }: GateSpec,
  gate: Gate,
): Promise<Gate> {
  const search = ['grep', '-lF', 'filter=lfs', commit, '--', '.gitattributes', '*/.gitattributes'];
  if (checks.length === 0 || !(await git(repo, search, { allowsExitCode1: true }))) return gate;
  if (gate.faults.length > 0) {
    const noted = gate.checks.map((check) => (check.outcome === 'failed' ? withCheckNote(check, pointerNote) : check));
    return { ...gate, checks: noted };
  }

  context.log('\nRunning the checks again, to see whether they read Git LFS files.\n');
  const options = { commit, base, setup: `${changePointers}; ${setup ?? ':'}`, services, keepsRewrites: true };
  const { runs } = await runSetupAndChecks(context, repo, options, checks);
  const isUnaffected = (index: number) => (runs[index] && !runs[index].fault) || gate.checks[index]?.failsInClone;
  return {
    ...gate,
    checks: gate.checks.map((check, index) => (isUnaffected(index) ? check : { ...check, readsLfsFiles: true })),
  };
}
