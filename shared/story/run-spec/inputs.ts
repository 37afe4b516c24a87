import type { CommitInput } from '../../schemas/runner/run-spec.ts';
import { earlierInputs } from '../after/earlier-stories.ts';
import { currentAttempt, expectDefined, intendedBranchOf, isVerified } from '../lookup.ts';
import type { Attempt, Position, SealedWork, Story } from '../state.ts';

export function inputOf({ commit, runId, bundleSha256, earlierBundles }: SealedWork): CommitInput {
  return { commit, bundle: bundleSha256 ? { runId, sha256: bundleSha256 } : undefined, earlierBundles };
}

export const workOf = (attempt: Attempt): SealedWork => expectDefined(attempt.work, `work of ${attempt.id}`);

/** The commits that Tribunal made: not people's commits, or a starting commit that was left unchanged. */
export const sealedCommits = (story: Story, { attempts }: Position): string[] => [
  ...(story.from && story.snapshot?.bundle ? [story.from] : []),
  ...attempts.flatMap(({ work }) =>
    work && ![story.from, work.parent, work.base].includes(work.commit) ? work.commit : [],
  ),
];

/** Uncommitted work, after the commits that its bundle needs. */
export function snapshotInputs({ from, snapshot }: Story): CommitInput[] | undefined {
  if (!from || !snapshot?.bundle) return undefined;
  return [...snapshot.workingTree.parents.map((commit) => ({ commit })), { commit: from, bundle: snapshot.bundle }];
}

/** A position builds on its parent's commit and on the verified commits of the siblings that it depends on. */
export function baseInputs(story: Story, { parent, dependsOn, attempts }: Position): CommitInput[] {
  if (!parent) return rootBase(story, attempts);
  const parentCommit = parent.work ? [inputOf(parent.work)] : baseInputs(story, parent.position);
  return [...parentCommit, ...unmergedCommits(parent, dependsOn)];
}

/** An update moves the base to a commit that the target may lose again, and that the work's own bundle holds. */
function rootBase(story: Story, attempts: Attempt[]): CommitInput[] {
  const work = attempts.findLast(({ work }) => work)?.work;
  if (!work) return earlierInputs(story);
  // Existing work may have left its target long ago. Its fix starts from their merge, which is what must pass.
  if (work.commit === story.from && !story.delivered && intendedBranchOf(story)) return [{ commit: story.source.base }];
  return [work.base === story.source.base ? { commit: work.base } : { ...inputOf(work), commit: work.base }];
}

export const workSoFar = (attempt: Attempt): SealedWork | undefined => attempt.work ?? attempt.previous?.work;

/** The work so far, and the verified subtasks that are not merged into it yet. */
export function workInputs(attempt: Attempt): CommitInput[] {
  const work = workSoFar(attempt);
  return [...(work ? [inputOf(work)] : []), ...unmergedCommits(attempt, attempt.subtasks)];
}

/** A builder's commit is a squash, so git cannot detect merged subtasks. Merging one again would undo later edits. */
function unmergedCommits(parent: Attempt, among: Position[]): CommitInput[] {
  return parent.subtasks
    .slice(parent.subtasksMerged)
    .filter((position) => among.includes(position) && isVerified(position))
    .map((position) => inputOf(workOf(currentAttempt(position))));
}
