import { describe, expect, test } from 'vitest';
import { statsOf } from '../../shared/engine/stats.ts';
import type { Store } from '../../shared/engine/store.ts';
import { storyWriteFor } from '../../shared/engine/story-write.ts';
import { canRehearse } from '../aws/rehearsal/emulators.ts';
import { given } from '../story/given.ts';
import { openDynamoDb } from './stores.ts';

const [main, rare] = ['https://example.com/acme/main', 'https://example.com/acme/rare'];

/** Stores four stories on each of five days, in several states. All have one tag, and the first has its own repository. */
async function openTable(maxStories: number, isBackfilled = true) {
  const table = await openDynamoDb({ isBackfilled });
  const ports = { config: { maxConcurrentRuns: 1 } } as never;
  const template = await storyWriteFor(given().story, { number: 1, at: 0, events: [] }, [], ports);
  const states = [{ status: 'DONE' }, { status: 'CANCELLED' }, { status: 'NEEDS_FIX', held: true }, {}];
  await table.create(
    Array.from({ length: 20 }, (_, index) => {
      const [id, createdAt] = [String(index).padStart(12, '0'), new Date(index * 6 * 3_600_000).toISOString()];
      const own = { id, createdAt, tags: ['all'], repository: index === 0 ? rare : main, ...states[index % 4] };
      return { ...template, storyId: id, summary: { ...template.summary, ...own } };
    }),
  );
  const { visitFigures } = await import('../../functions/aws/dynamodb/find-stories.ts');
  const { documentClient } = await import('../../functions/aws/dynamodb/table.ts');
  const read = { stories: 0 };
  documentClient.middlewareStack.add((next) => async (request) => {
    const reply = await next(request);
    const { Items = [], Responses = {} } = reply.output as any;
    read.stories += [...Items, ...Object.values(Responses).flat()].filter(({ summary }) => summary).length;
    return reply;
  });
  const store: Store = { ...table, figures: (filter, visit) => visitFigures(filter, visit, maxStories) };
  return { store, read };
}

describe.skipIf(!canRehearse)('with more stories than a deployment adds up', () => {
  test.each([true, false])('the refusal names a period that fits (indexed: %s)', async (isBackfilled) => {
    const { store } = await openTable(10, isBackfilled);
    for (const filter of [{}, { repository: main }]) {
      await expect(statsOf(store, filter)).rejects.toThrow('--since 1970-01-04 --until 1970-01-05');
      expect(await statsOf(store, { ...filter, since: '1970-01-04', until: '1970-01-05' })).toMatchObject({
        stories: 8,
      });
    }
    await expect(statsOf(store, { until: '1970-01-03' })).rejects.toThrow('--since 1970-01-02 --until 1970-01-03');
  });

  test('the refusal reads no story, and names no period if one day has too many', async () => {
    const { store, read } = await openTable(3);
    for (const filter of [{}, { tag: 'all' }])
      await expect(statsOf(store, filter)).rejects.toThrow('Ask for one repository, project or tag');
    expect(read.stories).toBe(0);
  });

  test('a small repository fits, even beside a tag that does not', async () => {
    const { store, read } = await openTable(1);
    expect(await statsOf(store, { repository: rare, tag: 'all' })).toMatchObject({ stories: 1 });
    expect(read.stories).toBe(1);
  });
});
