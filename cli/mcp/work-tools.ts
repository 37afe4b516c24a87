import * as z from 'zod';
import { commitOf } from '../../local/git.ts';
import { gitRepositories } from '../../local/repositories.ts';
import { snapshotWorkingTree } from '../../local/working-tree.ts';
import type { Client } from '../../shared/client/client.ts';
import { PlanAnswers, PlanRequest } from '../../shared/schemas/api/plans.ts';
import { NoteRequest } from '../../shared/schemas/api/requests.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { parse, Refusal } from '../../shared/schemas/refusal.ts';
import { isTaskId } from '../../shared/schemas/story/ids.ts';
import { Criteria, StoryFields, shortText, text } from '../../shared/schemas/story/story-file.ts';
import { reviewSubmission } from '../commands/review.ts';
import { connect } from '../connection.ts';
import { loadConfigAtBase } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { startPlanAndThen } from '../plan/start-plan.ts';
import { rootAttemptOf } from '../tasks.ts';
import { followStory, WaitSeconds } from './follow-story.ts';
import { assertBudgetLeft, assertMaySteer, storyInScope } from './guards.ts';
import { ClientStory, keyOfRequest, submitForClient } from './submit-story.ts';
import { type CallContext, defineTool } from './tool.ts';
import { loadTrustedConfig, trustedConfigFor } from './trusted-config.ts';

const waitSeconds = WaitSeconds;
const { base, key } = StoryFields.shape;

