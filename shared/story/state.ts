import type { NoteEffect } from '../schemas/api/note.ts';
import type { EarlierStoryView, Landed, StoryStatus, TaskState } from '../schemas/api/views.ts';
import type { Role, Rung } from '../schemas/config/agent.ts';
import type { Allowances } from '../schemas/config/allowances.ts';
import type { CommitStyle } from '../schemas/runner/commit-style.ts';
import type { Answer } from '../schemas/runner/job.ts';
import type { LastingProof } from '../schemas/runner/proof.ts';
import type { Lesson, RecordedVerdict } from '../schemas/runner/report.ts';
import type { RunResult } from '../schemas/runner/result.ts';
import type { CommitInput, Source } from '../schemas/runner/run-spec.ts';
import type { TargetSeen } from '../schemas/runner/target.ts';
import type { Delivery, Gate, InheritedConflict, StoredBundle, TargetMerge, Work } from '../schemas/runner/work.ts';
import type { Check, Policy } from '../schemas/story/policy.ts';
import type { ProposedStory } from '../schemas/story/proposal.ts';
import type { Service, StoryFile, Subtask } from '../schemas/story/story-file.ts';
import type { WorkingTree } from '../schemas/story/working-tree.ts';
import type { PlanInput } from './plan/events.ts';
import type { Tally } from './tally.ts';

/** The state that a story's journal folds to. Only `evolve` changes it. */
export interface Story {
  id: string;
  /** As submitted. What a person can edit is read from `terms`. */
  file: StoryFile;
  /** The last of `revisions`. */
  terms: Terms;
  /** The terms as they were submitted, and after each edit. */
  revisions: Terms[];
  repositoryTerms: RepositoryTerms;
  /** A story of format 1 has none, and runs under its host's. */
  allowances?: Allowances;
  submitter: string;
  policy: Policy;
  roles: Record<string, Role>;
  /** The custom evaluators that the configs defined at submission, and that no panel listed. */
  unusedEvaluators?: string[];
  source: Source;
  /** The commit of the existing work that is attempt 1. */
  from?: string;
  /** Set if that work is a working tree. If anything was uncommitted, only the bundle holds `from`. */
  snapshot?: { workingTree: WorkingTree; bundle?: StoredBundle };
  pastReview?: PastReview;
  branch: string;
  /** Each name that the branch has had. The last is `branch`. */
  branchNames: string[];
  commitStyle?: CommitStyle;
  after: EarlierStory[];
  /** The stories that come after this one, each with the last version of `published` that it was told. */
  later: Map<string, number>;
  published?: Progress;
  /** Set if this journal plans a story. Its root then has the planner's role, and is never reviewed. */
  plan?: Plan;
  /** Set if `doctor` started it, to test a deployment. */
  isTrial?: true;
  status: StoryStatus;
  /** The root first. */
  positions: Position[];
  tasks: Map<string, Task>;
  /** An index, so that a step costs the same in a large tree as in a small one. */
  inState: Record<TaskState, Set<Task>>;
  runs: Map<string, Run>;
  /** Runs that hold a slot. */
  openRuns: Set<Run>;
  spent: { runs: number; usd: number; pricedRuns: number; unpricedRuns: number; estimatedRuns: number };
  tally: Tally;
  allowed: { runs: number; usd: number };
  /** Oldest first. */
  decided: Attempt[];
  /** Oldest first, whichever task asked. */
  answers: Answer[];
  /** Oldest first. Each is also one of the answers. */
  notes: StoryNote[];
  /** All that its reviews have left for later gates, oldest first. */
  proofs: KeptProof[];
  /** The keys of the requests that have been handled. */
  usedKeys: Set<string>;
  /** Set while the story is held because its issue is closed. */
  issueClosedBy?: string;
  delivered?: { attempt: Attempt; delivery: Delivery };
  /** Whether approved work has had the update that comes before its next delivery. */
  isUpdated?: boolean;
  /** The open request to land: who made it, the waivers that they accepted, and the updates since. */
  landing?: { person?: string; waivers: string[]; updates: number };
  queuePlace?: { queue: string; ticket: string; hasTurn: boolean };
  targetSeen?: TargetSeen;
  landed?: Landed;
  lessons: Lesson[];
  /** By channel name. */
  announcements: Map<string, NotificationProgress>;
  events: number;
  createdAt: number;
  updatedAt: number;
}

