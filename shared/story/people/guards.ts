import type { HoldKind } from '../../schemas/api/hold-kind.ts';
import { isClosed } from '../../schemas/api/story-status.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { commandForAction } from '../../text/commands.ts';
import { shortCommit } from '../../text/format.ts';
import { holdsOf } from '../holds.ts';
import { pushingRun } from '../landing/turn.ts';
import { expectNotPlan } from '../plan/planned-story.ts';
import type { Attempt, Story, Task } from '../state.ts';
import { canBeSentBack, isDelivered } from '../status.ts';

export function expectOpen(story: Story): void {
  if (isClosed(story))
    throw new Refusal('conflict', `Story ${story.id} is ${story.status}, and nothing changes it any more.`);
}

/** No decision could stop that push any more, so a story that was cancelled or sent back would land all the same. */
export function expectNotPushing(story: Story): void {
  if (!pushingRun(story)) return;
  const next = `"tribunal show ${story.id}" says in a moment whether it landed.`;
  throw new Refusal('conflict', `Story ${story.id} is being pushed to ${story.source.baseBranch}. ${next}`);
}

/** Refuses unless the story's delivery has got far enough for this decision. */
export function expectDelivered(story: Story, kind: 'accept' | 'reject'): void {
  expectNotPlan(story);
  expectNotPushing(story);
  if (kind === 'accept' ? isDelivered(story) : canBeSentBack(story)) return;
  const action = holdsOf(story)
    .flatMap(({ actions }) => actions)
    .find((action) => action.kind === kind);
  const next = action
    ? `To decide the attempt that is held: ${commandForAction(action)}`
    : `"tribunal show ${story.id}" shows its progress.`;
  const hint = kind === 'reject' ? `\nTo say what should change now: tribunal tell ${story.id} "..."` : '';
  throw new Refusal(
    'conflict',
    `You can ${kind} a story once it is verified and delivered, and ${story.id} is not yet. ${next}${hint}`,
  );
}

/** Signed work also keeps the id under which it was reviewed. */
export const isNamedBy = (work: Attempt['work'], commit: string): boolean =>
  [work?.commit, work?.unsigned?.commit].some((id) => id?.startsWith(commit));

/** Refuses a decision that was made on another commit than the attempt's current one. */
export function expectCommit({ id, work }: Attempt, commit: string | undefined): void {
  if (commit === undefined || isNamedBy(work, commit)) return;
  const now = work ? `is at ${shortCommit(work.commit)}. "tribunal diff ${id}" shows it` : 'has no commit yet';
  throw new Refusal('conflict', `You decided on ${shortCommit(commit)}, but the attempt ${id} ${now}.`);
}

/** Refuses a decision that was made on a hold which has since been cleared. */
export function expectHold(story: Story, hold: HoldKind | undefined): void {
  if (hold === undefined || holdsOf(story).some(({ kind }) => kind === hold)) return;
  const next = `"tribunal show ${story.id}" shows its state.`;
  throw new Refusal('conflict', `You decided on a "${hold}" hold, but story ${story.id} has none now. ${next}`);
}

export function expectAttempt(task: Task, action: string): Attempt {
  if (task.kind === 'builder') return task;
  throw new Refusal(
    'conflict',
    `You can ${action} a builder's attempt, but not its ${task.kind}. The attempt is ${task.attempt.id}.`,
  );
}
