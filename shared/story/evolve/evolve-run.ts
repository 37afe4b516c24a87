import type { RunEvent } from '../events.ts';
import { failureHandling, isProgress, isStall } from '../failure.ts';
import { ladderOf, rungOf } from '../ladder.ts';
import { attemptOf, findRun, findTask } from '../lookup.ts';
import { adoptSignedCommits } from '../signing.ts';
import type { Run, Story, Task } from '../state.ts';
import { setTaskState } from './task-tree.ts';

export function evolveRun(story: Story, event: RunEvent, at: number): void {
  switch (event.type) {
    case 'run_launched': {
      const task = findTask(story, event.taskId);
      const run: Run = {
        id: event.runId,
        task,
        host: event.host,
        rung: event.failover ? ladderOf(story, task)[event.failover.rung] : rungOf(story, task),
        failover: event.failover,
        budgetUsd: event.budgetUsd,
        launchedAt: at,
        deadline: event.deadline,
      };
      task.runs.push(run);
      story.runs.set(run.id, run);
      story.openRuns.add(run);
      story.spent.runs += 1;
      setTaskState(story, task, 'RUNNING');
      break;
    }
    case 'run_claimed': {
      const run = findRun(story, event.runId);
      run.claim = {
        at,
        secretHash: event.secretHash,
        terms: story.terms,
        noteCount: story.notes.length,
        allowances: story.allowances,
      };
      run.deadline = event.deadline;
      if (run.rung) markNotesRead(run.task);
      break;
    }
    case 'run_overdue':
      Object.assign(findRun(story, event.runId), { isOverdue: true, deadline: event.deadline });
      break;
    case 'run_stop_requested':
      findRun(story, event.runId).stopReason = event.reason;
      break;
    case 'work_sealed': {
      const attempt = attemptOf(findTask(story, event.taskId));
      attempt.lastWork = { ...event.work, runId: event.runId };
      if (!event.kept) break;
      if (isProgress(attempt, event.work)) attempt.stalls = 0;
      attempt.work = attempt.lastWork;
      if (event.work.inheritedConflicts)
        attempt.position.inheritedConflicts = [
          ...(attempt.position.inheritedConflicts ?? []),
          ...event.work.inheritedConflicts,
        ];
      if (attempt.update && !findRun(story, event.runId).rung) attempt.update.merge = event.work.merge;
      attempt.subtasksMerged = attempt.subtasks.length;
      attempt.builtUnder = undefined;
      break;
    }
    case 'build_finished': {
      const { type: _type, taskId: _taskId, runId, ...outcome } = event;
      const run = findRun(story, runId);
      run.built = outcome;
      attemptOf(run.task).builtUnder = run.claim?.terms;
      break;
    }
    case 'run_ended': {
      const { type: _type, taskId: _taskId, runId, ...end } = event;
      const run = findRun(story, runId);
      run.end = { at, ...end };
      run.task.summary = end.summary ?? run.task.summary;
      story.openRuns.delete(run);
      if (end.signed) adoptSignedCommits(attemptOf(run.task), runId, end.signed);
      countCost(story, run);
      countFailure(run);
      break;
    }
    default:
      event satisfies never;
  }
}

/** What a builder finished before it had a note no longer counts as finished. */
function markNotesRead(task: Task): void {
  if (task.unreadNote && task.kind === 'builder') task.builtUnder = undefined;
  task.unreadNote = undefined;
}

export const isUnpriced = ({ rung, claim, end }: Run): boolean =>
  Boolean(rung && claim && end && end.costUsd === undefined);

function countCost({ spent }: Story, run: Run): void {
  // Rounds, so that costs that add up to the budget reach it.
  spent.usd = Math.round((spent.usd + (run.end?.costUsd ?? 0)) * 1e9) / 1e9;
  if (run.end?.costUsd !== undefined) spent.pricedRuns += 1;
  if (run.end?.isEstimate) spent.estimatedRuns += 1;
  if (isUnpriced(run)) spent.unpricedRuns += 1;
  // No container started, so nothing was launched.
  if (run.end?.failure?.kind === 'capacity' && !run.claim) spent.runs -= 1;
}

function countFailure(run: Run): void {
  const { task, rung, end } = run;
  const kind = end?.failure?.kind;
  if (kind === 'interrupted') return;
  if (kind === 'billing' && rung) task.agentLimits.set(rung.agent.name, Infinity);
  if (kind !== 'capacity') task.stalls = isStall(run, kind) ? task.stalls + 1 : 0;
  task.waits = kind && failureHandling[kind] === 'wait' ? task.waits + 1 : 0;
  if (!kind) task.failures = 0;
  if (!kind || failureHandling[kind] !== 'retry') return;
  task.failures += 1;
  task.rung += 1;
}
