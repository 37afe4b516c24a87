import type { Effort } from '../config/agent.ts';
import type { ProposedStory } from '../story/proposal.ts';
import type { Service } from '../story/story-file.ts';
import type { LastingProof } from './proof.ts';
import type { NumberedFinding, Ruling } from './report.ts';
import type { Gate } from './work.ts';

export interface RuledFinding extends NumberedFinding {
  ruling?: Pick<Ruling, 'upheld' | 'reason'>;
  /** The id of the finding that the arbiter merged this one into. A job lists it only in that one's `duplicates`. */
  duplicateOf?: string;
  /** In a job: the findings that the arbiter merged into this one, each with its own proof. */
  duplicates?: Pick<NumberedFinding, 'id' | 'evaluator' | 'proof' | 'replay' | 'proofProblem'>[];
}

export interface EarlierRound {
  attempt: number;
  by: 'arbitration' | 'gate' | 'person';
  reasoning: string;
  findings: RuledFinding[];
}

export interface Answer {
  /** An agent's question or, for a note, a line that says who wrote it. */
  question: string;
  answer: string;
  /** Set for a note: its author, and the name of the subtask that it is about. */
  note?: { person: string; task?: string };
}

/** What a planner has besides the request, which is its job's `spec`. */
export interface Planning {
  /** The address of the issue that the request is from. */
  issue?: string;
  /** The story that it proposed before the job's `answers` were given. */
  draft?: ProposedStory;
  hasSetup: boolean;
  /** Its earlier questions that are still open. */
  openQuestions: string[];
}

/** An agent's task, as the file that TRIBUNAL_JOB names. It holds only what the role may see. */
export interface Job {
  role: string;
  /** Of the builder position that it works on or reviews. */
  name: string;
  attempt: number;
  spec: string;
  /** For the root, the spec. */
  instructions: string;
  /** Who wrote the instructions, criteria and checks of this position. */
  plannedBy: 'person' | 'agent';
  isRoot: boolean;
  acceptanceCriteria: string[];
  /** `story` for a subtask that is judged on the story's criteria, some of which may belong to other parts. */
  criteriaOf: 'task' | 'story';
  checks: string[];
  /** The earlier reviews' proofs that the gate runs after the checks. Absent when there are none. */
  proofs?: LastingProof[];
  /** The proofs that a person has dropped as wrong or outdated. No gate runs them. */
  droppedProofs?: (LastingProof & { reason?: string })[];
  protect: string[];
  /** The diff under review. For a builder, `commit` is where its workspace starts. */
  base: string;
  commit: string;
  /** For a fix attempt: why the attempt before was rejected. */
  rejection?: string;
  /** For a fix attempt, those that were upheld; for an arbiter, the panel's. */
  findings: RuledFinding[];
  /** For an evaluator: the names of all the evaluators of this attempt. */
  panel?: string[];
  /** For an arbiter. */
  verdicts: { evaluator: string; approved: boolean; reasoning: string }[];
  /** Its finished subtasks, and cancelled ones at any depth. Reviewers get no summaries. */
  subtasks: { name: string; state: 'COMPLETED' | 'CANCELLED'; summary?: string }[];
  /** The criteria of its verified subtasks, at any depth. Absent if they have none of their own. */
  subtaskCriteria?: string[];
  conflicts: string[];
  /** For the fix of an update, and its review: the files that conflicted, and the messages of the target's commits. */
  merge?: { target: string; conflicts: string[]; messages: string[] };
  /** Every answer in the story, whichever task asked. */
  answers: Answer[];
  /** For reviewers. */
  gate?: Gate;
  earlierRounds: EarlierRound[];
  rejectedCommit?: string;
  /** Why the previous run did not count or what its commit left out, and whether its work was kept. */
  lastRun?: { reason: string; workKept: boolean };
  /** The command that runs before a builder, and again before the checks. */
  setup?: string;
  /** For a builder: how `setup` failed on the work so far. The builder must fix it. */
  setupFault?: string;
  /** The programs that stay up for a builder, and again for the checks. */
  services?: Service[];
  /** For a builder: how a service failed on the work so far. The builder must fix it. */
  serviceFault?: string;
  /** For a builder: the ignored files that were copied from the user's clone. */
  copied?: string[];
  /** How many subtasks a builder may still spawn, the limit behind that number, and the names in use. */
  spawning: { room: number; limit: string; taken: string[] };
  /** The model that the ladder names for this run, and how hard it should think. */
  model?: string;
  effort?: Effort;
  /** The most that this run should spend. The retro has no limit. */
  budgetUsd?: number;
  /** For the retro: the story's receipt, as Markdown. */
  receipt?: string;
  /** For the retro: the settings that lessons add to, as the repository's config has them now. */
  config?: object;
  /** For the retro: what earlier retros proposed, and that config lacks. */
  earlierLessons?: { setting: string; lesson: string }[];
  /** For the planner. */
  planning?: Planning;
}
