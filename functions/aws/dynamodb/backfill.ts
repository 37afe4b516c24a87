import { ConditionalCheckFailedException } from '@aws-sdk/client-dynamodb';
import { GetCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { rowVersion } from '../../../shared/engine/store.ts';
import { putLabelRows } from './label-rows.ts';
import { isCurrent, listedAttributesOf, type StoryItem, storyRowFrom } from './story-rows.ts';
import { documentClient, query, rowKeys, TableName, updateExpression } from './table.ts';

interface Progress {
  startedAt?: number;
  /** The `created` key up to which the stories are indexed. */
  upTo?: string;
  isDone?: boolean;
}

/** This many stories, a few at a time, take a small part of a sweep's minute and of the `list` index's writes. */
const [storiesForEachSweep, storiesAtOnce] = [500, 20];

/** A stack's functions are not replaced at one moment, so an earlier version may store stories for this long. */
const stackUpdateMs = 15 * 60_000;

let finished: Progress | undefined;

async function readProgress(): Promise<Progress> {
  if (finished) return finished;
  const { Item = {} } = await documentClient.send(new GetCommand({ TableName, Key: rowKeys.backfill }));
  if (Item.isDone) finished = Item;
  return Item;
}

/** Whether every story is in the `state` index and has its label rows. Until then, a filter reads the `list` index. */
export const isBackfilled = async (): Promise<boolean> => (await readProgress()).isDone === true;

/** Indexes some more of the stories that an earlier version stored. Each sweep calls it. */
export async function backfillStories(now: number): Promise<void> {
  const { startedAt = now, upTo = '0', isDone } = await readProgress();
  if (isDone) return;
  const items = await query<StoryItem>(
    {
      IndexName: 'list',
      KeyConditionExpression: 'sk = :story AND created > :upTo',
      ExpressionAttributeValues: { ':story': 'story', ':upTo': upTo },
    },
    storiesForEachSweep,
  );
  for (let start = 0; start < items.length; start += storiesAtOnce)
    await Promise.all(items.slice(start, start + storiesAtOnce).map(backfillStory));

  // The newest stories are read again by the next sweep, since the index may not have shown all of them yet.
  const last = items[storiesForEachSweep - 1];
  const progress = {
    startedAt,
    upTo: last?.created ?? upTo,
    isDone: !last && now - startedAt >= stackUpdateMs && (await isStateIndexReady()),
  };
  await documentClient.send(new UpdateCommand({ TableName, Key: rowKeys.backfill, ...updateExpression(progress) }));
}

/** A story that this version has written to since has its attributes, but not yet its label rows. */
async function backfillStory(item: StoryItem): Promise<void> {
  const row = await storyRowFrom(item);
  await putLabelRows(row);
  if (isCurrent(item)) return;
  const update = updateExpression(listedAttributesOf(row));
  Object.assign(update.ExpressionAttributeValues, { ':seen': item.summary.updatedAt, ':version': rowVersion });
  const ConditionExpression = '#summary.updatedAt = :seen AND NOT (#summary.rowVersion = :version)';
  try {
    await documentClient.send(
      new UpdateCommand({ TableName, Key: rowKeys.story(item.pk), ConditionExpression, ...update }),
    );
  } catch (error) {
    if (!(error instanceof ConditionalCheckFailedException)) throw error;
    const Key = rowKeys.story(item.pk);
    const { Item } = await documentClient.send(new GetCommand({ TableName, Key, ConsistentRead: true }));
    await backfillStory(Item as StoryItem);
  }
}

/** CloudFormation does not wait for DynamoDB to build a new index, which refuses to be read until then. */
async function isStateIndexReady(): Promise<boolean> {
  const stories = { KeyConditionExpression: 'sk = :story', ExpressionAttributeValues: { ':story': 'story' } };
  try {
    await query({ IndexName: 'state', ...stories }, 1);
    return true;
  } catch (error) {
    if ((error as Error).name === 'ValidationException') return false;
    throw error;
  }
}
