import type { CommitVerdict } from '../schemas/api/notification.ts';
import type { StoryView } from '../schemas/api/views.ts';
import { parsePullRequestUrl } from '../schemas/story/repository-url.ts';
import { clip } from '../text/sanitize.ts';
import { publishFindings } from './findings-review.ts';
import { dequeue, readMergeState } from './merge-state.ts';
import { locateRepository, type Repo } from './server.ts';
import type { Session } from './session.ts';

/** The name by which a branch rule requires the status. */
export const statusContext = 'tribunal';
/** GitHub's limit. */
const maxDescriptionLength = 140;

interface CurrentStatus {
  description: string | null;
  updated_at: string;
}

/** Puts each verdict on its commit as a status, and the findings of a reviewed pull request at their lines. */
export async function publishVerdicts(
  session: Session,
  story: StoryView,
  verdicts: CommitVerdict[],
  { isRepeat = false } = {},
): Promise<void> {
  const repo = locateRepository(session.config, story.repository);
  if (!repo) return;
  const reviewed = parsePullRequestUrl(story.issue ?? '');
  // Another story may have taken over a cancelled story's commit, or have judged the same commit since.
  const mayReplace = ({ description, updated_at: at }: CurrentStatus) => {
    // GitHub's times are in whole seconds.
    const isNewer = isRepeat && Date.parse(at) + 1000 > Date.parse(story.updatedAt);
    return description?.includes(story.id) || (story.headline.kind !== 'cancelled' && !isNewer);
  };
  for (const verdict of verdicts) {
    const isOwn = reviewed?.origin === new URL(session.config.url).origin;
    // Each is tried even if another fails, since they need different permissions.
    const results = await Promise.allSettled([
      setStatus(session, repo, { ...verdict, text: `${verdict.text} (story ${story.id})` }, mayReplace),
      verdict.state === 'failure' && leaveMergeQueue(session, story),
      reviewed && isOwn && publishFindings(session, reviewed, verdict),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }
}

/** GitHub's queue would go on to merge a story that has been sent back or cancelled since its landing joined it. */
async function leaveMergeQueue(session: Session, { status, landing, tasks, delivery }: StoryView): Promise<void> {
  const address = parsePullRequestUrl(delivery?.pullRequest ?? '');
  const isWithdrawn = !landing && status !== 'REVIEW_READY' && status !== 'DONE';
  // A run that crashed, or got no answer, may have joined the queue too.
  const mayHaveJoined = tasks.some(({ role, runs }) => role === 'landing' && runs.length > 0);
  if (!address || !isWithdrawn || !mayHaveJoined) return;
  const { api } = await session.connect(address, 'deliver');
  const { id, isInMergeQueue } = (await readMergeState(api, address)).pullRequest;
  if (isInMergeQueue) await dequeue(api, id);
}

/** Writes only a change, because GitHub keeps at most 1,000 statuses for a commit and context. */
export async function setStatus(
  session: Session,
  repo: Repo,
  { commit, state, text }: Pick<CommitVerdict, 'commit' | 'state' | 'text'>,
  mayReplace: (current: CurrentStatus) => boolean = () => true,
) {
  const { api } = await session.connect(repo, 'status');
  const description = clip(text, maxDescriptionLength);
  const { data } = await api.request('GET /repos/{owner}/{repo}/commits/{ref}/status', {
    ...repo,
    ref: commit,
    per_page: 100,
  });
  const current = data.statuses.find(({ context }) => context === statusContext);
  if (current?.state === state && current.description === description) return;
  if (current && !mayReplace(current)) return;
  await api.request('POST /repos/{owner}/{repo}/statuses/{sha}', {
    ...repo,
    sha: commit,
    state,
    description,
    context: statusContext,
  });
}
