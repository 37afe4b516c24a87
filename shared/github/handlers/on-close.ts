import { isClosed } from '../../schemas/api/story-status.ts';
import type { Action } from '../../schemas/api/views.ts';
import { isRefusal } from '../../schemas/refusal.ts';
import { commandForAction, commandWithUrl } from '../../text/commands.ts';
import { shortCommit } from '../../text/format.ts';
import { code, fence, inlineText } from '../../text/markdown.ts';
import { commitToNameInDecision } from '../decided-commit.ts';
import { personName, storiesOfThread, storyOfPullRequest } from '../find-story.ts';
import type { Person, WholePullRequest } from '../payloads.ts';
import { readMerge } from '../read-merge.ts';
import type { WebhookContext } from '../session.ts';
import { pullRequestThread } from '../thread.ts';

/** Merging a story's pull request accepts the story. Closing it cancels the story. */
export async function onClose(context: WebhookContext, pullRequest: WholePullRequest, sender: Person): Promise<string> {
  const story = await storyOfPullRequest(context, pullRequest);
  if (!story) return endReviews(context, pullRequest, sender);
  const { id, status, delivery } = story;
  const isMergeNews = status === 'DONE' && pullRequest.merged && !story.landed;
  if (isClosed({ status }) && !isMergeNews) return `Ignored: story ${id} is already ${status}.`;

  const actions = context.engine.as(personName(sender)).story(id);
  const open = () => pullRequestThread(context, pullRequest.number);
  const howTo = (action: Action) => fence(commandWithUrl(context.session.deploymentUrl?.(), commandForAction(action)));
  const howToCancel = howTo({ kind: 'cancel', id });

  if (!pullRequest.merged) {
    const thread = await open();
    const now = await thread.pullRequest();
    if (now.state === 'open') return 'Ignored: the pull request is open again.';
    if (now.merged) return onClose(context, now, now.merged_by ?? sender);
    // Triagers and bots can close a pull request too, and a cancelled story cannot be brought back.
    if (await thread.mayWrite(sender.login)) return actions.cancel().then(() => `Cancelled story ${id}.`);
    const why = `Story ${code(id)} goes on, since ${inlineText(sender.login)} has no write permission. To cancel it:`;
    await thread.upsertComment(`${id} closed`, `${why}\n\n${howToCancel}`);
    return `Not taken: ${sender.login} has no write permission.`;
  }

  if (story.tasks.some(({ role, state }) => role === 'landing' && state === 'RUNNING'))
    return `Ignored: the landing of story ${id} is reading the target itself.`;

  // GitHub has already checked that the sender, who may be a merge queue, can merge.
  const { sha } = pullRequest.head;
  const reason = `Merged ${pullRequest.html_url}${sha === delivery?.commit ? '' : ` at ${sha}, which is not the delivered commit`}.`;
  const commit = await commitToNameInDecision(context, story, sha);
  const accept = () => actions.acceptMerged({ reason, commit });
  try {
    // Recording the merge closes the story too, but only an acceptance names who merged.
    if (story.awaitsAcceptance) await accept();
    const seen = commit === delivery?.commit && (await readMerge(context, pullRequest, commit, story.baseBranch));
    if (seen) await context.engine.recordTarget(id, seen);
    if (!story.awaitsAcceptance) await accept();
    return `Accepted story ${id}.`;
  } catch (error) {
    if (!isRefusal(error, 'conflict')) throw error;
    const now = await context.engine.story(id);
    // A redelivery may have accepted it in the meantime.
    if (now.status === 'DONE') return `Accepted story ${id}.`;
    const why =
      now.awaitsAcceptance && now.commit
        ? `This was merged at ${code(shortCommit(sha))}, without ${code(shortCommit(now.commit))}, which story ${code(id)} has delivered since. So the story is not accepted. To accept that commit too:\n\n${howTo({ kind: 'accept', id, commit: now.commit })}`
        : `This was merged while a fix was under way, so story ${code(id)} is not accepted yet. Once the fix is verified, it comes as a new pull request. To do without it:\n\n${howToCancel}`;
    await (await open()).upsertComment(`${id} closed`, why);
    return `Not taken: ${error.message}`;
  }
}

/** A review of someone else's pull request that has no verdict yet ends with it. */
async function endReviews(context: WebhookContext, { number, html_url: url }: WholePullRequest, sender: Person) {
  const reviews = await storiesOfThread(context, url);
  if (reviews.length === 0) return "Ignored: this is no story's pull request.";
  const thread = await pullRequestThread(context, number);
  if ((await thread.pullRequest()).state === 'open') return 'Ignored: the pull request is open again.';
  for (const { id } of reviews) await context.engine.as(personName(sender)).story(id).cancel();
  return 'Ended the review of this pull request.';
}
