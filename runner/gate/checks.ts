import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckResult } from '../../shared/schemas/runner/work.ts';
import type { Check } from '../../shared/schemas/story/policy.ts';
import type { Service } from '../../shared/schemas/story/story-file.ts';
import type { RunContext } from '../context/run-context.ts';
import type { FileChange } from '../git/changes.ts';
import { fromBytePath } from '../git/paths.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { startServices } from '../services/start-services.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { refreshIndex } from '../workspace/git-state.ts';
import { missingSettings } from '../workspace/missing-settings.ts';
import { type CommandOutcome, checkEnvironment, runCommand } from '../workspace/run-command.ts';
import type { SetupOutcome } from '../workspace/run-setup.ts';
import { unpublishedSubmodulesOf } from '../workspace/submodules.ts';
import { type Rewrites, type UndoChanges, watchTrackedFiles } from '../workspace/tracked-files.ts';
import { saveUntrackedFiles, untrackedFiles } from '../workspace/untracked-files.ts';
import { openWorkspace, type Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { outcomeOfTries, secondsSince } from './outcomes.ts';

/** Check output is limited because it goes into the journal and into prompts. The log has all of it. */
const maxCheckOutputBytes = { each: 16 * 1024, together: 128 * 1024 };

/** One check, with all its tries. */
export interface CheckRun extends Pick<CommandOutcome, 'fault' | 'code'> {
  result: CheckResult;
  /** The tracked files that any try changed, and the files that the work deleted and a try brought back. */
  rewritten: string[];
  hunks: Rewrites;
  /** Git's index, if it staged files, HEAD, if it moved that, and files whose line ends or permissions it changed. Those are undone too, but are no fault. */
  changedInGit: string[];
  /** If it failed, the settings that its output says it lacked. */
  missing: string[];
}

/** A fresh checkout on which `setup` has run, and the services have started. */
export interface CheckWorkspace extends SetupOutcome, AsyncDisposable {
  workspace: Workspace;
  /** How a service has failed so far. */
  serviceFault(): string | undefined;
  /** The tracked files that `setup` changed, and the files that the work deleted and it brought back. */
  rewrittenBySetup: string[];
  hunksOfSetup: Rewrites;
  /** As a check's `changedInGit`. */
  changedInGitBySetup: string[];
  /** The files, not ignored, that the services had made in the checkout when they were ready. */
  leftByServices: string[];
  /** Runs every check, even after one has failed, so that a fix attempt learns all that is wrong. */
  run(checks: Check[]): AsyncGenerator<CheckRun>;
}

type CheckWorkspaceOptions = WorkspaceOptions & {
  services?: Service[];
  work?: FileChange[];
  /** Leaves what setup and the checks write to tracked files, as a plain clone does, and reports none of it. */
  keepsRewrites?: boolean;
};

/**
 * Each check starts from the commit's tracked files, while untracked files such as build output stay. A retry starts as
 * the first try did, except for ignored files. `work` is the change under test, without renames.
 */
export async function openCheckWorkspace(
  context: RunContext,
  repo: TrustedRepo,
  { work = [], services, keepsRewrites, ...options }: CheckWorkspaceOptions,
): Promise<CheckWorkspace> {
  await using opening = new AsyncDisposableStack();
  const workspace = opening.use(await openWorkspace(context, repo, options));
  const { checkout, setupFault, setupMissing } = workspace;
  if (keepsRewrites && checkout.isCopy) await refreshIndex(context, workspace.sandbox);
  const unseenByGit: string[] = [];
  const undoChanges: UndoChanges = keepsRewrites
    ? async () => new Map()
    : await watchTrackedFiles(checkout, new Set(work.map(({ path }) => path)), (paths) => {
        for (const path of paths) unseenByGit.push(path);
      });
  const gone = new Set(work.filter(({ status }) => status === 'deleted').map(({ path }) => path));

  /** The deleted files that now exist again, each reported once. Ignored files count as build output. */
  async function broughtBack(): Promise<string[]> {
    if (gone.size === 0) return [];
    const paths = (await untrackedFiles(checkout)).map(fromBytePath);
    return paths.filter((path) => gone.delete(path));
  }

  async function runCheck(check: Check, outputBytes: number): Promise<CheckRun> {
    const started = performance.now();
    const hunks: Rewrites = new Map();
    const changedInGit = new Set<string>();
    const restoreUntracked = check.retries > 0 ? await saveUntrackedFiles(checkout) : undefined;
    const attempt = async () => {
      const headLogSize = sizeOf(checkout, headLog);
      const outcome = await runCommand(context, workspace, {
        ...check,
        env: checkEnvironment,
        outputBytes,
        kind: 'check',
      });
      const indexSize = sizeOf(checkout, gitIndex);
      for (const [path, found] of await undoChanges()) hunks.set(path, [...(hunks.get(path) ?? []), ...found]);
      for (const path of await broughtBack()) hunks.set(path, []);
      for (const path of [...changesInGit(checkout, indexSize, headLogSize), ...unseenByGit.splice(0)])
        changedInGit.add(path);
      return outcome;
    };
    const first = await attempt();
    let last = first;
    for (let retry = 0; last.fault && retry < check.retries; retry++) {
      await restoreUntracked?.();
      last = await attempt();
    }

    const outcome = outcomeOfTries(first, last);
    const seconds = secondsSince(started);
    // For a flaky check, the failing try's output is the useful one.
    const result = { run: check.run, outcome, seconds, output: last.fault ? last.output : first.output } as const;
    const missing = last.fault ? await missingSettings(context, check.run, last, 'check') : [];
    const { fault, code } = last;
    return { result, missing, fault, code, rewritten: [...hunks.keys()], hunks, changedInGit: [...changedInGit] };
  }

  const indexSizeAfterSetup = sizeOf(checkout, gitIndex);
  const hunksOfSetup: Rewrites = options.setup ? await undoChanges() : new Map();
  const rewrittenBySetup = options.setup ? [...hunksOfSetup.keys(), ...(await broughtBack())] : [];
  const changedInGitBySetup = [...changesInGit(checkout, indexSizeAfterSetup, undefined), ...unseenByGit.splice(0)];
  const listUntracked = async () => new Set(services?.length ? await untrackedFiles(checkout) : []);
  const beforeServices = await listUntracked();
  // Services start from the commit's own files, as checks do.
  const running = opening.use(await startServices(context, workspace, setupFault ? [] : services));
  const leftByServices = [...(await listUntracked()).difference(beforeServices)].map(fromBytePath);
  const held = opening.move();
  return {
    workspace,
    setupFault,
    setupMissing,
    rewrittenBySetup,
    hunksOfSetup,
    changedInGitBySetup,
    leftByServices,
    serviceFault: running.fault,
    async *run(checks) {
      const room = Math.min(maxCheckOutputBytes.each, Math.floor(maxCheckOutputBytes.together / checks.length));
      for (const check of checks) if (!setupFault && !running.fault()) yield await runCheck(check, room);
    },
    [Symbol.asyncDispose]: () => held.disposeAsync(),
  };
}

const gitIndex = '.git/index';
/** A new workspace has no such log, and each commit, checkout or reset adds to it. */
const headLog = '.git/logs/HEAD';

/** Call this after the undoing, with the index's size from before that, and the log's from before the command. */
function changesInGit(checkout: Checkout, indexSize?: number, headLogSize?: number): string[] {
  return [
    ...(indexSize === sizeOf(checkout, gitIndex) ? [] : [gitIndex]),
    ...(headLogSize === sizeOf(checkout, headLog) ? [] : ['.git/HEAD']),
  ];
}

/** The workspace's git directory is untrusted, so its files are measured and never read. */
function sizeOf({ workspace }: Checkout, path: string): number | undefined {
  try {
    return lstatSync(join(workspace, path)).size;
  } catch {
    return undefined;
  }
}

/** What came of setup, the services and the checks on one commit. */
export interface CommitCheckResults extends SetupOutcome {
  rewrittenBySetup: string[];
  hunksOfSetup?: Rewrites;
  changedInGitBySetup?: string[];
  leftByServices?: string[];
  unpublishedSubmodules?: string[];
  serviceFault?: string;
  /** Those that ran: none after setup or a service has failed. */
  runs: CheckRun[];
}

export async function runSetupAndChecks(
  context: RunContext,
  repo: TrustedRepo,
  options: CheckWorkspaceOptions,
  checks: Check[],
): Promise<CommitCheckResults> {
  await using workspace = await openCheckWorkspace(context, repo, options);
  const { setupFault, setupMissing, rewrittenBySetup, hunksOfSetup, changedInGitBySetup, leftByServices } = workspace;
  const runs = await Array.fromAsync(workspace.run(checks));
  return {
    setupFault,
    setupMissing,
    rewrittenBySetup,
    hunksOfSetup,
    changedInGitBySetup,
    leftByServices,
    unpublishedSubmodules: unpublishedSubmodulesOf(workspace.workspace.checkout),
    serviceFault: workspace.serviceFault(),
    runs,
  };
}
