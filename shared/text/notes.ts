import type { NoteEffect, NoteView } from '../schemas/api/note.ts';
import type { Receipt } from '../schemas/api/receipt.ts';
import type { StoryView } from '../schemas/api/views.ts';
import { count } from './format.ts';

const maxEffectsShown = 10;

const effectSentences: Record<NoteEffect['kind'], (subject: string, nowOption: string) => string> = {
  next_run: (subject) => `The ${subject} gets it when it next runs.`,
  after_run: (subject, nowOption) =>
    `The ${subject} is running. When it finishes, it goes on with the note before any review. To stop it for the note now, repeat this with ${nowOption}.`,
  stopped: (subject) => `The ${subject} is being stopped, and runs again with the note. That uses up no retry.`,
  sent_back: (subject) => `The ${subject} gets it in a new attempt, which starts from the work so far and is reviewed.`,
  after_delivery: (subject) =>
    `Once the delivery has ended, the ${subject} gets it in a new attempt, which is reviewed.`,
  too_late: (subject) => `The ${subject} has given its verdict without it, so an approval would have a waiver.`,
};

/** Says what a request to add a note has done, given the story before and after it. `nowOption` is the client's name for `now`. */
export function noteOutcome(before: StoryView, after: StoryView, now: boolean, nowOption = '--now'): string[] {
  const isRepeat = after.notes.length === before.notes.length;
  if (isRepeat) {
    const stops = now ? ' A builder that is running without it is being stopped, and goes on from its files.' : '';
    return [`The story's last note already says this, so it was not added again.${stops}`];
  }
  const tasks = new Map(after.tasks.map((task) => [task.id, task]));
  const effects = after.notes.at(-1)?.effects ?? [];
  const lines = effects.slice(0, maxEffectsShown).map(({ taskId, kind }) => {
    const { role, name } = tasks.get(taskId) ?? {};
    const subject = `${role === 'builder' || role === 'arbiter' ? role : `${role} evaluator`} of "${name}"`;
    const files = kind === 'stopped' && role === 'builder' ? ' Its files are kept.' : '';
    return effectSentences[kind](subject, nowOption) + files;
  });
  return [
    'Added the note. Every builder and reviewer that starts from now on gets it.',
    ...lines,
    ...(effects.length > lines.length ? [`It also affects ${count(effects.length - lines.length, 'more task')}.`] : []),
    ...(before.landing && !after.landing
      ? ['The story has left the landing queue. Land it again once it is verified.']
      : []),
  ];
}

/** The line that introduces a note in a receipt. */
export function noteHeading({ attempts, commit }: Receipt, note: NoteView): string {
  const task = attempts.find(({ taskId }) => taskId === note.taskId);
  const caveat = commit && !note.wasReviewed ? ' (no arbiter approved this commit with it)' : '';
  return `From ${note.person}${task ? `, about ${task.name}` : ''}${caveat}:`;
}
