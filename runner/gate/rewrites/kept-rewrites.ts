import { posix } from 'node:path';
import type { GateSpec } from '../../../shared/schemas/runner/run-spec.ts';
import type { Gate } from '../../../shared/schemas/runner/work.ts';
import { git } from '../../../shared/system/git.ts';
import type { RunContext } from '../../context/run-context.ts';
import type { FileChange } from '../../git/changes.ts';
import { listPaths } from '../../git/paths.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { isLockFile, lockFilesOf } from '../../workspace/lock-files.ts';
import type { Candidate } from '../candidate.ts';
import { type CommitCheckResults, runSetupAndChecks } from '../checks.ts';
import { withCheckNote } from '../outcomes.ts';
import { runOnBase } from '../run-on-base.ts';
import { withSecondRun } from '../second-run.ts';
import { editedByHand } from './edited-by-hand.ts';
import { leftAloneOnBase } from './stale-files.ts';

/**
 * The gate undoes each rewrite, so a later check tests the committed file, where in a clone it tests the generated one.
 * Checks that passed after such an undoing therefore run once more with the rewrites kept, and must pass again.
 */
export async function confirmWithRewritesKept(
  context: RunContext,
  repo: TrustedRepo,
  { commit, base, work }: Pick<Candidate, 'commit' | 'base'> & { work: FileChange[] },
  { setup, services, checks }: GateSpec,
  results: CommitCheckResults,
  gate: Gate,
): Promise<Gate> {
  if (gate.faults.length > 0 || checks.length === 0) return gate;
  // Many installs rewrite their lock file each time. That counts only if a check may notice, or the work may have caused it.
  const ofWork = new Set(work.flatMap(({ path }) => [path, ...lockFilesOf(path)]));
  const untouched = results.rewrittenBySetup.filter((path) => isLockFile(path) && !ofWork.has(path));
  const otherLockFiles =
    untouched.length > 0 && (await mayNoticeRewrites(repo, commit, checks, untouched)) ? [] : untouched;
  const undone = new Set([
    ...undoneBefore(results, checks.length - 1).filter((path) => !otherLockFiles.includes(path)),
    ...(await leftAloneOnBase(context, repo, { base, setup }, otherLockFiles)),
  ]);
  if (undone.size === 0) {
    if (otherLockFiles.length === 0) return gate;
    const note = `Setup rewrites ${listPaths(otherLockFiles)}. That was undone before this check, but stays in a clone.`;
    return { ...gate, checks: gate.checks.map((check) => withCheckNote(check, note)) };
  }

  const files = listPaths([...undone]);
  context.log(`\nRunning the checks again, and keeping what is written to ${files}.\n`);
  const options = { commit, base, setup, services, keepsRewrites: true };
  const kept = await runSetupAndChecks(context, repo, options, checks);
  const excused = await failuresLikeOnBase(
    context,
    repo,
    { commit, base, work, setup, services, checks },
    results,
    kept,
  );
  const cause = `It passes on the committed files, but fails once setup and the earlier checks have rewritten ${files}.`;
  const advice = 'To see that, run setup and then the checks in order. Fix what those files are made from.';
  return withSecondRun(gate, kept, { cause, advice, excused });
}

/** Whether a check names one of the files, or it or a script of the commit asks git what has changed. */
async function mayNoticeRewrites(repo: TrustedRepo, commit: string, checks: GateSpec['checks'], paths: string[]) {
  const asksGit = 'git[^a-z;&|][^;&|]{0,60}(diff|status)';
  const pattern = new RegExp([asksGit, ...paths.map((path) => RegExp.escape(posix.basename(path)))].join('|'));
  if (checks.some(({ run }) => pattern.test(run))) return true;
  const search = ['grep', '-IlE', asksGit, commit, '--', ':!*.md', ':!.github/workflows'];
  return Boolean(await git(repo, search, { allowsExitCode1: true }));
}

/** The files whose rewrites were undone before the check with this index ran. */
const undoneBefore = (
  { rewrittenBySetup, changedInGitBySetup = [], runs }: CommitCheckResults,
  index: number,
): string[] => [
  ...rewrittenBySetup,
  ...changedInGitBySetup,
  ...runs.slice(0, index).flatMap(({ rewritten, changedInGit }) => [...rewritten, ...changedInGit]),
];

/**
 * For each check, whether the base has the same rewrites and fails it with them. A story's check fails on the base
 * in any case, so it is excused only for lock files, which many installs rewrite, and for files that the work itself wrote, unless it
 * edited generated lines by hand.
 */
async function failuresLikeOnBase(
  context: RunContext,
  repo: TrustedRepo,
  {
    checks,
    commit,
    ...options
  }: Pick<GateSpec, 'setup' | 'services' | 'checks'> & { commit: string; base: string; work: FileChange[] },
  undone: CommitCheckResults,
  kept: CommitCheckResults,
): Promise<boolean[]> {
  const upToLastFailure = checks.slice(0, kept.runs.findLastIndex(({ fault }) => fault) + 1);
  if (upToLastFailure.length === 0) return [];
  const onBase = (purpose: string, keepsRewrites: boolean) =>
    runOnBase(context, repo, { ...options, purpose, checks: upToLastFailure, keepsRewrites });
  const { runs } = await onBase('Testing whether the checks pass that way', true);
  if (!runs.some(({ fault }) => fault)) return [];
  const undoneOnBase = await onBase('Testing whether the same files are rewritten', false);
  const overwritten = await editedByHand(repo, [options.base, commit], undone.hunksOfSetup, undoneOnBase.hunksOfSetup);
  const changed = new Set(options.work.map(({ path }) => path)).difference(overwritten);
  return runs.map(({ fault }, index) => {
    const there = new Set(undoneBefore(undoneOnBase, index));
    const failsInAnyCase = Boolean(undoneOnBase.runs[index]?.fault);
    const isExcused = (path: string) => there.has(path) && (!failsInAnyCase || changed.has(path) || isLockFile(path));
    return Boolean(fault) && undoneBefore(undone, index).every(isExcused);
  });
}
