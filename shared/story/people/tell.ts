import type { NoteEffect } from '../../schemas/api/note.ts';
import type { Note, NoteRequest } from '../../schemas/api/requests.ts';
import { limits } from '../../schemas/limits.ts';
import { Refusal } from '../../schemas/refusal.ts';
import { maxReviewsPerRound } from '../advance.ts';
import type { Event } from '../events.ts';
import { adoptedCommit } from '../ladder.ts';
import { claimedRunOf, requestStop } from '../launch.ts';
import { attemptOf, currentAttempt, findTask, isRoot, reviewersOf } from '../lookup.ts';
import { sendBackForNote, unreadNoteReason } from '../notes.ts';
import { expectNotPlan } from '../plan/planned-story.ts';
import { isUnstartedFirstAttempt } from '../planned-subtasks.ts';
import type { Attempt, Position, Story, Task } from '../state.ts';
import { canBeSentBack } from '../status.ts';
import { expectNotPushing, expectOpen } from './guards.ts';

/**
 * Adds a note, and has the builders that it is for act on it before their work is approved. A note about a task is for
 * its position and the unfinished ones above and below it. The root's task stands for the whole story.
 */
export function tell(story: Story, task: Task, { text, now = false, key }: NoteRequest, person: string): Event[] {
  const usedKey = key && `note ${key}`;
  if (usedKey && story.usedKeys.has(usedKey)) return [];
  expectNotPlan(story);
  expectOpen(story);
  const named = attemptOf(task);
  const { position } = named;
  if (position.cancelled)
    throw new Refusal('conflict', `"${position.name}" was cancelled. Tell the story: tribunal tell ${story.id} "..."`);
  const attempts = story.positions
    .filter((other) => !other.cancelled && (isWithin(other, position) || isWithin(position, other)))
    .map(currentAttempt)
    .filter((attempt) => isRoot(attempt) || attempt.state !== 'COMPLETED');

  const last = story.notes.at(-1);
  const lastPosition = last?.about ? attemptOf(findTask(story, last.about)).position : story.positions[0];
  if (!key && last?.text === text && last.person === person && lastPosition === position)
    return attempts.flatMap((attempt) => (now && attempt.unreadNote ? requestStop(attempt, unreadNoteReason) : []));

  expectNotPushing(story);
  const about = isRoot(named) ? undefined : named.id;
  const origin = `A note from ${person}${about ? `, about the task "${position.name}"` : ''}:`;
  const effects = attempts.flatMap((attempt) => effectsOn(story, attempt, now));
  // `advance` sends back those that do not fit this write.
  const sentBack = attempts
    .filter(({ id }) => effects.some(({ taskId, kind }) => taskId === id && kind === 'sent_back'))
    .slice(0, maxReviewsPerRound);
  return [
    ...recordNote(story, { origin, text, person, about, effects }),
    ...sentBack.flatMap((attempt) => sendBackForNote(story, attempt, person)),
    ...(usedKey ? [{ type: 'keys_used' as const, keys: [usedKey] }] : []),
  ];
}

/** A comment under the issue may be mere talk, so it sends no work back. Running reviewers start again with it. */
export function addNote(story: Story, note: Note, person: string): Event[] {
  expectOpen(story);
  const effects = story.positions.map(currentAttempt).flatMap(effectsOnReviewers);
  return recordNote(story, { ...note, person, effects });
}

function recordNote(story: Story, note: Note & { person: string; about?: string; effects: NoteEffect[] }): Event[] {
  const bytes = story.answers.reduce(
    (sum, { answer }) => sum + Buffer.byteLength(answer),
    Buffer.byteLength(note.text),
  );
  if (bytes > limits.storyBytes) throw new Refusal('too_large', `Story ${story.id} has no room for another note.`);
  const stopped = note.effects.filter(({ kind }) => kind === 'stopped');
  return [
    { type: 'note_added', ...note },
    ...stopped.flatMap(({ taskId }) => requestStop(findTask(story, taskId), unreadNoteReason)),
  ];
}

const isWithin = (position: Position, ancestor: Position): boolean =>
  position === ancestor || (position.parent !== undefined && isWithin(position.parent.position, ancestor));

function effectsOn(story: Story, attempt: Attempt, now: boolean): NoteEffect[] {
  // Existing work has no builder to tell, so until its verdict the note is for its reviewers. A plain review never gets one.
  const awaitsVerdict = adoptedCommit(story, attempt) && !attempt.decision && !attempt.arbiter?.verdict;
  if (awaitsVerdict || story.file.autoClose) return [...effectsOnReviewers(attempt), ...effectsOnVerdicts(attempt)];
  return isUnstartedFirstAttempt(attempt) ? [] : [{ taskId: attempt.id, kind: effectOnBuilder(story, attempt, now) }];
}

function effectOnBuilder(story: Story, attempt: Attempt, now: boolean): NoteEffect['kind'] {
  if (attempt.state === 'COMPLETED' && !attempt.reopened) return canBeSentBack(story) ? 'sent_back' : 'after_delivery';
  if (attempt.state === 'READY' || attempt.reopened) return 'sent_back';
  const run = claimedRunOf(attempt);
  if (!run) return 'next_run';
  // A gate is always stopped, since the work that it tests is about to change.
  return now || run.built || !run.rung || run.stopReason ? 'stopped' : 'after_run';
}

const effectsOnReviewers = (attempt: Attempt): NoteEffect[] =>
  reviewersOf(attempt)
    .filter(claimedRunOf)
    .map(({ id }) => ({ taskId: id, kind: 'stopped' }));

const effectsOnVerdicts = ({ panel = [] }: Attempt): NoteEffect[] =>
  panel.filter(({ verdict }) => verdict).map(({ id }) => ({ taskId: id, kind: 'too_late' }));