/** The verdicts with which a closed review rejected some work, under the terms that this story began with. */
export interface PastReview {
  storyId: string;
  tree: string;
  base: string;
  panel: { role: string; verdict: RecordedVerdict }[];
  arbiter: RecordedVerdict;
}

export interface Plan extends PlanInput {
  hasReported?: true;
  story?: ProposedStory;
}

export interface StoryNote {
  person: string;
  at: number;
  text: string;
  /** The attempt that it is for, unless it is for the whole story. */
  about?: string;
  effects: NoteEffect[];
}

/** What a story tells those that come after it. */
export interface Progress {
  version: number;
  state: EarlierStoryView['state'];
  /** Its verified work or, once it has landed, the target's commit that holds it. */
  input?: CommitInput;
  /** The target's commits that this work builds on, until it has landed. */
  bases?: string[];
  /** Set if that commit holds work which is no longer wanted. */
  withdrawn?: WithdrawnWork[];
  /** Its commits that no longer hold that work, since an update took it out. */
  updatedCommits?: string[];
}

/** An earlier story that was cancelled or sent back after a later one had started from it. */
export interface WithdrawnWork {
  id: string;
  name: string;
  isCancelled: boolean;
}

/** A story that this one comes after. */
export interface EarlierStory {
  id: string;
  name: string;
  /** Whether its accepted work is fetched from the repository, since its bundle may have been pruned. */
  isInRepository?: boolean;
  progress?: Progress;
  startsFrom?: { input: CommitInput; isLanded: boolean; bases?: string[] };
  droppedBy?: string;
}

export interface NotificationProgress {
  sentKeys: string[];
  tries: number;
  leasedUntil?: number;
}

/** What work is judged against, as a person can edit it. */
export interface EditableTerms {
  readonly spec: string;
  readonly acceptanceCriteria: string[];
  readonly setup?: string;
  /** Absent when there are none. */
  readonly services?: Service[];
  readonly checks: Check[];
  readonly skipChecks: string[];
  readonly protect: string[];
  readonly allowSecrets: string[];
  /** The subtasks that people planned. */
  readonly tasks?: Subtask[];
}

/** One revision of a story's terms. It is immutable: an edit makes a new one. */
export interface Terms extends EditableTerms {
  /** Counts from 1. */
  readonly revision: number;
  /** Who submitted the story, or made this edit. */
  readonly person: string;
  readonly droppedProofs?: { number: number; person: string; reason?: string }[];
}

export interface KeptProof extends LastingProof {
  /** A subtask's own criteria cannot be edited once it has started, and the story's can. */
  isOfStoryCriterion?: boolean;
  /** The commit that was under review, if the proof failed on it. */
  failedOn?: string;
}

/** What the repository's config requires of the story. The story's own terms are added to these. */
export type RepositoryTerms = Pick<EditableTerms, 'setup' | 'services' | 'checks' | 'protect' | 'allowSecrets'> & {
  /** The committed config's acceptance criteria. */
  criteria?: string[];
  /** The panel, if the repository's config names one. */
  evaluators?: string[];
  /** The roles whose committed instructions another config has replaced. */
  replacedInstructions?: string[];
  /** The subfolder whose committed config counts beside the root's, with a final slash. */
  configFolder?: string;
};

/** A place in the builder tree, filled by attempt 1 and then by each fix attempt. */
export interface Position {
  number: number;
  name: string;
  depth: number;
  plannedBy: 'person' | 'agent';
  /** Each omitted field falls back to the story's. */
  own: { instructions?: string; acceptanceCriteria?: string[]; checks?: Check[]; evaluators?: string[] };
  parent?: Attempt;
  dependsOn: Position[];
  attempts: Attempt[];
  fixesLeft: number;
  cancelled: boolean;
  /** Who cancelled this position, an ancestor or a dependency. */
  cancelledBy?: string;
  /** Those that any of its builders started with. */
  inheritedConflicts?: InheritedConflict[];
}

