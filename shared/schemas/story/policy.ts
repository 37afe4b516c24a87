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
 * Joins lists of checks. A command that an earlier list has is not added again. One that a list itself repeats stays
 * repeated, since the checks between the two may change what it tests.
 */
export function joinChecks(lists: CheckEntry[][]): Check[] {
  const joined: Check[] = [];
  for (const list of lists) {
    const unmatched = joined.map(({ run }) => run);
    for (const check of list.map(resolveCheck)) {
      const index = unmatched.indexOf(check.run);
      if (index < 0) joined.push(check);
      else unmatched.splice(index, 1);
    }
  }
  return joined;
}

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
