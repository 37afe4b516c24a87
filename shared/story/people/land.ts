import type { Landing } from '../../schemas/api/requests.ts';
import { Refusal } from '../../schemas/refusal.ts';
import type { TargetSeen } from '../../schemas/runner/target.ts';
import { shortCommit } from '../../text/format.ts';
import { unlandedEarlier } from '../after/earlier-stories.ts';
import type { Event } from '../events.ts';
import { isAtFixLimit } from '../holds.ts';
import { keyOfWaiver } from '../landing/land.ts';
import { targetOf } from '../landing/target.ts';
import { startUpdate } from '../landing/update.ts';
import { attemptOf, rootAttempt } from '../lookup.ts';
import type { Attempt, Story } from '../state.ts';
import { canBeSentBack } from '../status.ts';
import { asksForSameWork, termsOf } from '../terms.ts';
import { waiversOf } from '../waivers.ts';
import { expectCommit, expectOpen, isNamedBy } from './guards.ts';

/** Accepts the story with the waivers that it has now, and the updates that it needs. Asking again clears a hold. */
export function requestLanding(story: Story, { commit }: Landing, person: string, seen?: TargetSeen): Event[] {
  const root = rootAttempt(story);
  // The story's commit changes with each update, and an approval that carried over is the same approval.
  expectCommit(commit ? (withSameApproval(root).find(({ work }) => isNamedBy(work, commit)) ?? root) : root, commit);
  expectNotLost(story);
  if (story.landed) return [];
  expectOpen(story);
  expectTarget(story, 'land');
  // A note, or an edit during an update, asks for work that no approval covers yet.
  const isApproved = (attempt: Attempt) =>
    attempt.decision?.approved &&
    !attempt.reopened &&
    !attempt.unreadNote &&
    asksForSameWork(termsOf(story, attempt), story.terms);
  if (!story.landing && !withSameApproval(root).some(isApproved)) {
    const next = `"tribunal show ${story.id}" shows its progress.`;
    throw new Refusal('conflict', `You can land a story once it is verified, and ${story.id} is not. ${next}`);
  }
  const stopped = [...story.inState.FAILED].filter((task) => attemptOf(task) === root);
  // The target may have been repaired, and a builder would go on from the tip that was broken.
  const hasNewTip = isAtFixLimit(root) && seen && seen.tip !== root.work?.base && !root.work?.merge?.conflicts.length;
  return [
    { type: 'landing_requested', person, waivers: waiversOf(story).map(keyOfWaiver) },
    ...renewFixes(story, person),
    ...stopped.map(({ id }): Event => ({ type: 'task_retried', taskId: id, person })),
    ...(hasNewTip ? startUpdate(root, person) : []),
  ];
}

/** An attempt, and those before it that it only updates. */
function withSameApproval(attempt: Attempt): Attempt[] {
  const { update, previous, runs } = attempt;
  return update && previous && !runs.some(({ rung }) => rung) ? [attempt, ...withSameApproval(previous)] : [attempt];
}

/** A person asks for an update of verified work, or of rejected work that has no fix attempt left. */
export function requestUpdate(story: Story, { commit }: Landing, person: string, seen?: TargetSeen): Event[] {
  const root = rootAttempt(story);
  expectNotLost(story);
  if (story.landed) return [];
  expectOpen(story);
  expectTarget(story, 'update');
  expectCommit(root, commit);
  if ((story.landing && !isAtFixLimit(root)) || (root.update && !root.decision)) return [];
  const unlanded = unlandedEarlier(story).map(({ id }) => id);
  if (unlanded.length > 0) {
    const next = 'It is updated once those have landed.';
    throw new Refusal(
      'conflict',
      `Story ${story.id} builds on stories that are not on its target: ${unlanded.join(', ')}. ${next}`,
    );
  }
  if (!canBeSentBack(story) && !isAtFixLimit(root)) {
    const next = `It is updated before its delivery, and "tribunal resume ${story.id}" continues it.`;
    throw new Refusal('conflict', `Story ${story.id} is still being built or reviewed. ${next}`);
  }
  if (root.work?.merge?.conflicts.length) {
    const next = `"tribunal retry ${story.id}" has an agent resolve them.`;
    throw new Refusal('conflict', `The last update of ${story.id} left conflicts. ${next}`);
  }
  if (seen && seen.commit === root.work?.commit && !seen.behind) return [];
  return [...(root.decision?.approved ? renewFixes(story, person) : []), ...startUpdate(root, person)];
}

/** Fixing a merge is new work, so the fix attempts that the story itself used up do not count against it. */
function renewFixes(story: Story, person: string): Event[] {
  const { id: taskId, position } = rootAttempt(story);
  const count = story.policy.maxFixAttempts;
  return position.fixesLeft < count ? [{ type: 'fixes_allowed', taskId, count, person }] : [];
}

/** A story lands only once, so asking again must not succeed if the target has since been reset. */
function expectNotLost({ id, landed, source }: Story): void {
  if (!landed?.isLost) return;
  const lost = `Story ${id} landed as ${shortCommit(landed.commit)}, but ${source.baseBranch} no longer has that commit.`;
  throw new Refusal('conflict', `${lost} To land it again, submit a story with "from: ${landed.commit}".`);
}

function expectTarget(story: Story, verb: 'update' | 'land'): void {
  const refuse = (reason: string) => new Refusal('conflict', `Tribunal cannot ${verb} story ${story.id}: ${reason}`);
  if (!targetOf(story))
    throw refuse(
      'its base is a tag or a commit, or a copy of a remote branch such as origin/main, so it has no target. Merge it yourself, or submit it on a branch.',
    );
  if (story.file.deliver === false)
    throw refuse('it delivers nothing. Merge the work yourself, or review it again with --fix.');
}
