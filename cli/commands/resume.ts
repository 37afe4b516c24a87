import type { StoryView } from '../../shared/schemas/api/views.ts';
import { type Connection, connect } from '../connection.ts';
import type { Flags } from '../flags.ts';
import { reportOutcome, runUntilIdle } from '../follow/run-until-idle.ts';
import { assertSandboxInstalled } from '../machine/sandbox.ts';
import { hostSetupFor } from '../submission/story-config.ts';
import { checkConfigApplies } from '../submission/unapplied-config.ts';
import { printStderr } from '../terminal/output.ts';

export const resume = (name: string, flags: Flags): Promise<void> =>
  resumeAndThen(name, flags, async (connection, story) =>
    reportOutcome(connection, await runUntilIdle(connection, story, flags), flags),
  );

/** Opens a story under its own config, then calls `next` while the connection is open. */
export async function resumeAndThen(
  name: string,
  flags: Flags,
  next: (connection: Connection, story: StoryView) => Promise<void>,
): Promise<void> {
  const hostSetup = await hostSetupFor(name, flags);
  await using connection = await connect(flags, hostSetup);
  let story = await connection.client.story(name);
  if (story.landing) {
    // People may have asked for changes on the pull request since the landing was requested.
    await connection.catchUpOn(story.id);
    story = await connection.client.story(name);
  }
  if (story.active && hostSetup?.isSandboxed) assertSandboxInstalled();
  if (story.active && hostSetup && flags.sandbox && !hostSetup.isSandboxed)
    printStderr('Note: this story was submitted with --no-sandbox, so it runs without the sandbox.');
  if (story.active) await checkConfigApplies(connection.client, story, hostSetup, flags);
  await connection.reconfigure(story.id);
  await next(connection, story);
}
