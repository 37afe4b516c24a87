import type { HoldKind } from '../../shared/schemas/api/hold-kind.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { isStoryId } from '../../shared/schemas/story/ids.ts';
import { shortCommit } from '../../shared/text/format.ts';

/** What an action applies to. */
export interface Subject {
  /** The story as it is on the screen. */
  story: StoryView;
  /** The story's id or a task's, as on the command line. */
  id: string;
  /** The commit on the screen. Default: the one that `id` has in `story`. */
  commit?: string;
  /** The hold that offered the action. */
  hold?: HoldKind;
}

export type ControlProps = Subject & { className?: string };

/** The builder's attempt that a task is or follows. A story's id means its root's current attempt. */
export function attemptOf({ tasks }: StoryView, id: string) {
  const attempts = tasks.filter(({ role }) => role === 'builder');
  if (isStoryId(id)) return attempts.findLast(({ position }) => position === 0);
  const task = tasks.find((each) => each.id === id);
  return attempts.find(({ position, attempt }) => position === task?.position && attempt === task.attempt);
}

export const commitOf = ({ story, id, commit }: Subject): string | undefined =>
  commit ?? (isStoryId(id) ? story.commit : attemptOf(story, id)?.commit) ?? undefined;

/** Such as `“Blog” at 3f9c27d1ab04`, or `attempt 2 of “slugify” in “Blog”`. */
export function nameOf(subject: Subject): string {
  const { story, id } = subject;
  const attempt = isStoryId(id) ? undefined : attemptOf(story, id);
  const commit = commitOf(subject);
  return [
    attempt && `attempt ${attempt.attempt} of`,
    attempt?.position && `“${attempt.name}” in`,
    `“${story.name}”`,
    commit && `at ${shortCommit(commit)}`,
  ]
    .filter(Boolean)
    .join(' ');
}
