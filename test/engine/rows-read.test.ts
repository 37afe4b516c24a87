import { describe, expect, test } from 'vitest';
import { openDatabase } from '../../local/database.ts';
import { lessonsOf, withRetroContext } from '../../shared/engine/lessons.ts';
import { searchStories } from '../../shared/engine/search.ts';
import type { Store } from '../../shared/engine/store.ts';
import { storyWriteFor } from '../../shared/engine/story-write.ts';
import { canRehearse } from '../aws/rehearsal/emulators.ts';
import { given } from '../story/given.ts';
import { openDynamoDb, openSqlite } from './stores.ts';

const [main, rare] = ['https://example.com/acme/main', 'https://example.com/acme/rare'];
const oddOnes = [
  { held: true, status: 'NEEDS_FIX' },
  { status: 'REVIEW_READY' },
  { status: 'CANCELLED' },
  { project: 'p' },
  { tags: ['t', 'u'] },
  { repository: rare },
];

/** The oldest stories are the odd ones, so a store that went through the rest would read them all. */
async function storyWrites(count: number) {
  const ports = { config: { maxConcurrentRuns: 1 } } as never;
  const template = await storyWriteFor(given().story, { number: 1, at: 0, events: [] }, [], ports);
  return Array.from({ length: count }, (_, index) => {
    const [id, createdAt] = [index.toString(16).padStart(12, '0'), new Date(index).toISOString()];
    const summary = { ...template.summary, id, createdAt, status: 'DONE', repository: main, ...oddOnes[index] };
    return { ...template, storyId: id, summary, waiting: 0 };
  });
}

async function fill(store: Store, count: number, hasLesson = (_index: number) => false): Promise<void> {
  const writes = await storyWrites(count);
  for (const write of writes.filter((_, index) => hasLesson(index))) {
    const proposed = [{ setting: 'defaults.checks', lesson: 'make', evidence: 'Attempt 1.' }];
    write.figures = { ...write.figures, lessons: { storyId: write.storyId, proposed } };
  }
  for (let start = 0; start < count; start += 50) await store.create(writes.slice(start, start + 50));
}

interface Options {
  hasLesson?(index: number): boolean;
  isBackfilled?: boolean;
}

async function earlierLessonsOfRetro(store: Store, repository: string) {
  const context = { store, repositories: {} } as never;
  const retro = { kind: 'review', agent: { job: { role: 'retro' } } } as never;
  return ((await withRetroContext(context, { repository } as never, retro)) as any).agent.job.earlierLessons;
}

/** Each table is hidden behind a view, which calls a function for each row that SQLite looks at. */
async function countingSqlite(stories: number, read: { rows: number }, options: Options = {}): Promise<Store> {
  const database = openDatabase(':memory:');
  const store = openSqlite(database);
  await fill(store, stories, options.hasLesson);
  database.function('is_counted', (_) => ++read.rows);
  for (const table of ['stories', 'details', 'labels'])
    database.exec(`CREATE TEMP VIEW ${table} AS SELECT * FROM main.${table} WHERE is_counted(serial)`);
  return store;
}

async function countingDynamoDb(stories: number, read: { rows: number }, options: Options = {}): Promise<Store> {
  const store = await openDynamoDb(options);
  await fill(store, stories, options.hasLesson);
  const { documentClient } = await import('../../functions/aws/dynamodb/table.ts');
  documentClient.middlewareStack.add((next) => async (request) => {
    const reply = await next(request);
    const { ScannedCount = 0, Responses = {} } = reply.output as any;
    read.rows += ScannedCount + Object.values(Responses).flat().length;
    return reply;
  });
  return store;
}

const filters = [
  [{ held: true }, 1],
  [{ held: false, status: 'REVIEW_READY' }, 1],
  [{ status: 'CANCELLED' }, 1],
  [{ status: 'VALIDATING' }, 0],
  [{ status: 'DONE', held: true }, 0],
  [{ project: 'p' }, 1],
  [{ tag: 'u' }, 1],
  [{ tag: 'none' }, 0],
  [{ repository: rare }, 1],
  [{ repository: rare, status: 'DONE' }, 1],
  [{ repository: main, held: true }, 1],
  [{ repository: main, tag: 't' }, 1],
  [{ repository: main, limit: 3 }, 3],
  [{ status: 'DONE', limit: 3 }, 3],
  [{ held: false, limit: 3 }, 3],
  [{ limit: 3 }, 3],
] as const;

