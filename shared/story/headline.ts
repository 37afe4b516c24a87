import type { Headline } from '../schemas/api/views.ts';
import { count } from '../text/format.ts';
import { closingVerdictOf } from './auto-close.ts';
import { isRoot, rootAttempt } from './lookup.ts';
import type { Story } from './state.ts';
import { attemptForReceipt, waiversOf } from './waivers.ts';

/** The one source of the word "Verified". */
export function headlineOf(
  story: Story,
  attempt = attemptForReceipt(story),
  waivers = waiversOf(story, attempt),
): Headline {
  const isCancelled = isRoot(attempt)
    ? story.status === 'CANCELLED' && !closingVerdictOf(story)
    : attempt.position.cancelled;
  if (isCancelled) return { kind: 'cancelled', text: 'Cancelled' };
  if (story.plan) return { kind: 'not_verified', text: 'A plan, which builds nothing' };
  if (!attempt.decision?.approved) return { kind: 'not_verified', text: 'Not verified' };
  if (attempt.reopened || attempt.unreadNote) return { kind: 'sent_back', text: 'Sent back' };
  // The story's commit is now that of an update, or of its fix, which this approval does not cover.
  if (attempt === attemptForReceipt(story) && attempt !== rootAttempt(story) && story.status !== 'DONE')
    return { kind: 'not_verified', text: 'Not verified since its update' };
  return waivers.length > 0
    ? { kind: 'waived', text: `Approved with ${count(waivers.length, 'waiver')}` }
    : { kind: 'verified', text: 'Verified' };
}
