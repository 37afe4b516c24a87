import { hash } from 'node:crypto';
import { type LessonPage, type LessonsQuery, maxLessonsInPage } from '../schemas/api/lessons.ts';
import { isInConfig, keyOfLesson, teachableSettingsOf } from '../schemas/config/lessons.ts';
import type { Lesson } from '../schemas/runner/report.ts';
import type { RunSpec, Source } from '../schemas/runner/run-spec.ts';
import type { Context } from './context.ts';
import type { Repositories } from './ports.ts';
import type { Store } from './store.ts';

const maxLessonsForRetro = 50;

/** How many of the newest stories with lessons are counted. A runner waits for a retro's, so it gets fewer. */
const maxStoriesToCount = { forPeople: 2000, forRetro: 200 };

/** A lesson as the latest story worded it, and how many stories taught it. */
interface Tally {
  key: string;
  lesson: Lesson;
  storyId: string;
  at: number;
  stories: number;
  /** The story that was counted last, which may have proposed it twice. */
  countedFor: string;
}

const idOf = (key: string) => hash('sha256', key).slice(0, 8);

/** Collects the proposals of a repository's retros from the stories' rows, with each repeat counted. */
export async function lessonsOf(
  store: Store,
  { repository, ids, limit, offset }: LessonsQuery,
  maxStories = maxStoriesToCount.forPeople,
): Promise<LessonPage> {
  const { stories, countedSince } = await store.lessons(repository, maxStories);
  const found = new Map<string, Tally>();
  const pendingRetros: string[] = [];
  for (const { storyId, proposed, isPending, createdAt } of stories) {
    if (isPending && pendingRetros.length < maxLessonsInPage) pendingRetros.push(storyId);
    const at = Date.parse(createdAt);
    for (const lesson of proposed) {
      const key = keyOfLesson(lesson);
      const known = found.get(key);
      if (known?.countedFor === storyId) continue;
      const latest = known && known.at > at ? known : { lesson, storyId, at };
      found.set(key, {
        key,
        lesson: latest.lesson,
        storyId: latest.storyId,
        at: latest.at,
        stories: (known?.stories ?? 0) + 1,
        countedFor: storyId,
      });
    }
  }
  const wanted = ids?.split(',');
  const all = [...found.values()]
    .filter(({ key }) => !wanted || wanted.includes(idOf(key)))
    .sort((one, other) => other.stories - one.stories || other.at - one.at);
  const page = all.slice(offset, offset + limit);
  return {
    lessons: page.map(({ key, lesson, storyId, stories }) => ({ id: idOf(key), ...lesson, storyId, stories })),
    total: all.length,
    pendingRetros,
    countedSince,
  };
}

/** Gives a retro what its story's journal lacks: the config as it is now, and what earlier retros proposed. */
export async function withRetroContext({ store, repositories }: Context, source: Source, runSpec: RunSpec) {
  if (runSpec.kind !== 'review' || runSpec.agent.job.role !== 'retro') return runSpec;
  const [config, { lessons }] = await Promise.all([
    // A retro is still of use if the config has become invalid, or the repository cannot be read.
    presentConfigOf(repositories, source).catch(() => undefined),
    lessonsOf(
      store,
      { repository: source.repository, limit: maxLessonsForRetro, offset: 0 },
      maxStoriesToCount.forRetro,
    ),
  ]);
  const earlierLessons = lessons
    .filter((lesson) => !config || !isInConfig(lesson, config))
    .map(({ setting, lesson }) => ({ setting, lesson }));
  const job = { ...runSpec.agent.job, config: config && teachableSettingsOf(config), earlierLessons };
  return { ...runSpec, agent: { ...runSpec.agent, job } };
}

async function presentConfigOf(repositories: Repositories, { repository, baseBranch }: Source) {
  const inWorkingTree = await repositories.uncommittedConfig?.(repository);
  if (inWorkingTree) return inWorkingTree;
  const { source } = await repositories.pin({ repository, base: baseBranch });
  return (await repositories.configAt?.(repository, source.base))?.config;
}
