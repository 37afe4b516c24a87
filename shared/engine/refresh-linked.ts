import { earlierOf } from '../story/after/earlier-stories.ts';
import type { Context } from './context.ts';
import { tellLaterStories } from './linked-stories.ts';
import { type ReadBranches, refreshLanding, refreshTarget } from './refresh-target.ts';

/** A story must stay readable when the disk is full. The earlier story stays due, so a sweep tells the later ones. */
export const tryToTellLaterStories = (context: Context, storyId: string) =>
  tellLaterStories(context, storyId).catch(() => {});

/** Refreshes the stories that a story comes after, however indirectly, since a person may have merged them or undone that. */
export async function refreshEarlier(
  context: Context,
  storyId: string,
  read?: ReadBranches,
  done = new Set<string>(),
): Promise<void> {
  for (const id of await context.journal.read(storyId, (story) => earlierOf(story).map(({ id }) => id))) {
    if (done.has(id)) continue;
    await refreshEarlier(context, id, read, done.add(id));
    await refreshTarget(context, id, read);
    await refreshLanding(context, id);
    await tryToTellLaterStories(context, id);
  }
}

/** Refreshes a story, with those before it. If it turns out to be merged, those after it hear of that. */
export async function refreshLinked(context: Context, storyId: string, read: ReadBranches): Promise<void> {
  await refreshEarlier(context, storyId, read);
  const seen = await refreshTarget(context, storyId, read);
  await refreshLanding(context, storyId);
  if (seen?.merged) await tryToTellLaterStories(context, storyId);
}
