import { isClosed } from '../schemas/api/story-status.ts';
import type { Action, Hold } from '../schemas/api/views.ts';
import { isStoryId } from '../schemas/story/ids.ts';
import { commandForAction } from '../text/commands.ts';
import { formatUsd } from '../text/format.ts';
import { clip } from '../text/sanitize.ts';
import { earlierStoryHold } from './after/earlier-stories.ts';
import { isHeldByBudget, isUsdBudgetSpent } from './budget.ts';
import { isDecidable, outcomeOfArbitration } from './decision.ts';
import { isStall, maxRefusedLaunches, maxStalls } from './failure.ts';
import { newWaiverHold } from './landing/land.ts';
import { failedProofsOf, isDropped } from './lasting-proofs.ts';
import { attemptOf, isRoot, lastFailure, openQuestion, rootAttempt } from './lookup.ts';
import { needsFix } from './review.ts';
import type { Attempt, Story, Task } from './state.ts';
import { isHeldByIssue } from './status.ts';
import { labelOf } from './task-label.ts';
import { asksForSameWork, termsOf } from './terms.ts';

/** Holds appear in lists and notifications, where long text would hide their commands. */
const maxReasoningLength = 600;
const maxProofsOffered = 5;

/** The problems that need a person. Holds are derived from the state, so none outlives its cause. */
export const holdsOf = (story: Story): Hold[] => (story.isTrial ? [] : problemsOf(story));

export function problemsOf(story: Story): Hold[] {
  if (isClosed(story)) return [];
  const { BLOCKED, FAILED, READY } = story.inState;
  const holds = [
    ...[...BLOCKED].map(questionHold),
    ...[...FAILED].map((task) => failureHold(story, task)),
    ...[...READY].map((task) => reviewHold(story, attemptOf(task))),
    budgetHold(story),
    withCommands(earlierStoryHold(story)),
    withCommands(newWaiverHold(story)),
    issueHold(story),
  ];
  return holds.filter((hold) => hold !== undefined);
}

function newHold(taskId: string, kind: Hold['kind'], message: string, offered: Action[]): Hold {
  // A task's id says which state a decision was made on, but a story's id does not.
  const actions = offered.map((action) =>
    (action.kind === 'retry' || action.kind === 'cancel') && isStoryId(action.id) ? { ...action, hold: kind } : action,
  );
  return { taskId, kind, message, actions, commands: actions.map(commandForAction) };
}

const withCommands = (hold?: Omit<Hold, 'commands'>): Hold | undefined =>
  hold && newHold(hold.taskId, hold.kind, hold.message, hold.actions);

const decisionAction = (kind: 'accept' | 'reject', { id, work }: Attempt): Action => ({
  kind,
  id,
  commit: work?.commit,
});
const acceptAndRejectActions = (attempt: Attempt): Action[] => [
  decisionAction('accept', attempt),
  decisionAction('reject', attempt),
];

function questionHold(task: Task): Hold | undefined {
  const { id, questions } = task;
  const question = openQuestion(task);
  if (question === undefined) return undefined;
  return newHold(id, 'question', question, [{ kind: 'answer', id, question: questions.length }]);
}

function failureHold(story: Story, task: Task): Hold | undefined {
  const attempt = attemptOf(task);
  if (task.kind === 'retro' || (task.kind === 'arbiter' && outcomeOfArbitration(story, attempt))) return undefined;
  const failure = lastFailure(task);
  const subject = `${task.kind === 'evaluator' ? `${task.role} evaluator` : labelOf(story, task)} of "${attempt.position.name}"`;

  const actions: Action[] = [{ kind: 'retry', id: task.id }];
  if (task.kind === 'delivery' || task.kind === 'landing')
    actions.push({ ...decisionAction('reject', attempt), id: story.id });
  if (isDecidable(attempt)) actions.push(...acceptAndRejectActions(attempt));
  else actions.push({ kind: 'cancel', id: isRoot(attempt) ? story.id : attempt.id });
  const kind = failure?.kind === 'no_verdict' ? 'no_verdict' : 'failed';
  return newHold(task.id, kind, `The ${subject} failed: ${failure?.message}${noteOnFailure(task)}`, actions);
}

