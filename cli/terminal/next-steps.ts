import type { Action, Hold, StoryView, Waiver } from '../../shared/schemas/api/views.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { actionArgumentsOf } from '../../shared/text/commands.ts';
import { count, shortCommit } from '../../shared/text/format.ts';
import { landingSentence } from '../../shared/text/landing.ts';
import { clip } from '../../shared/text/sanitize.ts';
import { waitingText } from '../../shared/text/waiting.ts';
import type { Flags } from '../flags.ts';
import { statusMarks } from './format.ts';
import { wrapAndIndent } from './layout.ts';
import { nextCommand } from './next-command.ts';
import { paint, paragraphs, section } from './output.ts';
import { renderRanWith } from './review.ts';
import { collapseSpaces, shellWord } from './text.ts';

const maxHoldsShown = 20;
const maxWaiversShown = 10;

const commandFor = (flags: Flags, action: Action) => nextCommand(flags, action.kind, actionArgumentsOf(action));

export function renderCommands(commands: Record<string, string>): string {
  const width = Math.max(...Object.keys(commands).map((purpose) => purpose.length));
  return Object.entries(commands)
    .map(([purpose, command]) => `  ${paint.dim(purpose.padEnd(width))}  ${paint.cyan(command)}`)
    .join('\n');
}

/** Renders a story's outcome or holds, and the commands to type next. */
export function renderNextSteps(story: StoryView, flags: Flags, isRunning: boolean): string {
  const { id, status, holds } = story;
  const resumeHint = renderResumeHint(story, flags, isRunning);
  if (story.verdict) return renderClosedReview(story, flags);
  if (story.isPlan) return renderPlanSteps(story, flags);
  if (status === 'CANCELLED') return 'The story is cancelled.';
  if (status === 'DONE') return paragraphs(renderOutcome(story, '. The story is done.'), resumeHint);
  if (!story.awaitsAcceptance) {
    const more = holds.length - maxHoldsShown;
    return paragraphs(
      story.waitsFor && holds.length === 0 ? renderWaiting(story, flags) : landingSentence(story),
      ...holds.slice(0, maxHoldsShown).map((hold) => renderHold(hold, flags)),
      more > 0 && `… and ${count(more, 'more hold')}. For all of them: ${nextCommand(flags, 'show', `${id} --json`)}`,
      resumeHint,
    );
  }
  const commit = story.commit ?? undefined;
  return paragraphs(
    renderOutcome(story, story.delivery ? ' and delivered.' : '.'),
    renderCommands({
      'The change': nextCommand(flags, 'diff', id),
      'The evidence': nextCommand(flags, 'receipt', id),
      ...(story.target && story.delivery && { 'Land it': commandFor(flags, { kind: 'land', id, commit }) }),
      'Accept it': commandFor(flags, { kind: 'accept', id, commit }),
      'Send it back': commandFor(flags, { kind: 'reject', id, commit }),
    }),
  );
}

function renderClosedReview(story: StoryView, flags: Flags): string {
  const rejection = `${statusMarks.bad} ${paint.bold('Rejected.')} Fix it and review it again, or add --fix to have agents go on from this review.`;
  return paragraphs(
    story.verdict?.approved ? renderOutcome(story, '.') : rejection,
    !story.workingTree && `It judged the commit ${shortCommit(story.verdict?.commit ?? '')}.`,
    story.decisions.at(-1)?.by === 'gate' &&
      'This review is closed, and cannot be edited. To change what the gate requires, review again with --story FILE.',
    renderCommands({
      'The change': nextCommand(flags, 'diff', story.id),
      'The evidence': nextCommand(flags, 'receipt', story.id),
    }),
  );
}

