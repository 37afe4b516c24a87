import * as z from 'zod';
import { Commit } from './work.ts';

/** Where a story's work reached its target. */
export const Merged = z.object({
  commit: Commit.describe("The target's first commit that holds the work, and what people added to its branch."),
  isVerifiedTree: z.boolean().describe('Whether that commit has exactly the files that passed the gate.'),
  branch: z
    .string()
    .optional()
    .describe("Set if the work was merged into another branch than the story's target, or it has none."),
});
export type Merged = z.infer<typeof Merged>;

/** What people did to the story's branch after the delivery. */
export const BranchChanges = z.object({
  addedCommits: z.array(Commit).describe('Commits that the verified one lacks, newest first. At most 20 are listed.'),
  isRewritten: z.boolean().optional().describe('Whether the branch has lost the verified commit.'),
});
export type BranchChanges = z.infer<typeof BranchChanges>;

/** What one read of the repository found out about a commit and the story's target. */
export const TargetSeen = z.object({
  commit: Commit,
  tip: Commit,
  /** Whether the commit needs an update before the target can be moved to it. */
  behind: z.boolean(),
  conflicts: z.array(z.string()),
  merged: Merged.optional(),
  /** A commit of the target that has only part of the work: an earlier delivery, or the last commit alone. */
  partialCopy: Commit.optional(),
  /** The tip of the story's own branch, if that was read. */
  branchTip: Commit.optional(),
  branchChanges: BranchChanges.optional(),
});
export type TargetSeen = z.infer<typeof TargetSeen>;

/** A commit, and the commit that its diff starts from. */
export interface Change {
  commit: string;
  base: string;
}

/** A story's work, as it is compared with its target. */
export interface WorkOnTarget extends Change {
  /** The target's branch. */
  target?: string;
  /** The story's deliveries, oldest first. The target may hold some of their work. */
  deliveries: Change[];
  /** The deliveries, and between them the branch as people left it. The deliveries alone if absent. */
  versions?: Change[];
  /** The existing work that the story began with, and the story's base, which may be past it. A fix does not have it in its history. */
  existing?: Change;
  /** Whether the base holds an earlier story's work that has yet to land. */
  isStacked?: boolean;
  /** What people were last seen to have added to the delivered branch, newest first. */
  addedCommits?: string[];
}
