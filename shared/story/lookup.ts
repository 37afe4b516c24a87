import { Refusal } from '../schemas/refusal.ts';
import type { TargetMerge } from '../schemas/runner/work.ts';
import type { Attempt, Position, Run, Story, Task } from './state.ts';

/** For values that the journal guarantees: a missing one is a bug, not bad input. */
export function expectDefined<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Error(`The journal has no ${what}.`);
  return value;
}

export function findTask(story: Story, id: string): Task {
  const task = story.tasks.get(id);
  if (!task)
    throw new Refusal('not_found', `There is no task ${id}. "tribunal show ${story.id}" lists the story's tasks.`);
  return task;
}

export function findRun(story: Story, id: string): Run {
  const run = story.runs.get(id);
  if (!run) throw new Refusal('not_found', `There is no run ${id}.`);
  return run;
}

/** The task itself if it is a builder, or else the attempt that it belongs to. */
export const attemptOf = (task: Task): Attempt => (task.kind === 'builder' ? task : task.attempt);

export const currentAttempt = (position: Position): Attempt => expectDefined(position.attempts.at(-1), 'attempt');

export const rootAttempt = (story: Story): Attempt => currentAttempt(expectDefined(story.positions[0], 'root'));

export const isRoot = (attempt: Attempt): boolean => attempt.position.parent === undefined;

export const isCurrent = (attempt: Attempt): boolean => currentAttempt(attempt.position) === attempt;

export const isRejected = (attempt: Attempt): boolean => attempt.decision?.approved === false;

export const isVerified = (position: Position): boolean => currentAttempt(position).state === 'COMPLETED';

/** The earlier attempts whose work this attempt continues, and then the attempt itself. */
export const lineageOf = (attempt: Attempt): Attempt[] =>
  attempt.previous ? [...lineageOf(attempt.previous), attempt] : [attempt];

/** The attempt whose review stands behind this one. An approval by the gate is one that an update carried over. */
export function reviewedAttemptOf(attempt: Attempt): Attempt {
  const { decision, previous } = attempt;
  return decision?.by === 'gate' && decision.approved && previous ? reviewedAttemptOf(previous) : attempt;
}

/** An attempt's subtasks at any depth, including cancelled ones but not their children. */
export function descendantsOf(attempt: Attempt): Position[] {
  return lineageOf(attempt)
    .flatMap(({ subtasks }) => subtasks)
    .flatMap((position) => (position.cancelled ? [position] : [position, ...descendantsOf(currentAttempt(position))]));
}

export const reviewersOf = ({ panel = [], arbiter }: Attempt): Task[] => (arbiter ? [...panel, arbiter] : panel);

export const openQuestion = (task: Task): string | undefined =>
  task.questions.find(({ answer }) => answer === undefined)?.question;

export const lastFailure = (task: Task) => task.runs.at(-1)?.end?.failure;

/** The merge with the target that an attempt fixes, if no attempt has been approved since that merge. */
export function mergeToFix({ previous, update, runs }: Attempt): TargetMerge | undefined {
  // A note or an edit gives an update a builder, which goes on from the merge that the update had made.
  if (update?.merge && runs.some(({ rung }) => rung)) return update.merge;
  if (!previous || previous.decision?.approved) return undefined;
  return previous.work?.merge ?? mergeToFix(previous);
}

/** The branch that the work is meant for. A clone may know it only as `origin/main`, which is no target, since Tribunal cannot move it. */
export const intendedBranchOf = ({ source }: Story): string | undefined => source.baseBranch ?? source.remoteBranch;
