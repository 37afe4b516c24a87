import { storyIdOf } from '../schemas/story/ids.ts';
import { advance } from './advance.ts';
import type { Context } from './context.ts';
import { dispatch } from './dispatch.ts';
import { runStages } from './run-stages.ts';
import { checkOnRunners } from './runners.ts';
import { releaseHeldDeliveries } from './upgrade.ts';

/** Fires timers, ends dead or overdue runs, and does whatever a lost wake-up left undone. */
export async function sweep(context: Context, onSlotsCounted?: (inUse: number) => void): Promise<void> {
  const { store, now } = context;
  const [due, { runs }] = await Promise.all([store.due(now()), store.capacity()]);
  onSlotsCounted?.(runs.length);
  const stories = new Set([...due, ...runs.map(storyIdOf)]);

  await runStages(
    () => [releaseHeldDeliveries(context)],
    () => [checkOnRunners(context, runs)],
    () => [...stories].map((storyId) => advance(context, storyId)),
    () => [dispatch(context)],
  );
}
