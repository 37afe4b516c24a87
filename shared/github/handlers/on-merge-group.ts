import { newStoryId } from '../../engine/story-id.ts';
import { setStatus } from '../commit-status.ts';
import { findStory, openStoriesOfRepository, storyOfPullRequest } from '../find-story.ts';
import type { MergeGroupEvent } from '../payloads.ts';
import type { WebhookContext } from '../session.ts';
import { pullRequestThread } from '../thread.ts';
import { keyOfPullRequest } from './on-label.ts';

/**
 * GitHub's merge queue wants each required status again, on a commit of its own. That commit is a success only if it
 * has exactly the files of a verified one.
 */
export async function onMergeGroup(context: WebhookContext, { merge_group: group }: MergeGroupEvent): Promise<string> {
  const { session, repo, engine } = context;
  const number = /\/pr-(\d+)-\w+$/.exec(group.head_ref)?.[1];
  const story = number && (await storyOrReviewOf(context, Number(number)));
  if (!story) return "Ignored: this is no story's pull request.";

  const verified = (await engine.commitVerdicts(story.id)).findLast(({ state }) => state === 'success');
  const { api } = await session.connect(repo, 'fetch');
  const route = 'GET /repos/{owner}/{repo}/git/commits/{commit_sha}';
  const tree = verified && (await api.request(route, { ...repo, commit_sha: verified.commit })).data.tree.sha;
  const isSame = tree === group.head_commit.tree_id;
  const text = `These are ${isSame ? '' : 'not '}the files that story ${story.id} verified.`;
  await setStatus(session, repo, { commit: group.head_sha, state: isSame ? 'success' : 'failure', text });
  return text;
}

/** A review, or an accepted story, has closed by the time that its pull request is queued. */
async function storyOrReviewOf(context: WebhookContext, number: number) {
  const open = (await openStoriesOfRepository(context)).find(({ delivery, issue }) =>
    [delivery?.pullRequest, issue].some((url) => url?.endsWith(`/pull/${number}`)),
  );
  if (open) return open;
  const pullRequest = await (await pullRequestThread(context, number)).pullRequest();
  return (
    (await storyOfPullRequest(context, pullRequest)) ?? findStory(context, newStoryId(keyOfPullRequest(pullRequest)))
  );
}
