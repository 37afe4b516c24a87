import type { CommitSpec } from '../../shared/schemas/runner/commit-style.ts';
import type { InheritedConflict, Work } from '../../shared/schemas/runner/work.ts';
import { commitMessage } from '../../shared/text/commit-message.ts';
import type { JobContext } from '../context/run-context.ts';
import { commitTree, treeOf } from '../git/commit.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { type SealOptions, sealWork } from '../workspace/seal.ts';
import { uploadWork } from './upload-work.ts';

interface SaveOptions extends SealOptions {
  base: string;
  /** Whether the commit merges the base into the branch. */
  isMerge: boolean;
  /** The commit that the work fixes, if the two can be compared. */
  rejected?: string;
  inheritedConflicts: InheritedConflict[];
  commitSpec: CommitSpec;
  /** Whether the builder was stopped before it finished. */
  wasStopped: boolean;
}

/**
 * Commits a builder's files and uploads them, even if the run was stopped. Returns nothing if the builder was stopped
 * before it changed a file, so that its earlier work is kept.
 */
export async function saveWork(
  stoppableRun: JobContext,
  workspace: Checkout,
  options: SaveOptions,
): Promise<Work | undefined> {
  const { base, parent, isMerge, commitSpec, wasStopped, inheritedConflicts } = options;
  const run = { ...stoppableRun, signal: stoppableRun.savingSignal };
  const checkout = withSignal(workspace, run.signal);
  const { repo } = checkout;
  try {
    const [{ tree, leftOut }, parentTree] = await Promise.all([sealWork(run, checkout, options), treeOf(repo, parent)]);
    if (wasStopped && leftOut.length === 0 && tree === (await treeOf(repo, checkout.commit))) return undefined;
    const message = commitMessage(commitSpec);
    // The target comes first, so that once the commit has landed, the target's first parents are still its own history.
    const parents = isMerge ? [base, parent] : [parent];
    const commit =
      tree === parentTree && !isMerge ? parent : await commitTree(repo, { ...commitSpec, tree, parents, message });
    const work: Work = { commit, tree, base };
    if (parent !== base) work.parent = parent;
    if (isMerge) work.isMerge = true;
    if (leftOut.length > 0) work.leftOut = leftOut;
    if (inheritedConflicts.length > 0) work.inheritedConflicts = inheritedConflicts;
    await uploadWork(run, repo, work, options.rejected);
    return work;
  } catch (error) {
    // The run's failure will say only that it was stopped.
    if (stoppableRun.signal.aborted) run.log(`\nThe builder's work could not be saved: ${(error as Error).message}\n`);
    throw error;
  }
}

const withSignal = (checkout: Checkout, signal: AbortSignal): Checkout => ({
  ...checkout,
  repo: { ...checkout.repo, signal },
  submodules: new Map([...checkout.submodules].map(([path, submodule]) => [path, withSignal(submodule, signal)])),
});
