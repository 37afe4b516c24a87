import { isClosed } from '../../schemas/api/story-status.ts';
import type { StorySummary } from '../../schemas/api/views.ts';
import type { Change, TargetSeen, WorkOnTarget } from '../../schemas/runner/target.ts';
import { stackedBases } from '../after/earlier-stories.ts';
import type { Event } from '../events.ts';
import { intendedBranchOf, lineageOf, rootAttempt } from '../lookup.ts';
import { workOf } from '../run-spec/inputs.ts';
import type { Attempt, SealedWork, Story } from '../state.ts';
import { closeAsDone } from '../status.ts';
import { asksForSameWork } from '../terms.ts';
import { attemptForReceipt } from '../waivers.ts';

/** The branch that the story's base names. A story on a tag or a commit has none (rule 32). */
export const targetOf = (story: Story): string | undefined => story.source.baseBranch;

/** The deliveries that an attempt's work builds on, oldest first. */
export const deliveriesOf = (attempt: Attempt): Change[] =>
  lineageOf(attempt).flatMap(({ wasDelivered, work }) =>
    wasDelivered && work ? { commit: work.commit, base: work.base } : [],
  );

/** The target's commits in the history of an attempt's work. An earlier story's own commits may reach the target as others. */
export function basesOnTarget(story: Story, attempt: Attempt): string[] {
  const stacked = stackedBases(story);
  const own = deliveriesOf(attempt).flatMap(({ base }) => (stacked?.includes(base) ? [] : base));
  return [...new Set([...story.after.flatMap(({ startsFrom }) => startsFrom?.bases ?? []), ...own])];
}

/** Each state of the delivered branch that an attempt's work has gone through, oldest first. */
function versionsOf(attempt: Attempt): Change[] {
  const versions: Change[] = [];
  for (const { work, wasDelivered } of lineageOf(attempt)) {
    const last = versions.at(-1);
    if (work?.parent && last && work.parent !== last.commit)
      versions.push({ commit: work.parent, base: work.isMerge ? last.base : work.base });
    if (work && wasDelivered) versions.push({ commit: work.commit, base: work.base });
  }
  return versions;
}

/** What the first attempt stored of the work that the story began with: that work, or its merge with the target. */
export const existingWorkOf = (story: Story): SealedWork | undefined =>
  story.from ? rootAttempt(story).position.attempts[0]?.work : undefined;

/** Whether the story builds on an earlier one that has yet to land. */
const isStacked = ({ after }: Story): boolean =>
  after.some(({ progress, droppedBy }) => !droppedBy && progress?.state !== 'landed');

export function workOnTarget(story: Story, attempt: Attempt): WorkOnTarget {
  const { targetSeen } = story;
  const { commit, base } = workOf(attempt);
  const { from, source } = story;
  const addedCommits = targetSeen?.commit === commit ? targetSeen.branchChanges?.addedCommits : undefined;
  return {
    commit,
    base,
    target: intendedBranchOf(story),
    deliveries: deliveriesOf(attempt),
    versions: versionsOf(attempt),
    ...(from && from !== commit && { existing: { commit: from, base: source.base } }),
    ...(addedCommits && { addedCommits }),
    ...(isStacked(story) && { isStacked: true }),
  };
}

/** The delivered attempt, unless it was sent back, a later one was approved, or a note or an edit asks for more. Merging it finishes the story. */
function mergeableAttempt(story: Story): Attempt | undefined {
  const attempt = story.delivered?.attempt;
  const isCurrent = attempt === attemptForReceipt(story) && !attempt.reopened && !attempt.unreadNote;
  return isCurrent &&
    asksForSameWork(attempt.position.attempts[attempt.number]?.update?.terms ?? story.terms, story.terms)
    ? attempt
    : undefined;
}

/** The attempt to compare with the target: the delivered one, or else the root's current one once it has work. */
export function attemptToCompare(story: Story): Attempt | undefined {
  const root = rootAttempt(story);
  return mergeableAttempt(story) ?? (root.work && root);
}

/** Records what a read of the repository found. If the target holds the delivered work, the story is done. */
export function recordTarget(story: Story, seen: TargetSeen): Event[] {
  const attempt = attemptToCompare(story);
  const isCurrent = attempt && workOf(attempt).commit === seen.commit;
  if (!isCurrent || story.landed || story.status === 'CANCELLED') return [];
  const events: Event[] = [{ type: 'target_seen', seen }];
  if (!seen.merged || attempt !== mergeableAttempt(story)) return events;

  // A landing puts the commit itself on the target, unless the git host merges its pull request.
  const hasTried = attempt === rootAttempt(story) && attempt.landing?.runs.some(({ claim }) => claim);
  const isByHand = !hasTried || (seen.merged.commit !== seen.commit && !story.delivered?.delivery.pullRequest);
  const branch = seen.merged.branch ?? intendedBranchOf(story);
  events.push({ type: 'landed', ...seen.merged, ...(branch !== targetOf(story) && { branch }), isByHand });
  if (isClosed(story)) return events;
  const person = story.landing ? (story.landing.person ?? story.submitter) : 'a person';
  const reason = isByHand ? `Its work was merged into ${branch}.` : `It landed on ${branch}.`;
  const root = rootAttempt(story);
  // An update, or its fix, has nothing left to do.
  const stopped: Event[] =
    root === attempt
      ? []
      : [
          { type: 'fixes_allowed', taskId: root.id, count: 0 },
          { type: 'task_cancelled', taskId: root.id, replaced: true },
        ];
  return [...events, ...stopped, ...closeAsDone(attempt, person, reason)];
}

/** Where the story's work should still be. A clone's own branch may lag behind a pull request's merge. */
export function landingToCheck(story: Story) {
  const { landed, delivered, source } = story;
  const target = targetOf(story);
  if (!landed || !target || !delivered || delivered.delivery.pullRequest) return undefined;
  return { repository: source.repository, target, work: workOnTarget(story, delivered.attempt), landed };
}

/** What people have done to the delivered branch. */
export const branchChangesOf = ({ targetSeen, delivered }: Story) =>
  targetSeen?.commit === delivered?.delivery.commit ? targetSeen?.branchChanges : undefined;

export function targetView(story: Story): StorySummary['target'] {
  const branch = targetOf(story);
  if (!branch) return null;
  const root = rootAttempt(story);
  const attempt = attemptToCompare(story);
  const changed = !story.landed && branchChangesOf(story) && { isBranchChanged: true };
  if (!attempt || story.landed || isStacked(story)) return { branch, behind: false, conflicts: [], ...changed };
  const seen = story.targetSeen?.commit === workOf(attempt).commit ? story.targetSeen : undefined;
  const unresolved = root.work?.merge?.conflicts.map(({ path }) => path).slice(0, 20) ?? [];
  if (unresolved.length > 0) return { branch, behind: true, conflicts: unresolved };
  return { branch, behind: seen?.behind ?? false, conflicts: seen?.conflicts ?? [], ...changed };
}
