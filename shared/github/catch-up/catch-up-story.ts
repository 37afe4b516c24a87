import { runStages } from '../../engine/run-stages.ts';
import { isClosed } from '../../schemas/api/story-status.ts';
import type { StoryView } from '../../schemas/api/views.ts';
import { parseIssueUrl, parsePullRequestUrl } from '../../schemas/story/repository-url.ts';
import { commandIn, isEarlier } from '../comment-text.ts';
import { publishVerdicts } from '../commit-status.ts';
import { followCi } from '../handlers/on-ci.ts';
import { onClose } from '../handlers/on-close.ts';
import { takeComment, watchedSince } from '../handlers/on-comment.ts';
import { followIssueState } from '../handlers/on-issue-state.ts';
import { isWithdrawn, onReview, requestsChanges } from '../handlers/on-review.ts';
import { isHandled } from '../handlers/take-request.ts';
import { hasHttpStatus } from '../octokit.ts';
import { keyOfReview } from '../remarks.ts';
import type { WebhookContext } from '../session.ts';
import { openThread, type ThreadAddress } from '../thread.ts';

/** An accepted story's pull request may be merged later, or its merge may not have been read. */
export const awaitsMerge = ({ status, landed, delivery }: StoryView): boolean =>
  status === 'DONE' && !landed && Boolean(delivery?.pullRequest);

/** Catches up on one story's issue and pull request. Each step reads the story again, since the last may have moved it. */
export async function catchUpOnStory(context: WebhookContext, storyId: string): Promise<void> {
  const { engine, session } = context;
  const story = await engine.story(storyId);
  const onServer = <Address extends { origin: string }>(address?: Address) =>
    address?.origin === new URL(session.config.url).origin ? address : undefined;
  const issue = onServer(parseIssueUrl(story.issue ?? ''));
  const pullRequest = onServer(parsePullRequestUrl(story.delivery?.pullRequest ?? story.issue ?? ''));

  await runStages(
    () => (issue ? [catchUpOnIssue(context, story, issue)] : []),
    () => (pullRequest ? [catchUpOnPullRequest(context, storyId, pullRequest)] : []),
    () => [catchUpOnStatus(context, storyId)],
  );
}

/** A status is dropped after five tries to send it, and a branch rule may depend on it. */
async function catchUpOnStatus({ engine, session }: WebhookContext, storyId: string): Promise<void> {
  let verdict = (await engine.commitVerdicts(storyId)).at(-1);
  while (verdict) {
    const { commit, text } = verdict;
    await publishVerdicts(session, await engine.story(storyId), [verdict], { isRepeat: true });
    // This may have overwritten the status of a decision that was made meanwhile.
    verdict = (await engine.commitVerdicts(storyId)).find((now) => now.commit === commit && now.text !== text);
  }
}

async function catchUpOnIssue(context: WebhookContext, story: StoryView, address: ThreadAddress): Promise<void> {
  if (isClosed(story)) return;
  const thread = await openThread(context.session, address, 'issue');
  try {
    await followIssueState(context, story, thread);
  } catch (error) {
    // The issue was deleted.
    if (hasHttpStatus(error, 410)) return;
    throw error;
  }
  for (const comment of await thread.comments(watchedSince(story))) {
    const now = await context.engine.story(story.id);
    if (!isClosed(now)) await takeComment(context, now, thread, comment);
  }
}

async function catchUpOnPullRequest(context: WebhookContext, storyId: string, address: ThreadAddress): Promise<void> {
  const { engine, session } = context;
  const story = await engine.story(storyId);
  if (isClosed(story) && !awaitsMerge(story)) return;
  const thread = await openThread(session, address, 'review');
  const pullRequest = await thread.pullRequest();
  if (isClosed(story) && !pullRequest.merged) return;
  if (pullRequest.state === 'closed') {
    const sender = pullRequest.merged_by ?? (await thread.events()).findLast(({ event }) => event === 'closed')?.actor;
    return void (await onClose(context, pullRequest, sender ?? { login: 'ghost' }));
  }

  const reviews = story.delivery ? await thread.reviews() : [];
  for (const review of reviews) {
    const { id, body, commit_id, submitted_at: at } = review;
    const isRequest = (requestsChanges(review) || commandIn(body)) && !isWithdrawn(review, reviews);
    if (!isRequest || !commit_id || !at || isEarlier(at, story.createdAt)) continue;
    if (!isHandled(await engine.usedKeys(storyId), keyOfReview(id)))
      await onReview(context, pullRequest, { ...review, commit_id });
  }
  for (const comment of await thread.comments(watchedSince(story)))
    if (commandIn(comment.body)) await takeComment(context, await engine.story(storyId), thread, comment);
  if (story.delivery) await followCi(context, await engine.story(storyId), thread, pullRequest);
}
