import type { Cancellation } from '../../schemas/api/requests.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { closingVerdictOf } from '../auto-close.ts';
import type { Event } from '../events.ts';
import { currentAttempt, isCurrent, isRoot, rootAttempt } from '../lookup.ts';
import type { Story, Task } from '../state.ts';
import { expectAttempt, expectHold, expectNotPushing, expectOpen } from './guards.ts';

export function cancelStory(story: Story, person: string, { hold }: Cancellation = {}): Event[] {
  // A script may close each review that it starts.
  if (closingVerdictOf(story)) return [];
  expectOpen(story);
  expectHold(story, hold);
  expectNotPushing(story);
  return [
    { type: 'task_cancelled', taskId: rootAttempt(story).id, person },
    { type: 'status_changed', status: 'CANCELLED' },
  ];
}

/** Cancels a position, with its subtree and reviewers. Cancelling the root cancels the story. */
export function cancelAttempt(story: Story, task: Task, person: string, { hold }: Cancellation = {}): Event[] {
  expectOpen(story);
  expectHold(story, hold);
  const attempt = expectAttempt(task, 'cancel');
  const { id, position } = attempt;
  if (!isCurrent(attempt))
    throw new Refusal('conflict', `${id} was replaced by ${currentAttempt(position).id}. Cancel that one.`);
  if (position.cancelled) throw new Refusal('conflict', `${id} is already cancelled.`);
  if (isRoot(attempt)) return cancelStory(story, person);
  if (attempt.state === 'COMPLETED')
    throw new Refusal('conflict', `${id} is COMPLETED, and other work may be built on it.`);
  return [{ type: 'task_cancelled', taskId: id, person }];
}
