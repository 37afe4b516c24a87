import type { RunContext } from '../context/run-context.ts';
import { isDiskFull } from '../jobs/classify-failure.ts';
import { excerptCheckOutput } from '../log/check-excerpt.ts';
import { excerptHeadAndTail } from '../log/head-and-tail.ts';
import { createRedactingWriter } from '../log/redact.ts';
import type { Sandbox, SandboxRefusal } from '../sandbox/sandbox.ts';
import { plainOutput, type ScriptKind, shellProgram } from './shell/shell-program.ts';

/**
 * Without `CI`, test runners accept a stray `.only`, write missing snapshots, or wait in watch mode. `setup` gets it too,
 * since pnpm and Yarn otherwise accept an outdated lock file.
 */
export const checkEnvironment = { CI: 'true' };

export interface ShellCommand {
  run: string;
  timeoutMinutes: number;
  env?: Record<string, string>;
  /** How much of its output to keep. */
  outputBytes: number;
  kind: Exclude<ScriptKind, 'service'>;
}

export interface CommandOutcome {
  /** How it failed, as the end of a sentence, such as "exited with 1". */
  fault?: string;
  /** The exit code, if the command failed by itself. */
  code?: number;
  output: string;
  refusals: SandboxRefusal[];
}

/** Runs `setup` or a check as untrusted code. Its output goes to the log, and an excerpt comes back. */
export async function runCommand(
  context: RunContext,
  sandbox: Pick<Sandbox, 'run'>,
  command: ShellCommand,
): Promise<CommandOutcome> {
  const { run, env, timeoutMinutes, outputBytes, kind } = command;
  if (await startsUnseenJob(command)) {
    context.log(`\n$ ${run}\n${unseenJobAdvice}\n`);
    return { output: unseenJobAdvice, refusals: [], fault: 'leaves a program running in the background' };
  }
  const excerpt = kind === 'check' ? excerptCheckOutput(outputBytes) : excerptHeadAndTail(outputBytes);
  // Secrets are redacted before the output is cut, or mixed with a service's, since either could split one.
  const { write, end } = createRedactingWriter(context.redactor, (text) => {
    context.log(text);
    excerpt.write(text);
  });
  const decoded =
    (decoder = new TextDecoder()) =>
    (chunk: Uint8Array) =>
      write(decoder.decode(chunk, { stream: true }));

  context.log(`\n$ ${run}\n`);
  const { signal } = context;
  const shell = await shellProgram(run, kind);
  const program = { ...shell, env, timeoutMs: timeoutMinutes * 60_000, signal };
  const exit = await sandbox.run({ ...program, onStdout: decoded(), onStderr: decoded() });
  signal.throwIfAborted();
  // A full disk is not the work's fault, so it must not cost a fix attempt.
  if (exit.code !== 0 && isDiskFull(context.folder)) throw new Error(`ENOSPC: ${run}`);
  if (exit.code !== 0) for (const refusal of exit.refusals.map(({ message }) => message)) write(`\n${refusal}`);
  end();

  const output = plainOutput(excerpt.end(exit.code === 0 && !exit.timedOut));
  const { code, refusals } = exit;
  if (exit.timedOut) return { output, refusals, fault: `did not end within ${timeoutMinutes} minutes` };
  if (exit.code === 0) return { output, refusals };
  return { output, refusals, code, fault: code === undefined ? 'was ended by a signal' : `exited with ${code}` };
}

const unseenJobAdvice =
  'What a command starts with "&" is stopped when that command ends. List a server under "services", or else wait for each job by its id, as with "wait $!".';

async function startsUnseenJob({ run, kind }: ShellCommand): Promise<boolean> {
  if (kind === 'reviewer' || !/(?<![&>])&(?![&>])/.test(run)) return false;
  const { endsWithJob, leavesJobRunning } = await import('./shell/background-jobs.ts');
  return kind === 'setup' ? leavesJobRunning(run) : endsWithJob(run);
}
