import type { AttemptReceipt, Receipt } from '../schemas/api/receipt.ts';
import type { Waiver } from '../schemas/api/views.ts';
import { reviewBlocks } from './attempt-markdown.ts';
import { costText } from './cost.ts';
import { shortCommit } from './format.ts';
import { code, inlineText, item, quote } from './markdown.ts';
import { noteHeading } from './notes.ts';
import { attemptOutcome, ownAttemptOf, type Quoting, receiptFacts, rejectionOf } from './receipt-facts.ts';
import { clip } from './sanitize.ts';

const quoting: Quoting = { code, words: (text) => inlineText(clip(text, 100)) };

/** How many characters of any one text are shown in each part. At 0, a review is left out. */
interface DetailLevel {
  /** The review of the receipt's own commit. */
  own: number;
  /** The reviews of all other attempts. */
  others: number;
  listsAttempts: boolean;
  /** The waivers and the notes. */
  waivers: number;
}

const fullDetail: DetailLevel = { own: Infinity, others: Infinity, listsAttempts: true, waivers: Infinity };

/** Each level omits more. The last still names every waiver, and fits a pull request for the largest story. */
const shorterDetailLevels: DetailLevel[] = [
  { own: 2000, others: 500, listsAttempts: true, waivers: 2000 },
  { own: 2000, others: 0, listsAttempts: true, waivers: 2000 },
  { own: 2000, others: 0, listsAttempts: false, waivers: 500 },
  { own: 300, others: 0, listsAttempts: false, waivers: 300 },
  { own: 80, others: 0, listsAttempts: false, waivers: 80 },
  { own: 80, others: 0, listsAttempts: false, waivers: 0 },
];
const leastDetail: DetailLevel = { own: 0, others: 0, listsAttempts: false, waivers: 0 };

/** The receipt in as much detail as fits that many characters. */
export function receiptMarkdown(receipt: Receipt, limit = Infinity): string {
  for (const detail of [fullDetail, ...shorterDetailLevels]) {
    const text = joinBlocksWithinLimit(receiptBlocksOf(receipt, detail), limit);
    if (text) return text;
  }
  return `${[...receiptBlocksOf(receipt, leastDetail)].join('\n\n')}\n`;
}

/** Stops at the first block that does not fit, so the rest is never rendered. */
function joinBlocksWithinLimit(blocks: Iterable<string>, limit: number): string | undefined {
  let text = '';
  for (const block of blocks) {
    text += `${text && '\n'}${block}\n`;
    if (text.length > limit) return undefined;
  }
  return text;
}

function* receiptBlocksOf(receipt: Receipt, detail: DetailLevel): Generator<string> {
  const { storyId, attempts, waivers, notes } = receipt;
  const own = ownAttemptOf(receipt);

  yield `# ${receipt.headline.text}: ${inlineText(receipt.name)}`;
  yield receiptFacts(receipt, quoting)
    .map(({ lead, text }) => item(`**${lead}** ${text}`))
    .join('\n');
  if (detail !== fullDetail) yield `Shortened to fit. ${code(`tribunal receipt ${storyId}`)} prints all of it.`;
  if (waivers.length > 0) yield* ['## Waivers', waivers.map((waiver) => waiverLine(waiver, detail.waivers)).join('\n')];
  if (notes && detail.waivers > 0)
    yield* [
      '## Notes',
      ...notes.flatMap((note) => [inlineText(noteHeading(receipt, note)), quote(clip(note.text, detail.waivers))]),
    ];
  if (own && detail.own > 0) yield* ['## Decision', ...reviewBlocks(own, detail.own, (title) => `## ${title}`)];
  if (attempts.length === 1 || !detail.listsAttempts) return;

  yield* ['## Attempts', attempts.map((attempt) => attemptLine(receipt, attempt)).join('\n')];
  if (detail.others === 0) return;
  for (const attempt of attempts) {
    const rejection = rejectionOf(receipt, attempt);
    if (attempt !== own && (attempt.decision || attempt.agents.length > 0)) {
      yield `### ${inlineText(attempt.name)}, attempt ${attempt.attempt}`;
      yield `Task ${code(attempt.taskId)}${attempt.commit ? ` at ${code(shortCommit(attempt.commit))}` : ''}: ${attemptOutcome(attempt, quoting)}.`;
      yield* reviewBlocks(attempt, detail.others, (title) => `**${title}**`);
    }
    if (rejection) {
      yield `### Sent back after attempt ${attempt.attempt} by ${inlineText(rejection.person)}`;
      yield quote(clip(rejection.reason, detail.others));
    }
  }
}

const waiverLabels: Record<Waiver['kind'], string> = {
  person: 'Accepted by a person',
  unverified: 'No verdict',
  cancelled: 'Cancelled',
  check: 'Check left out',
  criterion: 'Criterion removed',
  protection: 'Protection lifted',
  secret: 'Secret allowed',
  evaluator: 'Evaluator left out',
  conflict: 'One side of a conflict dropped',
  proof: 'Proof dropped',
  merge: 'Untested merge',
};

function waiverLine({ kind, taskId, name, message }: Waiver, maxLength: number): string {
  if (maxLength === 0) return item(`${code(taskId)}: ${waiverLabels[kind]}`);
  return item(`${inlineText(clip(name, maxLength))} (${code(taskId)}): ${inlineText(clip(message, maxLength))}`);
}

function attemptLine(receipt: Receipt, attempt: AttemptReceipt): string {
  const sentBack = rejectionOf(receipt, attempt) ? ', then sent back' : '';
  const line = `${inlineText(attempt.name)}, attempt ${attempt.attempt}: ${attemptOutcome(attempt, quoting)}${sentBack} (${costText(attempt)})`;
  return '  '.repeat(attempt.depth) + item(line);
}
