import { lineageOf } from '../lookup.ts';
import type { Attempt, Story, WithdrawnWork } from '../state.ts';

/**
 * The earlier stories, at any remove, whose work an attempt's commit holds although it was since cancelled or sent back.
 * Until its first update, a story's commit holds the work that it started from.
 */
export function withdrawnWorkIn({ after }: Story, attempt: Attempt): WithdrawnWork[] {
  if (after.length === 0 || lineageOf(attempt).some(({ update }) => update)) return [];
  const all = after.flatMap(({ id, name, startsFrom, progress }): WithdrawnWork[] => {
    if (!startsFrom || startsFrom.isLanded) return [];
    const isCurrent = progress?.state === 'landed' || progress?.input?.commit === startsFrom.input.commit;
    return isCurrent ? (progress?.withdrawn ?? []) : [{ id, name, isCancelled: progress?.state === 'cancelled' }];
  });
  return all.filter(({ id }, index) => all.findIndex((other) => other.id === id) === index);
}
