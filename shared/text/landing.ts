import type { StorySummary } from '../schemas/api/views.ts';
import { shortCommit } from './format.ts';
import { waitingText } from './waiting.ts';

/** A few words for where a story stands with its target, if there is anything to say. */
export function landingLabel({ status, held, target, landing, landed, waitsFor }: StorySummary): string | undefined {
  if (landed) return landed.isLost ? 'no longer landed' : 'landed';
  if (status === 'DONE' || status === 'CANCELLED') return undefined;
  if (waitsFor && !held) return `waiting for ${waitsFor.map(({ id }) => id).join(', ')}`;
  if (target?.conflicts.length) return 'conflicts';
  if (landing && landing !== 'held') return landing === 'waiting' ? 'waiting' : 'landing';
  return target?.behind ? 'behind' : undefined;
}

export function landingSentence(story: StorySummary): string | undefined {
  const { target, landed } = story;
  if (landed) {
    const where = `${landed.isByHand ? 'It was merged by hand into' : 'It landed on'} ${landed.branch ?? target?.branch} at ${shortCommit(landed.commit)}`;
    return landed.isVerifiedTree ? `${where}.` : `${where}, whose files are not the verified ones.`;
  }
  if (story.status === 'DONE' && target?.behind)
    return `It is behind ${target.branch}, so a merge, made or to come, may have files that no gate has tested. "tribunal review BRANCH" tests that merge.`;
  if (story.waitsFor && !story.held) return waitingText(story);
  const label = landingLabel(story);
  if (label === 'conflicts') return `It conflicts with ${target?.branch}, in ${target?.conflicts.join(', ')}.`;
  if (label === 'waiting') return `It is waiting for its turn to land on ${target?.branch}.`;
  return label === 'behind'
    ? `It is behind ${target?.branch}. Landing it merges that branch first, and runs the gate again.`
    : undefined;
}
