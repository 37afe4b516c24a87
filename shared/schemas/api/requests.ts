import * as z from 'zod';
import { Checks, Criteria, Services, StoryFields, shortText, TextList, text } from '../story/story-file.ts';
import { holdKinds } from './hold-kind.ts';
import { StoryStatus } from './views.ts';

const reviewedCommitField = z
  .string()
  .regex(/^[0-9a-f]{7,64}$/, "expected a commit's id, or at least its first 7 characters")
  .optional()
  .describe('The commit that you decided on. If it is no longer the current one, the request is refused.');

export const Acceptance = z.strictObject({ reason: text.optional(), commit: reviewedCommitField });
export type Acceptance = z.infer<typeof Acceptance>;

/** The body of `update` and of `land`. */
export const Landing = z.strictObject({ commit: reviewedCommitField });
export type Landing = z.infer<typeof Landing>;

export const Rejection = z.strictObject({
  reason: text,
  commit: reviewedCommitField,
  key: shortText.optional().describe('A second rejection with the same key changes nothing.'),
});
export type Rejection = z.infer<typeof Rejection>;

/** `reason` names what failed. Only agents get `log`. */
export interface CiFailure {
  commit: string;
  reason: string;
  log: string;
}

/** `origin` says where the text was written, and by whom. */
export interface Note {
  origin: string;
  text: string;
}

export const NoteRequest = z.strictObject({
  text,
  now: z.boolean().optional().describe('Stop a running builder, which goes on from its files with the note.'),
  key: shortText
    .optional()
    .describe('A second note with the same key is not added. With no key, neither is a repeat of the last note.'),
});
export type NoteRequest = z.infer<typeof NoteRequest>;

export const Cancellation = z.strictObject({
  hold: z
    .enum(holdKinds)
    .optional()
    .describe('The kind of hold that you saw. If the story has none of that kind, the request is refused.'),
});
export type Cancellation = z.infer<typeof Cancellation>;

export const Retry = Cancellation.extend({
  budgetUsd: z.number().positive().optional().describe('The new total.'),
  fromBudgetUsd: z
    .number()
    .optional()
    .describe("The total that you saw. If it is no longer the story's, the request is refused."),
});
export type Retry = z.infer<typeof Retry>;

export const ProofDrop = z.strictObject({
  proof: z.int().min(1).describe("The proof's number."),
  reason: text.optional().describe('Why it is wrong or outdated. The receipt and later agents get this.'),
});
export type ProofDrop = z.infer<typeof ProofDrop>;

export const Answer = z.strictObject({
  answer: text,
  question: z
    .int()
    .min(1)
    .optional()
    .describe("Which of the task's questions you answer, counting from 1. If it is not open, the request is refused."),
});
export type Answer = z.infer<typeof Answer>;

export const StoryUpdate = z
  .strictObject({
    spec: text,
    acceptanceCriteria: Criteria,
    setup: text.nullable(),
    services: Services,
    checks: Checks.describe("The story's own. Only skipChecks leaves out one of the repository's."),
    skipChecks: TextList,
    protect: TextList,
    allowSecrets: TextList,
    tasks: StoryFields.shape.tasks
      .unwrap()
      .describe('All the planned subtasks, matched by name. Only those that have not started may differ.'),
    repository: StoryFields.shape.repository.unwrap().describe('Where the repository is now, if it has moved.'),
    revision: z
      .int()
      .min(1)
      .describe('The revision that you edited. If it is no longer the last, the request is refused.'),
    commit: reviewedCommitField,
    status: z.enum(['NEEDS_FIX', 'DONE', 'CANCELLED']).describe('The same as reject, accept and cancel.'),
    reason: text.describe('For NEEDS_FIX.'),
  })
  .partial();
export type StoryUpdate = z.infer<typeof StoryUpdate>;

export const StoryFilter = z.object({
  status: StoryStatus.optional(),
  repository: z
    .string()
    .min(1)
    .optional()
    .describe('Any of its URLs, the path of any worktree, or its repositoryName.'),
  project: z.string().optional(),
  tag: z.string().optional(),
  held: z.stringbool().optional(),
  limit: z.coerce.number().int().min(1).max(500).default(50),
  cursor: z.string().optional(),
});
export type StoryFilter = z.infer<typeof StoryFilter>;

export const StoryQuery = z.object({
  refresh: z.stringbool().optional().describe("With false, the story's repository is not read for news of its target."),
});
export type StoryQuery = z.infer<typeof StoryQuery>;

export const BundleQuery = z.object({
  earlier: z.string().optional().describe("One of the task's earlierBundles, to download in place of its own."),
});

export const LogQuery = z.object({
  run: z.coerce.number().int().min(1).optional().describe("Counts from 1. Default: the task's last."),
  offset: z.coerce.number().int().default(0).describe('In bytes; a negative one counts from the end.'),
});
export type LogQuery = z.infer<typeof LogQuery>;
