import type { FiguresFilter, Store } from '../../../shared/engine/store.ts';
import {
  type LabelFilter,
  labelsOf,
  labelsWantedBy,
  lessonsLabel,
  type StoryRow,
} from '../../../shared/engine/story-row.ts';
import { allStateNames, stateNameOf, statesWantedBy, wantsOnlyOpen } from '../../../shared/engine/story-states.ts';
import type { StoryFilter } from '../../../shared/schemas/api/requests.ts';
import type { StorySummary } from '../../../shared/schemas/api/views.ts';
import { Refusal } from '../../../shared/schemas/refusal.ts';
import { remoteRepositoryName } from '../../../shared/schemas/story/repository-url.ts';
import { formatCount } from '../../../shared/text/format.ts';
import { isBackfilled } from './backfill.ts';
import { createdKeyOf, readStoryItems, type StoryItem, storyRowFrom, summaryOf } from './story-rows.ts';
import { query, rowKeys } from './table.ts';

type Search = FiguresFilter & Pick<StoryFilter, 'status' | 'held'>;

/** Up to `size` candidates that are older than `before`, newest first. `next` is set if there may be more. */
type ReadPage = (before: string, size: number) => Promise<{ items: StoryItem[]; next?: string }>;

const cursorPattern = /^\d{4}-[\dT:.-]+Z#[0-9a-f]+$/;
const maxKeysForEachRead = 100;
const maxItemsForEachQuery = 1000;

export const listStories: Store['list'] = async ({ limit, cursor, ...filter }) => {
  const before = cursor === undefined ? '~' : Buffer.from(cursor, 'base64url').toString();
  if (cursor !== undefined && !cursorPattern.test(before))
    throw new Refusal('invalid', 'The cursor is not the "next" of an earlier page.');

  const rows: StoryRow[] = [];
  for await (const row of findStories({ ...filter, from: '0', before }, limit + 1)) if (rows.push(row) > limit) break;
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    stories: rows
      .slice(0, limit)
      .map(({ summary, comparison }) => ({ ...summary, comparison, repositoryName: repositoryNameOf(summary) })),
    next: last ? Buffer.from(createdKeyOf(last.summary)).toString('base64url') : null,
  };
};

/** More than these could not be read in the 29 seconds that a request may take. */
const maxStoriesToAddUp = 50_000;

/** Counts keys first, which are small, so that a refusal reads no story. Then it reads by the rarest label. */
export async function visitFigures(
  filter: FiguresFilter,
  visit: Parameters<Store['figures']>[1],
  maxStories = maxStoriesToAddUp,
): Promise<void> {
  const labels = labelsFor(filter);
  const choices = await Promise.all(
    (labels.length > 0 ? labels : [undefined]).map(async (label) => ({
      label,
      keys: await newestKeys(filter, label, maxStories + 1),
    })),
  );
  const { label, keys } = choices.reduce((fewest, each) => (each.keys.length < fewest.keys.length ? each : fewest));
  if (keys.length > maxStories) throw tooManyStoriesError(keys, maxStories);
  for await (const { figures, summary } of findStories(filter, maxItemsForEachQuery, label))
    visit(figures, repositoryNameOf(summary), summary.createdAt);
}

async function newestKeys({ from, before }: FiguresFilter, label: string | undefined, size: number) {
  if (!(await isBackfilled())) return keysBetween(listIndex, from, before, size);
  return label ? keysBetween(labelRange(label), from, before, size) : keysInStates(allStateNames, from, before, size);
}

/** The last of `keys` is one too many, so the days after its own are the longest period that fits. */
function tooManyStoriesError(keys: string[], maxStories: number): Refusal {
  const days = [...new Set(keys.map((key) => key.slice(0, 10)))].slice(0, -1);
  const period = days.length > 0 ? `a shorter period, such as --since ${days.at(-1)} --until ${days[0]}, or for ` : '';
  return new Refusal(
    'invalid',
    `A deployment adds up at most ${formatCount(maxStories)} stories at once. Ask for ${period}one repository, project or tag that has fewer.`,
  );
}

export const recentLessons: Store['lessons'] = async (repository, limit) => {
  const label = lessonsLabel(remoteRepositoryName(repository));
  const readPage = await narrowestIndex({ from: '0', before: '~' }, undefined, label);
  const { items, next } = await readPage('~', limit);
  const rows = (await Promise.all(items.map(storyRowFrom))).filter((row) => hasLabel(row, label));
  return {
    stories: rows.flatMap(({ figures: { lessons }, summary: { createdAt } }) =>
      lessons ? { ...lessons, createdAt } : [],
    ),
    countedSince: next?.split('#')[0],
  };
};

