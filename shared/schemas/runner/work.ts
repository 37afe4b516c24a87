import * as z from 'zod';
import { Check } from '../story/policy.ts';
import { Service } from '../story/story-file.ts';
import { ProofResult } from './proof.ts';

export const Commit = z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/);
export const Sha256 = z.string().regex(/^[0-9a-f]{64}$/);

export const GateFault = z.object({
  kind: z.enum([
    'no_change',
    'conflict',
    'secret',
    'protected',
    'setup',
    'check',
    'proof',
    'undeliverable',
    'unportable',
  ]),
  /** For the fix attempt and for people. It never quotes a secret. */
  message: z.string(),
});
export type GateFault = z.infer<typeof GateFault>;

/** How the diff that is stored for reading differs from the exact work. */
export const StoredDiff = z.object({
  cutBytes: z.int().min(0).describe('How much is missing from its end.'),
  isRedacted: z.boolean().describe('Whether a known secret or the content of a filtered file is left out.'),
  patch: z
    .enum(['same', 'stored', 'redacted', 'too_large'])
    .optional()
    .describe('Whether the patch that applies is this same diff or is stored beside it, or why there is none.'),
});
export type StoredDiff = z.infer<typeof StoredDiff>;

export const StoredBundle = z.object({ runId: z.string(), sha256: Sha256 });
export type StoredBundle = z.infer<typeof StoredBundle>;

/** A file that git could not merge, with the objects that it would be if only one side were kept. */
export const Conflict = z.object({
  path: z.string(),
  storyOnly: z.array(z.string()),
  targetOnly: z.array(z.string()),
  /** For its first few hunks, hashes of the first few lines that only one side has. */
  hunks: z.array(z.object({ story: z.array(z.string()), target: z.array(z.string()) })).optional(),
});
export type Conflict = z.infer<typeof Conflict>;

/** What an update met in the target. `messages` are those of the target's commits. */
export const TargetMerge = z.object({
  target: z.string(),
  conflicts: z.array(Conflict),
  messages: z.array(z.string()),
});
export type TargetMerge = z.infer<typeof TargetMerge>;

export const DroppedSide = z.object({ path: z.string(), side: z.enum(['story', 'target']) });
export type DroppedSide = z.infer<typeof DroppedSide>;

/**
 * A conflict in the work that a builder starts from. `object` is the file as git left it, or empty. One that git cannot
 * mark, as in a binary or deleted file, has no `sides`.
 */
export const InheritedConflict = z.object({ path: z.string(), object: z.string(), sides: Conflict.optional() });
export type InheritedConflict = z.infer<typeof InheritedConflict>;

/** The commit that a builder's run left. */
export const Work = z.object({
  commit: Commit,
  tree: Commit,
  /** The position's base: the diff under review runs from here to `commit`. */
  base: Commit,
  /** The commit that it was made on, where that is not `base`: after a delivery, the tip of the branch. */
  parent: Commit.optional(),
  /** Whether `base` is a parent too, so that what it changes in `parent` includes the target's changes. */
  isMerge: z.boolean().optional(),
  /** Set on the commit that an update made. */
  merge: TargetMerge.optional(),
  /** Those that the builder started with. */
  inheritedConflicts: z.array(InheritedConflict).optional(),
  /** One fault for each thing that the builder made and the commit cannot hold. Every gate on the commit reports them. */
  leftOut: z.array(GateFault).optional(),
  /** Of the bundle that holds `commit`. None if there is nothing between the story's pinned base and `commit`. */
  bundleSha256: Sha256.optional(),
  /** The bundles to unpack first, in order. Without them, the bundle needs only the story's base, as the root's does. */
  earlierBundles: z.array(StoredBundle).optional(),
  storedDiff: StoredDiff.optional(),
});
export type Work = z.infer<typeof Work>;

