import type { GateFault } from '../../shared/schemas/runner/work.ts';
import type { RunContext } from '../context/run-context.ts';
import { changesIn, type FileChange } from '../git/changes.ts';
import { fromBytePath, listPaths, withBytePaths } from '../git/paths.ts';
import { fileModes, isRegularFile, listTree, type TreeEntry } from '../git/tree.ts';
import type { SandboxPaths } from '../sandbox/sandbox.ts';
import type { Checkout } from './checkout.ts';
import { copiedFiles } from './copied-files.ts';
import {
  gitStateSince,
  ignoreInWorkspace,
  readGitState,
  restoreStashes,
  type StagedEntry,
  type WorkspaceGitState,
} from './git-state.ts';
import { lockFilesOf } from './lock-files.ts';
import { amendSnapshot, snapshot } from './snapshot.ts';
import { editsInSubmodules, sealSubmodules } from './submodule-changes.ts';
import { declaredSubmodules } from './submodules.ts';
import { untrackedRoots } from './untracked-files.ts';
import type { Workspace } from './workspace.ts';

/** What `setup` and the services' start changed in a workspace, apart from ignored files. These changes are not the agent's work. */
export interface SetupChanges {
  changes: FileChange[];
  repositories: Set<string>;
  inSubmodules: Set<string>;
  git: WorkspaceGitState;
  /** The files and folders that the services made. They go on writing these, so they are known by path alone. */
  ofServices: string[];
}

export interface SealOptions {
  sandboxPaths: SandboxPaths;
  /** The commit that the work will be sealed upon. */
  parent: string;
  setup?: SetupChanges;
  /** Whether the agent was stopped early, in which case its work may still be in a stash. */
  wasCutShort: boolean;
}

export interface SealedWork {
  tree: string;
  /** One fault for each thing that the agent made and the tree cannot hold. */
  leftOut: GateFault[];
}

const changesBetween = ({ repo }: Checkout, from: string, to: string) =>
  changesIn(repo, [from, to], ['--no-renames'], withBytePaths);

const fileChangeKey = ({ path, after }: FileChange) => `${after.mode} ${after.object} ${path}`;
const pathsOf = (items: { path: string }[]) => items.map(({ path }) => path);

/** `beforeServices` is what `untrackedRoots` gave before the services started, if there are any. */
export async function recordSetupChanges(
  context: RunContext,
  workspace: Workspace,
  beforeServices?: string[],
): Promise<SetupChanges> {
  const { checkout, sandbox } = workspace;
  const ofServices = beforeServices
    ? [...new Set(await untrackedRoots(checkout)).difference(new Set(beforeServices))]
    : [];
  if (ofServices.length > 0) await ignoreInWorkspace(context, sandbox, ofServices.map(fromBytePath));
  const [git, { tree, repositories }] = await Promise.all([
    readGitState(context, checkout, sandbox),
    workspace.snapshot(ofServices),
  ]);
  return {
    changes: await changesBetween(checkout, checkout.commit, tree),
    repositories: new Set(repositories),
    inSubmodules: new Set(await editsInSubmodules(checkout)),
    git,
    ofServices,
  };
}

/**
 * Returns the agent's work as one tree, whatever it did to branches or history. Content comes from the working folder,
 * and the agent's git adds only what files cannot show. All untrusted programs must have ended.
 */
export async function sealWork(context: RunContext, checkout: Checkout, sealing: SealOptions): Promise<SealedWork> {
  const { sandboxPaths, parent, setup, wasCutShort } = sealing;
  await using sandbox = await (await context.sandboxes()).open(sandboxPaths);
  const state = gitStateSince(await readGitState(context, checkout, sandbox), setup?.git);
  if (wasCutShort) await restoreStashes(context, sandbox, state.stashes);
  const files = await readWork(checkout, state.staged, setup);
  const [changes, submodules] = await Promise.all([
    changesBetween(checkout, checkout.commit, files),
    sealSubmodules(context, checkout, files, state, setup?.inSubmodules),
  ]);
  const ofSetup = setup ? await madeBySetup(checkout, parent, { files, changes, staged: state.staged }, setup) : [];
  if (ofSetup.length > 0)
    context.log(`\nLeft out, as only setup changed them: ${listPaths(pathsOf(ofSetup).map(fromBytePath))}\n`);
  if (setup?.ofServices.length)
    context.log(
      `\nLeft out unless staged, as the services made them: ${listPaths(setup.ofServices.map(fromBytePath))}\n`,
    );
  if (setup?.repositories.size)
    context.log(
      `\nLeft out with any edits in them, as setup made these repositories: ${listPaths([...setup.repositories].map(fromBytePath))}\n`,
    );
  const copied = copiedFiles(context);
  const ofCopy = changes.filter(({ path, status }) => status === 'added' && copied.has(fromBytePath(path)));
  const entries = [
    ...ofSetup.map(({ before }) => before),
    ...(await stagedModes(checkout, files, state.staged)),
    ...submodules.entries,
    ...ofCopy.map(({ before }) => before),
  ];
  const messages = [...submodules.faults, ...stashedWorkFaults(state, [...changes, ...(setup?.changes ?? [])])];
  return {
    tree: entries.length > 0 ? await amendSnapshot(checkout, entries) : files,
    leftOut: messages.map((message) => ({ kind: 'undeliverable', message })),
  };
}

