import type { StoryWrite } from '../../shared/engine/store.ts';
import { remoteRepositoryName } from '../../shared/schemas/story/repository-url.ts';

const nameOf = ({ repository }) => remoteRepositoryName(repository);

/** A store in memory, which keeps entries as text. `onIndexChange` decides when the lists come to show a write. */
export function openMemoryStore(onIndexChange = (updateIndex: () => void) => updateIndex()) {
  const journals = new Map<string, string[]>();
  const rows = new Map();
  const index = new Map();
  const decisions = new Set<string>();
  const slots = new Set<string>();
  const pauses = new Map<string, number>();
  const queues = new Map<string, string[]>();
  const indexed = () => [...index.values()].sort((a, b) => a.serial - b.serial);

  function write(change: StoryWrite) {
    const { storyId, entry, summary, figures, comparison, urgency, waiting, wakeAt, decides } = change;
    const { take, release, cap } = change.slots;
    const journal = journals.get(storyId) ?? [];
    if (entry.number <= journal.length || decides.some((taskId) => decisions.has(taskId))) return 'stale';
    if (change.pauses.some(({ agent, replacesUpTo }) => pauses.get(agent) > replacesUpTo)) return 'stale';
    if (change.queues.some(({ name, before }) => String(queues.get(name) ?? []) !== String(before))) return 'stale';
    if (take.length > 0 && slots.size + take.length - release.length > cap) return 'full';

    journals.set(storyId, journal);
    journal.push(JSON.stringify(entry));
    for (const taskId of decides) decisions.add(taskId);
    for (const runId of take) slots.add(runId);
    for (const runId of release) slots.delete(runId);
    for (const { agent, until } of change.pauses) pauses.set(agent, until);
    for (const { name, after } of change.queues) after.length > 0 ? queues.set(name, after) : queues.delete(name);
    const status = change.movesStatus ? summary.status : rows.get(storyId).status;
    const serial = rows.get(storyId)?.serial ?? rows.size;
    rows.set(storyId, { storyId, serial, urgency, waiting, wakeAt, summary, figures, comparison, status });
    onIndexChange(() => void index.set(storyId, rows.get(storyId)));
    return 'written';
  }

  function matching({ status, project, tag, held, repository }) {
    const wanted = Object.entries({ status, project, held }).filter(([, value]) => value !== undefined);
    return indexed()
      .filter(({ summary }) => !tag || summary.tags.includes(tag))
      .filter(({ summary }) => !repository || nameOf(summary) === remoteRepositoryName(repository))
      .filter(({ summary }) => wanted.every(([field, value]) => summary[field] === value));
  }

  function list({ limit, cursor = Infinity, ...filter }) {
    const matches = matching(filter)
      .filter(({ serial }) => serial < Number(cursor))
      .reverse();
    return {
      stories: matches
        .slice(0, limit)
        .map(({ summary, comparison }) => ({ ...summary, comparison, repositoryName: nameOf(summary) })),
      next: matches.length > limit ? String(matches[limit - 1].serial) : null,
    };
  }

  return {
    rows,
    write,
    /** `writeOne` lets a store that wraps this one see each entry. */
    create(changes: StoryWrite[], writeOne = write) {
      if (changes.some(({ storyId }) => journals.has(storyId))) return 'stale';
      for (const change of changes) writeOne(change);
      return 'written';
    },
    list,
    figures({ from, before, ...filter }, visit) {
      for (const { figures, summary } of matching(filter))
        if (summary.createdAt >= from && summary.createdAt < before) visit(figures, nameOf(summary), summary.createdAt);
    },
    lessons(repository: string, limit: number) {
      const stories = matching({ repository })
        .flatMap(({ figures: { lessons }, summary: { createdAt } }) => (lessons ? { ...lessons, createdAt } : []))
        .reverse();
      return { stories: stories.slice(0, limit), countedSince: stories[limit - 1]?.createdAt };
    },
    writes: () => journals.values().reduce((sum, { length }) => sum + length, 0),
    read: (storyId: string, after: number) =>
      (journals.get(storyId) ?? []).slice(after).map((text) => JSON.parse(text)),
    capacity: () => ({ runs: [...slots], pauses: new Map(pauses), queues: new Map(queues) }),
    waiting: (limit: number) =>
      indexed()
        .filter(({ waiting }) => waiting > 0)
        .sort((a, b) => b.urgency - a.urgency)
        .slice(0, limit)
        .map(({ storyId, waiting }) => ({ storyId, tasks: waiting })),
    due: (now: number) => [...index.values()].filter(({ wakeAt }) => wakeAt <= now).map(({ storyId }) => storyId),
  };
}
