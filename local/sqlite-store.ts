import type { DatabaseSync } from 'node:sqlite';
import type { Ports } from '../shared/engine/ports.ts';
import type { Store, StoryWrite } from '../shared/engine/store.ts';
import type { Refusal } from '../shared/schemas/refusal.ts';
import { expectKnownFormat, inTransaction, recordFormatVersion } from './database.ts';
import { explainFullDisk, isFullDisk } from './full-disk.ts';
import { openStoryIndex, summaryColumn } from './story-index.ts';

type WriteResult = Awaited<ReturnType<Store['write']>>;

export interface SqliteStore extends Store {
  /** Returns the first `wakeAt` after a time. */
  nextWake(after: number): number | undefined;
  /** Returns the free slots, unless another story waits for them. */
  freeSlots(storyId: string, cap: number): ReturnType<NonNullable<Ports['freeSlots']>>;
}

export interface StoreOptions {
  /** The stories that `waiting`, `due` and `nextWake` may show, if this host does not work on all. */
  only(): string[] | undefined;
  /** Whether another command runs any of these stories, which are more urgent than this host's own. */
  givesWayTo(storyIds: string[]): boolean;
  /** Returns those of these stories that another command follows, which this host does not launch. */
  leavesToOthers(storyIds: string[]): string[];
  onCommit(changes: StoryWrite[]): void;
  onFullDisk(refusal: Refusal): void;
}

