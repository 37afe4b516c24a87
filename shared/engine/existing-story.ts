import type { StoryView } from '../schemas/api/views.ts';
import { ignoreNotFound, Refusal } from '../schemas/refusal.ts';
import { isSameRepository } from '../schemas/story/repository-url.ts';
import type { StoryFile } from '../schemas/story/story-file.ts';
import { lackedRequirements, otherWorkIn } from '../story/lacked-requirements.ts';
import { storyView } from '../story/views/story-view.ts';
import type { Context } from './context.ts';
import type { Repositories } from './ports.ts';

/** Finds the story that was submitted before. It is refused if its result would pass for another repository, other work or stricter terms. */
export async function existingStory({ journal, repositories, now }: Context, storyId: string, given: StoryFile) {
  const found = await journal
    .read(storyId, (story) => ({
      story: storyView(story, now()),
      from: story.from,
      lacked: [...new Set([...otherWorkIn(story, given), ...lackedRequirements(story, given)])],
    }))
    .catch(ignoreNotFound);
  if (!found) return undefined;
  const { story, from, lacked } = found;
  const refusal = (cause: string, otherFix = '') =>
    new Refusal(
      'conflict',
      `The key "${story.key}" is story ${story.id}, which ${cause}. Choose another key${otherFix}.`,
    );
  if (await isOfOtherRepository(repositories, story, given))
    throw refusal(`belongs to another repository: ${story.repository}`);
  if (story.key && from && (await hasWorkChanged(repositories, story, from, given)))
    throw refusal(`took other work than ${given.uncommitted ? 'the working tree' : `"${given.from}"`} now holds`);
  if (story.key && lacked.length > 0) throw refusal(`differs in: ${lacked.join(', ')}`, ', or edit that story');
  return story;
}

async function isOfOtherRepository(repositories: Repositories, story: StoryView, { repository, base }: StoryFile) {
  if (!repository || isSameRepository(repository, story.repository)) return false;
  return !isSameRepository((await repositories.pin({ repository, base })).source.repository, story.repository);
}

/** A branch that is gone, or that has moved to one of the story's own commits, holds no other work. */
async function hasWorkChanged(repositories: Repositories, story: StoryView, taken: string, given: StoryFile) {
  if (!given.from || given.from === taken) return false;
  const { repository = story.repository, base, from, uncommitted } = given;
  if (uncommitted && story.workingTree)
    return (await repositories.snapshot?.(repository, false))?.tree !== story.workingTree.tree;
  const pinned = await repositories.pin({ repository, base, from }).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
  });
  const known = [taken, story.landed?.commit, ...story.tasks.map(({ commit }) => commit)];
  return pinned?.from !== undefined && !known.includes(pinned.from);
}
