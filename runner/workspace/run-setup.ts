import { limits } from '../../shared/schemas/limits.ts';
import { useCacheEntry } from '../../shared/system/cache-limit.ts';
import type { RunContext } from '../context/run-context.ts';
import { pick, runnerVariables } from '../sandbox/environment.ts';
import type { SandboxPaths } from '../sandbox/sandbox.ts';
import { type Checkout, homeOf } from './checkout.ts';
import { sha256 } from './hash.ts';
import { missingSettings } from './missing-settings.ts';
import { packageCacheOf, restorePackageCache, savePackageCache, variablesForCache } from './package-cache.ts';
import { checkEnvironment, runCommand } from './run-command.ts';
import { mayHaveStaleDownloads } from './stale-downloads.ts';

const maxSetupOutputBytes = 6000;

export interface SetupOutcome {
  /** Why setup failed, with its output. The files are then as setup left them. */
  setupFault?: string;
  /** The settings that its output says it lacked. */
  setupMissing?: string[];
}

/** A hash of all that setup may reach. What setup made is shared only between runs for which this is the same. */
export function allowancesHashOf({ source, runEnvironment }: RunContext): string {
  const { sandboxMode, env, setupEnv, copies } = runEnvironment;
  const variables = runnerVariables(runEnvironment);
  const values = [['PATH'], env, setupEnv].map((names) => pick(variables, names.toSorted()));
  return sha256(JSON.stringify([source.repository, sandboxMode, values, copies?.files]));
}

/** Runs `setup` on a fresh checkout, in a sandbox that ends with it. Returns what went wrong, with its output. */
export async function runSetup(
  context: RunContext,
  checkout: Checkout,
  sandboxPaths: SandboxPaths,
  setup: string,
): Promise<SetupOutcome> {
  const packageCache = packageCacheOf(context, setup, allowancesHashOf(context));
  using _held = useCacheEntry(packageCache, checkout.repo.storyId);
  if (!(await mayHaveStaleDownloads(checkout))) await restorePackageCache(packageCache, homeOf(checkout));
  const env = {
    ...checkEnvironment,
    ...variablesForCache(homeOf(checkout)),
    // Corepack otherwise ignores the sandbox's proxy. The setting makes Node 22 print a warning, so checks go without it.
    NODE_USE_ENV_PROXY: '1',
    ...pick(runnerVariables(context.runEnvironment), context.runEnvironment.setupEnv),
  };
  {
    await using sandbox = await (await context.sandboxes()).open({ ...sandboxPaths, isForSetup: true });
    const command = { run: setup, env, timeoutMinutes: limits.setupMinutes, outputBytes: maxSetupOutputBytes };
    const outcome = await runCommand(context, sandbox, { ...command, kind: 'setup' });
    if (outcome.fault) {
      const setupFault = `The setup command ${outcome.fault}: ${setup}\n\n${outcome.output}`;
      return { setupFault, setupMissing: await missingSettings(context, setup, outcome, 'setup') };
    }
  }
  // A mounted home becomes the lower layer of overlays, which never write to it.
  await keepDownloads(context, checkout, setup, Boolean(sandboxPaths.enter));
  return {};
}

/** Keeps what setup downloaded, if it ran on the story's base. Nothing else may have run in the checkout. */
export async function keepDownloads(context: RunContext, checkout: Checkout, setup: string, isHomeFinal: boolean) {
  if (checkout.commit !== context.source.base) return;
  const packageCache = packageCacheOf(context, setup, allowancesHashOf(context));
  await savePackageCache(packageCache, homeOf(checkout), context.folder, isHomeFinal);
}
