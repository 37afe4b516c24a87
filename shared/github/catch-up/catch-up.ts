import type { StoryStatus, StoryView } from '../../schemas/api/views.ts';
import { githubVariables } from '../../schemas/config/github.ts';
import { fullName, openStories } from '../find-story.ts';
import { RateLimited } from '../octokit.ts';
import { type CatchUpOptions, type GithubServer, locateRepository } from '../server.ts';
import type { HostContext } from '../session.ts';
import { openSession } from '../session.ts';
import { catchUpOnLabels } from './catch-up-labels.ts';
import { awaitsMerge, catchUpOnStory } from './catch-up-story.ts';

/** With a round every five minutes, this is about a third of the 5,000 requests that GitHub allows in an hour. */
const maxRequests = 130;
/** The rest of the quota is left to deliveries and webhooks, and to the other users of a personal token. */
const reservedShareOfQuota = 0.25;
const maxRoundMs = 30_000;
const maxRecentStories = 50;
const maxClosedAgeMs = 24 * 3_600_000;
const maxUnmergedAgeMs = 30 * maxClosedAgeMs;

/**
 * Reads what GitHub has now, and hands whatever was missed to the webhook's own handlers. It keeps no state. A round
 * that reaches a limit leaves the rest, and the order is random, so that nothing is always left.
 */
export async function catchUp(server: GithubServer, options: CatchUpOptions): Promise<void> {
  const session = openSession(server);
  const endsAt = Date.now() + maxRoundMs;
  const isOver = () =>
    session.usage.requests >= maxRequests ||
    session.usage.shareOfQuotaLeft < reservedShareOfQuota ||
    Date.now() > endsAt ||
    Boolean(options.signal?.aborted);
  const host = { ...options, session };
  const contextOf = (repository: string) => {
    const repo = locateRepository(server.config, repository);
    return repo ? [{ ...host, repo }] : [];
  };

  const stories = await openStories(host);
  const repositories = (await repositoriesToWatch(host, stories, options.repositories)).flatMap(contextOf);
  const jobsOf = (stories: StoryView[]) =>
    stories.flatMap((story) => contextOf(story.repository).map((context) => () => catchUpOnStory(context, story.id)));
  const { unannounced, unmerged } = await recentlyClosed(host);
  const urgent = [
    ...jobsOf([...stories, ...unannounced]),
    ...new Map(
      repositories.map((context) => [fullName(context.repo), () => catchUpOnLabels(context, isOver)]),
    ).values(),
  ];
  const later = jobsOf(unmerged);
  while (urgent.length + later.length > 0 && !isOver()) {
    const jobs = urgent.length > 0 ? urgent : later;
    const [job] = jobs.splice(Math.floor(Math.random() * jobs.length), 1);
    try {
      await job?.();
    } catch (error) {
      if (error instanceof RateLimited) return;
      options.onError(error);
    }
  }
}

/** Catches up on one story, for a command that is about to decide on it. */
export async function catchUpOnOne(server: GithubServer, options: CatchUpOptions, storyId: string): Promise<void> {
  const { repository, delivery } = await options.engine.story(storyId);
  const repo = locateRepository(server.config, repository);
  if (repo && delivery?.pullRequest) await catchUpOnStory({ ...options, session: openSession(server), repo }, storyId);
}

/**
 * If GitHub could not be told, a cancelled story still has its success status or its place in the merge queue, and a
 * finished review lacks its status. An accepted story's merge may have been missed.
 */
async function recentlyClosed({ engine }: HostContext) {
  const newest = async (status: StoryStatus) => (await engine.listStored({ status, limit: maxRecentStories })).stories;
  const [cancelled, done] = await Promise.all([newest('CANCELLED'), newest('DONE')]);
  const within = (ms: number, stories: typeof done) =>
    Promise.all(
      stories.filter(({ updatedAt }) => Date.now() - Date.parse(updatedAt) < ms).map(({ id }) => engine.story(id)),
    );
  const accepted = await within(
    maxUnmergedAgeMs,
    done.filter(({ verdict, landed }) => !verdict && !landed),
  );
  return {
    unannounced: await within(maxClosedAgeMs, [...cancelled, ...done.filter(({ verdict }) => verdict)]),
    unmerged: accepted.filter(awaitsMerge),
  };
}

/** A host with no webhook has missed no label. It must not take those that are meant for another host. */
async function repositoriesToWatch({ engine, session }: HostContext, open: StoryView[], configured: string[]) {
  if (!(await session.variables())[githubVariables.webhookSecret]) return [];
  const { stories } = await engine.listStored({ limit: maxRecentStories });
  const recent = await Promise.all(stories.map(({ id }) => engine.story(id)));
  return [...configured, ...[...open, ...recent].map(({ repository }) => repository)];
}
