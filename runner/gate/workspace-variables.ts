import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate, GateFault } from '../../shared/schemas/runner/work.ts';
import { git } from '../../shared/system/git.ts';
import { pathspecOf } from '../../shared/system/git-history.ts';
import type { RunContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Candidate } from './candidate.ts';
import { runSetupAndChecks } from './checks.ts';

/** The variables that a workspace has and a clone may lack. On macOS every shell has `TMPDIR`. */
const workspaceVariables = ['TRIBUNAL_BASE', ...(process.platform === 'darwin' ? [] : ['TMPDIR'])];

/**
 * A builder sees the workspace's variables, and may write code that needs one. If the work is the first to name one, the
 * checks run once more without it, and must pass again.
 */
export async function confirmWithoutWorkspaceVariables(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base, changed }: Pick<Candidate, 'commit' | 'base'> & { changed: Set<string> },
  { setup, services, checks }: GateSpec,
  gate: Gate,
): Promise<Gate> {
  if (gate.faults.length > 0 || checks.length === 0) return gate;
  const commands = JSON.stringify([setup, services, checks]);
  const candidates = workspaceVariables.filter((name) => !commands.includes(name));
  const ofChanges = pathspecOf([...changed]);
  const inWork = await namedIn(repo, commit, candidates, ofChanges.length < changed.size ? [] : ofChanges);
  const onBase = await namedIn(repo, base, inWork, []);
  const names = inWork.filter((name) => !onBase.includes(name));
  if (names.length === 0) return gate;

  const listed = names.join(' and ');
  context.log(`\nRunning the checks again, without ${listed}.\n`);
  const without = (command: string) => `unset ${names.join(' ')}; ${command}`;
  const { setupFault, runs } = await runSetupAndChecks(
    context,
    repo,
    { commit, base, setup: setup && without(setup), services },
    checks.map((check) => ({ ...check, run: without(check.run) })),
  );
  const cause = `It fails without ${listed}, which a clone may lack. Give the work a default for that.`;
  const faults: GateFault[] = setupFault ? [{ kind: 'setup', message: `${setupFault}\n${cause}` }] : [];
  const confirmed = gate.checks.map((first, index) => {
    const again = runs[index];
    if (!again?.fault) return first;
    faults.push({ kind: 'check', message: `The check ${again.fault}: ${first.run}\n${cause}` });
    return { ...again.result, run: first.run, notes: [cause] };
  });
  return { ...gate, faults, checks: confirmed };
}

/** Those of the names that the commit's text files hold. */
async function namedIn(repo: TrustedRepo, commit: string, names: string[], pathspec: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const search = ['grep', '-IhowF', ...names.flatMap((name) => ['-e', name]), commit, '--', ...pathspec];
  const found = await git(repo, search, { allowsExitCode1: true });
  return names.filter((name) => found.includes(name));
}