/** A nested repository becomes plain files, unless `setup` made it or it is, or was, a submodule. */
async function readWork(checkout: Checkout, staged: StagedEntry[], setup?: SetupChanges): Promise<string> {
  const isSubmodule = (mode: string) => mode === fileModes.submodule;
  const removed = staged.filter(
    ({ oldMode, mode }) => mode === fileModes.none || (isSubmodule(oldMode) && !isSubmodule(mode)),
  );
  const added = staged.filter(({ oldMode, mode }) => oldMode === fileModes.none && !isSubmodule(mode));
  const edited = staged.filter(({ oldMode, mode }) => isRegularFile(oldMode) && isRegularFile(mode));
  const read = async (submodules: string[]) => {
    const apart = new Set([...submodules, ...pathsOf(removed.filter(({ oldMode }) => isSubmodule(oldMode)))]);
    const leavesOut = (folder: string) => apart.has(folder.slice(0, -1)) || Boolean(setup?.repositories.has(folder));
    return (
      await snapshot(checkout, {
        leavesOut,
        ignored: setup?.ofServices,
        added: pathsOf(added),
        removed: pathsOf(removed),
        edited,
      })
    ).tree;
  };
  // `git add` stages any nested repository as a submodule, but it is one only if .gitmodules names it.
  const nested = pathsOf(staged.filter(({ mode }) => isSubmodule(mode)));
  const tree = await read(nested);
  if (nested.length === 0) return tree;
  const declared = await declaredSubmodules(checkout.repo, tree);
  const submodules = nested.filter((path) => declared.has(fromBytePath(path)));
  return submodules.length === nested.length ? tree : read(submodules);
}

/** The changes of `setup` that the agent neither edited nor staged, except lock files of changed manifests. */
async function madeBySetup(
  checkout: Checkout,
  parent: string,
  { files, changes, staged }: { files: string; changes: FileChange[]; staged: StagedEntry[] },
  setup: SetupChanges,
): Promise<FileChange[]> {
  const traces = new Set(setup.changes.map(fileChangeKey));
  const stagedPaths = new Set(pathsOf(staged));
  const unclaimed = changes.filter((change) => traces.has(fileChangeKey(change)) && !stagedPaths.has(change.path));
  if (unclaimed.length === 0) return [];
  const ownWork = (await changesBetween(checkout, parent, files)).filter(
    (change) => !traces.has(fileChangeKey(change)),
  );
  const locks = new Set(pathsOf(ownWork).flatMap(lockFilesOf));
  return unclaimed.filter(({ path, status }) => !(status === 'modified' && locks.has(path)));
}

/** `git update-index --chmod` and `git add --chmod` change a mode in the index alone. */
async function stagedModes({ repo }: Checkout, files: string, staged: StagedEntry[]): Promise<TreeEntry[]> {
  const flipped = staged.filter(({ oldMode, mode }) =>
    oldMode === fileModes.executable ? mode === fileModes.file : mode === fileModes.executable,
  );
  if (flipped.length === 0) return [];
  const wanted = new Map(flipped.map(({ path, mode }) => [path, mode]));
  return (await listTree(repo, files, [], withBytePaths)).flatMap((entry) => {
    const mode = wanted.get(entry.path);
    return mode && isRegularFile(entry.mode) ? [{ ...entry, mode }] : [];
  });
}

/**
 * Reports files that were changed only in a stash or on another branch. Other versions of changed files are no loss.
 */
function stashedWorkFaults({ setAside }: WorkspaceGitState, changes: FileChange[]): string[] {
  const lost = [...new Set(setAside).difference(new Set(pathsOf(changes)))];
  if (lost.length === 0) return [];
  return [
    `The changes to ${listPaths(lost.map(fromBytePath))} were only in a stash, on another branch or on a detached HEAD, so they are left out. If the work needs them, make them again in the working folder.`,
  ];
}
