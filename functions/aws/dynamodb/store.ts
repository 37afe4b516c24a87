import { setTimeout as delay } from 'node:timers/promises';
import { TransactionCanceledException } from '@aws-sdk/client-dynamodb';
import { TransactWriteCommand } from '@aws-sdk/lib-dynamodb';
import pRetry from 'p-retry';
import type { Store, StoryWrite } from '../../../shared/engine/store.ts';
import { readEntries, toRow } from './entry-rows.ts';
import { listStories, recentLessons, visitFigures } from './find-stories.ts';
import { putLabelRows } from './label-rows.ts';
import { runsIn, type SlotRow, slotItemsFor } from './slot-rows.ts';
import { dueStories, storiesWaitingForSlot } from './story-indexes.ts';
import { documentClient, laterFormatError, query, rowKeys } from './table.ts';
import { type TransactionItem, transactionFor } from './transaction.ts';

/** A cancelled transaction is billed too, so the tries are few. They take from 3 to 6 seconds in all. */
const backoff = { retries: 8, minTimeout: 12, randomize: true };

/** Writers that lose a race and retry at once would collide again, so each waits a random part of this. */
const conflictJitterMs = 100;

/** The SDK does not retry a cancelled transaction, although these reasons are temporary. */
const retriedCancellationReasons = new Set([
  'None',
  'TransactionConflict',
  'ThrottlingError',
  'ProvisionedThroughputExceeded',
]);

export const dynamoStore: Store = {
  read: readEntries,

  async write(change) {
    const slots = await slotItemsFor(change.slots);
    return slots ? writeTogether([change], slots) : 'full';
  },

  create: (changes) => writeTogether(changes, []),

  async capacity() {
    const rows = await query<SlotRow | { agent: string; until: number } | { queue: string; tickets: string }>({
      KeyConditionExpression: 'pk = :pk',
      ExpressionAttributeValues: { ':pk': rowKeys.capacity.pk },
      ConsistentRead: true,
    });
    return {
      runs: rows.flatMap((row) => ('agent' in row || 'queue' in row ? [] : runsIn(row))),
      pauses: new Map(rows.flatMap((row) => ('agent' in row ? [[row.agent, row.until]] : []))),
      queues: new Map(
        rows.flatMap((row) => ('queue' in row && row.tickets ? [[row.queue, row.tickets.split(' ')]] : [])),
      ),
    };
  },

  list: listStories,
  figures: visitFigures,
  lessons: recentLessons,
  waiting: storiesWaitingForSlot,
  due: dueStories,
};

async function writeTogether(changes: StoryWrite[], slots: TransactionItem[]): ReturnType<Store['write']> {
  await Promise.all(changes.filter(({ setsLabels }) => setsLabels).map(putLabelRows));
  const writes = await Promise.all(changes.map(async (change) => transactionFor(change, await toRow(change), slots)));
  return pRetry(() => transact(writes.flat()), {
    ...backoff,
    shouldRetry: ({ error }) =>
      cancellationReasons(error)?.every((reason) => retriedCancellationReasons.has(reason)) ?? false,
  });
}

async function transact(writes: TransactionItem[]): ReturnType<Store['write']> {
  try {
    await documentClient.send(new TransactWriteCommand({ TransactItems: writes.map(({ item }) => item) }));
    return 'written';
  } catch (error) {
    const meaning = writes[cancellationReasons(error)?.indexOf('ConditionalCheckFailed') ?? -1]?.ifConditionFails;
    if (meaning === 'later_format') throw laterFormatError();
    if (meaning === 'stale') await delay(Math.random() * conflictJitterMs);
    if (meaning) return meaning;
    throw error;
  }
}

/** Returns why each item of a transaction was cancelled, in the order of the items. */
function cancellationReasons(error: unknown): string[] | undefined {
  return error instanceof TransactionCanceledException
    ? error.CancellationReasons?.map(({ Code = 'None' }) => Code)
    : undefined;
}
