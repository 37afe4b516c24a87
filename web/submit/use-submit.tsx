import { Link, useLocation } from 'wouter';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { ignoreNotFound, isRefusal } from '../../shared/schemas/refusal.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { api } from '../api/api.ts';
import { useAction } from '../api/use-action.ts';
import { ActionError } from '../parts/query-result.tsx';
import { useRequestId } from '../parts/use-request-id.ts';
import { storyHref } from '../story-page/addresses.ts';

/** The file has a key of its own, which an earlier story has too. */
class KeyInUse extends Error {
  readonly story: StoryView;

  constructor(story: StoryView) {
    super(`The key "${story.key}" belongs to “${story.name}”, so nothing was stored. For a new story, change the key.`);
    this.story = story;
  }
}

/** Submits a story once, however often it is sent, and then opens its page. */
export function useSubmit(discardDraft: () => void) {
  const [, navigate] = useLocation();
  const lastSent = useRequestId('last submission');
  return useAction({
    async act(file: StoryFile) {
      const { story, isNew } = await api
        .findOrSubmit({ ...file, requestId: lastSent.idFor(file) })
        .catch(async (error) => {
          const other = file.key && isRefusal(error, 'conflict') && (await api.story(file.key).catch(ignoreNotFound));
          throw other ? new KeyInUse(other) : error;
        });
      if (file.key && !isNew) throw new KeyInUse(story);
      discardDraft();
      lastSent.discard();
      navigate(storyHref(story.id));
      return story;
    },
    done: ({ name }) => `Submitted “${name}”.`,
    failed: 'Could not submit the story.',
  });
}

export function SubmitError({ error }: { error: Error | null }) {
  if (!(error instanceof KeyInUse)) return <ActionError error={error} />;
  return (
    <p className="note" data-tone="bad" role="alert">
      {error.message} <Link href={storyHref(error.story.id)}>Open that story</Link>
    </p>
  );
}
