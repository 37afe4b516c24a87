import { mkdirSync } from 'node:fs';
import { hasCommit } from '../../shared/system/git-history.ts';
import type { RunContext } from '../context/run-context.ts';
import { cloneRefs } from '../git/clone-refs.ts';
import { commitTree } from '../git/commit.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { temporaryFolderIn } from '../sandbox/environment.ts';
import type { Sandbox, SandboxPaths } from '../sandbox/sandbox.ts';
import { absolutePathOf, addGitDirectory, type Checkout, writeWorkspaceFiles } from './checkout.ts';
import { expectCopies } from './copied-files.ts';
import { newFolder, removeFolder } from './folders.ts';
import { prepareForReview, prepareForWork, sandboxPathsOf, type WorkspaceInputs } from './prepare.ts';
import type { SetupOutcome } from './run-setup.ts';
import { type Snapshot, snapshot } from './snapshot.ts';
import { watchTrackedFiles } from './tracked-files.ts';
import { untrackedFiles } from './untracked-files.ts';

/** A commit's files in a sandbox of their own. It is the only way to run untrusted code on a commit. */
export interface Workspace extends Pick<Sandbox, 'run' | 'start'>, SetupOutcome, AsyncDisposable {
  checkout: Checkout;
  sandbox: Sandbox;
  /** Its folders as the sandbox's programs name them. */
  sandboxPaths: SandboxPaths;
  /** The prefix with which the runner's own file calls reach those folders. */
  fileRoot: string;
  /** Reads its files into a tree. Ignored files and nested repositories are left out. */
  snapshot(alsoIgnored?: string[]): Promise<Snapshot>;
  /** Ends its programs. Its files are removed with the run's folder. */
  close(): Promise<void>;
}

export interface WorkspaceOptions extends Omit<WorkspaceInputs, 'refs'> {
  /** A reviewer's workspace shows the commit's own files, may not be written, and never runs setup. */
  isForReview?: boolean;
  /** The commit on which setup runs, if not `commit`. The tracked files are then replaced with those of `commit`. */
  setUpOn?: string;
}

/** Nothing but setup has run on a new workspace's files, and no process of setup is left. */
export async function openWorkspace(
  context: RunContext,
  repo: TrustedRepo,
  { isForReview, setUpOn, ...options }: WorkspaceOptions,
): Promise<Workspace> {
  expectCopies(context);
  // Code may read the history, and existing work may be compared with a commit from before the story's base.
  if (repo.hasOneCommit() && !(isForReview && (await hasCommit(repo, options.base)))) await repo.loadHistory();
  await using opening = new AsyncDisposableStack();
  const [refs, sandboxes] = await Promise.all([
    cloneRefs(repo, context.source, context.checks, context.isSubtask ? undefined : options.base),
    context.sandboxes(),
  ]);
  const inputs = { ...options, refs };
  const { checkout, ...setupOutcome } = await (isForReview ? prepareForReview : prepareForWork)(
    context,
    repo,
    { ...inputs, commit: setUpOn ?? inputs.commit },
    opening,
  );
  opening.use(checkout.mount);
  if (checkout.commit !== inputs.commit) await switchCommit(checkout, inputs);
  const fileRoot = checkout.mount?.root ?? '';
  const sandboxPaths = sandboxPathsOf(checkout, inputs.base);
  if (isForReview) {
    await showOnlyTheCommit(checkout, inputs);
    // Setup ran the builder's code, which could have left settings or instructions for an agent in its home.
    Object.assign(sandboxPaths, { home: newFolder(context.folder, 'home'), writable: false });
  } else if (checkout.isCopy) {
    const temporary = fileRoot + temporaryFolderIn(sandboxPaths.home);
    removeFolder(temporary);
    mkdirSync(temporary);
  }
  const sandbox = opening.use(await sandboxes.open({ ...sandboxPaths, isNewCopy: checkout.isCopy }));
  const held = opening.move();
  const close = () => held.disposeAsync();
  return {
    checkout,
    sandbox,
    sandboxPaths,
    fileRoot,
    ...setupOutcome,
    run: (program) => sandbox.run(program),
    start: (program) => sandbox.start(program),
    snapshot: (ignored) => snapshot(checkout, { leavesOut: () => true, ignored }),
    close,
    [Symbol.asyncDispose]: close,
  };
}

async function switchCommit(checkout: Checkout, { commit, base, refs }: WorkspaceInputs): Promise<void> {
  Object.assign(checkout, { commit, touchedBySetup: [] });
  await writeWorkspaceFiles(checkout);
  await addGitDirectory(checkout, refs, [base]);
}

/**
 * Undoes what setup did, except to ignored files. In the workspace's git the work becomes one commit on the base that
 * says nothing, because its author's words could sway a judge.
 */
async function showOnlyTheCommit(checkout: Checkout, { commit, base, refs }: WorkspaceInputs): Promise<void> {
  if (checkout.isCopy && checkout.touchedBySetup) {
    await (await watchTrackedFiles(checkout))();
    for (const path of await untrackedFiles(checkout)) removeFolder(absolutePathOf(checkout, path.replace(/\/$/, '')));
  }
  const standIn = { tree: `${commit}^{tree}`, parents: [base], message: 'The change under review' };
  const replaced = base !== commit && { [`refs/replace/${commit}`]: await commitTree(checkout.repo, standIn) };
  await addGitDirectory(checkout, { ...refs, ...replaced });
}