export function openSqliteStore(database: DatabaseSync, options: StoreOptions): SqliteStore {
  const { only, givesWayTo, leavesToOthers, onCommit, onFullDisk } = options;
  const sql = database.createTagStore();
  const path = String(database.location());
  const index = openStoryIndex(database, readJournal);
  const pending: (PromiseWithResolvers<WriteResult> & { changes: StoryWrite[] })[] = [];

  function readJournal(storyId: string, after = 0) {
    const rows = sql.all`SELECT number, at, events FROM entries WHERE story = ${storyId} AND number > ${after} ORDER BY number`;
    return rows.map((row) => ({
      number: Number(row.number),
      at: Number(row.at),
      events: JSON.parse(String(row.events)),
    }));
  }

  /** All changes of one turn of the event loop share a transaction, so they wait for the disk only once. */
  function commitPending(): void {
    const batch = pending.splice(0);
    let answers: WriteResult[];
    try {
      answers = inTransaction(database, () => {
        // A later version may have taken the data over since it was opened.
        recordFormatVersion(database, expectKnownFormat(path, sql.get`PRAGMA user_version`));
        return batch.map(({ changes }) => applyTogether(changes));
      });
    } catch (cause) {
      const error = explainFullDisk(cause, path);
      for (const { reject } of batch) reject(error);
      if (isFullDisk(error)) onFullDisk(error);
      return;
    }
    for (const [place, answer] of answers.entries()) batch[place]?.resolve(answer);
    onCommit(batch.filter((_, place) => answers[place] === 'written').flatMap(({ changes }) => changes));
  }

  function writeTogether(changes: StoryWrite[]): Promise<WriteResult> {
    const write = { changes, ...Promise.withResolvers<WriteResult>() };
    if (pending.push(write) === 1) setImmediate(commitPending);
    return write.promise;
  }

  /** Only new stories are written together, and nothing but their existence can stop those. */
  function applyTogether(changes: StoryWrite[]): WriteResult {
    const exists = ({ storyId }: StoryWrite) => sql.get`SELECT 1 FROM stories WHERE id = ${storyId}`;
    if (changes.length > 1 && changes.some(exists)) return 'stale';
    return changes.map(apply).find((answer) => answer !== 'written') ?? 'written';
  }

  function apply(change: StoryWrite): WriteResult {
    const { storyId, entry, urgency, waiting, wakeAt, decides, slots, pauses, queues } = change;
    if (decides.some((task) => sql.get`SELECT 1 FROM decisions WHERE task = ${task}`)) return 'stale';
    for (const { agent, replacesUpTo } of pauses)
      if (sql.get`SELECT 1 FROM pauses WHERE agent = ${agent} AND until > ${replacesUpTo}`) return 'stale';
    for (const { name, before } of queues)
      if ((sql.get`SELECT tickets FROM queues WHERE name = ${name}`?.tickets ?? '') !== before.join(' '))
        return 'stale';
    if (slots.take.length > 0) {
      const taken = Number(sql.get`SELECT count(*) AS taken FROM slots`?.taken);
      if (taken - slots.release.length + slots.take.length > slots.cap) return 'full';
    }
    const { changes } =
      sql.run`INSERT OR IGNORE INTO entries VALUES (${storyId}, ${entry.number}, ${entry.at}, ${JSON.stringify(entry.events)})`;
    if (changes === 0) return 'stale';

    const row = sql.get`
      INSERT INTO stories (id, urgency, waiting, wake_at, summary)
      VALUES (${storyId}, ${urgency}, ${waiting}, ${wakeAt ?? null}, ${summaryColumn(change)})
      ON CONFLICT (id) DO UPDATE
      SET urgency = excluded.urgency, waiting = excluded.waiting, wake_at = excluded.wake_at, summary = excluded.summary
      RETURNING serial`;
    index.update(Number(row?.serial), change);
    for (const task of decides) sql.run`INSERT INTO decisions VALUES (${task})`;
    for (const run of slots.take) sql.run`INSERT INTO slots VALUES (${run})`;
    for (const run of slots.release) sql.run`DELETE FROM slots WHERE run = ${run}`;
    for (const { agent, until } of pauses) sql.run`REPLACE INTO pauses VALUES (${agent}, ${until})`;
    for (const { name, after } of queues) {
      if (after.length > 0) sql.run`REPLACE INTO queues VALUES (${name}, ${after.join(' ')})`;
      else sql.run`DELETE FROM queues WHERE name = ${name}`;
    }
    return 'written';
  }

  const pauses = () =>
    new Map(sql.all`SELECT agent, until FROM pauses`.map(({ agent, until }) => [String(agent), Number(until)]));

  /** This host's stories as JSON, or null if it works on all. */
  const ownIds = () => JSON.stringify(only()) ?? null;

  function isOutranked(storyId: string): boolean {
    const rows = sql.all`SELECT id FROM stories WHERE waiting > 0 AND urgency > (SELECT urgency FROM stories WHERE id = ${storyId})`;
    const others = rows.map(({ id }) => String(id)).filter((id) => !only()?.includes(id));
    return others.length > 0 && givesWayTo(others);
  }

  /** A story that another command follows keeps its place in the queue, and with it the slots that it waits for. */
  function withoutFollowed(stories: { storyId: string; tasks: number }[], slots: number) {
    const followed = leavesToOthers(stories.map(({ storyId }) => storyId));
    let left = slots;
    return stories.flatMap(({ storyId, tasks }) => {
      if (!followed.includes(storyId)) return left > 0 ? [{ storyId, tasks: Math.min(tasks, left) }] : [];
      left -= tasks;
      return [];
    });
  }

  return {
    read: async (storyId, after) => readJournal(storyId, after),

    write: (change) => writeTogether([change]),

    create: writeTogether,

    capacity: async () => ({
      runs: sql.all`SELECT run FROM slots`.map(({ run }) => String(run)),
      pauses: pauses(),
      queues: new Map(
        sql.all`SELECT name, tickets FROM queues`.map(({ name, tickets }) => [
          String(name),
          String(tickets).split(' '),
        ]),
      ),
    }),

    freeSlots(storyId, cap) {
      const { taken, rival } =
        sql.get`
        SELECT count(*) AS taken, (
          SELECT id FROM stories WHERE waiting > 0 AND id <> ${storyId} AND (${ownIds()} IS NULL OR id IN (SELECT value FROM json_each(${ownIds()}))) ORDER BY urgency DESC
        ) AS rival FROM slots` ?? {};
      const givesWay = () => (only() ? isOutranked(storyId) : leavesToOthers([storyId]).length > 0);
      return rival || givesWay() ? undefined : { slots: cap - Number(taken), pauses: pauses() };
    },

    list: index.list,

    figures: index.figures,

    lessons: index.lessons,

    async waiting(limit) {
      // With a bare parameter as its limit, SQLite would plan the query anew for each call.
      const rows = sql.all`SELECT id, waiting FROM stories WHERE waiting > 0 AND (${ownIds()} IS NULL OR id IN (SELECT value FROM json_each(${ownIds()}))) ORDER BY urgency DESC, serial LIMIT +${limit}`;
      const stories = rows.map(({ id, waiting }) => ({ storyId: String(id), tasks: Number(waiting) }));
      if (only()) return stories.filter(({ storyId }) => !isOutranked(storyId));
      return stories.length === 0 ? stories : withoutFollowed(stories, limit);
    },

    async due(now) {
      return sql.all`SELECT id FROM stories WHERE wake_at <= ${now} AND (${ownIds()} IS NULL OR id IN (SELECT value FROM json_each(${ownIds()})))`.map(
        ({ id }) => String(id),
      );
    },

    nextWake(after) {
      const row = sql.get`SELECT wake_at FROM stories WHERE wake_at > ${after} AND (${ownIds()} IS NULL OR id IN (SELECT value FROM json_each(${ownIds()}))) ORDER BY wake_at LIMIT 1`;
      return row && Number(row.wake_at);
    },
  };
}
