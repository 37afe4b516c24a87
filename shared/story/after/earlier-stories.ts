import { isClosed } from '../../schemas/api/story-status.ts';
import type { EarlierStoryView, Hold, StorySummary } from '../../schemas/api/views.ts';
import type { CommitInput } from '../../schemas/runner/run-spec.ts';
import type { Event } from '../events.ts';
import { rootAttempt } from '../lookup.ts';
import type { EarlierStory, Progress, Story } from '../state.ts';

// Rule 35, for a story that comes after others. It knows only what each has told it.

/** The earlier stories that still count: none for a closed story, and none that a person chose to go on without. */
export const earlierOf = (story: Story): EarlierStory[] =>
  story.after.length === 0 || isClosed(story) ? [] : story.after.filter(({ droppedBy }) => !droppedBy);

export const hasStarted = (story: Story): boolean => rootAttempt(story).state !== 'PENDING';

/** Those that have yet to learn that this story comes after them. */
export const unheardEarlier = (story: Story): EarlierStory[] => earlierOf(story).filter(({ progress }) => !progress);

export const unlandedEarlier = (story: Story): EarlierStory[] =>
  earlierOf(story).filter(({ progress }) => progress?.state !== 'landed');

export const cancelledEarlier = (story: Story): EarlierStory[] =>
  earlierOf(story).filter(({ progress }) => progress?.state === 'cancelled');

/** What the story waits for before its start and, once a person has asked for that, before its landing. */
export function awaitedEarlier(story: Story): EarlierStory[] {
  if (!hasStarted(story)) return earlierOf(story).filter(({ progress }) => !progress?.input);
  return story.landing ? unlandedEarlier(story) : [];
}

/** An old version may arrive after a newer one. An accepted story listens until it is merged, since its branch holds that work. */
export function hearFromEarlier(story: Story, earlierId: string, progress: Progress): Event[] {
  if (story.landed || story.status === 'CANCELLED') return [];
  const known = story.after.find(({ id, droppedBy }) => id === earlierId && !droppedBy);
  const isNews = known && (known.progress?.version ?? 0) < progress.version;
  return isNews ? [{ type: 'earlier_story_heard', earlierId, progress }] : [];
}

/**
 * The commits whose merge the story starts from. The story's own base joins them only if all have landed, since a
 * conflict between the target and an earlier story is that story's to resolve.
 */
export function earlierInputs({ after, source }: Story): CommitInput[] {
  const inputs = after.flatMap(({ startsFrom, isInRepository }) =>
    startsFrom ? [isInRepository ? { commit: startsFrom.input.commit } : startsFrom.input] : [],
  );
  const haveLanded = after.every(({ startsFrom }) => startsFrom?.isLanded !== false);
  return haveLanded ? [{ commit: source.base }, ...inputs] : inputs;
}

/** The bases that hold earlier stories' own commits. The target may get that work in other commits, or never. */
export function stackedBases(story: Story): string[] | undefined {
  if (!story.after.some(({ startsFrom }) => startsFrom?.isLanded === false)) return undefined;
  const { attempts } = rootAttempt(story).position;
  const firstUpdate = attempts.find(({ update }) => update)?.number ?? Infinity;
  return attempts.flatMap(({ number, work }) => (work && number < firstUpdate ? work.base : []));
}

/** A cancelled story never lands. Nor does an accepted one, unless a person merges it. */
export const blockingEarlier = (story: Story): EarlierStory[] =>
  earlierOf(story).filter(
    ({ progress }) => progress?.state === 'cancelled' || (progress?.state === 'accepted' && story.landing),
  );

export function earlierStoryHold(story: Story): Omit<Hold, 'commands'> | undefined {
  const blocking = blockingEarlier(story);
  if (blocking.length === 0) return undefined;
  const target = story.source.baseBranch;
  const causes = blocking.map(({ id, name, progress }) =>
    progress?.state === 'cancelled'
      ? `It comes after "${name}" (${id}), which was cancelled.`
      : `It lands after "${name}" (${id}), which was accepted but has not been seen on ${target}. Merge that first.`,
  );
  let wayOut = 'A retry starts it without that work.';
  if (hasStarted(story) && target)
    wayOut = `A retry goes on with its own changes alone, which must pass the gate on ${target}.`;
  else if (hasStarted(story))
    wayOut = 'A retry goes on, and its branch keeps that work, since it has no target to move to.';
  if (story.delivered && target)
    wayOut += ' Once it has landed, git counts the earlier branch as merged, and only a cherry-pick brings that work.';
  return {
    taskId: rootAttempt(story).id,
    kind: 'after',
    message: `${causes.join('\n')}\n${wayOut}`,
    actions: [
      { kind: 'retry', id: story.id },
      { kind: 'cancel', id: story.id },
    ],
  };
}

export const afterView = ({ after }: Story): EarlierStoryView[] =>
  after.map(({ id, name, progress, startsFrom, droppedBy = null }) => ({
    id,
    name,
    state: progress?.state ?? 'unverified',
    commit: startsFrom?.input.commit ?? null,
    droppedBy,
  }));

export function waitsForView(story: Story): StorySummary['waitsFor'] {
  const until = hasStarted(story) ? 'landed' : 'verified';
  const awaited = awaitedEarlier(story).map(({ id, name }) => ({ id, name, until }) as const);
  return awaited.length > 0 ? awaited : undefined;
}
