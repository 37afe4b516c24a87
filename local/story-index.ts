import type { DatabaseSync } from 'node:sqlite';
import { rowVersion, type Store } from '../shared/engine/store.ts';
import {
  completedRow,
  type LabelFilter,
  labelsOf,
  labelsWantedBy,
  lessonsLabel,
  type StoryRow,
} from '../shared/engine/story-row.ts';
import { stateNameOf, statesWantedBy, wantsOnlyOpen } from '../shared/engine/story-states.ts';
import { Refusal } from '../shared/schemas/refusal.ts';
import type { JournalEntry } from '../shared/story/events.ts';
import { fold } from '../shared/story/evolve/evolve.ts';
import { expectDefined } from '../shared/story/lookup.ts';
import { inTransaction, isOutdatedRow } from './database.ts';
import { explainingFullDisk } from './full-disk.ts';
import { repositoryNameOf } from './repository-name.ts';

/** Other commands can write between two such batches. */
const rowsForEachBackfill = 500;

/** The text of a story's `summary` column. */
export const summaryColumn = ({ summary, comparison }: StoryRow): string =>
  JSON.stringify({ ...summary, comparison, rowVersion });

function parseSummaryColumn(text: unknown) {
  const { rowVersion: _version, ...summary } = JSON.parse(String(text));
  return summary;
}

/** The tables that serve `list`, `stats` and `lessons`. All that they hold follows from the journals. */
export function openStoryIndex(database: DatabaseSync, readJournal: (storyId: string) => JournalEntry[]) {
  const sql = database.createTagStore();

  /** Follows each write of the story's row, in the same transaction. */
  function update(serial: number, row: StoryRow): void {
    const { summary, figures } = row;
    const before = sql.get`SELECT repository, repository_name, labels FROM details WHERE serial = ${serial}`;
    // The name is kept, since a worktree cannot be traced to its repository once it has been removed.
    const name =
      before?.repository === summary.repository ? String(before.repository_name) : repositoryNameOf(summary.repository);
    const labels = [stateNameOf(summary), ...labelsOf(row, name)];
    const stored: string[] = JSON.parse(String(before?.labels ?? '[]'));
    for (const label of stored)
      if (!labels.includes(label)) sql.run`DELETE FROM labels WHERE label = ${label} AND serial = ${serial}`;
    for (const label of labels) if (!stored.includes(label)) sql.run`INSERT INTO labels VALUES (${label}, ${serial})`;
    sql.run`
      INSERT INTO details (serial, created_at, repository, repository_name, labels, figures)
      VALUES (${serial}, ${summary.createdAt}, ${summary.repository}, ${name}, ${JSON.stringify(labels)}, ${JSON.stringify(figures)})
      ON CONFLICT (serial) DO UPDATE
      SET repository = excluded.repository, repository_name = excluded.repository_name, labels = excluded.labels, figures = excluded.figures`;
  }

  /** An earlier version may write at any time before the data is marked with this one's format, so each read checks. */
  function backfill(): void {
    const outdated = database.prepare(`SELECT serial, id, summary FROM stories WHERE ${isOutdatedRow} LIMIT ?`);
    const completeBatch = () => {
      for (const { serial, id, summary } of outdated.all(rowsForEachBackfill)) {
        const row = completedRow(parseSummaryColumn(summary), expectDefined(fold(readJournal(String(id))), 'story'));
        sql.run`UPDATE stories SET summary = ${summaryColumn(row)} WHERE serial = ${Number(serial)}`;
        update(Number(serial), row);
      }
    };
    while (outdated.get(1))
      explainingFullDisk(String(database.location()), () => inTransaction(database, completeBatch));
  }

  const labelsFor = ({ repository, project, tag }: LabelFilter) =>
    labelsWantedBy({ project, tag, repository: repository && repositoryNameOf(repository) });

  /** Selects the stories that have one label of each group. It reads only those that have one of the first group's. */
  function selectSerials([first, ...others]: string[][], before: number) {
    if (!first) return { text: 'SELECT serial FROM details WHERE serial < ?', values: [before] };
    const hasOneOf = (group: string[]) =>
      ` AND EXISTS (SELECT 1 FROM labels WHERE label IN (${group.map(() => '?')}) AND serial = own.serial)`;
    const select = `SELECT serial FROM labels AS own WHERE label = ? AND serial < ?${others.map(hasOneOf).join('')}`;
    return {
      text: first.map(() => select).join(' UNION ALL '),
      values: first.flatMap((label) => [label, before, ...others.flat()]),
    };
  }

  const list: Store['list'] = async ({ limit, cursor, ...filter }) => {
    const before = Number(cursor ?? Number.MAX_SAFE_INTEGER);
    if (!Number.isInteger(before)) throw new Refusal('invalid', 'The cursor is not the "next" of an earlier page.');
    const states = statesWantedBy(filter);
    if (states?.length === 0) return { stories: [], next: null };
    backfill();
    const groups = labelsFor(filter).map((label) => [label]);
    if (states) groups.splice(wantsOnlyOpen(filter) ? 0 : groups.length, 0, states);
    const { text, values } = selectSerials(groups, before);
    const rows = database
      .prepare(`
        SELECT serial, summary, repository_name FROM (${text} ORDER BY serial DESC LIMIT ?)
        CROSS JOIN stories USING (serial) CROSS JOIN details USING (serial) ORDER BY serial DESC`)
      .all(...values, limit + 1);
    const page = rows.slice(0, limit);
    return {
      stories: page.map((row) => ({ ...parseSummaryColumn(row.summary), repositoryName: row.repository_name })),
      next: rows.length > limit ? String(page.at(-1)?.serial) : null,
    };
  };

  const figures: Store['figures'] = async ({ from, before, ...filter }, visit) => {
    backfill();
    const groups = labelsFor(filter).map((label) => [label]);
    const { text, values } = selectSerials(groups, Number.MAX_SAFE_INTEGER);
    const select = database.prepare(`
      SELECT created_at, repository_name, figures FROM details
      WHERE created_at >= ? AND created_at < ? ${groups.length > 0 ? `AND serial IN (${text})` : ''}`);
    for (const row of select.iterate(from, before, ...(groups.length > 0 ? values : [])))
      visit(JSON.parse(String(row.figures)), String(row.repository_name), String(row.created_at));
  };

  const lessons: Store['lessons'] = async (repository, limit) => {
    backfill();
    const rows = sql.all`
      SELECT created_at, figures ->> 'lessons' AS lessons FROM labels CROSS JOIN details USING (serial)
      WHERE label = ${lessonsLabel(repositoryNameOf(repository))} ORDER BY serial DESC LIMIT ${limit}`;
    const stories = rows.map((row) => ({ ...JSON.parse(String(row.lessons)), createdAt: row.created_at }));
    return { stories, countedSince: stories[limit - 1]?.createdAt };
  };

  return { update, list, figures, lessons };
}
