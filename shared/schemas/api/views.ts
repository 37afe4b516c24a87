import * as z from 'zod';
import { Tokens } from '../config/agent.ts';
import { LastingProof, ProofResult } from '../runner/proof.ts';
import { Assessment, Lesson, NumberedFinding, ProofRecord, Ruling } from '../runner/report.ts';
import { FailureKind } from '../runner/result.ts';
import { Merged } from '../runner/target.ts';
import { ChangedChecks, Delivery, Gate, RanWith, StoredDiff } from '../runner/work.ts';
import { Check, Policy } from '../story/policy.ts';
import { Priority, Services, Subtask } from '../story/story-file.ts';
import { WorkingTree } from '../story/working-tree.ts';
import { holdKinds } from './hold-kind.ts';
import { NoteView } from './note.ts';

export const TaskState = z.enum([
  'PENDING',
  'QUEUED',
  'RUNNING',
  'BLOCKED',
  'READY',
  'COMPLETED',
  'FAILED',
  'CANCELLED',
]);
export type TaskState = z.infer<typeof TaskState>;

export const StoryStatus = z.enum(['IN_PROGRESS', 'VALIDATING', 'NEEDS_FIX', 'REVIEW_READY', 'DONE', 'CANCELLED']);
export type StoryStatus = z.infer<typeof StoryStatus>;

const time = z.iso.datetime();

export const Cost = z.object({
  costUsd: z.number().nullable().describe('The sum of the known costs. Null when agents ran and none is known.'),
  unpricedRuns: z.int().describe('Agent runs whose cost is unknown.'),
  estimatedRuns: z.int().optional().describe('Runs that are counted at the highest known price. Absent if none is.'),
});
export type Cost = z.infer<typeof Cost>;

/** Something that a person can do, with the request fields that identify its target. */
export const Action = z
  .object({
    kind: z.enum(['accept', 'reject', 'land', 'answer', 'retry', 'cancel', 'drop-proof', 'tell']),
    id: z.string().describe('A story or task id.'),
    commit: z.string().optional(),
    question: z.int().optional(),
    proof: z.int().optional(),
    budgetUsd: z.number().optional(),
    hold: z.enum(holdKinds).optional(),
  })
  .meta({ id: 'Action' });
export type Action = z.infer<typeof Action>;

/** A review step or a requirement that was relaxed for this work. */
export const Waiver = z
  .object({
    kind: z.enum([
      'person',
      'unverified',
      'cancelled',
      'check',
      'criterion',
      'protection',
      'secret',
      'evaluator',
      'conflict',
      'proof',
      'merge',
    ]),
    taskId: z.string(),
    name: z.string(),
    person: z.string().nullable().describe("Who did it. Null where the repository's config or an agent did."),
    message: z.string(),
  })
  .meta({ id: 'Waiver' });
export type Waiver = z.infer<typeof Waiver>;

/** The overall result. Every screen and document shows this, and none computes its own. */
export const Headline = z
  .object({
    kind: z.enum(['verified', 'waived', 'not_verified', 'sent_back', 'cancelled']),
    text: z.string().describe('Such as "Verified" or "Approved with 2 waivers".'),
  })
  .meta({ id: 'Headline' });
export type Headline = z.infer<typeof Headline>;

export const Hold = z
  .object({
    taskId: z.string(),
    kind: z.enum(holdKinds),
    message: z.string(),
    actions: z.array(Action).describe('Any one of them clears it.'),
    commands: z.array(z.string()).describe('The same actions, as commands to type.'),
  })
  .meta({ id: 'Hold' });
export type Hold = z.infer<typeof Hold>;

export const RunView = z
  .object({
    id: z.string(),
    agent: z.string().nullable().describe('Null for a delivery, and for a run of the gate alone.'),
    model: z.string().nullable(),
    effort: z.string().optional().describe("How hard that model thought, in its vendor's words."),
    failoverFrom: z.string().optional().describe('The agent that it took over from, which had hit a limit.'),
    launchedAt: time,
    startedAt: time.nullable(),
    endedAt: time.nullable(),
    downtime: z
      .array(z.object({ from: time, to: time }))
      .optional()
      .describe(
        'When its machine slept, or its command had died and nothing had noticed. It is no part of its run time.',
      ),
    costUsd: z.number().nullable(),
    isEstimate: z.boolean().describe('Whether costUsd counts a model of unknown price at the highest known one.'),
    tokens: Tokens.nullable(),
    failure: z.object({ kind: FailureKind, message: z.string() }).nullable(),
  })
  .meta({ id: 'Run' });
export type RunView = z.infer<typeof RunView>;

