import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { limits } from '../../shared/schemas/limits.ts';
import type { Service } from '../../shared/schemas/story/story-file.ts';
import { lock, tryLock } from '../../shared/system/file-lock.ts';
import { clip } from '../../shared/text/sanitize.ts';
import type { RunContext } from '../context/run-context.ts';
import { RunFailure } from '../context/run-failure.ts';
import { hasOwnLoopback } from '../sandbox/reach.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { plainOutput, shellProgram } from '../workspace/shell/shell-program.ts';
import { followOutput } from './service-output.ts';

type ProgramRunner = Pick<Sandbox, 'run' | 'start'>;

export interface RunningServices extends AsyncDisposable {
  /** How a service failed to become ready, or has since exited, with its log. */
  fault(): string | undefined;
}

const readyPollMs = 100;
/** One try of `ready` that hangs must not use up the whole limit. */
const maxTryMs = 30_000;

/** Starts each service once the one before it is ready. They run until the result is disposed of. */
export async function startServices(
  context: RunContext,
  workspace: ProgramRunner,
  services: Service[] = [],
): Promise<RunningServices> {
  await using stack = new AsyncDisposableStack();
  if (services.length > 0 && !hasOwnLoopback(context)) stack.use(await lockSharedPorts(context));
  if (!hasOwnLoopback(context) || forwardsPorts(context)) {
    for (const service of services) await expectNotRunning(context, workspace, service);
  }
  const started: RunningServices[] = [];
  const fault = () => started.map((each) => each.fault()).find(Boolean);
  for (const [index, service] of services.entries()) {
    if (!fault()) started.push(stack.use(await startService(context, workspace, service, `service ${index + 1}`)));
  }
  const kept = stack.move();
  return { fault, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

const forwardsPorts = ({ runEnvironment: { sandboxMode } }: RunContext) =>
  sandboxMode.kind === 'sandbox' && Boolean(sandboxMode.allow.ports?.length);

/** Workspaces that share a loopback share its ports, so only one of them has services at a time. */
async function lockSharedPorts({ log, signal }: RunContext): Promise<Disposable> {
  const file = join(tmpdir(), `tribunal-services-${process.getuid?.()}.lock`);
  const turn = tryLock(file);
  if (turn) return turn;
  log("\nWaiting for another run's services to stop, since these runs share this machine's ports.\n");
  return lock(file, signal);
}

/** If another program answers `ready`, the checks would test that program. */
async function expectNotRunning(context: RunContext, workspace: ProgramRunner, { ready }: Service): Promise<void> {
  const testsNothing = /^(true|sleep [\d.]+)$/.test(ready);
  if (testsNothing || !(await runReadyCommand(context, workspace, ready, maxTryMs)).isReady) return;
  throw new RunFailure(
    'unusable',
    `"${ready}" passes before its service has started, so another program on this machine may be answering it. ` +
      'Stop that program, or change services: use another port, and a ready command that only this service passes.' +
      (forwardsPorts(context) ? " A service's own port must not be in sandbox.ports." : ''),
  );
}

async function startService(
  context: RunContext,
  workspace: ProgramRunner,
  { run, ready, timeoutMinutes = limits.serviceMinutes }: Service,
  name: string,
): Promise<RunningServices> {
  context.log(`\nStarting ${name}:\n$ ${run.trim()}\n`);
  await using stack = new AsyncDisposableStack();
  const running = await workspace.start(await shellProgram(run, 'service'));
  running.stdin.end();
  const output = followOutput(context, name, [running.stdout, running.stderr]);
  let problem: string | undefined;
  let isStopping = false;
  const exited = Promise.all([running.exit, output.ended]).then(
    ([{ code, refusals }]) => {
      if (isStopping) return;
      const how = code === undefined ? 'was ended by a signal' : `exited with ${code}`;
      const advice = code === 0 ? ['A service must stay in the foreground.'] : refusals.map(({ message }) => message);
      problem ??= [`${how}.`, ...advice].join(' ');
      context.log(`\n[${name}] It ${how}.\n`);
    },
    (error: Error) => {
      problem ??= `was lost: ${error.message}`;
    },
  );
  stack.defer(async () => {
    isStopping = true;
    await running.stop();
    await exited;
  });

  const deadline = Date.now() + timeoutMinutes * 60_000;
  while (!problem) {
    const timeoutMs = Math.min(maxTryMs, Math.max(readyPollMs, deadline - Date.now()));
    const { isReady, said } = await runReadyCommand(context, workspace, ready, timeoutMs);
    if (isReady) break;
    if (Date.now() >= deadline)
      problem ??= `was not ready within ${timeoutMinutes} minutes (timeoutMinutes). "${ready}" still fails. ${said}`;
    else await delay(readyPollMs, undefined, { signal: context.signal });
  }

  const kept = stack.move();
  return {
    fault: () =>
      problem &&
      `The service ${problem.trim()}\n\n$ ${clip(run.trim(), 1000)}\n${output.tail() || '(It printed nothing.)'}`,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

async function runReadyCommand(
  { signal, redactor }: RunContext,
  workspace: ProgramRunner,
  ready: string,
  timeoutMs: number,
) {
  let said = '';
  const keep = (chunk: Uint8Array) => {
    if (said.length < 64 * 1024) said += Buffer.from(chunk).toString();
  };
  const { code } = await workspace.run({
    ...(await shellProgram(ready, 'service')),
    timeoutMs,
    signal,
    onStdout: keep,
    onStderr: keep,
  });
  signal.throwIfAborted();
  return { isReady: code === 0, said: clip(plainOutput(redactor.text(said)), 500) };
}
