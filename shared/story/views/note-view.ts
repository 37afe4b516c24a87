import type { NoteView } from '../../schemas/api/note.ts';
import { reviewedAttemptOf } from '../lookup.ts';
import type { Attempt, Story } from '../state.ts';
import { attemptForReceipt } from '../waivers.ts';
import { isoTime } from './task-view.ts';

export function noteViews(story: Story): NoteView[] {
  const reviewed = countReviewedNotes(reviewedAttemptOf(attemptForReceipt(story)));
  return story.notes.map(({ person, at, text, about = null, effects }, index) => ({
    person,
    at: isoTime(at),
    text,
    taskId: about,
    effects,
    wasReviewed: index < reviewed,
  }));
}

function countReviewedNotes({ decision, arbiter }: Attempt): number {
  if (!decision?.approved || !decision.verified) return 0;
  return decision.by === 'arbitration' ? (arbiter?.runs.at(-1)?.claim?.noteCount ?? 0) : 0;
}
