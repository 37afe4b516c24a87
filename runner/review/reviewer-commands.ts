import { limits } from '../../shared/schemas/limits.ts';
import type { RunContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import {
  inputsOfSide,
  openScratchWorkspace,
  type ScratchInputs,
  type ScratchWorkspace,
} from '../proofs/scratch-workspace.ts';
import { checkEnvironment, runCommand } from '../workspace/run-command.ts';
import type { CommandAnswer, Side } from './calls.ts';

const maxOutputBytes = 20 * 1024;

/** Runs a reviewer's commands, one at a time. The workspaces of the change and the base are made on first use, and keep their files. */
export function openReviewerCommands(context: RunContext, repo: TrustedRepo, change: ScratchInputs) {
  const workspaces = new Map<Side, ScratchWorkspace>();
  /** The sides on which a service fails even in a new workspace. */
  const failedWhenNew = new Set<Side>();

  async function open(side: Side): Promise<ScratchWorkspace> {
    const workspace = await openScratchWorkspace(context, repo, inputsOfSide(change, side));
    workspaces.set(side, workspace);
    return workspace;
  }

  async function discard(side: Side): Promise<void> {
    await workspaces.get(side)?.[Symbol.asyncDispose]();
    workspaces.delete(side);
  }

  /** `call` ends when this command is cancelled. Setup goes on then, since later commands need it. */
  async function run(call: RunContext, side: Side, command: string, note?: string): Promise<CommandAnswer> {
    const used = workspaces.get(side);
    const workspace = used ?? (await open(side));
    await using services = await workspace.useServices();
    const serviceFault = services.fault();
    if (serviceFault && used && !failedWhenNew.has(side)) {
      await services[Symbol.asyncDispose]();
      await discard(side);
      return await run(
        call,
        side,
        command,
        'A service had stopped working, so this is a new workspace, without your files.',
      );
    }
    if (serviceFault) failedWhenNew.add(side);
    call.signal.throwIfAborted();
    context.log(`\nRunning a reviewer's command on the ${side}.\n`);
    const settings = { env: checkEnvironment, timeoutMinutes: limits.proofMinutes, outputBytes: maxOutputBytes };
    const { fault, code, output } = await runCommand(call, workspace, { run: command, kind: 'reviewer', ...settings });
    const warnings = [note, !used && workspace.setupFault, !used && serviceFault].filter(Boolean);
    const parts = [
      ...warnings.map((text) => `[${text}]`),
      output.trimEnd(),
      `[The command ${fault ?? 'exited with 0'}.]`,
    ];
    return { text: parts.filter(Boolean).join('\n'), exitCode: fault ? (code ?? 1) : 0 };
  }

  return {
    run,
    async close(): Promise<void> {
      for (const side of workspaces.keys()) await discard(side);
    },
  };
}
