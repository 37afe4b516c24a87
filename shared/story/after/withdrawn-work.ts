import { lineageOf, rootAttempt } from '../lookup.ts';
import type { Attempt, Progress, Story, WithdrawnWork } from '../state.ts';

/** Until its first update, a story's commit holds the work that it started from. */
const isUpdated = (attempt: Attempt): boolean => lineageOf(attempt).some(({ update }) => update);

/** The earlier stories, at any remove, whose work an attempt's commit holds although it was since cancelled or sent back. */
export const withdrawnWorkIn = (story: Story, attempt: Attempt): WithdrawnWork[] =>
  isUpdated(attempt) ? [] : withdrawnAtStart(story);

/** What later stories must hear of that, since they may have started from a commit before this story's update. */
export function withdrawnProgressOf(story: Story): Pick<Progress, 'withdrawn' | 'updatedCommits'> {
  const withdrawn = withdrawnAtStart(story);
  if (withdrawn.length === 0) return {};
  const updatedCommits = rootAttempt(story)
    .position.attempts.filter(isUpdated)
    .flatMap(({ work }) => work?.commit ?? []);
  return { withdrawn, ...(updatedCommits.length > 0 && { updatedCommits }) };
}

function withdrawnAtStart({ after }: Story): WithdrawnWork[] {
  const all = after.flatMap(({ id, name, startsFrom, progress }): WithdrawnWork[] => {
    if (!startsFrom || startsFrom.isLanded) return [];
    const { commit } = startsFrom.input;
    const inherited = progress?.updatedCommits?.includes(commit) ? [] : (progress?.withdrawn ?? []);
    const isCurrent = progress?.state === 'landed' || progress?.input?.commit === commit;
    return isCurrent ? inherited : [{ id, name, isCancelled: progress?.state === 'cancelled' }, ...inherited];
  });
  return all.filter(({ id }, index) => all.findIndex((other) => other.id === id) === index);
}
