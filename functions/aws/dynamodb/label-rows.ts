import { PutCommand } from '@aws-sdk/lib-dynamodb';
import { formatVersion } from '../../../shared/engine/store.ts';
import { labelsOf, type StoryRow } from '../../../shared/engine/story-row.ts';
import { remoteRepositoryName } from '../../../shared/schemas/story/repository-url.ts';
import { createdKeyOf } from './story-rows.ts';
import { documentClient, rowKeys, TableName } from './table.ts';

/**
 * Lists a story under each of its labels. These rows would not all fit in a transaction, so they are written before
 * it. A reader checks each against the story's own row, which makes a leftover harmless.
 */
export async function putLabelRows(row: StoryRow): Promise<void> {
  const { summary } = row;
  const keys = labelsOf(row, remoteRepositoryName(summary.repository)).map((label) =>
    rowKeys.label(label, createdKeyOf(summary)),
  );
  await Promise.all(
    keys.map((key) => documentClient.send(new PutCommand({ TableName, Item: { ...key, formatVersion } }))),
  );
}
