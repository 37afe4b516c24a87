import type { GateFault } from '../../../shared/schemas/runner/work.ts';
import type { RunContext } from '../../context/run-context.ts';
import { listPaths } from '../../git/paths.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { runOnBase } from '../run-on-base.ts';

/**
 * Finds generated files that the work left out of date: setup rewrites them on the work, but not on the base. The gate
 * undoes what setup wrote, so its checks would test the old file where a clone tests the new one.
 */
export async function staleFileFaults(
  context: RunContext,
  repo: TrustedRepo,
  { base, setup }: { base: string; setup?: string },
  rewritten: string[],
): Promise<GateFault[]> {
  const stale = await leftAloneOnBase(context, repo, { base, setup }, rewritten);
  if (stale.length === 0) return [];
  const message =
    `Setup rewrites ${listPaths(stale)} on this work, but not on the base, so what is committed is out of date. ` +
    'Run setup, and stage its result with `git add`.';
  return [{ kind: 'setup', message }];
}

/** Of the files that setup rewrote on the work, those that it does not rewrite on the base. */
export async function leftAloneOnBase(
  context: RunContext,
  repo: TrustedRepo,
  { base, setup }: { base: string; setup?: string },
  rewritten: string[],
): Promise<string[]> {
  if (rewritten.length === 0) return [];
  const purpose = 'Setup rewrote tracked files. Testing whether it does so';
  const onBase = await runOnBase(context, repo, { base, purpose, setup, checks: [] });
  return onBase.setupFault ? [] : [...new Set(rewritten).difference(new Set(onBase.rewrittenBySetup))];
}
