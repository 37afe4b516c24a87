import * as z from 'zod';
import { defaultEvaluators } from '../runner/role-kind.ts';
import { type CheckEntry, countPositions, type StoryFile } from './story-file.ts';

export const Check = z.object({ run: z.string(), retries: z.int(), timeoutMinutes: z.number() });
export type Check = z.infer<typeof Check>;

export function resolveCheck(entry: CheckEntry): Check {
  const { run, retries = 0, timeoutMinutes = 20 } = typeof entry === 'string' ? { run: entry } : entry;
  return { run, retries, timeoutMinutes };
}

/**
 * Joins lists of checks so that each runs in its own order, since a check may build what the next one tests. A command
 * that an earlier list has is added again only for that. Nothing is put among the first list's checks.
 */
export function joinChecks([first = [], ...others]: CheckEntry[][]): Check[] {
  const joined = first.map(resolveCheck);
  for (const list of others) {
    let next = 0;
    const unplaced: Check[] = [];
    for (const check of list.map(resolveCheck)) {
      const from = unplaced.length > 0 ? Math.max(next, first.length) : next;
      const index = joined.findIndex(({ run }, each) => each >= from && run === check.run);
      if (index < 0) unplaced.push(check);
      else {
        next = index + unplaced.length + 1;
        joined.splice(index, 0, ...unplaced.splice(0));
      }
    }
    joined.push(...unplaced);
  }
  return joined;
}

/** Whether `checks` already run all of `wanted`, in its order. */
export const runsAll = (checks: CheckEntry[], wanted: CheckEntry[]): boolean =>
  joinChecks([checks, wanted]).length === checks.length;

export const Policy = z.object({
  maxFixAttempts: z.int(),
  evaluators: z.array(z.string()),
  onMissingVerdict: z.enum(['hold', 'approve']),
  land: z.enum(['ask', 'auto']).optional().describe('Absent means ask.'),
  retry: z.object({
    maxAttempts: z.int(),
    backoff: z.enum(['exponential', 'linear', 'fixed']),
    delaySeconds: z.number(),
  }),
  timeoutMinutes: z.number(),
  budgetUsd: z.number(),
  maxRuns: z.int(),
});
export type Policy = z.infer<typeof Policy>;

export function resolvePolicy({ policy, tasks }: StoryFile): Policy {
  return {
    maxFixAttempts: 3,
    evaluators: defaultEvaluators,
    onMissingVerdict: 'hold',
    timeoutMinutes: 60,
    budgetUsd: 25,
    maxRuns: Math.max(200, 25 * countPositions(tasks)),
    ...policy,
    retry: { maxAttempts: 3, backoff: 'exponential', delaySeconds: 5, ...policy?.retry },
  };
}