interface TaskProgress {
  id: string;
  role: string;
  state: TaskState;
  runs: Run[];
  /** Its place on the role's ladder. */
  rung: number;
  /** The numbers of consecutive runs that ended in a retry, and in a wait. */
  failures: number;
  waits: number;
  /** The number of its agents' runs that hit a limit or were lost since it last made progress. */
  stalls: number;
  /** When each agent that it left at a limit may run again. That is never, if the account cannot pay. */
  agentLimits: Map<string, number>;
  /** When it last became QUEUED. */
  queuedAt?: number;
  /** A QUEUED task is not launched before this. */
  wait?: { until: number; reason: string };
  questions: { question: string; answer?: string }[];
  summary?: string;
  /** A note that its agent must run again to get. A fix attempt or an update inherits it. */
  unreadNote?: StoryNote;
}

export interface Attempt extends TaskProgress {
  kind: 'builder';
  position: Position;
  number: number;
  /** The attempt that this one fixes or updates, or that a person accepted after all. */
  previous?: Attempt;
  /** Set if it was added to merge the target into the work, under these terms. `merge` is what its work holds of that. */
  update?: { terms: Terms; merge?: TargetMerge };
  subtasks: Position[];
  /** How many of the subtasks `work` already holds. */
  subtasksMerged: number;
  /** The work that the builder continues from. Once READY, the work under review. */
  work?: SealedWork;
  /** What its last run left, even one that crashed. */
  lastWork?: SealedWork;
  /** The terms that `work` was finished under. Unless the spec or criteria change, only the gate is left to run. */
  builtUnder?: Terms;
  gate?: Gate;
  /** The terms and the number of answers when the attempt became READY. */
  terms?: Terms;
  answerCount?: number;
  panel?: Evaluator[];
  arbiter?: Arbiter;
  decision?: Decision & { at: number };
  /** The proofs that its arbitration left for later gates. */
  keptProofs?: KeptProof[];
  /** If a person accepted it: the proofs that were known to fail on its commit. */
  waivedProofs?: KeptProof[];
  delivery?: UnreviewedTask;
  wasDelivered?: true;
  landing?: UnreviewedTask;
  /** A person's rejection of the story, after this attempt was approved. */
  reopened?: { person: string; reason: string; ciLog?: string };
}

interface FollowUpTask extends TaskProgress {
  attempt: Attempt;
}

export interface Evaluator extends FollowUpTask {
  kind: 'evaluator';
  verdict?: RecordedVerdict;
}

export interface Arbiter extends FollowUpTask {
  kind: 'arbiter';
  verdict?: RecordedVerdict;
}

export interface UnreviewedTask extends FollowUpTask {
  kind: 'delivery' | 'landing' | 'retro';
}

export type Task = Attempt | Evaluator | Arbiter | UnreviewedTask;

/** `runId` stored its bundle. Signed work also names the commit that was reviewed, and the run that stored its diff. */
export type SealedWork = Work & { runId: string; unsigned?: { commit: string; runId: string } };

export interface Decision extends Omit<RecordedVerdict, 'findings'> {
  by: 'arbitration' | 'gate' | 'person';
  person?: string;
  verified: boolean;
}

/** A run uses the agent `to`, at this index of its role's ladder, because the agent `from` is at a limit. */
export interface Failover {
  rung: number;
  from: string;
  to: string;
}

export interface Run {
  id: string;
  task: Task;
  /** The launcher that started it. */
  host: string;
  /** None where no agent runs. */
  rung?: Rung;
  failover?: Failover;
  /** Its share of the budget, which no other run may spend while it is open. */
  budgetUsd?: number;
  launchedAt: number;
  /** First the deadline to be claimed, then the deadline to end. */
  deadline: number;
  /** Set when the run missed its deadline and was asked to stop. */
  isOverdue?: true;
  /** Set when a note or an edit has outdated the run, and it was asked to stop. */
  stopReason?: string;
  claim?: { at: number; secretHash: string; terms: Terms; noteCount: number; allowances?: Allowances };
  /** Set once its builder has finished, before the gate runs. */
  built?: AgentOutcome;
  end?: RunEnd & { at: number };
}

/** `givenUp` means that the runner sent no result. `downtime` is when its machine slept, or its command was dead. */
export type RunEnd = AgentOutcome &
  Pick<RunResult, 'cutDiffBytes' | 'changedChecks' | 'downtime' | 'followed' | 'failure' | 'signed'> & {
    givenUp?: true;
  };

export type AgentOutcome = Pick<RunResult, 'costUsd' | 'isEstimate' | 'tokens' | 'model' | 'effort'> & {
  summary?: string;
};
