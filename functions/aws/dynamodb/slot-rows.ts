import { randomInt } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { formatVersion, type StoryWrite } from '../../../shared/engine/store.ts';
import { query, rowKeys, TableName } from './table.ts';
import type { TransactionItem } from './transaction.ts';

/**
 * Each taken slot has a row of its own, so that runs which start or end at once do not conflict. Format 1 kept all runs
 * in one row's set. Those runs hold their slots until they end.
 */
export type SlotRow = { sk: string; run: string } | { sk: string; runs?: Set<string> };

export const runsIn = (row: SlotRow): string[] => ('run' in row ? [row.run] : [...(row.runs ?? [])]);

/** A query can see a run's journal entry just before the slot's row that was written with it. */
const transactionSettlesMs = 100;

/** Returns the items that take and free a change's slots, or nothing if too few are free. */
export async function slotItemsFor({ take, release, cap }: StoryWrite['slots']) {
  if (take.length + release.length === 0) return [];
  let rows = await readSlotRows();
  if (!release.every((run) => rows.flatMap(runsIn).includes(run)))
    rows = await delay(transactionSettlesMs).then(readSlotRows);

  const free = take.length > 0 ? freeSlots(rows, cap) : [];
  if (free.length < take.length) return undefined;
  // Writers that read the same rows would all choose the first free slot.
  const chooseSlot = () => free.splice(randomInt(free.length), 1).join();
  return [...take.map((run) => takeSlot(chooseSlot(), run)), ...rows.flatMap((row) => freeSlotsIn(row, release))];
}

const readSlotRows = () =>
  query<SlotRow>({
    KeyConditionExpression: 'pk = :pk AND begins_with(sk, :slot)',
    ExpressionAttributeValues: { ':pk': rowKeys.capacity.pk, ':slot': 'slot' },
    ConsistentRead: true,
  });

/** Runs that started under a higher cap, or in format 1, leave fewer slots free than there are unused rows. */
function freeSlots(rows: SlotRow[], cap: number): string[] {
  const taken = new Set(rows.map(({ sk }) => sk));
  const all = Array.from({ length: cap }, (_, number) => rowKeys.slot(number).sk);
  return all.filter((sk) => !taken.has(sk)).slice(0, Math.max(0, cap - rows.flatMap(runsIn).length));
}

const takeSlot = (sk: string, run: string): TransactionItem => ({
  item: {
    Put: {
      TableName,
      Item: { ...rowKeys.capacity, sk, run, formatVersion },
      ConditionExpression: 'attribute_not_exists(pk)',
    },
  },
  ifConditionFails: 'full',
});

/** These need no condition. If another writer has ended the run, the journal entry's number is taken. */
function freeSlotsIn(row: SlotRow, ending: string[]): TransactionItem[] {
  const runs = runsIn(row).filter((run) => ending.includes(run));
  if (runs.length === 0) return [];
  const Key = { ...rowKeys.capacity, sk: row.sk };
  if ('run' in row) return [{ item: { Delete: { TableName, Key } } }];
  const update = { UpdateExpression: 'DELETE runs :runs', ExpressionAttributeValues: { ':runs': new Set(runs) } };
  return [{ item: { Update: { TableName, Key, ...update } } }];
}
