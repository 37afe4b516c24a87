import type { Landing } from '../../shared/schemas/api/requests.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { type Connection, connect, type LocalHostSetup } from '../connection.ts';
import { exitCodes } from '../exit-codes.ts';
import type { Flags } from '../flags.ts';
import { reportOutcome, runAllUntilIdle, runUntilIdle } from '../follow/run-until-idle.ts';
import { assertSandboxInstalled } from '../machine/sandbox.ts';
import { refusalIfUndone } from '../machine/undone-landing.ts';
import { hostSetupFor } from '../submission/story-config.ts';
import { checkConfigApplies } from '../submission/unapplied-config.ts';
import { formatStatus } from '../terminal/format.ts';
import { renderNextSteps } from '../terminal/next-steps.ts';
import { paint, paragraphs, printResult, printStderr } from '../terminal/output.ts';
import { collapseSpaces } from '../terminal/text.ts';

export async function update(name: string, { commit, ...flags }: Flags & Landing): Promise<void> {
  await using connection = await connectToRun(name, flags);
  const story = await connection.client.updateBranch(name, { commit });
  if (!story.active && !story.landed) printStderr(`It is up to date with ${story.target?.branch}.`);
  else await connection.reconfigure(story.id);
  reportOutcome(connection, await runUntilIdle(connection, story, flags), flags);
}

/** The stories join the queue in the order given. Their retros are left for later, so a clean landing needs no model. */
export async function land(names: string[], { commit, ...flags }: Flags & Landing): Promise<void> {
  if (commit && names.length > 1)
    throw new Refusal('invalid', '--commit names the commit of one story. Land that story alone.');
  const { requested, refusals } = await requestLandings(names, { commit }, flags);

  const stories: StoryView[] = [];
  for (const ofRepository of Map.groupBy(requested, ({ repository }) => repository).values()) {
    await using connection = await connectToRun(ofRepository[0]?.id ?? '', flags, { defersRetros: true });
    stories.push(...(await runAllUntilIdle(connection, ofRepository, flags, isLanding)));
    if (stories.some(isLanding)) break;
  }
  stories.push(...requested.filter(({ id }) => !stories.some((story) => story.id === id)));
  // A story that has just landed may rightly be undone by one that comes after it.
  const followed = new Set(stories.flatMap(({ landed, after }) => (landed ? after.map(({ id }) => id) : [])));
  const last = stories.filter(({ id }) => !followed.has(id) || requested.some((was) => was.id === id && was.landed));
  const undone = flags.url ? [] : (await Promise.all(last.map(refusalIfUndone))).flatMap((each) => each ?? []);
  if (names.length === 1 && undone[0]) throw undone[0];
  refusals.push(...undone);

  const render = (views: StoryView[]) => `\n${paragraphs(...views.map((view) => renderLanding(view, flags)))}`;
  const [first] = stories;
  if (names.length === 1 && first) printResult(flags, first, (view) => render([view]));
  else printResult(flags, { stories }, (view) => render(view.stories));
  for (const { message } of refusals) printStderr(`error: ${message}`);
  process.exitCode = refusals.length > 0 ? exitCodes.badInput : exitCodeOf(stories);
}

/** A story that is done stays active until its retro has run, which this command leaves alone. */
const isLanding = ({ active, status }: StoryView): boolean => active && status !== 'DONE';

/** A story that is refused stops no other, but a name that is no story's stops all before any is asked to land. */
async function requestLandings(names: string[], request: Landing, flags: Flags) {
  {
    await using connection = await connect(flags);
    for (const name of names) await connection.client.story(name, { refresh: false });
  }
  const requested = new Map<string, StoryView>();
  const refusals: Refusal[] = [];
  for (const name of names) {
    try {
      await using connection = await connectToRun(name, flags);
      await connection.catchUpOn((await connection.client.story(name, { refresh: false })).id);
      const story = await connection.client.land(name, request);
      await connection.reconfigure(story.id);
      requested.set(story.id, story);
    } catch (error) {
      if (!(error instanceof Refusal) || names.length === 1) throw error;
      refusals.push(error);
    }
  }
  return { requested: [...requested.values()], refusals };
}

async function connectToRun(name: string, flags: Flags, options?: Partial<LocalHostSetup>): Promise<Connection> {
  const hostSetup = await hostSetupFor(name, flags);
  if (hostSetup?.isSandboxed) assertSandboxInstalled();
  await using opening = new AsyncDisposableStack();
  const connection = opening.use(await connect(flags, hostSetup && { ...hostSetup, ...options }));
  const { client } = connection;
  // `land` connects again, with options, to run what it has requested.
  if (hostSetup && !options)
    await checkConfigApplies(client, await client.story(name, { refresh: false }), hostSetup, flags);
  opening.move();
  return connection;
}

const renderLanding = (story: StoryView, flags: Flags): string =>
  `${paint.bold(`Story ${story.id}`)}  ${formatStatus(story)}  ${collapseSpaces(story.name)}\n${renderNextSteps(story, flags, Boolean(flags.url))}`;

function exitCodeOf(stories: StoryView[]): number {
  if (stories.every(({ landed }) => landed)) return exitCodes.ok;
  return stories.some(({ held, waitsFor, active }) => (held || waitsFor) && !active)
    ? exitCodes.held
    : exitCodes.failed;
}
