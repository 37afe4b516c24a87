import type { RunResult } from '../../shared/schemas/runner/result.ts';
import type { RunEnvironment, Source } from '../../shared/schemas/runner/run-spec.ts';
import type { RunApi } from '../api/run-api.ts';
import type { Redactor } from '../log/redact.ts';
import type { Sandboxes } from '../sandbox/sandbox.ts';

/** What is needed to run untrusted code and to log its output. */
export interface RunContext {
  source: Source;
  /** The commands of the checks. A workspace gets the branches that they name. */
  checks?: string[];
  /** Whether the work is a subtask's, whose base is other unfinished work and no commit of the target. */
  isSubtask?: boolean;
  runEnvironment: RunEnvironment;
  /** The run's temporary folder, which is removed when the run ends. */
  folder: string;
  /** Loads the sandbox code on the first call. */
  sandboxes(): Promise<Sandboxes>;
  log(text: string): void;
  redactor: Redactor;
  signal: AbortSignal;
}

/** The context of a job, which can also call the API and record results. */
export interface JobContext extends RunContext {
  api: RunApi;
  secrets: string[];
  /** For a secret that the run gets after its claim. */
  addSecret(secret: string): void;
  /** Aborts some time after `signal`, so that a stopped builder's work can still be saved. */
  savingSignal: AbortSignal;
  onGateStart(): void;
  /** Records part of the result as soon as it is known, so that a later failure loses no cost or work. */
  record(part: Partial<RunResult>): void;
  /** Sends the result so far as a finished build, so that the build survives if this runner dies. */
  reportBuilt(): Promise<void>;
}
