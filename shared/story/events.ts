import type { NoteEffect } from '../schemas/api/note.ts';
import type { StoryStatus } from '../schemas/api/views.ts';
import type { Role } from '../schemas/config/agent.ts';
import type { Allowances } from '../schemas/config/allowances.ts';
import type { CommitStyle } from '../schemas/runner/commit-style.ts';
import type { Lesson, RecordedVerdict, SpawnedSubtask } from '../schemas/runner/report.ts';
import type { Source } from '../schemas/runner/run-spec.ts';
import type { Delivery, Gate, Work } from '../schemas/runner/work.ts';
import type { Policy } from '../schemas/story/policy.ts';
import type { StoryFile } from '../schemas/story/story-file.ts';
import type { AfterEvent } from './after/events.ts';
import type { LandingEvent, LandingTaskEvent } from './landing/events.ts';
import type { PlanEvent, PlanInput } from './plan/events.ts';
import type {
  AgentOutcome,
  Decision,
  EarlierStory,
  EditableTerms,
  Failover,
  RepositoryTerms,
  RunEnd,
  Story,
} from './state.ts';

// Events are the stored format: every later release must fold what an earlier one wrote.

export interface StorySubmitted {
  type: 'story_submitted';
  storyId: string;
  file: StoryFile;
  policy: Policy;
  roles: Record<string, Role>;
  unusedEvaluators?: Story['unusedEvaluators'];
  /** Format 1 has neither field: its `file` holds the config's checks and globs. */
  repositoryTerms?: RepositoryTerms;
  allowances?: Allowances;
  source: Source;
  from?: string;
  snapshot?: Story['snapshot'];
  pastReview?: Story['pastReview'];
  branch: string;
  commitStyle?: CommitStyle;
  after?: EarlierStory[];
  /** Set if this journal plans a story, and builds nothing. */
  plan?: PlanInput;
  isTrial?: true;
  person: string;
}

export type StoryEvent =
  | StorySubmitted
  | AfterEvent
  | LandingEvent
  | PlanEvent
  | { type: 'status_changed'; status: StoryStatus }
  /** Format 1 has no `skipChecks`, `protect` or `allowSecrets` here, since they could not be edited. `tasks` is here only if it changed. */
  | { type: 'story_edited'; terms: EditableTerms; person: string }
  /** It makes a new revision of the terms, as an edit does. */
  | { type: 'proof_dropped'; number: number; person: string; reason?: string }
  | { type: 'story_configured'; allowances?: Allowances; roles?: Record<string, Role>; person: string }
  | { type: 'repository_moved'; repository: string; person: string }
  | { type: 'story_accepted'; person: string; reason?: string }
  | { type: 'rejection_key_used'; key: string }
  | { type: 'keys_used'; keys: string[] }
  | { type: 'issue_closed' | 'issue_hold_cleared'; person: string }
  /** `about` is the attempt that the note is for, unless it is for the whole story. */
  | { type: 'note_added'; origin: string; text: string; person: string; about?: string; effects?: NoteEffect[] }
  | { type: 'budget_granted'; runs: number; usd: number; person: string }
  | { type: 'branch_changed'; branch: string }
  | { type: 'announcement_started'; audience: string; until: number }
  | { type: 'announced'; audience: string; news: string[] };

export type TaskEvent =
  /** With `pause`, no story may start that agent before `until`, and this task may go on with another. */
  | { type: 'task_queued'; taskId: string; pause?: { agent: string; until: number } }
  | { type: 'task_blocked' | 'task_completed' | 'task_failed'; taskId: string }
  /** `pauses` names an agent that no story may start before `until`. `resumes` ends that pause. */
  | { type: 'task_delayed'; taskId: string; until: number; reason: string; pauses?: string }
  | { type: 'task_retried'; taskId: string; person: string; resumes?: string }
  /** Also cancels the subtree and reviewers, and the position unless the attempt is `replaced`. */
  | { type: 'task_cancelled'; taskId: string; person?: string; replaced?: true }
  | { type: 'question_asked'; taskId: string; question: string }
  | { type: 'question_answered'; taskId: string; answer: string; person: string }
  | { type: 'subtasks_spawned'; taskId: string; subtasks: SpawnedSubtask[] }
  /** A fix attempt takes the rejected commit as its finished work, so only the gate runs. */
  | { type: 'work_reused'; taskId: string }
  | { type: 'task_ready'; taskId: string; gate: Gate };

/** The review and what follows it. `taskId` is the attempt, except where a follow-up task reports its result. */
export type ReviewEvent =
  | LandingTaskEvent
  | { type: 'review_started'; taskId: string; evaluators: string[] }
  | { type: 'eval_verdict'; taskId: string; verdict: RecordedVerdict }
  | { type: 'verdict_reported'; taskId: string; verdict: RecordedVerdict }
  | { type: 'arbitration_decided'; taskId: string; decision: Decision }
  /** With `ciLog`, the repository's CI sent it back, and all its text is untrusted. */
  | { type: 'story_rejected'; taskId: string; person: string; reason: string; ciLog?: string }
  | { type: 'delivered'; taskId: string; delivery: Delivery }
  | { type: 'lessons_proposed'; taskId: string; lessons: Lesson[] }
  | { type: 'fixes_allowed'; taskId: string; count: number; person?: string }
  | {
      type: 'arbiter_spawned' | 'fix_spawned' | 'override_spawned' | 'delivery_spawned' | 'retro_spawned';
      taskId: string;
    };

export type RunEvent =
  | {
      type: 'run_launched';
      taskId: string;
      runId: string;
      host: string;
      deadline: number;
      budgetUsd?: number;
      failover?: Failover;
    }
  | { type: 'run_claimed'; taskId: string; runId: string; secretHash: string; deadline: number }
  | { type: 'work_sealed'; taskId: string; runId: string; work: Work; kept: boolean }
  | { type: 'run_overdue'; taskId: string; runId: string; deadline: number }
  | { type: 'run_stop_requested'; taskId: string; runId: string; reason: string }
  | ({ type: 'build_finished'; taskId: string; runId: string } & AgentOutcome)
  | ({ type: 'run_ended'; taskId: string; runId: string } & RunEnd);

export type Event = StoryEvent | TaskEvent | ReviewEvent | RunEvent;

/** One step of a story, written whole or not at all. Entries are numbered from 1, without gaps. */
export interface JournalEntry {
  number: number;
  at: number;
  events: Event[];
}
