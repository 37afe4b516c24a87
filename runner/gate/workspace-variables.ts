import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate } from '../../shared/schemas/runner/work.ts';
import { git } from '../../shared/system/git.ts';
import { pathspecCovering } from '../../shared/system/git-history.ts';
import type { RunContext } from '../context/run-context.ts';
import type { FileChange } from '../git/changes.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Candidate } from './candidate.ts';
import { runSetupAndChecks } from './checks.ts';
import { withSecondRun } from './second-run.ts';

/** The variables that a workspace has and a clone may lack. On macOS every shell has `TMPDIR`. */
const workspaceVariables = ['TRIBUNAL_BASE', ...(process.platform === 'darwin' ? [] : ['TMPDIR'])];

/**
 * A builder sees the workspace's variables, and may write code that needs one. If the work has a new use of one, the
 * checks run once more without it, and must pass again.
 */
export async function confirmWithoutWorkspaceVariables(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base, work }: Pick<Candidate, 'commit' | 'base'> & { work: FileChange[] },
  { setup, services, checks }: GateSpec,
  gate: Gate,
): Promise<Gate> {
  if (gate.faults.length > 0 || checks.length === 0) return gate;
  const changed = pathspecCovering(work.map(({ path }) => path));
  const names: string[] = [];
  for (const name of await namedIn(repo, commit, workspaceVariables, changed)) {
    // A repository that names the base's variable may need it. Many name `TMPDIR` somewhere, and have a default for it.
    const isNewUse =
      name === 'TMPDIR'
        ? await git(repo, ['diff-tree', '-r', '--name-only', `-G${name}`, base, commit])
        : (await namedIn(repo, base, [name], [':!*.md', ':(exclude,icase)*tribunal.y*ml'])).length === 0;
    if (isNewUse) names.push(name);
  }
  if (names.length === 0) return gate;

  const listed = names.join(' and ');
  context.log(`\nRunning the checks again, without ${listed}.\n`);
  const without = (command: string) => {
    const unnamed = names.filter((name) => !command.includes(name));
    return unnamed.length > 0 ? `unset ${unnamed.join(' ')}; ${command}` : command;
  };
  const second = await runSetupAndChecks(
    context,
    repo,
    { commit, base, setup: setup && without(setup), services },
    checks.map((check) => ({ ...check, run: without(check.run) })),
  );
  const cause = `It fails without ${listed}, which a clone may lack.`;
  return withSecondRun(gate, second, { cause, advice: 'Give the work a default for that.' });
}

/** Those of the names that the commit's text files hold. */
async function namedIn(repo: TrustedRepo, commit: string, names: string[], pathspec: string[]): Promise<string[]> {
  const search = ['grep', '-IhowF', ...names.flatMap((name) => ['-e', name]), commit, '--', ...pathspec];
  const found = await git(repo, search, { allowsExitCode1: true });
  return names.filter((name) => found.includes(name));
}