const hasLabel = (row: StoryRow, label: string) => labelsOf(row, repositoryNameOf(row.summary)).includes(label);

const repositoryNameOf = ({ repository }: StorySummary) => remoteRepositoryName(repository);

const labelsFor = (filter: LabelFilter) =>
  labelsWantedBy({ ...filter, repository: filter.repository && remoteRepositoryName(filter.repository) });

/** Yields the stories that match, newest first. An index only proposes them, and their own rows decide. */
async function* findStories(search: Search, expected: number, rarestLabel?: string): AsyncGenerator<StoryRow> {
  const [states, labels] = [statesWantedBy(search), labelsFor(search)];
  const isInState = (item: StoryItem) => states?.includes(stateNameOf(summaryOf(item))) ?? true;
  const hasLabels = (row: StoryRow) => labels.every((label) => hasLabel(row, label));

  const readPage = await narrowestIndex(search, states, rarestLabel ?? labels[0]);
  let before: string | undefined = search.before;
  for (let size = expected; before !== undefined; size = Math.min(size * 2, maxItemsForEachQuery)) {
    const { items, next } = await readPage(before, size);
    yield* (await Promise.all(items.filter(isInState).map(storyRowFrom))).filter(hasLabels);
    before = next;
  }
}

async function narrowestIndex(search: Search, states: string[] | undefined, label?: string): Promise<ReadPage> {
  const { from } = search;
  if ((!states && !label) || !(await isBackfilled())) return allStories(from);
  if (label && !wantsOnlyOpen(search))
    return byKeys((before, size) => keysBetween(labelRange(label), from, before, size));
  return byKeys((before, size) => keysInStates(states ?? [], from, before, size));
}

const allStories =
  (from: string): ReadPage =>
  async (before, size) => {
    const items = await rowsBetween<StoryItem>(listIndex, from, before, size);
    return { items, next: items[size - 1]?.created };
  };

const byKeys =
  (readKeys: (before: string, size: number) => Promise<string[]>): ReadPage =>
  async (before, size) => {
    const keys = await readKeys(before, size);
    const batches = Map.groupBy(keys, (_, index) => Math.floor(index / maxKeysForEachRead)).values();
    return { items: (await Promise.all(batches.map(readStoryItems))).flat(), next: keys[size - 1] };
  };

/** Rows of one partition, whose sort key is `prefix` and then a story's `created` key. */
interface KeyRange {
  IndexName?: string;
  pk: string;
  partition: string;
  sk: string;
  prefix: string;
}

const listIndex = { IndexName: 'list', pk: 'sk', partition: 'story', sk: 'created', prefix: '' };
const stateIndex = { IndexName: 'state', pk: 'sk', partition: 'story', sk: 'stateKey' };
const labelRange = (label: string) => ({ pk: 'pk', partition: rowKeys.label(label, '').pk, sk: 'sk', prefix: '' });

/** DynamoDB's only condition with two ends includes both, so the row at `before` is read and left out. */
async function rowsBetween<Row>(range: KeyRange, from: string, before: string, size: number): Promise<Row[]> {
  const { IndexName, pk, partition, sk, prefix } = range;
  const rows = await query<Record<string, unknown>>(
    {
      IndexName,
      KeyConditionExpression: `${pk} = :partition AND ${sk} BETWEEN :from AND :before`,
      ExpressionAttributeValues: { ':partition': partition, ':from': prefix + from, ':before': prefix + before },
      ScanIndexForward: false,
    },
    size + 1,
  );
  return rows.filter((row) => row[sk] !== prefix + before).slice(0, size) as Row[];
}

async function keysBetween(range: KeyRange, from: string, before: string, size: number): Promise<string[]> {
  const rows = await rowsBetween<Record<string, string>>(range, from, before, size);
  return rows.map((row) => String(row[range.sk]).slice(range.prefix.length));
}

async function keysInStates(states: string[], from: string, before: string, size: number): Promise<string[]> {
  const ranges = states.map((state) => ({ ...stateIndex, prefix: `${state}#` }));
  const keys = await Promise.all(ranges.map((range) => keysBetween(range, from, before, size)));
  return [...new Set(keys.flat())].sort().reverse().slice(0, size);
}
