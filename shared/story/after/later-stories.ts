import type { Event } from '../events.ts';
import { basesOnTarget } from '../landing/target.ts';
import { inputOf, workOf } from '../run-spec/inputs.ts';
import type { Progress, Story } from '../state.ts';
import { isDelivered } from '../status.ts';
import { isSameData } from '../terms.ts';
import { attemptForReceipt } from '../waivers.ts';
import { cancelledEarlier } from './earlier-stories.ts';
import { withdrawnProgressOf } from './withdrawn-work.ts';

// Rule 35, for a story that others come after. It publishes its progress, and records who has been told which version.

/** Work counts as verified once it is delivered, since signing and the update before a delivery change its commit. */
function progressOf(story: Story): Omit<Progress, 'version'> {
  const attempt = attemptForReceipt(story);
  const work = () => ({ input: inputOf(workOf(attempt)), bases: basesOnTarget(story, attempt) });
  if (story.landed && !story.landed.isLost && !story.landed.branch)
    return { state: 'landed', input: { commit: story.landed.commit } };
  if (story.status === 'CANCELLED') return { state: 'cancelled' };
  if (story.status === 'DONE') return { state: 'accepted', ...work() };
  const isVerified = isDelivered(story) && cancelledEarlier(story).length === 0;
  return isVerified ? { state: 'verified', ...work() } : { state: 'unverified' };
}

export const addLaterStory = (story: Story, laterId: string): Event[] =>
  story.later.has(laterId) ? [] : [{ type: 'later_story_told', laterId, version: 0 }];

/** Progress is in the journal before any later story hears of it, so a crash in between leaves a version to tell. */
export function publishProgress(story: Story): Event[] {
  if (story.later.size === 0) return [];
  const { version = 0, ...published } = story.published ?? {};
  const progress = { ...progressOf(story), ...withdrawnProgressOf(story) };
  if (isSameData(progress, published)) return [];
  return [{ type: 'progress_published', progress: { ...progress, version: version + 1 } }];
}

export const storiesToTell = ({ later, published }: Story): string[] =>
  [...later].flatMap(([id, told]) => (told < (published?.version ?? 0) ? id : []));

export const markTold = (story: Story, laterId: string, version: number): Event[] =>
  (story.later.get(laterId) ?? 0) < version ? [{ type: 'later_story_told', laterId, version }] : [];

export const hasProgressToTell = (story: Story): boolean =>
  publishProgress(story).length > 0 || storiesToTell(story).length > 0;
