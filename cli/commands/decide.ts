import type { Client } from '../../shared/client/client.ts';
import type { Acceptance, Cancellation, Rejection, Retry } from '../../shared/schemas/api/requests.ts';
import type { StoryView, Waiver } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { budgetChange } from '../../shared/text/cost.ts';
import { noteOutcome } from '../../shared/text/notes.ts';
import { type Connection, connect } from '../connection.ts';
import type { Flags } from '../flags.ts';
import { hostSetupForDecision } from '../submission/story-config.ts';
import { checkConfigApplies } from '../submission/unapplied-config.ts';
import { taskIdOf } from '../tasks.ts';
import { renderNextSteps, renderWaivers } from '../terminal/next-steps.ts';
import { paragraphs, printResult, printStderr } from '../terminal/output.ts';
import { collapseSpaces, sanitizeView, terminalSafe } from '../terminal/text.ts';

export const accept = (id: string, { reason, commit, ...flags }: Flags & Acceptance) =>
  recordDecision(id, flags, `Accepted ${id}.`, async (client, before, checkConfig, connection) => {
    await checkConfig();
    await connection.catchUpOn(before.id);
    const story = await client.accept(id, { reason, commit });
    // The person merges the branch next, so they must hear if it has gained commits.
    return story.status === 'DONE' && story.delivery ? client.story(story.id) : story;
  });

export const reject = (id: string, { reason, commit, ...flags }: Flags & Rejection) =>
  recordDecision(id, flags, `Rejected ${id}.`, (client) => client.reject(id, { reason, commit }));

export const answer = (id: string, answer: string, { question, ...flags }: Flags & { question?: number }) =>
  recordDecision(id, flags, `Answered ${id}.`, async (client) =>
    client.answer(await taskIdOf(client, id), { answer, question }),
  );

export async function tell(id: string, text: string, { now = false, ...flags }: Flags & { now?: boolean }) {
  const outcome = (before: StoryView, after: StoryView) =>
    noteOutcome(before, after, now).map(collapseSpaces).join('\n');
  await recordDecision(id, flags, outcome, (client) => client.tell(id, { text, now }));
}

export const retry = (id: string, { budgetUsd, hold, ...flags }: Flags & Retry) =>
  recordDecision(id, flags, `Retrying ${id}.`, async (client, _, checkConfig) => {
    await checkConfig();
    return client.retry(id, { budgetUsd, hold });
  });

export async function dropProof(id: string, number: string, { reason, ...flags }: Flags & { reason?: string }) {
  if (!/^[1-9]\d{0,8}$/.test(number))
    throw new Refusal(
      'invalid',
      `"${number}" is not a proof's number. "tribunal show TASK" lists an attempt's proofs.`,
    );
  await recordDecision(id, flags, `Dropped proof ${number} of ${id}. No later gate runs it.`, (client) =>
    client.dropProof(id, { proof: Number(number), reason }),
  );
}

export const cancel = (id: string, { hold, ...flags }: Flags & Cancellation) =>
  recordDecision(id, flags, `Cancelled ${id}.`, (client) => client.cancel(id, { hold }));

/**
 * Records a person's decision, and prints what to do next. It starts no agent. `checkConfig` refuses a --config that
 * asks for more than the story has, for a decision that would otherwise seem to apply it.
 */
export async function recordDecision(
  id: string,
  flags: Flags,
  done: string | ((before: StoryView, after: StoryView) => string),
  act: (
    client: Client,
    before: StoryView,
    checkConfig: () => Promise<void>,
    connection: Connection,
  ) => Promise<StoryView>,
) {
  const hostSetup = await hostSetupForDecision(id, flags);
  await using connection = await connect(flags, hostSetup);
  // A refresh could close a story whose work was merged, before the person has sent it back for more.
  const before = await connection.client.story(id, { refresh: false });
  const checkConfig = async () => {
    if (flags.config) await checkConfigApplies(connection.client, before, hostSetup, flags);
  };
  const story = await act(connection.client, before, checkConfig, connection);
  const isRunning = connection.isStoryRunning(story.id);
  const pullRequest = before.landing && !story.landing && story.delivery?.pullRequest;
  const isAnnounced = await connection.announce(story.id);
  if (pullRequest && !isAnnounced)
    printStderr(`warning: GitHub has not been told. If ${terminalSafe(pullRequest)} is in a merge queue, take it out.`);
  const raised = budgetChange(before.policy, story.policy);
  // A story that is delivered or done lists all of its waivers anyway.
  const isNew = (waiver: Waiver) => !before.waivers.some(({ message }) => message === waiver.message);
  const added = story.awaitsAcceptance || story.status === 'DONE' ? [] : story.waivers.filter(isNew);
  printResult(flags, story, (view) =>
    paragraphs(
      terminalSafe(typeof done === 'string' ? done : done(before, story)),
      raised,
      renderWaivers('New waivers', sanitizeView(added)),
      renderNextSteps(view, flags, isRunning),
    ),
  );
  if (flags.json && raised) printStderr(raised);
  if (flags.json && story.active && !isRunning) printStderr('Recorded. Nothing is running this story.');
}
