import type { StoryFilter } from '../schemas/api/requests.ts';
import type { ListedStory } from '../schemas/api/views.ts';
import type { JournalEntry } from '../story/events.ts';
import type { StoredLessons } from '../story/lessons.ts';
import type { StoryFigures } from '../story/views/figures.ts';
import type { LabelFilter, StoryRow } from './story-row.ts';

/** The version of what a store holds: entries, rows and blobs. A store refuses data of a later version, untouched. */
export const formatVersion = 2;

/** The version of a story's row. Raise it when rows gain something, and the stores complete older ones from the journals. */
export const rowVersion = 2;

export const maxUrgency = 2;

export interface Store {
  /** Returns a story's entries after the given number, in order and with no gap. It never lags. */
  read(storyId: string, after: number): Promise<JournalEntry[]>;
  /**
   * Writes a change atomically, and then sends its wake-ups. Returns `stale` if its entry number or a decision is
   * taken, a pause may not be replaced, or a queue has changed. Returns `full` if its slots are not free.
   */
  write(change: StoryWrite): Promise<'written' | 'stale' | 'full'>;
  /** Writes the first entries of new stories atomically, which take no slots. Returns `stale` if any story exists. */
  create(changes: StoryWrite[]): ReturnType<Store['write']>;
  /** Returns the runs that hold a slot, when each paused agent may run again, and the landing queues. It never lags. */
  capacity(): Promise<{ runs: string[]; pauses: Map<string, number>; queues: Map<string, string[]> }>;

  // These five may lag behind the writes.
  /** Returns a page of stories, newest first. A filter's `repository` may be any spelling of it. */
  list(filter: StoryFilter): Promise<{ stories: ListedRow[]; next: string | null }>;
  /** Calls `visit` for each story that matches, in any order. A store may refuse to read too many. */
  figures(
    filter: FiguresFilter,
    visit: (figures: StoryFigures, repositoryName: string, createdAt: string) => void,
  ): Promise<void>;
  /** Returns the lessons of a repository's newest stories that have any or await a retro. It reads at most `limit`. */
  lessons(repository: string, limit: number): Promise<RecentLessons>;
  /** Returns the stories whose tasks wait for a slot, the most urgent first and then the oldest. */
  waiting(limit: number): Promise<{ storyId: string; tasks: number }[]>;
  /** Returns the stories whose `wakeAt` has come. */
  due(now: number): Promise<string[]>;
}

export type ListedRow = ListedStory & Pick<StoryRow, 'comparison'>;

export interface RecentLessons {
  stories: (StoredLessons & { createdAt: string })[];
  /** Set if the limit was reached: when the oldest story that was read was submitted. */
  countedSince?: string;
}

/** Its two ends are compared, as text, with the time at which a story was submitted. */
export type FiguresFilter = LabelFilter & { from: string; before: string };

/** One journal entry, with all that must be written in the same transaction. */
export interface StoryWrite extends StoryRow {
  storyId: string;
  entry: JournalEntry;
  /** The summary's status needs writing only if this is true. */
  movesStatus: boolean;
  /** Whether the story may have gained a label: it is new, its repository has moved, or it has lessons. */
  setsLabels: boolean;
  /** The story's place among those that wait, from 0 to `maxUrgency`. */
  urgency: number;
  /** How many tasks wait for a slot, and when to advance the story even if no wake-up comes. */
  waiting: number;
  wakeAt?: number;
  /** The attempts that the entry decides. Each gets a row, which must not exist yet. */
  decides: string[];
  /** The runs that take a slot, and those that free one. No more than `cap` may then be taken. */
  slots: { take: string[]; release: string[]; cap: number };
  /** When each of these agents may run again. The stored time must not be later than `replacesUpTo`. */
  pauses: { agent: string; until: number; replacesUpTo: number }[];
  /** The tickets of each target whose landing queue changes. The stored ones must still be `before`. */
  queues: { name: string; before: string[]; after: string[] }[];
  wakes: WakeUps;
}

/** The work that a write asks for. A wake-up may be lost, late or repeated. */
export interface WakeUps {
  advance: boolean;
  dispatch: boolean;
  /** Runs that the write itself launched, whose runners are yet to be started. */
  start?: string[];
  /** When the first wait that the write begins is over. */
  timerAt?: number;
}
