import type { Event, JournalEntry } from '../story/events.ts';
import { shouldStop } from '../story/launch.ts';
import { nextNotificationAt } from '../story/notifications.ts';
import { pendingWorkOf } from '../story/pending-work.ts';
import type { Story } from '../story/state.ts';
import { queueUpdates } from './landing-queue.ts';
import { pauseUpdates } from './pauses.ts';
import type { Ports } from './ports.ts';
import { maxUrgency, type StoryWrite } from './store.ts';
import { storyRowOf } from './story-row.ts';

const urgencies = { low: 0, normal: 1, high: maxUrgency };

/** Returns all that a store must write with an entry. `story` already reflects the entry, which ends in `followUps`. */
export async function storyWriteFor(
  story: Story,
  entry: JournalEntry,
  followUps: Event[],
  { config, store, notificationSenders = [] }: Ports,
): Promise<StoryWrite> {
  const { events, at } = entry;
  const all = <Type extends Event['type']>(type: Type) =>
    events.filter((event): event is Event & { type: Type } => event.type === type);

  const pendingWork = pendingWorkOf(story, at);
  const wakeAt = Math.min(
    pendingWork.wakeAt ?? Infinity,
    ...notificationSenders.map((sender) => nextNotificationAt(story, sender, at)),
  );
  const release = all('run_ended').map(({ runId }) => runId);
  const waits = all('task_delayed').map(({ until }) => until);
  const onlyStartsRuns = events.every(({ type }) => type === 'run_launched' || type === 'run_claimed');
  const row = storyRowOf(story, pendingWork);
  const mayGainLessons = row.figures.lessons !== undefined && !onlyStartsRuns;
  const queues = await queueUpdates(story, events, store);

  return {
    storyId: story.id,
    entry,
    ...row,
    urgency: urgencies[row.summary.priority],
    movesStatus: entry.number === 1 || all('status_changed').length > 0,
    setsLabels: entry.number === 1 || all('repository_moved').length > 0 || mayGainLessons,
    waiting: pendingWork.waiting,
    wakeAt: Number.isFinite(wakeAt) ? wakeAt : undefined,
    decides: all('arbitration_decided').map(({ taskId }) => taskId),
    slots: { take: launchedRunIds(events), release, cap: config.maxConcurrentRuns },
    pauses: await pauseUpdates(events, store),
    queues,
    wakes: {
      advance: wakeAt <= at || story.openRuns.values().some(shouldStop),
      dispatch: release.length + queues.length > 0 || (pendingWork.waiting > 0 && !onlyStartsRuns),
      start: launchedRunIds(followUps),
      timerAt: waits.length > 0 ? Math.min(...waits) : undefined,
    },
  };
}

export const launchedRunIds = (events: Event[]): string[] =>
  events.flatMap((event) => (event.type === 'run_launched' ? event.runId : []));
