import * as z from 'zod';
import type { Price, Rung } from '../config/agent.ts';
import type { SandboxConfig } from '../config/sandbox.ts';
import type { Check } from '../story/policy.ts';
import type { Service } from '../story/story-file.ts';
import type { CommitSpec, GitIdentity, Identities } from './commit-style.ts';
import type { Job } from './job.ts';
import type { LastingProof } from './proof.ts';
import type { SharedCacheAccess } from './shared-cache.ts';
import type { Change, WorkOnTarget } from './target.ts';
import type { Conflict, GateFault, InheritedConflict } from './work.ts';
import { type CheckResult, Sha256, type StoredBundle, type Work } from './work.ts';

export const Claim = z.object({
  token: z.string(),
  secretHash: Sha256,
  /** A runner of 0.1.0 does not ask, so it gets the git token with its claim. */
  asksForGitToken: z.boolean().optional(),
});
export type Claim = z.infer<typeof Claim>;

export const Upload = z.object({ name: z.enum(['bundle', 'diff', 'changes', 'patch']), bytes: z.int().min(0) });
export type Upload = z.infer<typeof Upload>;

export const CacheUpload = z.object({ bytes: z.int().min(0), sharedWith: z.enum(['story', 'repository']) });
export type CacheUpload = z.infer<typeof CacheUpload>;

/** A commit that a run needs. Without a bundle, the repository itself has it. */
export interface CommitInput {
  commit: string;
  bundle?: StoredBundle;
  /** The bundles that `bundle` builds on, in the order in which to unpack them. */
  earlierBundles?: StoredBundle[];
}

export interface Source {
  /** A URL, or an absolute path on the runner's machine. */
  repository: string;
  /** The story's pinned base. Every bundle builds on it. */
  base: string;
  /** The branch that the base was taken from, if it was one. */
  baseBranch?: string;
  /** The same, if it was a clone's copy of a remote branch, such as `origin/main`. */
  remoteBranch?: string;
  /** The refs that `base` and `from` named, if they are neither branches nor tags, such as `refs/pull/1/head`. */
  otherRefs?: string[];
}

/** A job without the fields that the runner adds once it has the workspace. */
export type JobDraft = Omit<Job, 'base' | 'commit' | 'conflicts'>;

export interface AgentSpec extends Rung {
  job: JobDraft;
  /** From the config, for this role. */
  instructions?: string;
  timeoutMinutes: number;
  /** The run's share of what is left of the story's budget. The retro has none. */
  budgetUsd?: number;
}

/** Work that was pushed to the story's branch. */
export interface PastDelivery extends Pick<Work, 'base' | 'parent' | 'isMerge'> {
  input: CommitInput;
}

export interface GateSpec {
  setup?: string;
  services?: Service[];
  checks: Check[];
  /** Absent when there are none. */
  proofs?: LastingProof[];
  /** The repository's globs, then the story's. */
  protect: string[];
  /** The repository's alone. A file that these protect and `protect` does not is an exemption. */
  repositoryProtect: string[];
  /** The repository's globs before and after each change that people have since made to them. */
  laterProtect?: { before: string[]; after: string[] }[];
  allowSecrets: string[];
  /** Set for the root, whose gate follows later changes to the committed config, but for these checks. */
  skipChecks?: string[];
  /** Set for the root, if the story adds to the committed setup or services: those, and the commands of the repository's checks. */
  withoutAdditions?: { setup?: string; services?: Service[]; checks: string[] };
  /** Set for the root: the part of `setup` and `services` that the repository's config gave, which a later config replaces. `checks` are those of later configs. */
  ofRepository?: { setup?: string; services?: Service[]; checks?: Check[] };
  /** Set if the work's base may be older than the story's: where existing work left the target, or an earlier story's commit. */
  olderBase?: 'fork' | 'earlier_story';
  /** The commands of the checks that the config at the story's base has, and the one that the work builds on lacks. */
  removedChecks?: string[];
  /** The subfolder whose config that gate follows too, with a final slash. */
  configFolder?: string;
  /** Whether a person has said that the config is not why the checks fail. */
  isConfigCleared?: boolean;
  /** The root's deliveries, oldest first. People made whatever lies between one and the parent of the next work. */
  deliveries?: PastDelivery[];
  /** The conflicts with the target that the work resolves. */
  conflicts?: Conflict[];
  /** Those that the position's earlier runs started with. */
  inheritedConflicts?: InheritedConflict[];
  /** For existing work, and for its fixes if the story has no target: the branch that it will be merged into. That merge must pass too. */
  mergesInto?: string;
  /** For existing work that was not committed: its parents and itself, which the repository lacks. */
  snapshot?: CommitInput[];
  /** Set for an update of approved work, since no reviewer would read what its tests do on the base. */
  skipsNewTests?: boolean;
  /** What the attempt before learnt of these checks on its base, for a host whose cache ends with the run. */
  knownOnBase?: { base: string; checks: Pick<CheckResult, 'run' | 'onBase'>[] };
}

/** The branch of a root that was delivered before. */
export interface DeliveredBranch {
  branch: string;
  input: CommitInput;
  /** The parent of the work so far. If absent, the runner reads it from the commit. */
  madeOn?: string;
  /** Whether an update has changed the base since the delivery, so that the next commit must merge it. */
  mergesBase?: boolean;
  deliveries?: Change[];
}

