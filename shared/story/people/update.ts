import type { StoryUpdate } from '../../schemas/api/requests.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { type Check, joinChecks, resolveCheck } from '../../schemas/story/policy.ts';
import { isDecidable } from '../decision.ts';
import type { Event } from '../events.ts';
import { requestStop } from '../launch.ts';
import { currentAttempt, rootAttempt } from '../lookup.ts';
import { editedReason } from '../notes.ts';
import { expectNotPlan } from '../plan/planned-story.ts';
import type { EditableTerms, Story, Terms } from '../state.ts';
import { asksForSameWork, expectKnownChecks, hasSameGate, isSameData, servicesOrNone } from '../terms.ts';
import { acceptStory } from './accept.ts';
import { cancelStory } from './cancel.ts';
import { expectValidPlan } from './edit-plan.ts';
import { expectCommit, expectOpen } from './guards.ts';
import { fixAttemptsToGrant, rejectAttempt, rejectStory } from './reject.ts';
import { rerunGate, rerunGateIfStale } from './rerun-gate.ts';

/** Edits a story's terms, says where its repository has moved, or sets its status where the rules allow. */
export function updateStory(story: Story, update: StoryUpdate, person: string): Event[] {
  expectOpen(story);
  expectRevision(story, update.revision);
  expectCommit(rootAttempt(story), update.commit);
  const { repository = story.source.repository } = update;
  const moved: Event[] =
    repository === story.source.repository ? [] : [{ type: 'repository_moved', repository, person }];
  const terms = editedTerms(story, update);
  if (terms) expectNotPlan(story);
  return [...moved, ...(terms ? edit(story, terms, update, person) : setStatus(story, update, person))];
}

function expectRevision({ id, terms }: Story, revision = terms.revision): void {
  if (revision === terms.revision) return;
  throw new Refusal(
    'conflict',
    `You edited revision ${revision} of ${id}, but ${terms.person} has made revision ${terms.revision}. Read the story again, and edit that.`,
  );
}

function setStatus(story: Story, { status, reason }: StoryUpdate, person: string): Event[] {
  if (status === 'DONE') return acceptStory(story, { reason }, person);
  if (status === 'CANCELLED') return cancelStory(story, person);
  return status ? rejectStory(story, { reason: reason ?? 'Rejected by a person, who gave no reason.' }, person) : [];
}

function edit(story: Story, edited: EditableTerms, { status, reason }: StoryUpdate, person: string): Event[] {
  if (status === 'DONE' || status === 'CANCELLED')
    throw new Refusal('conflict', `A story cannot be edited and set to ${status} at once.`);
  const terms: Terms = { ...story.terms, ...edited };
  if (edited.tasks) expectValidPlan(story, edited.tasks);
  expectKnownChecks(story, terms);
  const events: Event[] = [{ type: 'story_edited', terms: edited, person }];
  const root = rootAttempt(story);

  if (!isDecidable(root) && story.status !== 'REVIEW_READY') {
    if (status) {
      const advice = 'Edit it with no reason or status: the builder is given the new terms.';
      throw new Refusal('conflict', `${story.id} has no work under review to reject. ${advice}`);
    }
    const attempts = story.positions.map(currentAttempt);
    const outdated = asksForSameWork(story.terms, terms) ? [] : attempts;
    return [
      ...events,
      ...outdated.flatMap((attempt) => requestStop(attempt, editedReason)),
      ...attempts.flatMap((attempt) => rerunGateIfStale(story, attempt, terms, person)),
    ];
  }

  if (story.file.autoClose)
    throw new Refusal('conflict', `${story.id} is a plain review whose gate has passed. Cancel it, and review again.`);

  // The work was, or is being, verified against the old terms, and that says nothing about the new ones.
  const changesOnlyGate = asksForSameWork(story.terms, terms) && !hasSameGate(story, root, story.terms, terms);
  if (!status && !changesOnlyGate) {
    const advice = 'Reject it in the same step: add --reason, or "status": "NEEDS_FIX".';
    throw new Refusal(
      'conflict',
      `The work of ${story.id} has reached review under its present spec and criteria. ${advice}`,
    );
  }
  const rejection = { reason: reason ?? 'The story was edited. Bring the work in line with it.' };
  return [
    ...events,
    ...(isDecidable(root) ? rejectAttempt(story, root, rejection, person) : rejectStory(story, rejection, person)),
    ...(changesOnlyGate ? rerunGate(story, root, fixAttemptsToGrant(story), person) : []),
  ];
}

/** Undefined if the terms are unchanged. */
function editedTerms({ terms: old, repositoryTerms }: Story, update: StoryUpdate): EditableTerms | undefined {
  const checks = update.checks && withoutLeading(update.checks.map(resolveCheck), repositoryTerms.checks);
  const terms: EditableTerms = {
    spec: update.spec ?? old.spec,
    acceptanceCriteria: update.acceptanceCriteria ?? old.acceptanceCriteria,
    setup: update.setup === undefined ? old.setup : (update.setup ?? undefined),
    services: servicesOrNone(update.services ?? old.services),
    checks: checks ?? old.checks,
    skipChecks: update.skipChecks ?? old.skipChecks,
    protect: update.protect ?? old.protect,
    allowSecrets: update.allowSecrets ?? old.allowSecrets,
    ...(update.tasks && !isSameData(update.tasks, old.tasks) && { tasks: update.tasks }),
  };
  return isSameData({ ...old, ...terms }, old) ? undefined : terms;
}

/** A story's view lists the repository's checks before its own, so a client may well send them back. */
function withoutLeading(checks: Check[], ofRepository: Check[]): Check[] {
  let next = 0;
  const firstOwn = checks.findIndex((check) => {
    next = ofRepository.findIndex((each, index) => index >= next && isSameData(each, check)) + 1;
    return next === 0;
  });
  const own = firstOwn < 0 ? [] : checks.slice(firstOwn);
  // A list that only reorders the repository's checks means something only as a whole.
  return isSameData(joinChecks([ofRepository, own]), joinChecks([ofRepository, checks])) ? own : checks;
}