function renderPlanSteps({ id, status, holds }: StoryView, flags: Flags & { out?: string }): string {
  if (status === 'CANCELLED') return 'The plan is cancelled.';
  const out = flags.out ? ` --out ${shellWord(flags.out)}` : '';
  const start = status === 'DONE' ? 'The plan is done. To write its story file' : 'To finish the plan';
  return paragraphs(
    ...holds.map((hold) => renderHold(hold, flags)),
    `${start}: ${paint.cyan(nextCommand(flags, 'plan', `--resume ${id}${out}`))}`,
  );
}

function renderWaiting(story: StoryView, flags: Flags): string {
  const { id, waitsFor = [] } = story;
  const ids = waitsFor.map((awaited) => awaited.id);
  const commands = Object.fromEntries(ids.map((awaited) => [`See ${awaited}`, nextCommand(flags, 'show', awaited)]));
  if (story.landing) commands['Land them all'] = nextCommand(flags, 'land', [...ids, id].join(' '));
  else commands['Run them all'] = nextCommand(flags, 'resume', id);
  return paragraphs(collapseSpaces(waitingText(story) ?? ''), renderCommands(commands));
}

function renderResumeHint({ id, status, active, held }: StoryView, flags: Flags, isRunning: boolean) {
  const resume = paint.cyan(nextCommand(flags, 'resume', id));
  if (active && isRunning) return `To follow it: ${resume}`;
  if (active) return `Nothing is running ${status === 'DONE' ? 'its retro' : 'this story'}. To continue: ${resume}`;
  return held && !isRunning ? `Then, to continue: ${resume}` : undefined;
}

function renderOutcome(story: StoryView, ending: string): string {
  const { headline, waivers, ranWith } = story;
  const mark = headline.kind === 'verified' ? statusMarks.good : statusMarks.held;
  return paragraphs(
    `${mark} ${paint.bold(headline.text + ending)}${renderDelivery(story)}`,
    story.target?.isBranchChanged &&
      `${statusMarks.held} The branch has changed since that commit, and those changes are not verified. The receipt lists them.`,
    landingSentence(story),
    renderWaivers('Waivers', waivers),
    (ranWith?.services || ranWith?.copied) && renderRanWith(ranWith),
  );
}

export function renderWaivers(heading: string, waivers: Waiver[]): string | undefined {
  const listed = waivers
    .slice(0, maxWaiversShown)
    .map(({ name, message }) => wrapAndIndent(`${collapseSpaces(name)}: ${clip(collapseSpaces(message), 300)}`));
  if (waivers.length > maxWaiversShown) listed.push(`  The receipt lists all ${waivers.length}.`);
  return section(heading, listed);
}

function renderDelivery({ delivery, repository }: StoryView): string {
  if (!delivery) return ' Nothing was pushed.';
  const { branch, commit, pullRequest } = delivery;
  const place = pullRequest ?? `${isRepositoryUrl(repository) ? 'on' : 'in'} ${repository}`;
  return `\n  Branch ${paint.bold(branch)} at ${shortCommit(commit)}\n  ${place}`;
}

const holdTitles: Record<Hold['kind'], string> = {
  question: 'an agent has a question',
  fix_limit: 'no fix attempt is left',
  no_verdict: 'a reviewer gave no verdict',
  failed: 'a task failed',
  budget: 'the budget is reached',
  after: 'an earlier story will not land',
  review: 'the work needs your decision',
  issue_closed: 'its issue is closed',
};

function renderHold({ kind, taskId, message, actions }: Hold, flags: Flags): string {
  const look = nextCommand(flags, kind === 'failed' || kind === 'no_verdict' ? 'logs' : 'show', taskId);
  const choices = actions.map(
    (action, at) => `  ${paint.dim(at === 0 ? 'Type' : 'or  ')}  ${paint.cyan(commandFor(flags, action))}`,
  );
  return [
    `${statusMarks.held} ${paint.bold(`Held (${kind}): ${holdTitles[kind]}`)}`,
    wrapAndIndent(message),
    '',
    ...(['budget', 'question', 'issue_closed', 'after'].includes(kind) ? [] : [renderCommands({ Read: look })]),
    ...choices,
  ].join('\n');
}