export interface PullRequestText {
  title: string;
  /** The receipt. */
  body: string;
  /** Takes its place where people's own text leaves too little room. */
  shortBody?: string;
}

export type RunSpec =
  | {
      kind: 'build';
      agent: AgentSpec;
      gate: GateSpec;
      /** Their merge is the position's base. It is the same commit for every run that merges the same inputs. */
      baseInputs: CommitInput[];
      /** Merged onto that base to make the workspace: the work so far, then its subtasks' verified commits. */
      inputs: CommitInput[];
      /**
       * After a delivery, the branch's tip (or this commit, if the branch is gone) is merged and becomes the parent.
       */
      delivered?: DeliveredBranch;
      /** For a fix: the work to compare the result with, if their bases are the same. */
      rejected?: { input: CommitInput; base: string };
      /** The existing work that the story began with, whose large files a person has pushed. */
      adopted?: string;
      commitSpec: CommitSpec;
    }
  /** Existing work: no agent runs, the commit stays as it is, and its base is where it left the story's base. */
  | { kind: 'adopt'; commit: string; gate: GateSpec }
  /** Finished work goes through the gate again, with no agent. `adopted` is as for a build. */
  | { kind: 'gate'; work: Work; input: CommitInput; adopted?: string; gate: GateSpec }
  /** Merges the target's tip into the work, and runs the gate. With no `parent`, the result is one commit on that tip. */
  | {
      kind: 'update';
      target: string;
      work: WorkOnTarget;
      input: CommitInput;
      /** Holds `work.existing`. */
      existing?: CommitInput;
      parent?: string;
      isDelivered: boolean;
      leftOut?: GateFault[];
      adopted?: string;
      message: string;
      identities?: Identities;
      gate: GateSpec;
    }
  /** Moves the target to the commit that was delivered to `branch`. `pullRequest` is that branch's, if it has one. */
  | {
      kind: 'land';
      target: string;
      work: WorkOnTarget;
      input: CommitInput;
      existing?: CommitInput;
      branch: string;
      pullRequest?: string;
      /** The target's commits that the work builds on. */
      bases: string[];
      /** Whether the run before left the pull request in GitHub's merge queue. */
      wasQueued?: boolean;
    }
  /** Evaluators, arbiters and the retro. `base` is an ancestor of the input. */
  | { kind: 'review'; agent: AgentSpec; base: string; input: CommitInput; rejected?: CommitInput }
  /** Signs the input, and those of `commits` that it builds on. It pushes nothing. */
  | { kind: 'sign'; input: CommitInput; commits: string[]; committer?: GitIdentity }
  /** `sealed` lists the commits that the root's builders made. The repository must still hold the rest of the history. */
  | {
      kind: 'deliver';
      input: CommitInput;
      sealed: string[];
      /** The bases that came from earlier stories, and that the repository need not hold. */
      stackedBases?: string[];
      branch: string;
      /** Whether the branch already had this commit, in which case finding it there does not prove a push. */
      wasOnBranch?: boolean;
      /** The tip of the delivered branch that the commit was made on. */
      madeOn?: string;
      /** Nothing is pushed if this work is behind this target. */
      unlessBehind?: { target: string; work: WorkOnTarget };
      /** Whether this is the first delivery, to which a branch that exists belongs to someone else. */
      createsBranch?: boolean;
      pullRequest: PullRequestText;
    };

/** How untrusted code is isolated from the machine. */
export type SandboxMode =
  | { kind: 'none' }
  | { kind: 'sandbox'; hide: string[]; allow: SandboxConfig }
  | { kind: 'user'; uid: number; gid: number };

/** The ignored files that the config's `copy` names. */
export interface CopiedFiles {
  /** In base64, by path. */
  files: Record<string, string>;
  /** Their values that must not leave the run. */
  secrets: string[];
  /** Why they cannot be copied. */
  fault?: string;
}

/** What the host supplies to a run, besides its `RunSpec`. */
export interface RunEnvironment {
  sandboxMode: SandboxMode;
  /** The runner makes its own folder in `runs`, and removes it. Runs on one machine share `cache`. */
  folders: { runs: string; cache: string };
  /** The run trims the cache to this size when it ends. A host whose cache ends with the run gives none. */
  cacheGb?: number;
  /** Secrets, on top of the runner's own environment: model keys, and the values behind `env` and `setupEnv`. */
  variables: Record<string, string>;
  env: string[];
  setupEnv: string[];
  /** The user's own working folder of the repository, if it is on the runner's machine. */
  clone?: string;
  copies?: CopiedFiles;
  prices: Record<string, Price>;
  /** For this story's repository alone. Only a delivery's may push. */
  gitToken?: string;
  /** Set in place of `gitToken` for a run that may never reach the git host. It asks for the token if it does. */
  hasGitTokenOnRequest?: boolean;
  /** For a run that signs, from a host that keeps the key under this name. Otherwise the user's git config names it. */
  signingKey?: { name: string; value: string };
  /** For a delivery to GitHub: where to open the pull request, with `gitToken`. */
  github?: { apiUrl: string; owner: string; repo: string };
}

/** When a runner signals that its stage is ending, so that the next stage's containers can start. */
export interface Prewarm {
  on: 'claim' | 'gate' | 'finish';
  afterMs: number;
}

export interface ClaimedRun {
  source: Source;
  runSpec: RunSpec;
  runEnvironment: RunEnvironment;
  sharedCache?: SharedCacheAccess;
  prewarm?: Prewarm;
}
