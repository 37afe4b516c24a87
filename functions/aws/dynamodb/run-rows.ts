import { ConditionalCheckFailedException } from '@aws-sdk/client-dynamodb';
import { GetCommand, UpdateCommand } from '@aws-sdk/lib-dynamodb';
import { storyIdOf } from '../../../shared/schemas/story/ids.ts';
import { documentClient, rowKeys, TableName, updateExpression } from './table.ts';

/** A run's ECS tasks. ECS finds only live tasks by `startedBy`, and allows few reads. */
export interface RunRow {
  /** Includes the task that claimed the run, whether or not its launch was recorded. */
  tasks?: Set<string>;
  /** A task that was started ahead of the run, until it is adopted or stops. */
  standby?: string;
  /** ECS would answer a second request for a standby with the first, which may have stopped. */
  hasHadStandby?: true;
  /** The standby that was recalled. It may poll until ECS has stopped it. */
  recalled?: string;
  /** A task whose launch was not recorded, and which ECS has shown to be this run's. */
  confirmed?: string;
  isStopAsked?: true;
  /** When `tasks` was last added to. */
  notedAt?: number;
}

const timeToLiveSeconds = 30 * 24 * 60 * 60;

const runRowKey = (runId: string) => rowKeys.run(storyIdOf(runId), runId);

export async function readRun(runId: string): Promise<RunRow> {
  const { Item } = await documentClient.send(
    new GetCommand({ TableName, Key: runRowKey(runId), ConsistentRead: true }),
  );
  return Item ?? {};
}

/**
 * Adds `tasks` to a run's row, and sets its other attributes or removes those that are undefined. No transaction
 * touches this row, so the write cannot conflict with one.
 */
export async function updateRunRow(
  runId: string,
  { tasks, ...others }: Omit<RunRow, 'notedAt'>,
  ConditionExpression?: string,
) {
  const now = Date.now();
  const expiresAt = Math.ceil(now / 1000) + timeToLiveSeconds;
  const update = updateExpression({ ...others, ...(tasks && { notedAt: now }), expiresAt });
  if (tasks) {
    update.UpdateExpression += ' ADD tasks :tasks';
    update.ExpressionAttributeValues[':tasks'] = tasks;
  }
  await documentClient.send(new UpdateCommand({ TableName, Key: runRowKey(runId), ConditionExpression, ...update }));
}

/** Records a standby, unless `reap` has already heard that it stopped. */
export async function recordStandby(runId: string, standby?: string): Promise<void> {
  await updateRunRow(runId, { standby, hasHadStandby: true }, 'attribute_not_exists(hasHadStandby)').catch((error) => {
    if (!(error instanceof ConditionalCheckFailedException)) throw error;
  });
}

export async function repositoryOfRun(runId: string): Promise<string> {
  const { Item } = await documentClient.send(
    new GetCommand({ TableName, Key: rowKeys.story(storyIdOf(runId)), ConsistentRead: true }),
  );
  return Item?.summary.repository ?? '';
}
