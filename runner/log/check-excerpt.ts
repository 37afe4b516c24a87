import { count } from '../../shared/text/format.ts';
import { plainOutput } from '../workspace/shell/shell-program.ts';
import { cutNoticeBytes, keepHeadAndTail } from './head-and-tail.ts';
import { splitLines } from './lines.ts';
import { kindOfLine } from './output-line-kind.ts';

interface Line {
  number: number;
  text: string;
  bytes: number;
  /** How many lines of passing tests came before this line. */
  passesBefore: number;
  isPass: boolean;
}

/** Output up to this size is kept whole, and the output of a check that passed is cut to it. */
const shortOutputBytes = 3 * 1024;
const maxLineBytes = 2000;
/** After this many lines only the end of the output is read, so that a flood of output does not slow the check that prints it. */
const maxLinesRead = 500_000;
const gapNoticeBytes = 72;
const linesBeforeFailure = 6;
const linesAfter = { failure: 60, error: 4, warning: 2 };

/**
 * Chooses the lines of a check's output that a reader needs, as it streams and in bounded memory: failures with their
 * details, warnings, totals, and what comes before the first passing test and after the last. Output in a format that
 * is not recognised has no passing tests, so its start and its end are kept.
 */
export function excerptCheckOutput(maxBytes: number) {
  const head = firstLines(maxBytes);
  const failure = firstLines(maxBytes);
  const failureDetail = firstLines(maxBytes);
  const error = firstLines(maxBytes);
  const warning = firstLines(maxBytes);
  const total = firstLines(maxBytes);
  const tail = lastLines(maxBytes);
  const recent: Line[] = [];
  const reported = new Set<string>();
  /** The whole output, for as long as it fits. */
  let whole: string | undefined = '';
  /** The group that takes the lines after a failure, an error or a warning, and how many more it takes. */
  let following = { lines: failureDetail, left: 0 };
  let [number, passes] = [0, 0];

  function classify(line: Line, kind: ReturnType<typeof kindOfLine>): void {
    const isInFailure = following.lines === failureDetail && following.left > 0;
    if (following.left-- > 0) following.lines.add(line);
    if (kind === 'total') total.add(line);
    else if (kind === 'failure') {
      failure.add(line);
      const lastPass = recent.findLastIndex(({ isPass }) => isPass);
      if (!isInFailure) for (const before of recent.slice(lastPass + 1)) failureDetail.add(before);
      following = { lines: failureDetail, left: linesAfter.failure };
    } else if (kind === 'error' || kind === 'warning') {
      // A message that is logged a thousand times must not crowd out one that is logged once.
      const message = line.text.replace(/\d+/g, '');
      const lines = kind === 'error' ? error : warning;
      if (reported.has(message) || !lines.add(line)) return;
      reported.add(message);
      if (!isInFailure) following = { lines, left: linesAfter[kind] };
    }
  }

  const splitter = splitLines(Math.min(maxLineBytes, Math.floor(maxBytes / 8)), (raw) => {
    const text = plainOutput(raw);
    const kind = kindOfLine(text);
    const isPass = kind === 'pass';
    const line = { number: number++, text, bytes: Buffer.byteLength(text) + 1, passesBefore: passes, isPass };
    if (isPass) {
      passes++;
      following.left = 0;
      tail.clear();
    } else {
      if (passes === 0) head.add(line);
      tail.add(line);
      classify(line, kind);
    }
    if (recent.push(line) > linesBeforeFailure) recent.shift();
  });

  const flood = keepHeadAndTail({ bytes: maxBytes, tailBytes: maxBytes - cutNoticeBytes }, splitter.write);

  return {
    write(text: string): void {
      const bytes = Buffer.from(text);
      if (whole !== undefined) whole = whole.length + bytes.length <= maxBytes ? whole + text : undefined;
      if (number < maxLinesRead) splitter.write(bytes);
      else flood.write(text);
    },
    end(hasPassed: boolean): string {
      flood.end();
      splitter.end();
      const room = hasPassed ? Math.min(shortOutputBytes, maxBytes) : maxBytes;
      const plain = whole === undefined ? undefined : plainOutput(whole);
      const wholeBytes = passes === 0 ? room : Math.min(shortOutputBytes, room);
      if (plain !== undefined && Buffer.byteLength(plain) <= wholeBytes) return plain;

      const [ending, last] = [recent.toReversed(), tail.lines().toReversed()];
      // Each group first gets its share of the room, in this order, and then the groups share what is left.
      const groups: Group[] = hasPassed
        ? [
            [ending, 0.2],
            [total.lines, 0.2],
            [warning.lines, 0.3],
            [failure.lines, 0.1],
            [error.lines, 0.1],
            [head.lines.slice(0, 5), 0.1],
            [last.slice(0, 20), 0],
          ]
        : [
            [ending, 0.15],
            [failure.lines, 0.2],
            [failureDetail.lines, 0.35],
            [total.lines, 0.05],
            [error.lines, 0.1],
            [warning.lines, 0.05],
            [head.lines, 0.1],
            [last, 0.75],
          ];
      return render(choose(groups, room), { number, passesBefore: passes });
    },
  };
}

type Group = [lines: Line[], share: number];

function choose(groups: Group[], room: number): Line[] {
  const chosen = new Map<number, Line>();
  let left = room - gapNoticeBytes;
  for (const isFirstPass of [true, false]) {
    for (const [lines, share] of groups) {
      const floor = isFirstPass ? Math.max(0, left - share * room) : 0;
      for (const line of lines) {
        if (chosen.has(line.number)) continue;
        const splitsGap = !chosen.has(line.number - 1) && !chosen.has(line.number + 1);
        const bytes = line.bytes + (splitsGap ? gapNoticeBytes : 0);
        if (left - bytes < floor) break;
        left -= bytes;
        chosen.set(line.number, line);
      }
    }
  }
  return [...chosen.values()].sort((one, other) => one.number - other.number);
}

function render(lines: Line[], end: Pick<Line, 'number' | 'passesBefore'>): string {
  let next = { number: 0, passesBefore: 0 };
  const gapBefore = ({ number, passesBefore }: typeof end) => {
    const passes = passesBefore - next.passesBefore;
    const ofPasses = passes > 0 ? `, ${passes} of them about passing tests` : '';
    return number > next.number ? `[${count(number - next.number, 'line')} cut here${ofPasses}]\n` : '';
  };
  let text = '';
  for (const line of lines) {
    text += `${gapBefore(line)}${line.text}\n`;
    next = { number: line.number + 1, passesBefore: line.passesBefore + Number(line.isPass) };
  }
  return text + gapBefore(end);
}

/** Keeps the first lines that it is given. `add` returns whether there was room. */
function firstLines(maxBytes: number) {
  const lines: Line[] = [];
  let bytes = 0;
  return {
    lines,
    add(line: Line): boolean {
      bytes += line.bytes;
      if (bytes <= maxBytes) lines.push(line);
      return bytes <= maxBytes;
    },
  };
}

/** Keeps at least the last `maxBytes` of the lines that it is given, and at most twice that. */
function lastLines(maxBytes: number) {
  let [older, newer]: [Line[], Line[]] = [[], []];
  let bytes = 0;
  return {
    lines: () => [...older, ...newer],
    add(line: Line): void {
      if (bytes > maxBytes) [older, newer, bytes] = [newer, [], 0];
      newer.push(line);
      bytes += line.bytes;
    },
    clear(): void {
      [older, newer, bytes] = [[], [], 0];
    },
  };
}
