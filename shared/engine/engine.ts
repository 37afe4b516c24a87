import type { ChangesQuery } from '../schemas/api/changes.ts';
import type { LessonsQuery } from '../schemas/api/lessons.ts';
import type { LogQuery, StoryFilter } from '../schemas/api/requests.ts';
import type { LabelsQuery, SearchQuery } from '../schemas/api/search.ts';
import type { StatsQuery } from '../schemas/api/stats.ts';
import type { ConfigLayer } from '../schemas/config/config.ts';
import type { Failure } from '../schemas/runner/result.ts';
import type { TargetSeen } from '../schemas/runner/target.ts';
import { commitVerdictsOf } from '../story/commit-verdicts.ts';
import { configureStory, type StorySettingsUpdate } from '../story/configure.ts';
import { recordTarget } from '../story/landing/target.ts';
import { findTask } from '../story/lookup.ts';
import { receiptOf } from '../story/views/receipt.ts';
import { storyView } from '../story/views/story-view.ts';
import { taskDetail } from '../story/views/task-view.ts';
import { timeline } from '../story/views/timeline.ts';
import { receiptMarkdown } from '../text/receipt-markdown.ts';
import { advance, handleWakeUps } from './advance.ts';
import { type Context, openContext } from './context.ts';
import { serveChanges, servePatch } from './diff/serve-changes.ts';
import { dispatch } from './dispatch.ts';
import type { Journal } from './journal.ts';
import { landingOverview } from './landing-overview.ts';
import { lessonsOf } from './lessons.ts';
import { listStories } from './list-stories.ts';
import { actAs } from './people.ts';
import { createPlans } from './plans.ts';
import type { Ports } from './ports.ts';
import { refreshLinked } from './refresh-linked.ts';
import { recentBranchesOf } from './refresh-target.ts';
import { prune, readLog, serveWork } from './run-files.ts';
import { createRunnerApi } from './runner-api.ts';
import { reap } from './runners.ts';
import { listLabels, searchStories } from './search.ts';
import { sendNotifications } from './send-notifications.ts';
import { statsOf } from './stats.ts';
import type { WakeUps } from './store.ts';
import { withResolvedStoryId } from './story-id.ts';
import type { GivenStory } from './submission-events.ts';
import { submit, submitAll } from './submit.ts';
import { sweep } from './sweep.ts';
import { withWarmStarts } from './warm-start/with-warm-starts.ts';

export type Engine = ReturnType<typeof engineOn>;

/** Builds the engine on a host's ports. A story's `name` is its id, its key, or the id of one of its tasks. */
export const createEngine = (ports: Ports) => engineOn(openContext(ports));

/** For a host that also uses the context itself, so that both have the same cache of stories. */
export function engineOn(context: Context) {
  const readBranches = recentBranchesOf(context);
  const read: Journal['read'] = (name, present) =>
    withResolvedStoryId(name, (storyId) => context.journal.read(storyId, present));

  return {
    // For people.
    submit: (file: GivenStory, person: string, config?: ConfigLayer) => submit(context, { ...file, config }, person),
    submitAll: (stories: GivenStory[], person: string) => submitAll(context, stories, person),
    plans: createPlans(context),
    as: (person: string, keys?: string[]) => actAs(context, person, keys),
    list: (filter: StoryFilter) => listStories(context, filter, readBranches),
    search: (query: SearchQuery) => searchStories(context.store, query),
    labels: (query: LabelsQuery) => listLabels(context.store, query),
    landing: () => landingOverview(context, readBranches),
    lessons: (query: LessonsQuery) => lessonsOf(context.store, query),
    stats: (query: StatsQuery) => statsOf(context.store, query),
    /** Reads the story's repository, so that its views say whether it is behind, or was merged by hand. */
    refresh: (name: string) => withResolvedStoryId(name, (storyId) => refreshLinked(context, storyId, readBranches)),
    story: (name: string) => read(name, (story) => storyView(story, context.now())),
    events: (name: string, after: number) => read(name, (_, { entries }) => timeline(entries, after)),
    receipt: (name: string) => read(name, receiptOf),
    receiptMarkdown: (name: string) => read(name, (story) => receiptMarkdown(receiptOf(story))),
    task: (id: string) => read(id, (story) => taskDetail(story, findTask(story, id))),
    log: (taskId: string, query: LogQuery) => readLog(context, taskId, query),
    work: (taskId: string, name: 'diff' | 'bundle', earlierRun?: string) =>
      serveWork(context, taskId, name, earlierRun),
    changes: (taskId: string, query: ChangesQuery) => serveChanges(context, taskId, query),
    patch: (taskId: string, query: ChangesQuery) => servePatch(context, taskId, query),
    prune: (name: string) => prune(context, name),

    // For runners.
    runs: withWarmStarts(context, createRunnerApi(context)),

    // For hosts.
    /** As `list`, without reading any repository. */
    listStored: (filter: StoryFilter) => context.store.list(filter),
    /** Records what the git host's own API shows of a story's target. */
    recordTarget: (storyId: string, seen: TargetSeen) =>
      context.journal.write(storyId, (story) => recordTarget(story, seen)),
    usedKeys: (name: string) => read(name, ({ usedKeys }) => new Set(usedKeys)),
    commitVerdicts: (name: string) => read(name, commitVerdictsOf),
    configuration: (name: string) => read(name, ({ source, from, allowances }) => ({ source, from, allowances })),
    configure: (name: string, configuration: StorySettingsUpdate, person: string) =>
      withResolvedStoryId(name, (storyId) =>
        context.journal.write(storyId, (story, now) => configureStory(story, configuration, person, now)),
      ),
    react: (storyId: string, wakes: WakeUps) => handleWakeUps(context, storyId, wakes),
    advance: (storyId: string) => advance(context, storyId),
    announce: (storyId: string) => sendNotifications(context, storyId),
    dispatch: (woken?: string[]) => dispatch(context, woken),
    reap: (runId: string, failure: Failure) => reap(context, runId, failure),
    sweep: () => sweep(context),
  };
}
