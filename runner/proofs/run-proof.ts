import { limits } from '../../shared/schemas/limits.ts';
import type { RunContext } from '../context/run-context.ts';
import type { Program, Sandbox } from '../sandbox/sandbox.ts';
import { type CommandOutcome, checkEnvironment, runCommand } from '../workspace/run-command.ts';

export interface ProofOutcome extends CommandOutcome {
  /**
   * Whether the script itself is at fault, so that it shows nothing about the code: it is not valid shell, it names a
   * missing program, or it did not end. `fault` then says which.
   */
  cannotRun: boolean;
}

export const maxProofOutputBytes = 4096;

/** The shell puts this name before its own complaints, which tells them from those of a shell that the code starts. */
const scriptName = 'proof';
const shellComplaint = new RegExp(
  `^${scriptName}: (?:(?:line )?\\d+: |(?=\\S+: ))(.*(?:not found|syntax error|illegal option|bad substitution|unexpected operator|missing .?\\]).*)`,
  'im',
);

/** With these, a shell says that it could not find or start a program. */
const notStartedCodes = [126, 127];

/**
 * Runs a proof's script once, in /bin/sh at the repository's root, with `CI=true`. A script of several
 * lines stops at its first line that fails. It has passed if the outcome has no `fault`.
 */
export async function runProof(
  context: RunContext,
  workspace: Pick<Sandbox, 'run'>,
  proof: string,
  outputBytes = maxProofOutputBytes,
): Promise<ProofOutcome> {
  const command = {
    run: proof,
    env: checkEnvironment,
    timeoutMinutes: limits.proofMinutes,
    outputBytes,
    kind: 'reviewer',
  } as const;
  const shellWith = (...options: string[]) => ({
    run: (program: Program) => workspace.run({ ...program, args: [...options, ...program.args, scriptName] }),
  });
  // A shell finds a syntax error only when it reaches that line, and an earlier line may fail first.
  const parsed = await runCommand({ ...context, log() {} }, shellWith('-n'), command);
  if (parsed.fault) return { ...parsed, fault: 'is not a valid script for /bin/sh', cannotRun: true };

  const outcome = await runCommand(context, shellWith(), command);
  const { fault, code, output } = outcome;
  const complaint = shellComplaint.exec(output)?.[1];
  if (complaint) return { ...outcome, fault: `could not run a command (${complaint})`, cannotRun: true };
  return { ...outcome, cannotRun: Boolean(fault) && (code === undefined || notStartedCodes.includes(code)) };
}
