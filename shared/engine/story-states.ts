import type { StoryFilter } from '../schemas/api/requests.ts';
import { isClosed } from '../schemas/api/story-status.ts';
import { StoryStatus, type StorySummary } from '../schemas/api/views.ts';

type State = Pick<StorySummary, 'status' | 'held'>;

/** A store indexes each story under this name, so that what needs a person is found without reading the rest. */
export const stateNameOf = ({ status, held }: State): string => `${status} ${held ? 'held' : 'free'}`;

/** The states that a filter allows, or nothing if it allows all. */
export function statesWantedBy({ status, held }: Pick<StoryFilter, keyof State>): string[] | undefined {
  if (status === undefined && held === undefined) return undefined;
  return (status ? [status] : StoryStatus.options)
    .flatMap((status) => (held === undefined ? [false, true] : [held]).map((held) => ({ status, held })))
    .filter((state) => !(state.held && isClosed(state)))
    .map(stateNameOf);
}

export const allStateNames = [false, true].flatMap((held) => statesWantedBy({ held }) ?? []);

/** Whether a filter allows only stories that are held or open. Those stay few, however many stories are stored. */
export const wantsOnlyOpen = ({ status, held }: Pick<StoryFilter, keyof State>): boolean =>
  held === true || (status !== undefined && !isClosed({ status }));
