import { Writable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { connect } from '../connection.ts';
import { waitsForActiveStory, withAwaitedStories } from '../follow/awaited-stories.ts';
import { eventLineDisplay } from '../follow/event-lines.ts';
import { assertSandboxInstalled } from '../machine/sandbox.ts';
import { assertSandboxed, storyInScope } from './guards.ts';
import type { ToolResult } from './result.ts';
import { storyResultOf } from './story-result.ts';
import type { CallContext } from './tool.ts';

/** The default is under the minute after which Codex and the protocol's libraries give up on a call. */
export const WaitSeconds = z
  .number()
  .min(0)
  .max(3600)
  .default(45)
  .describe('How long to wait before returning the state so far. The work goes on either way.');

const pollMs = { thisMachine: 250, deployment: 1000 };
const heartbeatMs = 10_000;
const maxLinesReturned = 20;

/** Has a story run, and waits until it ends or needs a person, or until the time is up or the call is cancelled. */
export async function followStory(name: string, waitSeconds: number, context: CallContext): Promise<ToolResult> {
  const { flags, processes, signal } = context;
  const deadline = Date.now() + waitSeconds * 1000;
  await using connection = await connect(flags);
  const { client } = connection;
  using progress = progressReporter(context);
  let story = await storyInScope(client, name);
  let { seq } = story;
  progress.display.show(story, []);

  for (;;) {
    const all = await withAwaitedStories(client, [story]);
    // For a moment after an earlier story is verified, neither story is active.
    const isAboutToStart = story.waitsFor !== undefined && processes.has(story.id);
    const isWorking = isAboutToStart || all.some((each) => each.active || waitsForActiveStory(each, all));
    if (isWorking && !signal.aborted && !processes.has(story.id) && !connection.isStoryRunning(story.id))
      await start(story, all, context);
    // The story may have come to rest since its events were read.
    const isOver = !isWorking && seq >= story.seq;
    if (isOver || signal.aborted || Date.now() >= deadline) {
      const result = await storyResultOf(client, story, isWorking, flags);
      return { ...result, untrusted: { ...result.untrusted, progress: progress.lines.slice(-maxLinesReturned) } };
    }
    await delay(flags.url ? pollMs.deployment : pollMs.thisMachine);
    const { events } = await client.events(story.id, seq);
    if (events.length === 0) continue;
    seq = events.at(-1)?.seq ?? seq;
    story = await client.story(story.id, { refresh: false });
    progress.display.show(story, events);
  }
}

async function start(story: StoryView, withAwaited: StoryView[], { flags, processes }: CallContext): Promise<void> {
  await assertSandboxed(withAwaited, flags);
  if (flags.sandbox) assertSandboxInstalled();
  processes.start(story.id);
}

/** Sends the lines that a piped `run` prints. Some clients end a call that is silent for long, so it also repeats itself. */
function progressReporter({ reportProgress }: CallContext) {
  const lines: string[] = [];
  const heartbeat = setInterval(() => reportProgress(lines.at(-1) ?? 'Working.'), heartbeatMs);
  const stream = new Writable({
    write(chunk, _encoding, done) {
      const line = String(chunk).trimEnd();
      lines.push(line);
      reportProgress(line);
      done();
    },
  });
  return { lines, display: eventLineDisplay(stream), [Symbol.dispose]: () => clearInterval(heartbeat) };
}
