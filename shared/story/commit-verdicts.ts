import type { CommitVerdict } from '../schemas/api/notification.ts';
import { isRepositoryUrl, parsePullRequestUrl } from '../schemas/story/repository-url.ts';
import { headlineOf } from './headline.ts';
import { isCurrent, rootAttempt } from './lookup.ts';
import type { Story } from './state.ts';
import { receiptOf } from './views/receipt.ts';
import { waiversOf } from './waivers.ts';

/**
 * What is true of each commit that GitHub shows for a story: those that it delivered, and the head of the pull request
 * that it reviews. Each verdict comes from the last attempt at that very commit.
 */
export function commitVerdictsOf(story: Story): CommitVerdict[] {
  if (!story.allowances?.github || !isRepositoryUrl(story.source.repository)) return [];
  const { attempts } = rootAttempt(story).position;
  const reviewed = parsePullRequestUrl(story.file.issue ?? '') && story.from;
  const delivered = attempts.map(({ wasDelivered, work }) => wasDelivered && work?.commit);
  return [...new Set([reviewed, ...delivered])].flatMap((commit) => {
    // A fix attempt that is under way may still be at the commit that it started from.
    const attempt = attempts.findLast(({ work, gate }) => gate && work?.commit === commit) ?? attempts[0];
    if (!commit || !attempt) return [];
    // How a commit was merged afterwards says nothing against the commit itself.
    const waivers = waiversOf(story, attempt).filter((waiver) => waiver.kind !== 'merge');
    // What sends an update back holds for the work that it updated too.
    const sentBack =
      attempt.decision?.approved &&
      attempts
        .slice(attempt.number)
        .find(({ reopened, unreadNote, decision }) => decision?.approved && (reopened || unreadNote));
    const { kind, text } = headlineOf(story, sentBack || attempt, waivers);
    // Approved work is not verified while it is being updated.
    const isPending = kind === 'not_verified' && attempt.decision?.approved !== false;
    const outcome = kind === 'verified' ? 'success' : 'failure';
    const state = isPending ? 'pending' : outcome;
    const isReviewDone = commit === reviewed && attempt.decision && isCurrent(attempt) && kind !== 'cancelled';
    const receipt = isReviewDone ? receiptOf(story) : undefined;
    return [{ commit, taskId: attempt.id, state, text: isPending ? 'In review' : text, receipt }];
  });
}
