import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Client } from '../../shared/client/client.ts';
import { type LessonPage, maxLessonsInPage } from '../../shared/schemas/api/lessons.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { type Config, configOver } from '../../shared/schemas/config/config.ts';
import { configFileName } from '../../shared/schemas/config/file-name.ts';
import { additionOf, isInConfig } from '../../shared/schemas/config/lessons.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { connect } from '../connection.ts';
import { readConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { repositoryRoot } from '../machine/git.ts';
import { repositoryFilterFor } from '../repository-filter.ts';
import { type ListedLesson, renderApplied, renderLesson, renderLessonList } from '../terminal/lessons.ts';
import { isTerminal, print, printResult } from '../terminal/output.ts';
import { sanitizeView } from '../terminal/text.ts';

type LessonsFlags = Flags & { repo?: string; apply?: boolean; runRetros?: boolean; limit?: number };

const defaultLimit = 50;

export async function lessons(ids: string[], flags: LessonsFlags): Promise<void> {
  const { repo = '.', limit = defaultLimit } = flags;
  const folder = !isRepositoryUrl(repo) && existsSync(repo) ? repo : '.';
  const [root, repository, chosenConfig] = await Promise.all([
    repositoryRoot(folder),
    repositoryFilterFor(repo, flags),
    readConfig(flags.config ? { file: flags.config } : { folder }),
  ]);
  if (!repository || (!root && !flags.repo))
    throw new Refusal(
      'invalid',
      'This folder is not in a git repository. Run this inside one, or name one with --repo.',
    );
  const { config, files, isFound } = chosenConfig;
  if (flags.runRetros) await runPendingRetros(repository, flags);
  const listed = await listLessons(flags, repository, config, ids, limit);
  if (!flags.apply) return printResult(flags, listed, (view) => renderLessonList(view, flags));

  const file = isFound ? files[0] : root && join(root, configFileName);
  if (!file)
    throw new Refusal('invalid', 'There is no config to write to. Run this in a clone, or name one with --config.');
  const applicable = listed.lessons.filter(({ obstacle }) => !obstacle);
  const canAsk = isTerminal && process.stdin.isTTY && !flags.json;
  const applied = ids.length > 0 ? listed.lessons : canAsk ? await askForEach(applicable) : applicable;
  if (applied.length > 0) {
    const { applyLessons } = await import('../files/apply-lessons.ts');
    await applyLessons(file, configOver(config.personal), applied);
  }
  const left = listed.lessons.filter((lesson) => !applied.includes(lesson));
  printResult(flags, { file, applied, ...listed, lessons: left }, (view) => renderApplied(view, flags));
}

async function runPendingRetros(repository: string, flags: Flags): Promise<void> {
  const [{ resumeAndThen }, { runAllUntilIdle }] = await Promise.all([
    import('./resume.ts'),
    import('../follow/run-until-idle.ts'),
  ]);
  let storyIds: string[];
  {
    await using connection = await connect(flags);
    storyIds = (await connection.client.lessons({ repository, limit: 1 })).pendingRetros;
  }
  // Each story reads its own config again, and then all run on one connection.
  const stories: StoryView[] = [];
  for (const id of storyIds) await resumeAndThen(id, flags, async (_, story) => void stories.push(story));
  if (stories[0])
    await resumeAndThen(stories[0].id, flags, async (connection) => {
      await runAllUntilIdle(connection, stories, flags);
    });
}

/** The first lessons that the config lacks, or those of them that the ids name. */
async function listLessons(flags: Flags, repository: string, config: Config, ids: string[], limit: number) {
  await using connection = await connect(flags);
  const unknown = new Set(ids.flatMap((id) => id.split(',')));
  const lessons: ListedLesson[] = [];
  let coverage: Pick<LessonPage, 'pendingRetros' | 'countedSince'> = { pendingRetros: [] };
  for await (const page of pagesOfLessons(connection.client, repository, ids.join(',') || undefined)) {
    coverage = { pendingRetros: page.pendingRetros, countedSince: page.countedSince };
    for (const lesson of page.lessons) {
      unknown.delete(lesson.id);
      if (isInConfig(lesson, config)) continue;
      if (ids.length === 0 && lessons.length === limit) return { lessons, more: true, ...coverage };
      const addition = additionOf(lesson);
      lessons.push('obstacle' in addition ? { ...lesson, ...addition } : lesson);
    }
  }
  if (unknown.size > 0) {
    const since = coverage.countedSince ? ` in the stories since ${coverage.countedSince}` : '';
    throw new Refusal(
      'not_found',
      `This repository has no lesson ${[...unknown].join(' or ')}${since}. "tribunal lessons" lists their ids.`,
    );
  }
  return { lessons, more: false, ...coverage };
}

async function* pagesOfLessons(client: Client, repository: string, ids?: string): AsyncGenerator<LessonPage> {
  for (let offset = 0, total = 1; offset < total; offset += maxLessonsInPage) {
    const page = await client.lessons({ repository, ids, offset, limit: maxLessonsInPage });
    total = page.total;
    yield page;
  }
}

/** The end of the input keeps the choices so far. Ctrl-C ends the command before anything is written. */
async function askForEach(lessons: ListedLesson[]): Promise<ListedLesson[]> {
  using reader = createInterface({ input: process.stdin });
  const answers = reader[Symbol.asyncIterator]();
  const chosen: ListedLesson[] = [];
  for (const lesson of lessons) {
    print(renderLesson(sanitizeView(lesson)));
    process.stdout.write('Apply it? [y/N] ');
    const answer = await answers.next();
    print('');
    if (answer.done) break;
    if (/^y(es)?$/i.test(answer.value.trim())) chosen.push(lesson);
  }
  return chosen;
}
