import { existsSync, mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { recordCacheEntry, storyEntryName, useCacheEntry } from '../../shared/system/cache-limit.ts';
import { lock } from '../../shared/system/file-lock.ts';
import type { RunContext } from '../context/run-context.ts';
import { readShallowFile } from '../git/git-directory.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { temporaryFolderIn } from '../sandbox/environment.ts';
import { reachesOutside } from '../sandbox/reach.ts';
import type { SandboxPaths } from '../sandbox/sandbox.ts';
import {
  addGitDirectory,
  borrowedObjectFolders,
  type Checkout,
  checkoutAt,
  homeOf,
  mountedAt,
  writeWorkspaceFiles,
} from './checkout.ts';
import { writeCopiedFiles } from './copied-files.ts';
import { newFolder, readIfExists } from './folders.ts';
import { shortHashOf } from './hash.ts';
import { canMount, type Mount, mountFolder } from './mount.ts';
import { allowancesHashOf, runSetup, type SetupOutcome } from './run-setup.ts';
import { copyToCache, markCacheEntryUnusable, moveToCache, openEntry } from './setup-cache.ts';
import { addSubmodules } from './submodules.ts';
import { toolchainState } from './toolchain-state.ts';
import { noteTouchedFiles } from './tracked-files.ts';

/** What a workspace is made from. Two workspaces share the result of setup only if commit, base, setup and refs are the same. */
export interface WorkspaceInputs {
  commit: string;
  /** The commit that the work is compared with. Programs get it as `TRIBUNAL_BASE`. */
  base: string;
  setup?: string;
  refs: Record<string, string>;
  /** Whether the checks that run here decide the gate. */
  isForGate?: boolean;
  /** Whether this run may open more workspaces from the same inputs. */
  mayRepeat?: boolean;
}

/** A checkout on which nothing but setup has run. */
export interface PreparedCheckout extends SetupOutcome {
  checkout: Checkout;
}

/** A runner serves one run, so this says whether that run may have started a program of the repository's. */
let hasPreparedWork = false;

/** Gives the commit's files as setup leaves them. Setup runs only if the cache has no result for these inputs. */
export async function prepareForWork(
  context: RunContext,
  repo: TrustedRepo,
  inputs: WorkspaceInputs,
  held: AsyncDisposableStack,
): Promise<PreparedCheckout> {
  const { commit, setup, isForGate, mayRepeat } = inputs;
  const isFirst = !hasPreparedWork;
  hasPreparedWork = true;
  if (setup && repo.sharedCache) {
    const make = async (folder: string) =>
      runSetupIfAny(context, await writeCheckout(context, repo, inputs, false, folder), inputs);
    // No archive holds what setup did outside the workspace, such as to a database, so the checks get their own.
    const mustRun = Boolean(isForGate && !mayRepeat);
    const toShare = { commit, setup, mustRun, isFirst, dependsOn: setupInputsOf(context, repo, inputs), make };
    return (await import('./shared-setup.ts')).prepareWithSharedCache(context, repo, repo.sharedCache, toShare, held);
  }
  // A separate user's container serves one run, so no later run could use an entry.
  const usesCache = setup && (mayRepeat || context.runEnvironment.sandboxMode.kind !== 'user');
  const cached = usesCache && (await makeOrCopy(context, repo, inputs, held, false));
  return cached || runSetupIfAny(context, await writeCheckout(context, repo, inputs, false), inputs);
}

/** Gives the result of the gate's setup if the cache has it, and else the commit's files. Setup never runs. */
export async function prepareForReview(
  context: RunContext,
  repo: TrustedRepo,
  inputs: WorkspaceInputs,
  held: AsyncDisposableStack,
): Promise<PreparedCheckout> {
  if (inputs.setup) {
    const entry = await holdSetupCacheEntry(context, repo, inputs, held);
    const checkout = await openEntry(context, entry, emptyCheckout(context, repo, inputs), true);
    if (checkout) return { checkout };
  }
  const filesAlone = { ...inputs, setup: undefined };
  const cached = (await canMount(context)) && (await makeOrCopy(context, repo, filesAlone, held, true));
  return cached || { checkout: await writeCheckout(context, repo, filesAlone, true) };
}

/** What the result of setup depends on, besides the machine. */
function setupInputsOf(context: RunContext, repo: TrustedRepo, { commit, base, setup, refs }: WorkspaceInputs) {
  const history = [repo.borrowed, readShallowFile(repo.folder), Object.entries(refs).sort()];
  return [commit, base, setup, history, allowancesHashOf(context)];
}

async function holdSetupCacheEntry(
  context: RunContext,
  repo: TrustedRepo,
  inputs: WorkspaceInputs,
  held: AsyncDisposableStack,
) {
  const { commit, setup } = inputs;
  // Entries are not synced to disk, so one from before a power cut may have lost data.
  const boot = readIfExists('/proc/sys/kernel/random/boot_id');
  const key = [
    boot,
    ...setupInputsOf(context, repo, inputs),
    setup && toolchainState(context),
    await canMount(context),
  ];
  const hash = shortHashOf(JSON.stringify(key));
  const name = repo.storyId && commit !== repo.base ? storyEntryName(repo.storyId, hash) : hash;
  const entry = join(context.runEnvironment.folders.cache, 'workspaces', name);
  held.use(useCacheEntry(entry, repo.storyId));
  mkdirSync(dirname(entry), { recursive: true });
  return entry;
}

/** Runs that race wait for the one that makes the entry. Returns nothing if the entry cannot be used. */
async function makeOrCopy(
  context: RunContext,
  repo: TrustedRepo,
  inputs: WorkspaceInputs,
  held: AsyncDisposableStack,
  isForReview: boolean,
): Promise<PreparedCheckout | undefined> {
  const entry = await holdSetupCacheEntry(context, repo, inputs, held);
  await using making = new AsyncDisposableStack();
  making.use(await lock(`${entry}.lock`, context.signal));
  const copyOf = async (source: string) => {
    await making.disposeAsync();
    const checkout = await openEntry(context, source, emptyCheckout(context, repo, inputs), isForReview);
    return checkout && { checkout };
  };
  if (existsSync(entry)) {
    // No entry holds what setup did outside the workspace, and another commit's setup may have changed that since.
    if (inputs.isForGate && reachesOutside(context)) return undefined;
    const copy = await copyOf(entry);
    if (copy && inputs.setup) context.log('\nSetup has run on this commit before, so its result is used.\n');
    return copy;
  }

  const checkout = await writeCheckout(context, repo, inputs, isForReview);
  // A submodule's trusted repository belongs to this run.
  if (checkout.submodules.size > 0) {
    markCacheEntryUnusable(entry);
    await making.disposeAsync();
    return runSetupIfAny(context, checkout, inputs);
  }
  const usesOverlay = await canMount(context);
  const mount = usesOverlay && inputs.setup ? held.use(await mountFolder(context, checkout.folder)) : undefined;
  const prepared = await runSetupIfAny(context, checkout, inputs, mount);
  if (prepared.setupFault) return { ...prepared, checkout: mount ? mountedAt(checkout, mount) : checkout };
  await mount?.[Symbol.asyncDispose]();
  const moved = usesOverlay ? moveToCache(context, checkout, entry) : await copyToCache(context, checkout, entry);
  // The entry is measured while the work goes on. If that fails, trimming measures it.
  void recordCacheEntry(entry, [repo.borrowed]).catch(() => {});
  return moved ? copyOf(moved) : { checkout };
}

const emptyCheckout = (context: RunContext, repo: TrustedRepo, { commit }: WorkspaceInputs) =>
  checkoutAt(repo, commit, newFolder(context.folder, 'checkout'));

async function writeCheckout(
  context: RunContext,
  repo: TrustedRepo,
  inputs: WorkspaceInputs,
  isForReview: boolean,
  folder?: string,
): Promise<Checkout> {
  const checkout = folder ? checkoutAt(repo, inputs.commit, folder) : emptyCheckout(context, repo, inputs);
  await writeWorkspaceFiles(checkout);
  // Each reviewer gets a git directory of its own later.
  if (!isForReview) await addGitDirectory(checkout, inputs.refs, [inputs.base]);
  await addSubmodules(context, checkout);
  writeCopiedFiles(context, checkout.workspace);
  mkdirSync(temporaryFolderIn(homeOf(checkout)), { recursive: true });
  return checkout;
}

async function runSetupIfAny(
  context: RunContext,
  checkout: Checkout,
  inputs: WorkspaceInputs,
  mount?: Mount,
): Promise<PreparedCheckout> {
  const { setup, base } = inputs;
  if (!setup) return { checkout };
  const noteTouched = await noteTouchedFiles(checkout);
  const outcome = await runSetup(context, checkout, sandboxPathsOf({ ...checkout, mount }, base), setup);
  noteTouched();
  return { checkout, ...outcome };
}

export function sandboxPathsOf(checkout: Checkout, base: string): SandboxPaths {
  const folder = checkout.mount?.path ?? checkout.folder;
  return {
    workspace: join(folder, 'workspace'),
    home: join(folder, 'home'),
    writable: true,
    readable: borrowedObjectFolders(checkout),
    enter: checkout.mount?.enter,
    env: { TRIBUNAL_BASE: base },
  };
}