export const TaskView = z
  .object({
    id: z.string(),
    name: z.string().describe("Its position's name."),
    role: z.string(),
    label: z.string().describe('What to call it: its role, or "gate" for an attempt that no builder works on.'),
    state: TaskState,
    position: z.int().describe('The root is 0.'),
    attempt: z.int(),
    current: z.boolean().describe("Whether it is, or follows, its position's current attempt."),
    cancelled: z.boolean().describe('Whether its position was cancelled. A rejected attempt stays READY even then.'),
    parentTaskId: z
      .string()
      .nullable()
      .describe('For a builder, the attempt that it is a subtask of; else the attempt that it follows.'),
    dependsOn: z.array(z.string()),
    summary: z.string().nullable(),
    approved: z.boolean().nullable().describe("An evaluator's or an arbiter's verdict, once it has one."),
    commit: z.string().nullable(),
    waiting: z.object({ until: time, reason: z.string() }).nullable(),
    ...Cost.shape,
    runs: z.array(RunView),
  })
  .meta({ id: 'Task' });
export type TaskView = z.infer<typeof TaskView>;

const RuledFindingView = NumberedFinding.extend({
  ruling: Ruling.pick({ upheld: true, reason: true }).optional(),
  duplicateOf: z.string().optional().describe('The id of the finding that the arbiter merged this one into.'),
}).meta({ id: 'Finding' });

export const DecisionView = z
  .object({
    taskId: z.string(),
    by: z.enum(['arbitration', 'gate', 'person']),
    person: z.string().nullable(),
    approved: z.boolean(),
    verified: z.boolean().describe('False only for an approval under onMissingVerdict.'),
    reasoning: z.string(),
    at: time,
  })
  .meta({ id: 'Decision' });
export type DecisionView = z.infer<typeof DecisionView>;

export const TaskDetail = TaskView.extend({
  storyId: z.string(),
  source: z.object({ repository: z.string(), base: z.string() }),
  instructions: z.string(),
  base: z.string().nullable().describe('Where the diff of its commit starts.'),
  hasBundle: z.boolean().describe('Without one, the repository itself has the commit.'),
  earlierBundles: z
    .array(z.string())
    .optional()
    .describe("The runs whose bundles to unpack before this one, in order. Absent if it needs only the story's base."),
  storedDiff: StoredDiff.nullable().describe('Null before there is work, and for work that an older version stored.'),
  fixes: z
    .object({ taskId: z.string(), reasoning: z.string(), findings: z.array(RuledFindingView) })
    .optional()
    .describe('For a fix attempt: the attempt that was rejected, why, and the findings that its builder must answer.'),
  criteria: z.array(
    z.object({
      text: z.string(),
      ...Assessment.partial().shape,
      ...ProofRecord.shape,
      basis: z
        .enum(['run', 'reading'])
        .optional()
        .describe("Whether the runner's replay of its proof shows its status, or only the arbiter's reading does."),
    }),
  ),
  gate: Gate.nullable(),
  proofs: z
    .array(z.object({ ...LastingProof.shape, ...ProofResult.shape }))
    .optional()
    .describe('The proofs of earlier reviews that its gate ran. Absent if there were none.'),
  verdicts: z.array(z.object({ evaluator: z.string(), approved: z.boolean(), reasoning: z.string() })),
  findings: z.array(RuledFindingView),
  decision: DecisionView.nullable(),
  headline: Headline.describe('Covers this attempt and its subtasks.'),
  cutDiffBytes: z.int().describe("How much of the diff its reviewers' prompts left out."),
  changedChecks: ChangedChecks.optional(),
  questions: z
    .array(z.object({ role: z.string(), question: z.string(), answer: z.string().nullable() }))
    .describe("For a builder, its arbiter's questions follow its own."),
}).meta({ id: 'TaskDetail' });
export type TaskDetail = z.infer<typeof TaskDetail>;

export const Landed = Merged.extend({
  isByHand: z.boolean().describe('Whether people merged it, and not Tribunal.'),
  isLost: z.boolean().optional().describe('Whether a reset or a rebase has since taken that commit off the target.'),
});
export type Landed = z.infer<typeof Landed>;

const Target = z.object({
  branch: z.string(),
  behind: z.boolean().describe('Whether the work needs an update, as far as is known.'),
  conflicts: z.array(z.string()).describe('The first 20 files that an update cannot merge, as far as is known.'),
  isBranchChanged: z
    .boolean()
    .optional()
    .describe('Set if people have changed the delivered branch since it was verified.'),
});