export const workTools = [
  defineTool({
    name: 'plan',
    description:
      'Has an agent read the committed repository and write a story for what the user wants, with criteria, checks and open questions. It builds nothing. The same text on the same commit returns the same plan.',
    input: z.strictObject({ text: PlanRequest.shape.text, base, waitSeconds }),
    isReadOnly: false,
    async call({ waitSeconds, ...request }, context) {
      const { flags } = context;
      const chosen = await trustedConfigFor(await configAtBase(request.base, flags), flags);
      const key = await keyOfRequest(['plan', request, await commitOf('.', request.base ?? 'HEAD')]);
      const id = await startPlanAndThen({ ...request, key }, chosen, flags, async (_, plan) => plan.id);
      return followStory(id, waitSeconds, context);
    },
  }),

  defineTool({
    name: 'answer_plan',
    description: "Passes on the user's replies to a plan's open points. It returns a new plan that follows them.",
    input: z.strictObject({
      plan: shortText.describe("The plan's id."),
      answers: PlanAnswers.shape.answers,
      waitSeconds,
    }),
    isReadOnly: false,
    async call({ plan, answers, waitSeconds }, context) {
      const key = await keyOfRequest(['answers', plan, answers]);
      return steer(plan, waitSeconds, context, (client, { id }) => client.answerPlan(id, { answers, key }));
    },
  }),

  defineTool({
    name: 'submit',
    description:
      "Has a story built, checked and reviewed, and delivered on a new branch. Give either a story or a plan's id. It starts from a commit, so uncommitted work is not included. Submitting the same story again returns the first one.",
    input: z.strictObject({
      story: ClientStory.optional(),
      plan: shortText.optional().describe('The id of a finished plan, to submit its story as it is.'),
      key: key.describe('Your own name for the story. Give a new one to have the same story built again.'),
      waitSeconds,
    }),
    isReadOnly: false,
    async call({ story: given, plan, key, waitSeconds }, context) {
      const { flags } = context;
      const story = plan === undefined ? given : !given && (await plannedStory(plan, flags));
      if (!story) throw new Refusal('invalid', 'Give either "story" or "plan".');
      const draft = { ...story, key: key ?? (await keyOfRequest(story)) };
      const id = await submitForClient({ draft, chosen: await configAtBase(story.base, flags) }, flags);
      return followStory(id, waitSeconds, context);
    },
  }),

  defineTool({
    name: 'review',
    description:
      "Puts the working tree, with its uncommitted and new files, through the repository's checks and independent reviewers, and returns their findings. It changes nothing in the repository. The same request on the same files and commits returns the same review.",
    input: z.strictObject({
      spec: text.optional().describe("What the change must do, as the user asked. Default: the commits' messages."),
      acceptanceCriteria: Criteria.optional(),
      checks: z.array(text).optional().describe("Commands that must exit 0. They are added to the repository's."),
      branch: base.describe('A branch or commit to review, in place of the working tree.'),
      base: base.describe('The branch that the work will be merged into. Default: the default branch.'),
      key: key.describe('Give a new one to have the same work reviewed again.'),
      waitSeconds,
    }),
    isReadOnly: false,
    async call({ spec, acceptanceCriteria: criterion, checks: check, branch, base, key, waitSeconds }, context) {
      const { flags } = context;
      const { draft, chosen } = await reviewSubmission(branch, { ...flags, spec, criterion, check, base });
      // The gate also inspects the history, so the same files on other commits are another review.
      const [work, target] = await Promise.all([
        draft.uncommitted && draft.repository
          ? snapshotWorkingTree(draft.repository).then(({ commit }) => commit)
          : commitOf('.', branch ?? 'HEAD'),
        commitOf('.', draft.base ?? 'HEAD'),
      ]);
      const uncommitted = await gitRepositories()
        .uncommittedConfig?.(draft.repository ?? '.')
        .catch(String);
      const reviewKey = await keyOfRequest([draft, work, target, chosen.config, uncommitted, key]);
      return followStory(
        await submitForClient({ draft: { ...draft, key: reviewKey }, chosen }, flags),
        waitSeconds,
        context,
      );
    },
  }),

  defineTool({
    name: 'follow',
    description:
      'Waits for a story, a plan or a review, and returns its state and result. If it has work left and nothing is running it, this continues it.',
    input: z.strictObject({ id: shortText.describe('Its id or key.'), waitSeconds }),
    isReadOnly: false,
    call: ({ id, waitSeconds }, context) => followStory(id, waitSeconds, context),
  }),

  defineTool({
    name: 'answer',
    description: "Passes on the user's reply to a question that an agent asked, and follows the story.",
    input: z.strictObject({
      task: shortText.describe("The hold's task."),
      question: z.int().min(1).describe("The hold's question number."),
      answer: text.describe("The user's reply. It counts as part of the spec."),
      waitSeconds,
    }),
    isReadOnly: false,
    call: ({ task, question, answer, waitSeconds }, context) =>
      steer(task, waitSeconds, context, (client, story) =>
        client.answer(isTaskId(task) ? task : rootAttemptOf(story).id, { question, answer: passedOn(answer, context) }),
      ),
  }),

  defineTool({
    name: 'tell',
    description:
      "Passes on the user's note to a story's builders and reviewers, and follows the story. Finished work is sent back to act on it. The same note is added only once.",
    input: z.strictObject({
      id: shortText.describe("The story's id or key, or the id of the task that the note is about."),
      text: text.describe("The user's note. It counts as part of the spec."),
      now: NoteRequest.shape.now,
      waitSeconds,
    }),
    isReadOnly: false,
    call: ({ id, text, now, waitSeconds }, context) =>
      steer(id, waitSeconds, context, (client, story) => {
        assertBudgetLeft(story, context.flags);
        return client.tell(id, { text: passedOn(text, context), now });
      }),
  }),
];

async function configAtBase(base: string | undefined, flags: Flags) {
  return loadConfigAtBase(base ?? (await loadTrustedConfig(flags)).config.defaults.base ?? 'HEAD', flags);
}

async function plannedStory(plan: string, flags: Flags) {
  await using connection = await connect(flags);
  const { id } = await storyInScope(connection.client, plan);
  const { issue, ...story } = (await connection.client.planResult(id)).story;
  return { ...parse(ClientStory, story, "The plan's story"), ...(issue && { issue }) };
}

/** Changes what a story asks for, and follows the story that results. */
async function steer(
  name: string,
  waitSeconds: number,
  context: CallContext,
  change: (client: Client, story: StoryView) => Promise<StoryView>,
) {
  const { flags } = context;
  let changed: StoryView;
  {
    await using connection = await connect(flags, flags.url ? undefined : await loadTrustedConfig(flags));
    const story = await storyInScope(connection.client, name);
    await assertMaySteer(story, flags);
    changed = await change(connection.client, story);
  }
  return followStory(changed.id, waitSeconds, context);
}

/** It is recorded in the user's name, so reviewers and the receipt must be able to tell that an agent sent it. */
const passedOn = (words: string, { clientName }: CallContext) => `(Passed on by an agent, ${clientName}.) ${words}`;
