import type { CollectedLesson } from '../../shared/schemas/api/lessons.ts';
import { count } from '../../shared/text/format.ts';
import { countedSinceText } from '../../shared/text/stats.ts';
import type { Flags } from '../flags.ts';
import { indentDetail } from './layout.ts';
import { nextCommand } from './next-command.ts';
import { paint, paragraphs, section } from './output.ts';
import { collapseSpaces } from './text.ts';

/** `obstacle` says why only a person can apply it. */
export type ListedLesson = CollectedLesson & { obstacle?: string };

interface LessonList {
  lessons: ListedLesson[];
  more: boolean;
  pendingRetros: string[];
  countedSince?: string;
}

type LessonsFlags = Flags & { repo?: string };

export function renderLesson({ id, setting, lesson, evidence, stories, storyId, obstacle }: ListedLesson): string {
  const origin = stories > 1 ? `from ${stories} stories, last ${storyId}` : `from story ${storyId}`;
  return [
    `${paint.bold(id)}  ${paint.cyan(collapseSpaces(setting))}  ${paint.dim(origin)}`,
    indentDetail(lesson),
    paint.dim(indentDetail(`Because: ${collapseSpaces(evidence)}`)),
    ...(obstacle ? [paint.yellow(indentDetail(`To add by hand. ${obstacle}`))] : []),
  ].join('\n');
}

export function renderLessonList(
  { lessons, more, pendingRetros, countedSince }: LessonList,
  flags: LessonsFlags,
): string {
  const pending = renderPendingRetros(pendingRetros, flags);
  const cut = countedSince && countedSinceText(countedSince);
  if (lessons.length === 0)
    return paragraphs(
      pending ?? 'There is no lesson that the config lacks. A retro proposes them after you accept a story.',
      cut,
    );
  const apply = flags.repo ? 'add --apply' : paint.cyan(nextCommand(flags, 'lessons', '--apply'));
  return paragraphs(
    ...lessons.map(renderLesson),
    more && 'There are more. Raise --limit to see them.',
    lessons.some(({ obstacle }) => !obstacle) &&
      `To write them into the config, or only those whose ids you give: ${apply}`,
    pending,
    cut,
  );
}

function renderPendingRetros({ length }: string[], flags: LessonsFlags): string | undefined {
  if (length === 0) return undefined;
  const run = flags.repo ? 'add --run-retros' : paint.cyan(nextCommand(flags, 'lessons', '--run-retros'));
  return `The lessons of ${count(length, 'unfinished retro')} are still missing. To get them: ${run}`;
}

export function renderApplied(
  { file, applied, lessons, pendingRetros, countedSince }: LessonList & { file: string; applied: ListedLesson[] },
  flags: LessonsFlags,
): string {
  const heading = `Added ${count(applied.length, 'lesson')} to ${file}. Commit it, so that every story gets them.`;
  const lines = applied.map(({ setting, lesson }) => `  ${paint.cyan(setting)}\n${indentDetail(lesson)}`);
  return paragraphs(
    ...lessons.filter(({ obstacle }) => obstacle).map(renderLesson),
    section(heading, lines) ?? `No lesson was added, and ${file} is unchanged.`,
    renderPendingRetros(pendingRetros, flags),
    countedSince && countedSinceText(countedSince),
  );
}