export const StorySummary = z
  .object({
    id: z.string(),
    key: z.string().nullable(),
    name: z.string(),
    status: StoryStatus,
    isPlan: z.boolean().optional().describe('Set on a plan, which builds nothing. /api/plans/{id} has its result.'),
    repository: z.string(),
    project: z.string().nullable(),
    tags: z.array(z.string()),
    priority: Priority,
    held: z.boolean(),
    waitsFor: z
      .array(z.object({ id: z.string(), name: z.string(), until: z.enum(['verified', 'landed']) }))
      .optional()
      .describe('The stories of "after" that keep it from starting or from landing. Absent if none does.'),
    active: z.boolean().describe('Whether anything is under way that needs no person.'),
    target: Target.nullable().describe('Null if the base is a tag or a commit.'),
    landing: z
      .enum(['waiting', 'under_way', 'held'])
      .nullable()
      .describe('Set from the request to land until it has landed.'),
    landed: Landed.nullable(),
    verdict: z
      .object({ approved: z.boolean(), commit: z.string(), tree: z.string() })
      .optional()
      .describe('What a plain review closed with. It is then DONE if approved, and CANCELLED if not.'),
    ...Cost.shape,
    createdAt: time,
    updatedAt: time,
  })
  .meta({ id: 'StorySummary' });
export type StorySummary = z.infer<typeof StorySummary>;

export const EarlierStoryView = z
  .object({
    id: z.string(),
    name: z.string(),
    state: z.enum(['unverified', 'verified', 'accepted', 'landed', 'cancelled']),
    commit: z.string().nullable().describe('Its commit that the later story starts from.'),
    droppedBy: z.string().nullable().describe('Who chose to go on without it.'),
  })
  .meta({ id: 'EarlierStory' });
export type EarlierStoryView = z.infer<typeof EarlierStoryView>;

export const StoryView = StorySummary.extend({
  after: z.array(EarlierStoryView),
  seq: z.int().describe('The number of the last event that this view reflects.'),
  revision: z.int().describe('1 as submitted, plus 1 for each edit of the spec, criteria, gate or subtasks.'),
  spec: z.string(),
  acceptanceCriteria: z.array(z.string()),
  plannedTasks: z.array(Subtask).describe("The story file's tasks, as last edited."),
  notes: z.array(NoteView).describe('Oldest first.'),
  setup: z.string().nullable(),
  services: Services,
  checks: z.array(Check).describe("The repository's and its own, less those that it skips."),
  ownChecks: z.array(Check).describe('Its own, with those that it skips.'),
  repositoryChecks: z.array(z.string()).describe("The commands of the checks that the repository's config requires."),
  ranWith: RanWith.optional().describe("What the checks of the root's commit had besides that commit."),
  skipChecks: z.array(z.string()),
  protect: z.array(z.string()).describe("Its own, which are added to the repository's."),
  allowSecrets: z.array(z.string()).describe("Its own, which are added to the repository's."),
  base: z.string(),
  baseBranch: z.string().nullable(),
  workingTree: WorkingTree.optional().describe('Set if attempt 1 was taken from a working tree.'),
  reusedReview: z.string().optional().describe('The story whose verdicts on the same work attempt 1 took over.'),
  issue: z.string().nullable(),
  policy: Policy.describe('With budgetUsd and maxRuns at their current values.'),
  runs: z.int(),
  awaitsAcceptance: z.boolean().describe('Whether a person can now accept or reject the story.'),
  commit: z.string().nullable().describe("The root's current commit. Send it with an acceptance or a rejection."),
  headline: Headline,
  waivers: z.array(Waiver),
  delivery: Delivery.nullable(),
  holds: z.array(Hold),
  tasks: z.array(TaskView),
  decisions: z.array(DecisionView).describe('Oldest first.'),
  evaluators: z.array(z.object({ name: z.string(), findings: z.int(), upheld: z.int(), dismissed: z.int() })),
  lessons: z.array(Lesson),
}).meta({ id: 'Story' });
export type StoryView = z.infer<typeof StoryView>;

export const SubmittedStories = z.object({
  stories: z.array(
    z.object({ story: StoryView, isNew: z.boolean().describe('False if its key was submitted before.') }),
  ),
});
export type SubmittedStories = z.infer<typeof SubmittedStories>;

export const ListedStory = StorySummary.extend({
  repositoryName: z.string().describe('The same for every spelling and worktree of its repository.'),
}).meta({ id: 'ListedStory' });
export type ListedStory = z.infer<typeof ListedStory>;

export const StoryPage = z.object({
  stories: z.array(ListedStory).describe('Newest first.'),
  next: z.string().nullable().describe('The cursor of the next page.'),
});
export type StoryPage = z.infer<typeof StoryPage>;

export const EventView = z.looseObject({ seq: z.int(), at: time, type: z.string(), taskId: z.string().optional() });
export type EventView = z.infer<typeof EventView>;

export const EventPage = z.object({ events: z.array(EventView).describe('At most 1,000; ask again from the last.') });
export type EventPage = z.infer<typeof EventPage>;

export const LogPage = z.object({
  runId: z.string().nullable().describe('Null before the first run.'),
  text: z.string(),
  offset: z.int().describe('Where the text starts, in bytes.'),
  next: z.int().describe('The offset to ask for next.'),
  bytes: z.int().describe('The size of the log so far.'),
  ended: z.boolean().describe('Whether the run has ended.'),
});
export type LogPage = z.infer<typeof LogPage>;
