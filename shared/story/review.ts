import type { Gate, Work } from '../schemas/runner/work.ts';
import { decide, gateReasoning, isDecidable } from './decision.ts';
import type { Event } from './events.ts';
import { isCurrent, isRejected } from './lookup.ts';
import { reusePastReview } from './past-review.ts';
import type { Attempt, Story } from './state.ts';
import { changeStatusIfRoot } from './status.ts';
import { asksForSameWork, evaluatorsOf, hasSameGate, termsOf } from './terms.ts';

const passesGate = (gate: Gate | undefined): boolean => gate?.faults.length === 0;

/** A builder that finishes becomes READY, never COMPLETED. If it fails the gate, no model is paid to review it. */
export function submitForReview(story: Story, attempt: Attempt, work: Work, gate: Gate): Event[] {
  const isUnchanged = changesNothing(story, attempt, work, gate);
  const message = 'This fix attempt left every file as it was, so the remaining fix attempts are forfeited.';
  const faults = isUnchanged ? [{ kind: 'no_change' as const, message }, ...gate.faults] : gate.faults;

  const ready = { type: 'task_ready', taskId: attempt.id, gate: { ...gate, faults } } as const;
  if (faults.length === 0) return [ready];
  const reasoning = gateReasoning(ready.gate);
  const fixesLeft = isUnchanged ? 0 : attempt.position.fixesLeft;
  return [ready, ...decide(story, attempt, { by: 'gate', approved: false, verified: true, reasoning }, fixesLeft)];
}

/**
 * Whether a fix attempt has the same files, base, terms and answers as the attempt before. The first such attempt that
 * passes the gate still counts as a change.
 */
function changesNothing(story: Story, { previous }: Attempt, work: Work, gate: Gate): boolean {
  if (previous?.work?.tree !== work.tree || previous.work.base !== work.base) return false;
  // People may have rebased or reworded the branch, which makes it other work with the same files.
  if (work.parent && ![previous.work.commit, previous.work.parent].includes(work.parent)) return false;
  const before = termsOf(story, previous);
  const hasSameTerms = asksForSameWork(before, story.terms) && hasSameGate(story, previous, before, story.terms);
  if (!hasSameTerms || previous.answerCount !== story.answers.length) return false;
  return !passesGate(gate) || passesGate(previous.gate) || changesNothing(story, previous, work, gate);
}

/** A READY attempt that passed the gate gets its panel, exactly once. */
export function startReview(story: Story, attempt: Attempt): Event[] {
  if (!isDecidable(attempt) || attempt.panel) return [];
  return [
    { type: 'review_started', taskId: attempt.id, evaluators: evaluatorsOf(story, attempt) },
    ...changeStatusIfRoot(attempt, 'VALIDATING'),
    ...reusePastReview(story, attempt),
  ];
}

export function startArbitration(attempt: Attempt): Event[] {
  const { panel = [], arbiter } = attempt;
  const panelIsDone = panel.length > 0 && panel.every(({ state }) => state === 'COMPLETED');
  return isDecidable(attempt) && panelIsDone && !arbiter ? [{ type: 'arbiter_spawned', taskId: attempt.id }] : [];
}

/** Whether this is the position's current attempt, and it was rejected or sent back after delivery. */
export function needsFix(attempt: Attempt): boolean {
  return (isRejected(attempt) || attempt.reopened !== undefined) && isCurrent(attempt) && !attempt.position.cancelled;
}

/** For the root at NEEDS_FIX, and for any position that a person has granted more fix attempts. */
export function startFix(attempt: Attempt): Event[] {
  if (!needsFix(attempt) || attempt.position.fixesLeft === 0) return [];
  return [{ type: 'fix_spawned', taskId: attempt.id }, ...changeStatusIfRoot(attempt, 'IN_PROGRESS')];
}
