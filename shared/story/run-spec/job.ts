import { limits } from '../../schemas/limits.ts';
import type { JobDraft } from '../../schemas/runner/run-spec.ts';
import { receiptMarkdown } from '../../text/receipt-markdown.ts';
import { earlierRoundOf, findingsToFix } from '../earlier-round.ts';
import { findingsOn, verdictsOn } from '../findings.ts';
import { droppedProofsIn } from '../lasting-proofs.ts';
import { attemptOf, currentAttempt, descendantsOf, isRoot, isVerified, lineageOf, mergeToFix } from '../lookup.ts';
import { editedReason, unreadNoteReason } from '../notes.ts';
import { answersForPlanner, planningOf } from '../plan/plan-job.ts';
import type { Attempt, Story, Task } from '../state.ts';
import { criteriaOf, gateOf, hasOwnCriteria, termsOf } from '../terms.ts';
import { receiptOf } from '../views/receipt.ts';

/** An agent's job. Reviewers see no text that the builder wrote, and evaluators see no other verdicts. */
export function jobFor(story: Story, task: Task): JobDraft {
  const attempt = attemptOf(task);
  const { position, previous } = attempt;
  const terms = termsOf(story, attempt);
  const { spec } = terms;
  const gate = gateOf(story, attempt);
  const { proofs, protect } = gate;
  // A reviewer gets what the gate ran. A builder's runner follows a later config itself.
  const { setup, services, checks } = attempt.gate?.commands ?? gate;
  const isBuilder = task.kind === 'builder';
  const merge = mergeToFix(attempt);
  return {
    ...reportContext(story, task),
    name: position.name,
    attempt: attempt.number,
    spec,
    instructions: position.own.instructions ?? spec,
    plannedBy: position.plannedBy,
    isRoot: isRoot(attempt),
    setup,
    services,
    checks: checks.map(({ run }) => run),
    proofs,
    droppedProofs: terms.droppedProofs && droppedProofsIn(story, terms).map(({ person: _person, ...proof }) => proof),
    protect,
    rejection: isBuilder && previous ? earlierRoundOf(story, previous)?.reasoning : undefined,
    panel: task.kind === 'evaluator' ? attempt.panel?.map(({ role }) => role) : undefined,
    verdicts: task.kind === 'arbiter' ? verdictsOn(attempt) : [],
    subtasks: subtasksOf(attempt, isBuilder),
    subtaskCriteria: subtaskCriteriaOf(attempt),
    answers: [...(story.plan ? answersForPlanner(story.plan) : []), ...story.answers],
    gate: isBuilder ? undefined : attempt.gate,
    earlierRounds: position.attempts
      .slice(0, attempt.number - 1)
      .flatMap((earlier) => earlierRoundOf(story, earlier) ?? []),
    rejectedCommit: isBuilder ? undefined : rejectedWorkToCompare(attempt)?.commit,
    merge: merge && { ...merge, conflicts: merge.conflicts.map(({ path }) => path) },
    lastRun: lastRunOf(story, task),
    receipt: task.kind === 'retro' ? receiptMarkdown(receiptOf(story), limits.githubBodyCharacters) : undefined,
  };
}

/** The part of a job that decides whether a report is valid. */
export function reportContext(story: Story, task: Task) {
  const attempt = attemptOf(task);
  return {
    role: task.role,
    acceptanceCriteria: criteriaOf(story, attempt),
    criteriaOf: isRoot(attempt) || hasOwnCriteria(attempt) ? 'task' : 'story',
    findings: findingsFor(task),
    spawning: spawnLimits(story, attempt),
    ...(story.plan && { planning: planningOf(story, story.plan) }),
  } satisfies Partial<JobDraft>;
}

/** The rejected commit, unless a diff from it would show a secret, or the target's changes. */
export function rejectedWorkToCompare(attempt: Attempt) {
  const rejected = rejectedWorkWithoutSecret(attempt);
  return rejected?.base === attempt.work?.base ? rejected : undefined;
}

export const rejectedWorkWithoutSecret = ({ previous }: Attempt) =>
  previous?.gate?.faults.some(({ kind }) => kind === 'secret') ? undefined : previous?.work;

function findingsFor(task: Task): JobDraft['findings'] {
  if (task.kind === 'arbiter') return findingsOn(task.attempt);
  return task.kind === 'builder' ? findingsToFix(task) : [];
}

/** A builder gets the subtasks that were just merged. A reviewer gets all of the position's. */
function subtasksOf(attempt: Attempt, isBuilder: boolean): JobDraft['subtasks'] {
  const own = (isBuilder ? [attempt] : lineageOf(attempt)).flatMap(({ subtasks }) => subtasks);
  const cancelled = descendantsOf(attempt).filter(({ cancelled }) => cancelled);
  return [...new Set([...own, ...cancelled])].map((position) => ({
    name: position.name,
    state: position.cancelled ? 'CANCELLED' : 'COMPLETED',
    summary: isBuilder ? currentAttempt(position).summary : undefined,
  }));
}

function subtaskCriteriaOf(attempt: Attempt): JobDraft['subtaskCriteria'] {
  const criteria = descendantsOf(attempt)
    .filter(isVerified)
    .flatMap(({ name, own }) => (own.acceptanceCriteria ?? []).map((criterion) => `${name}: ${criterion}`));
  return criteria.length > 0 ? criteria : undefined;
}

function lastRunOf(story: Story, task: Task): JobDraft['lastRun'] {
  const run = task.runs.findLast(({ claim, end }) => claim && end);
  const wasEdited = task.kind === 'builder' && run?.claim?.terms !== story.terms;
  const wasTold = task.kind === 'builder' && run?.claim?.noteCount !== story.notes.length;
  const cause = run?.end?.failure?.message ?? ((wasEdited && editedReason) || (wasTold && unreadNoteReason));
  // No gate has reported these, since the work was not finished.
  const leftOut = (task.kind === 'builder' && task.work?.leftOut) || [];
  const reason = [cause, ...leftOut.map(({ message }) => message)].filter(Boolean).join('\n\n');
  return run && reason ? { reason, workKept: task.kind === 'builder' && task.work?.runId === run.id } : undefined;
}

function spawnLimits(story: Story, { position, subtasks }: Attempt): JobDraft['spawning'] {
  const taken = subtasks.map(({ name }) => name);
  if (position.depth >= limits.depth)
    return { room: 0, limit: `subtasks may be nested at most ${limits.depth} deep`, taken };
  const inTask = limits.subtasks - subtasks.length;
  const inStory = limits.positions - story.positions.length;
  return inTask <= inStory
    ? { room: inTask, limit: `a task may have at most ${limits.subtasks} subtasks`, taken }
    : { room: inStory, limit: `a story may have at most ${limits.positions} positions`, taken };
}
