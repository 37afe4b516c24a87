import type { StoryStatus } from '../../schemas/api/views.ts';
import type { TargetSeen, WorkOnTarget } from '../../schemas/runner/target.ts';
import { intendedBranchOf } from '../lookup.ts';
import { isActive, type PendingWork } from '../pending-work.ts';
import type { Story } from '../state.ts';
import { attemptToCompare, workOnTarget } from './target.ts';
import { lastLandingRun } from './turn.ts';

/** All that is needed to compare a story with its target, and to tell whether the result is news. */
export interface Comparison {
  repository: string;
  status: StoryStatus;
  target: string;
  /** The story's branch, if the work was delivered to it. */
  branch?: string;
  work: WorkOnTarget;
  last?: TargetSeen;
}

/** What to compare with the target, unless the story's own runs are about to do that. */
export function comparisonFor(story: Story, pendingWork: PendingWork): Comparison | undefined {
  const { status, source, targetSeen } = story;
  const target = intendedBranchOf(story);
  const attempt = attemptToCompare(story);
  const isOver = story.landed || status === 'CANCELLED' || story.file.deliver === false;
  if (!target || !attempt || isOver) return undefined;
  const mayHavePushed = lastLandingRun(story)?.end?.failure && story.openRuns.size === 0;
  if (status !== 'DONE' && !mayHavePushed && isActive(pendingWork)) return undefined;
  const branch = story.delivered?.attempt === attempt ? story.branch : undefined;
  const work = workOnTarget(story, attempt);
  const last = targetSeen?.commit === work.commit ? targetSeen : undefined;
  return { repository: source.repository, status, target, branch, work, last };
}