describe.each([
  { name: 'SQLite', open: countingSqlite },
  ...(canRehearse ? [{ name: 'DynamoDB', open: countingDynamoDb }] : []),
])('$name', ({ open }) => {
  test('of 200 stories, each filter reads a few rows for each that it finds', async () => {
    const read = { rows: 0 };
    const store = await open(200, read);
    for (const [filter, expected] of filters) {
      read.rows = 0;
      const { stories } = await store.list({ limit: 200, ...filter });
      expect(stories, JSON.stringify(filter)).toHaveLength(expected);
      expect(read.rows, JSON.stringify(filter)).toBeGreaterThanOrEqual(expected);
      expect(read.rows, JSON.stringify(filter)).toBeLessThanOrEqual(6 * expected);
    }

    const visited: string[] = [];
    read.rows = 0;
    await store.figures({ repository: rare, from: '0', before: '~' }, (_, name) => visited.push(name));
    expect(visited).toEqual(['example.com/acme/rare']);
    expect(read.rows).toBeLessThanOrEqual(6);
  });

  test('a search that finds nothing reads no more of 1,200 stories than of 600', async () => {
    const rowsRead = [];
    for (const stories of [600, 1200]) {
      const read = { rows: 0 };
      const store = await open(stories, read);
      read.rows = 0;
      for (const filter of [{}, { repository: 'example.com/acme/main', status: 'CANCELLED' } as const]) {
        const page = await searchStories(store, { ...filter, text: 'absent' });
        expect(page).toMatchObject({ stories: [], read: 500, next: expect.any(String) });
      }
      rowsRead.push(read.rows);
    }
    expect(rowsRead[1]).toBe(rowsRead[0]);
    expect(rowsRead[0]).toBeGreaterThanOrEqual(1000);
  });

  test('lessons are found behind newer stories that have none, which are not read', async () => {
    const read = { rows: 0 };
    const store = await open(300, read, { hasLesson: (index) => index < 6 });
    read.rows = 0;
    const page = await lessonsOf(store, { repository: main, limit: 9, offset: 0 });
    expect(page).toMatchObject({ lessons: [{ stories: 5, storyId: '000000000004' }], countedSince: undefined });
    expect(read.rows).toBeLessThanOrEqual(15);
    expect(await earlierLessonsOfRetro(store, main)).toEqual([{ setting: 'defaults.checks', lesson: 'make' }]);
  });

  test("a retro's claim reads no more of 500 stories with lessons than of 250, and a cut is stated", async () => {
    const rowsRead = [];
    for (const stories of [250, 500]) {
      const read = { rows: 0 };
      const store = await open(stories, read, { hasLesson: () => true });
      read.rows = 0;
      expect(await earlierLessonsOfRetro(store, main)).toHaveLength(1);
      rowsRead.push(read.rows);
      expect(await lessonsOf(store, { repository: main, limit: 9, offset: 0 }, 120)).toMatchObject({
        lessons: [{ stories: 120 }],
        countedSince: new Date(stories - 120).toISOString(),
      });
    }
    expect(rowsRead[1]).toBe(rowsRead[0]);
  });

  test('a filter that matches most stories pages through each of them once', async () => {
    const store = await open(130, { rows: 0 });
    for (const filter of [{ held: false }, { repository: main }]) {
      const first = await store.list({ ...filter, limit: 120 });
      const second = await store.list({ ...filter, limit: 120, cursor: first.next! });
      const ids = [...first.stories, ...second.stories].map(({ id }) => id);
      expect(ids).toHaveLength(129);
      expect(ids).toEqual([...new Set(ids)].sort().reverse());
      expect(second.next).toBeNull();
    }
  });
});

test.skipIf(!canRehearse)(
  "a retro's claim does not read the whole list of a table that is not yet indexed",
  async () => {
    const read = { rows: 0 };
    const store = await countingDynamoDb(400, read, { isBackfilled: false, hasLesson: () => true });
    expect(await earlierLessonsOfRetro(store, 'https://example.com/acme/other')).toEqual([]);
    expect(read.rows).toBeLessThanOrEqual(201);
  },
);

test.skipIf(!canRehearse)('until its new index is built and filled, a table answers from the list of all', async () => {
  const read = { rows: 0 };
  const store = await countingDynamoDb(40, read, { isBackfilled: false });
  const { documentClient } = await import('../../functions/aws/dynamodb/table.ts');
  const { backfillStories } = await import('../../functions/aws/dynamodb/backfill.ts');
  let isBuilding = true;
  documentClient.middlewareStack.add((next) => (request) => {
    if (!isBuilding || (request.input as any).IndexName !== 'state') return next(request);
    throw Object.assign(new Error('Cannot read from backfilling global secondary index'), {
      name: 'ValidationException',
    });
  });
  async function rowsToFindHeld(now: number) {
    await backfillStories(now);
    read.rows = 0;
    expect((await store.list({ held: true, limit: 9 })).stories).toHaveLength(1);
    return read.rows;
  }
  expect(await rowsToFindHeld(0)).toBeGreaterThanOrEqual(40);
  expect(await rowsToFindHeld(3_600_000)).toBeGreaterThanOrEqual(40);
  isBuilding = false;
  expect(await rowsToFindHeld(3_660_000)).toBe(2);
});
