import * as z from 'zod';
import { BranchChanges } from '../runner/target.ts';
import { Delivery } from '../runner/work.ts';
import { Check } from '../story/policy.ts';
import { Services } from '../story/story-file.ts';
import { WorkingTree } from '../story/working-tree.ts';
import { NoteView } from './note.ts';
import { Cost, DecisionView, EarlierStoryView, Headline, Landed, StoryStatus, TaskDetail, Waiver } from './views.ts';

export const AttemptReceipt = z.object({
  taskId: z.string(),
  name: z.string(),
  position: z.int(),
  depth: z.int(),
  attempt: z.int(),
  ...TaskDetail.pick({
    state: true,
    commit: true,
    criteria: true,
    gate: true,
    proofs: true,
    verdicts: true,
    findings: true,
    cutDiffBytes: true,
    changedChecks: true,
    decision: true,
  }).shape,
  agents: z.array(
    z.object({
      role: z.string(),
      agent: z.string(),
      model: z.string().nullable().describe('The model that answered. Null if the model proxy saw none.'),
      effort: z.string().optional().describe("How hard that model thought, in its vendor's words."),
    }),
  ),
  failovers: z
    .array(z.object({ role: z.string(), from: z.string(), to: z.string() }))
    .optional()
    .describe('Where another agent of the ladder took over from one that had hit a limit.'),
  ...Cost.shape,
});
export type AttemptReceipt = z.infer<typeof AttemptReceipt>;

export const Receipt = z
  .object({
    storyId: z.string(),
    name: z.string(),
    status: StoryStatus,
    headline: Headline,
    issue: z.string().nullable(),
    base: z.string(),
    commit: z.string().nullable().describe("The root's last approved commit, which this receipt vouches for."),
    workingTree: WorkingTree.optional().describe('Set if attempt 1 was taken from a working tree.'),
    reusedReview: z.string().optional().describe('The story whose verdicts on the same work attempt 1 took over.'),
    unusedEvaluators: z.array(z.string()).optional().describe('Custom evaluators of the configs that no panel listed.'),
    testedWith: z
      .object({
        base: z.string().describe('What TRIBUNAL_BASE was.'),
        setup: z.string().nullable(),
        services: Services,
        checks: z.array(Check),
      })
      .nullable()
      .describe('What the gate ran on that commit, which `tribunal verify` runs again.'),
    unsignedCommit: z
      .string()
      .optional()
      .describe('If that commit is signed, the id under which its tree was reviewed.'),
    after: z
      .array(EarlierStoryView)
      .optional()
      .describe('The stories that it comes after, whose work was reviewed apart.'),
    delivery: Delivery.nullable(),
    target: z.string().optional(),
    branchChanges: BranchChanges.optional().describe('Absent if the branch was not seen to change.'),
    landed: Landed.optional(),
    runs: z.int(),
    ...Cost.shape,
    attempts: z.array(AttemptReceipt).describe('Every attempt at every depth, each followed by its subtasks.'),
    decisions: z.array(DecisionView).describe('Oldest first.'),
    rejections: z
      .array(z.object({ taskId: z.string(), person: z.string(), reason: z.string() }))
      .describe('Each time that the delivered story was sent back.'),
    notes: z.array(NoteView).optional().describe('Oldest first. Absent if there are none.'),
    waivers: z.array(Waiver),
  })
  .meta({ id: 'Receipt' });
export type Receipt = z.infer<typeof Receipt>;
