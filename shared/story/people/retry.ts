import type { HoldKind } from '../../schemas/api/hold-kind.ts';
import type { Retry } from '../../schemas/api/requests.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { formatUsd } from '../../text/format.ts';
import { goOnWithoutEarlier } from '../after/go-on-without.ts';
import { renewBudget } from '../budget.ts';
import type { Event } from '../events.ts';
import { isAtFixLimit } from '../holds.ts';
import { rungOf } from '../ladder.ts';
import { currentAttempt, lastFailure, rootAttempt } from '../lookup.ts';
import type { Story, Task } from '../state.ts';
import { awaitsAcceptance } from '../status.ts';
import { expectHold, expectOpen } from './guards.ts';
import { clearIssueHold } from './issue.ts';
import { fixAttemptsToGrant, reopen } from './reject.ts';
import { isRerunningGate } from './rerun-gate.ts';

/** Resets the retries, fix attempts or budget that stopped one task or all tasks, and ends any wait. */
export function retry(story: Story, only: Task | undefined, request: Retry, person: string): Event[] {
  expectOpen(story);
  expectHold(story, request.hold);
  expectValidBudget(story, request);
  const { FAILED, READY, QUEUED, RUNNING } = story.inState;
  const tasks = only ? [only] : [...FAILED, ...READY, ...QUEUED, ...RUNNING];
  const events = [
    ...tasks.flatMap((task) => retryTask(story, task, person)),
    ...renewBudget(story, person, request.budgetUsd),
  ];
  // These two give something up, so a retry that was meant for a task or for another hold does neither.
  const isFor = (kind: HoldKind) => !only && (request.hold ?? kind) === kind;
  if (isFor('issue_closed')) events.push(...clearIssueHold(story, person));
  if (isFor('after')) events.push(...goOnWithoutEarlier(story, person));
  if (events.length > 0) return events;
  throw new Refusal(
    'conflict',
    `${only?.id ?? story.id} has nothing to retry: it has not failed, is not waiting, and has reached no limit.`,
  );
}

/** Pushes approved work again, after its branch was deleted, and sets the budget if the request has one. */
export function deliverAgain(story: Story, request: Retry, person: string): Event[] {
  const { delivery } = rootAttempt(story);
  if (!delivery || !awaitsAcceptance(story)) return [];
  expectHold(story, request.hold);
  expectValidBudget(story, request);
  const granted = request.budgetUsd === undefined ? [] : renewBudget(story, person, request.budgetUsd);
  return [...granted, { type: 'task_retried', taskId: delivery.id, person }];
}

function expectValidBudget(story: Story, { budgetUsd, fromBudgetUsd = story.allowed.usd }: Retry): void {
  if (fromBudgetUsd !== story.allowed.usd) {
    throw new Refusal(
      'conflict',
      `You saw a budget of ${formatUsd(fromBudgetUsd)}, but it is now ${formatUsd(story.allowed.usd)}.`,
    );
  }
  if (budgetUsd !== undefined && budgetUsd <= story.spent.usd) {
    throw new Refusal(
      'invalid',
      `The budget is the story's new total, so it must be above the ${formatUsd(story.spent.usd)} already spent.`,
    );
  }
}

function retryTask(story: Story, task: Task, person: string): Event[] {
  const taskId = task.id;
  if (task.wait) return [{ type: 'task_retried', taskId, person, resumes: rungOf(story, task)?.agent.name }];
  // An edit may have just cleared the hold, but the person still expects more fix attempts.
  if (task.kind === 'builder' && (isAtFixLimit(task) || isRerunningGate(currentAttempt(task.position))))
    return [{ type: 'fixes_allowed', taskId, count: fixAttemptsToGrant(story), person }];
  if (task.state !== 'FAILED') return [];
  if (lastFailure(task)?.kind !== 'diverged') return [{ type: 'task_retried', taskId, person }];
  // Pushing again would be refused again, and a merge of the two is new work, which must be reviewed.
  return reopen(
    story,
    `${story.branch} has gained commits, which are now merged into the workspace. Make the whole work together.`,
    person,
  );
}
