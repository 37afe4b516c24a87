import type { StoryView } from '../schemas/api/views.ts';
import { Refusal } from '../schemas/refusal.ts';
import { earlierFirst } from '../story/after/order.ts';
import { expectDefined } from '../story/lookup.ts';
import { storyView } from '../story/views/story-view.ts';
import type { Context } from './context.ts';
import { existingStory } from './existing-story.ts';
import { withExistingWork } from './existing-work.ts';
import { exchangeProgress } from './linked-stories.ts';
import { type GivenStory, submissionEvents, withStoryIds } from './submission-events.ts';

/** `isNew` is false if the key or the request's id was submitted before. */
interface Submitted {
  story: StoryView;
  isNew: boolean;
}

export async function submit(context: Context, given: GivenStory, person: string): Promise<Submitted> {
  return expectDefined((await submitAll(context, [given], person))[0], 'story');
}

/** Stores all of the stories or none, and answers in their order. They may name each other in `after`. */
export async function submitAll(context: Context, stories: GivenStory[], person: string): Promise<Submitted[]> {
  const { journal, now } = context;
  const all = stories.map(withStoryIds);
  const repeated = all.find(({ storyId }, index) => all.findIndex((other) => other.storyId === storyId) < index);
  if (repeated) throw new Refusal('invalid', `Two of the stories have the key "${repeated.label}". Give each its own.`);

  const results = new Map<string, Submitted>();
  // A round is repeated only if one of the stories has been stored meanwhile.
  for (let round = 1; results.size < all.length; round++) {
    for (const { storyId, mayExist, given } of all) {
      const story = (mayExist || round > 1) && (await existingStory(context, storyId, given));
      if (story) results.set(storyId, { story, isNew: false });
    }
    const events = await submissionEvents(
      context,
      earlierFirst(all.filter(({ storyId }) => !results.has(storyId))),
      person,
    );
    for (const event of events) context.admit?.(event);
    const completed = await Promise.all(events.map((event) => withExistingWork(context, event)));
    for (const story of await journal.create(completed, (story) => storyView(story, now())))
      results.set(story.id, { story, isNew: true });
  }

  for (const { storyId, after } of all) {
    const result = results.get(storyId);
    if (!result?.isNew || after.length === 0) continue;
    // The story is stored and due, so a sweep makes up for a failure here.
    await exchangeProgress(context, storyId).catch(() => {});
    result.story = await journal.read(storyId, (story) => storyView(story, now())).catch(() => result.story);
  }
  return all.map(({ storyId }) => expectDefined(results.get(storyId), 'story'));
}
