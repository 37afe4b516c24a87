import type { Waiver } from '../schemas/api/views.ts';
import { proofName } from '../text/proofs.ts';
import { waiversOfMerge } from './landing/merge-waivers.ts';
import { droppedProofsIn } from './lasting-proofs.ts';
import { currentAttempt, descendantsOf, lineageOf, reviewedAttemptOf, rootAttempt } from './lookup.ts';
import { loweredTerms } from './lowered-terms.ts';
import { checksPassedByRemoval } from './removed-preparation.ts';
import type { Attempt, Position, Story } from './state.ts';
import { termsOf } from './terms.ts';
import { unappliedConfigs } from './unapplied-configs.ts';

/** The attempt that a receipt describes: the root's last approved one, or else its current one. */
export const attemptForReceipt = (story: Story): Attempt =>
  rootAttempt(story).position.attempts.findLast(({ state }) => state === 'COMPLETED') ?? rootAttempt(story);

/** Every requirement that was relaxed on the way to an attempt's commit, at any depth. */
export function waiversOf(story: Story, attempt = attemptForReceipt(story)): Waiver[] {
  const subtasks = descendantsOf(attempt);
  const included = subtasks.filter(({ cancelled }) => !cancelled).map(currentAttempt);
  const approved = [attempt, ...included].flatMap(lineageOf).filter(({ decision }) => decision?.approved);
  const exemptions = approved.flatMap(({ gate }) => gate?.exemptions ?? []);
  const byNobody = (waiver: Pick<Waiver, 'kind' | 'message'>): Waiver => ({
    ...waiverAttemptFields(attempt),
    person: null,
    ...waiver,
  });
  return [
    ...approved.flatMap((each) => waiversOfDecision(story, each)),
    ...approved.flatMap((each) => waiversOfConflicts(story, each)),
    ...waiversOfLateNotes(reviewedAttemptOf(attempt)),
    ...[attempt, ...included].flatMap(waiversOfUnresolvedPaths),
    ...[attempt, ...included].flatMap(lineageOf).flatMap((each) => waiversOfRemovedPreparation(story, each)),
    ...subtasks.filter(({ cancelled }) => cancelled).map(waiverOfCancellation),
    ...loweredTerms(story, termsOf(story, attempt), exemptions, attempt.gate?.ranWith).map((waiver) => ({
      ...waiverAttemptFields(attempt),
      ...waiver,
    })),
    ...waiversOfMarkedChecks(attempt),
    ...waiversOfPeoplesSecrets(attempt),
    ...waiversOfDroppedProofs(story, attempt),
    ...unappliedConfigs(story, attempt).map(byNobody),
    ...waiversOfPanel(story, attempt),
    ...waiversOfMerge(story, attempt).map(byNobody),
  ];
}

const waiverAttemptFields = ({ id, position }: Attempt) => ({ taskId: id, name: position.name });

function waiversOfDecision({ submitter }: Story, attempt: Attempt): Waiver[] {
  const { decision, previous, runs } = attempt;
  if (decision?.verified === false) {
    const message = `${decision.reasoning} ${submitter} submitted the story with that policy.`;
    return [{ kind: 'unverified', ...waiverAttemptFields(attempt), person: submitter, message }];
  }
  if (decision?.by !== 'person') return [];
  const { person = null, reasoning } = decision;
  const how =
    previous && runs.length === 0 ? `over the rejection of attempt ${previous.number}` : "without an arbiter's verdict";
  return [
    { kind: 'person', ...waiverAttemptFields(attempt), person, message: `Accepted by ${person} ${how}: ${reasoning}` },
  ];
}

/** The builder may be unable to fix these, but a pass in the gate that proves nothing about a clone is not Verified. */
const causesByCheckMark = [
  [
    'failsInClone',
    'In a clone, where setup and the checks rewrite tracked files, both the work and its base fail the check',
  ],
  ['readsLfsFiles', 'The gate has only the pointers of Git LFS files, and this check depends on their content'],
] as const;

