import { expectDefined } from '../lookup.ts';
import type { Story } from '../state.ts';
import { hasStarted } from './earlier-stories.ts';
import type { AfterEvent } from './events.ts';

export function evolveAfter(story: Story, event: AfterEvent): void {
  if (event.type === 'later_story_told') story.later.set(event.laterId, event.version);
  else if (event.type === 'progress_published') story.published = event.progress;
  else evolveEarlier(story, event);
}

/** What a story starts from is fixed when it starts. */
function evolveEarlier(story: Story, event: Extract<AfterEvent, { earlierId: string }>): void {
  const earlier = expectDefined(
    story.after.find(({ id }) => id === event.earlierId),
    `earlier story ${event.earlierId}`,
  );
  if (event.type === 'earlier_story_dropped') {
    earlier.droppedBy = event.person;
    return;
  }
  const { state, input, bases } = event.progress;
  earlier.progress = event.progress;
  if (!hasStarted(story)) earlier.startsFrom = input && { input, isLanded: state === 'landed', bases };
}