export const CheckResult = z.object({
  run: z.string(),
  outcome: z.enum(['passed', 'flaky', 'failed', 'not_run']),
  /** The head and tail of what it printed. */
  output: z.string(),
  notes: z.array(z.string()).optional().describe('What the gate noticed, such as files that the check rewrote.'),
  seconds: z.number(),
  onBase: z.enum(['passed', 'failed']).optional().describe('For a check that failed: what it does on the base.'),
  failsInClone: z
    .boolean()
    .optional()
    .describe('Set if it passed only because rewrites were undone, which is a waiver.'),
  readsLfsFiles: z.boolean().optional().describe('Set if it depends on Git LFS pointers, which is a waiver.'),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** A file that would have failed the gate, and the glob of `protect` or `allowSecrets` that let it through. */
export const Exemption = z.object({ kind: z.enum(['protection', 'secret']), path: z.string(), glob: z.string() });
export type Exemption = z.infer<typeof Exemption>;

/** What the checks do on the base with the work's test files. It is evidence, and never a fault. */
export const NewTests = z.object({
  files: z.array(z.string()).describe('The test files that the work added or changed, or the first hundred.'),
  onBase: z.enum(['passed', 'failed', 'unknown']),
  reason: z.string().optional().describe('Why the result is unknown.'),
  check: z.string().optional().describe('The check that failed.'),
  output: z.string().optional().describe('What that check printed.'),
  failsWithoutThem: z.boolean().optional().describe("Whether that check also fails with the base's own tests."),
});
export type NewTests = z.infer<typeof NewTests>;

/** The tests and check scripts that the work changed, as its arbiter was told. */
export const ChangedChecks = z.object({
  paths: z.array(z.string()).describe('The first few, with those that the base has first.'),
  total: z.int().min(1),
});
export type ChangedChecks = z.infer<typeof ChangedChecks>;

/** What the checks had besides the commit. */
export const RanWith = z.object({
  setup: z.string().optional(),
  services: z.array(z.string()).optional().describe('The command of each.'),
  copied: z.array(z.string()).optional().describe('The paths of the files that `copy` supplied.'),
  leftByServices: z.string().optional().describe('Names the files, not ignored, that services made in the checkout.'),
  needAdditions: z
    .array(z.string())
    .optional()
    .describe("The repository's checks that the work makes fail with the committed setup and services alone."),
});

/** The commands of a gate, with all that is needed to run them again. */
export const GateCommands = z.object({
  setup: z.string().optional(),
  services: z.array(Service).optional(),
  checks: z.array(Check),
});
export type GateCommands = z.infer<typeof GateCommands>;

/** What a config asks of the review. */
export const AskedReview = z.object({
  criteria: z.array(z.string()).optional(),
  evaluators: z.array(z.string()).optional(),
  instructions: z.record(z.string(), z.string()).optional().describe('By role.'),
});
export type AskedReview = z.infer<typeof AskedReview>;

/** The config of a subfolder that the work changed, if the story was submitted without it. */
export const FolderConfig = AskedReview.extend({
  folder: z.string().describe('With a final slash.'),
  isInvalid: z.boolean().optional(),
  checks: z.array(z.string()).optional().describe('Those of its checks that the gate lacks.'),
  protectedFiles: z.string().optional().describe('Names the files that it protects and the work changed.'),
});
export type FolderConfig = z.infer<typeof FolderConfig>;

/** An attempt passes the gate when it has no faults. A failed check is also a fault. */
export const Gate = z.object({
  faults: z.array(GateFault),
  checks: z.array(CheckResult),
  droppedSides: z.array(DroppedSide).optional().describe('Conflicts with the target that one side won whole.'),
  unresolvedPaths: z
    .array(z.string())
    .optional()
    .describe('Conflicts in the work that it builds on, of which one side is lost.'),
  laterReview: AskedReview.optional().describe('What the committed config has gained since the story began.'),
  folderConfigs: z.array(FolderConfig).optional(),
  proofs: z.array(ProofResult).optional(),
  ranWith: RanWith.optional(),
  commands: GateCommands.optional().describe(
    "The root's, since a config that was committed later can change the story's.",
  ),
  exemptions: z.array(Exemption).optional().describe('For each glob, at most one more than a waiver names.'),
  protectedByPeople: z
    .array(z.string())
    .optional()
    .describe('Protected files that people changed on the delivered branch: at most one more than the receipt names.'),
  secretsByPeople: z
    .string()
    .optional()
    .describe('Names the files to which people added a secret on the delivered branch.'),
  unmatchedProtections: z
    .array(z.string())
    .optional()
    .describe('Globs of `protect` that cover no file of the base: at most one more than the receipt names.'),
  newTests: NewTests.optional().describe('Absent when no test file changed.'),
  hasNoNewTests: z.boolean().optional().describe('Set when none changed. Gates of format 1 did not look.'),
});
export type Gate = z.infer<typeof Gate>;

export const Delivery = z.object({ branch: z.string(), commit: Commit, pullRequest: z.string().nullable() });
export type Delivery = z.infer<typeof Delivery>;