function waiversOfMarkedChecks(attempt: Attempt): Waiver[] {
  return causesByCheckMark.flatMap(([mark, cause]) =>
    (attempt.gate?.checks ?? [])
      .filter((check) => check[mark])
      .map(
        ({ run }): Waiver => ({
          kind: 'check',
          ...waiverAttemptFields(attempt),
          person: null,
          message: `${cause}: ${run}`,
        }),
      ),
  );
}

function waiversOfPeoplesSecrets(attempt: Attempt): Waiver[] {
  const places = attempt.gate?.secretsByPeople;
  const message = `People's commits on the branch add what looks like a secret, in ${places}.`;
  return places ? [{ kind: 'secret', ...waiverAttemptFields(attempt), person: null, message }] : [];
}

function waiversOfDroppedProofs(story: Story, attempt: Attempt): Waiver[] {
  return droppedProofsIn(story, termsOf(story, attempt)).map(({ person, reason, ...proof }) => ({
    kind: 'proof',
    ...waiverAttemptFields(attempt),
    person,
    message: `${person} dropped ${proofName(proof)}${reason ? ` (${reason})` : ''}`,
  }));
}

function waiversOfConflicts({ source: { baseBranch } }: Story, attempt: Attempt): Waiver[] {
  return (attempt.gate?.droppedSides ?? []).map(({ path, side }) => {
    const dropped = side === 'story' ? "the story's change" : `the change on ${baseBranch ?? 'the target'}`;
    const message = `Attempt ${attempt.number} resolved the conflict in ${path} by dropping ${dropped}.`;
    return { kind: 'conflict', ...waiverAttemptFields(attempt), person: null, message };
  });
}

/** A fix can restore the lost side. Once an update has changed the file, no gate can tell, so the waiver then stays. */
function waiversOfUnresolvedPaths(attempt: Attempt): Waiver[] {
  const updated = lineageOf(attempt).flatMap(({ update, previous }) => (update && previous) || []);
  const paths = new Set([...updated, attempt].flatMap(({ gate }) => gate?.unresolvedPaths ?? []));
  const approved = lineageOf(attempt).filter(({ decision }) => decision?.approved);
  const ofTarget = approved.flatMap(({ gate }) => gate?.droppedSides?.map(({ path }) => path) ?? []);
  return [...paths.difference(new Set(ofTarget))].map((path) => {
    const message = `The work that this task builds on conflicted in ${path}, and only one side's change was kept.`;
    return { kind: 'conflict', ...waiverAttemptFields(attempt), person: null, message };
  });
}

function waiversOfRemovedPreparation(story: Story, attempt: Attempt): Waiver[] {
  return checksPassedByRemoval(story, attempt).map((run) => {
    const { person } = termsOf(story, attempt);
    const message = `${person} removed setup or a service, with which the same commit had failed the check: ${run}`;
    return { kind: 'check', ...waiverAttemptFields(attempt), person, message };
  });
}

/** Existing work has no builder to go back to, so the verdicts from before a note stand. */
function waiversOfLateNotes(attempt: Attempt): Waiver[] {
  const { panel = [] } = attempt;
  const early = panel.filter(({ verdict, unreadNote }) => verdict && unreadNote);
  const person = early[0]?.unreadNote?.person;
  const message = `These evaluators gave their verdicts before a note from ${person}: ${early.map(({ role }) => role).join(', ')}.`;
  return person ? [{ kind: 'evaluator', ...waiverAttemptFields(attempt), person, message }] : [];
}

/** With no evaluators at all a person decides, which is a waiver of its own. */
function waiversOfPanel({ policy, repositoryTerms, submitter }: Story, attempt: Attempt): Waiver[] {
  const missing = repositoryTerms.evaluators?.filter((name) => !policy.evaluators.includes(name)) ?? [];
  if (missing.length === 0 || policy.evaluators.length === 0) return [];
  const message = `${submitter} left these of the repository's evaluators off the panel: ${missing.join(', ')}.`;
  return [{ kind: 'evaluator', ...waiverAttemptFields(attempt), person: submitter, message }];
}

function waiverOfCancellation(position: Position): Waiver {
  const person = position.cancelledBy ?? null;
  const message = `This subtask was cancelled by ${person ?? 'a person'}, and its work is not included.`;
  return { kind: 'cancelled', ...waiverAttemptFields(currentAttempt(position)), person, message };
}
