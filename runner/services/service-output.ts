import type { Readable } from 'node:stream';
import { formatBytes } from '../../shared/text/format.ts';
import type { RunContext } from '../context/run-context.ts';
import { splitLines } from '../log/lines.ts';
import { redactStream } from '../log/redact.ts';
import { plainOutput } from '../workspace/shell/shell-program.ts';

/** A talkative service must leave room in the log for the agent and the checks. */
const maxLoggedBytes = 1024 * 1024;
const maxLineBytes = 4096;
const tailLength = 4000;

/** Copies a service's lines to the run's log, each under the service's name, and keeps the last of them. */
export function followOutput({ log, redactor }: RunContext, name: string, streams: Readable[]) {
  let bytesLeft = maxLoggedBytes;
  let tail = '';

  function onLine(line: string): void {
    tail = `${tail}${line}\n`.slice(-tailLength);
    if (bytesLeft <= 0) return;
    const entry = `[${name}] ${line}\n`;
    log(entry);
    bytesLeft -= Buffer.byteLength(entry);
    if (bytesLeft <= 0) log(`[${name}] Only the first ${formatBytes(maxLoggedBytes)} of its output is logged.\n`);
  }

  async function follow(stream: Readable): Promise<void> {
    const lines = splitLines(maxLineBytes, onLine);
    // Secrets are redacted before lines are cut or prefixed, which would break them up.
    for await (const chunk of redactStream(redactor, stream)) lines.write(chunk);
    lines.end();
  }

  return { ended: Promise.allSettled(streams.map(follow)), tail: () => plainOutput(tail).trim() };
}