function noteOnFailure(task: Task): string {
  const kind = lastFailure(task)?.kind;
  if (kind === 'diverged') return '\nA retry merges those commits in a new attempt, and reviews the result.';
  if (kind === 'capacity') return `\nNo container started in ${maxRefusedLaunches} tries, so it no longer waits.`;
  return task.stalls >= maxStalls ? `\nIts last ${task.stalls} runs made no progress, so it no longer waits.` : '';
}

function reviewHold(story: Story, attempt: Attempt): Hold | undefined {
  const { id, position, panel } = attempt;
  if (isDecidable(attempt) && panel?.length === 0) {
    const message = `"${position.name}" passed the gate and has no evaluators, so a person decides. "tribunal diff ${id}" shows it.`;
    return newHold(id, 'review', message, acceptAndRejectActions(attempt));
  }
  if (!isAtFixLimit(attempt)) return undefined;
  const message = `Attempt ${attempt.number} of "${position.name}" was rejected, and no fix attempt is left: ${reasoningExcerpt(attempt)}`;
  const override = unwaivableFault(attempt) ? [] : [decisionAction('accept', attempt)];
  return newHold(id, 'fix_limit', message, [
    { kind: 'retry', id },
    { kind: 'tell', id },
    ...dropActions(story, attempt),
    ...override,
    { kind: 'cancel', id },
  ]);
}

/** Dropping a proof puts the work through the gate again, unless no change to the gate could let it pass. */
function dropActions(story: Story, attempt: Attempt): Action[] {
  if (unwaivableFault(attempt) || !asksForSameWork(termsOf(story, attempt), story.terms)) return [];
  return failedProofsOf(story, attempt)
    .filter(({ number }) => !isDropped(number, story.terms))
    .slice(0, maxProofsOffered)
    .map(({ number }) => ({ kind: 'drop-proof', id: story.id, proof: number }));
}

function reasoningExcerpt(attempt: Attempt): string {
  const reasoning = attempt.decision?.reasoning ?? '';
  if (reasoning.length <= maxReasoningLength) return reasoning;
  return `${clip(reasoning, maxReasoningLength)}\n"tribunal show ${attempt.id}" has the rest.`;
}

export const isAtFixLimit = (attempt: Attempt): boolean => needsFix(attempt) && attempt.position.fixesLeft === 0;

/** An update that conflicts holds git's markers, or only one side of a file, and nobody has looked at either. */
export const unwaivableFault = ({ gate, work }: Attempt) =>
  gate?.faults.find(
    ({ kind }) => kind === 'secret' || kind === 'undeliverable' || (kind === 'conflict' && work?.merge),
  );

function budgetHold(story: Story): Hold | undefined {
  if (!isHeldByBudget(story)) return undefined;
  const { id, spent, allowed, policy } = story;
  const message = isUsdBudgetSpent(story)
    ? `${formatUsd(spent.usd)} is spent, of a budget of ${formatUsd(allowed.usd)}.`
    : `All ${allowed.runs} runs that maxRuns allows are used.${stalledRunsNote(story)}`;
  return newHold(rootAttempt(story).id, 'budget', message, [
    { kind: 'retry', id, budgetUsd: isUsdBudgetSpent(story) ? Math.ceil(spent.usd + policy.budgetUsd) : undefined },
    { kind: 'cancel', id },
  ]);
}

/** A small `maxRuns` or a large tree can be used up by waits before any one task is held for them. */
function stalledRunsNote({ runs }: Story): string {
  const stalled = [...runs.values()].filter((run) => isStall(run, run.end?.failure?.kind));
  const cause = stalled.at(-1)?.end?.failure?.message;
  return cause ? ` ${stalled.length} of them ended in a wait. The last said: ${clip(cause, maxReasoningLength)}` : '';
}

function issueHold(story: Story): Hold | undefined {
  if (!isHeldByIssue(story)) return undefined;
  const message = `${story.issueClosedBy} closed the story's issue, so no run starts. Reopening the issue clears this too.`;
  return newHold(rootAttempt(story).id, 'issue_closed', message, [
    { kind: 'retry', id: story.id },
    { kind: 'cancel', id: story.id },
  ]);
}
