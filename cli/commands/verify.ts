import { mkdirSync, mkdtempSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type DataFolder, expectWritable, openDataFolder } from '../../local/data-folder.ts';
import { localSecrets } from '../../local/secrets.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { VerifyRequest, VerifyStep } from '../../shared/schemas/runner/verify.ts';
import { isStoryId } from '../../shared/schemas/story/ids.ts';
import { discardFolder } from '../../shared/system/discard-folder.ts';
import { count, shortCommit } from '../../shared/text/format.ts';
import { dataFolder } from '../connection.ts';
import { exitCodes } from '../exit-codes.ts';
import type { Flags } from '../flags.ts';
import { stopSignals } from '../interruption.ts';
import { assertSandboxInstalled, whyNoSandbox } from '../machine/sandbox.ts';
import { startRunnerProgram } from '../runner-program.ts';
import { statusMarks } from '../terminal/format.ts';
import { indentDetail } from '../terminal/layout.ts';
import { paint, paragraphs, print, printResult, printStderr } from '../terminal/output.ts';
import { renderCheck, renderProof } from '../terminal/review.ts';
import { sanitizeView } from '../terminal/text.ts';
import { type Subject, savedReceiptSubject, storySubject } from '../verify/subjects.ts';

export async function verify(name: string, flags: Flags): Promise<void> {
  const isFile =
    !isStoryId(name) && (name.endsWith('.json') || statSync(name, { throwIfNoEntry: false })?.isDirectory() === false);
  const folder = expectWritable(openDataFolder(dataFolder(flags)));
  mkdirSync(folder.runs, { recursive: true });
  await using held = new AsyncDisposableStack();
  const scratch = held.adopt(mkdtempSync(join(folder.runs, 'verify-')), discardFolder);

  const subject = await (isFile ? savedReceiptSubject(name, flags) : storySubject(name, flags, scratch));
  const request = await requestFor(subject, folder, scratch, flags);
  const noSandbox = isFile && whyNoSandbox(false);
  if (noSandbox) throw new Refusal('invalid', `A saved receipt runs only in the sandbox. ${noSandbox}`);
  if (request.runEnvironment.sandboxMode.kind !== 'none') assertSandboxInstalled();
  else if (flags.sandbox)
    printStderr('Note: this story was submitted with --no-sandbox, so it runs without the sandbox.');

  const { storyId, commit } = subject.evidence;
  const what = `${count(request.checks.length, 'check')} and ${count(request.proofs.length, 'proof')}`;
  (flags.json ? printStderr : print)(`Running ${what} on ${shortCommit(commit)}.`);
  const steps = await runSteps(request, flags);
  const checks = steps.flatMap((step) => ('check' in step ? step.check : []));
  const proofs = steps.flatMap((step) => ('proof' in step ? step.proof : []));
  const fault = steps.find((step) => 'fault' in step)?.fault ?? null;
  const failures = [...checks, ...proofs].filter(({ outcome }) => outcome === 'failed').length;
  const ok = !fault && failures === 0;
  if (!ok) process.exitCode = exitCodes.rejected;

  const lacksAllowances = (isFile || flags.url) && !flags.config;
  printResult(flags, { ok, storyId, commit, fault, checks, proofs }, () => {
    if (ok && steps.length === 0)
      return '\nThe receipt has no check and no proof. Its work was judged by reading alone.';
    if (ok) return `\n${statusMarks.good} ${paint.bold(`${what} passed.`)}`;
    return paragraphs(
      `\n${statusMarks.bad} ${paint.bold(fault ? 'Setup or a service failed.' : `${failures} of ${steps.length} failed.`)}`,
      lacksAllowances &&
        "No config applied. If the scripts need one's variables, hosts or files, read them, and then pass --config.",
    );
  });
}

/** The run has a cache of its own, so it takes nothing from an earlier run, and leaves nothing for a story's. */
async function requestFor(
  { evidence, source, clone, allowances }: Subject,
  folder: DataFolder,
  scratch: string,
  flags: Flags,
): Promise<VerifyRequest> {
  const { provide } = localSecrets(folder, { config: Config.parse({}), isSandboxed: flags.sandbox }, process.env);
  const folders = { runs: join(scratch, 'runs'), cache: join(scratch, 'cache') };
  const runEnvironment = { ...(await provide({ source, allowances, delivers: false })), folders };
  const { commit, base, setup, services, checks, proofs } = evidence;
  return { runEnvironment, source, clone, commit, base, setup: setup ?? undefined, services, checks, proofs };
}

async function runSteps(request: VerifyRequest, { json }: Flags): Promise<VerifyStep[]> {
  const program = startRunnerProgram<VerifyStep>('verify', request);
  for (const signal of stopSignals) process.on(signal, program.stop);
  const steps: VerifyStep[] = [];
  for await (const step of program.lines()) {
    steps.push(step);
    if (!json) print(renderStep(sanitizeView(step)));
  }
  const { stderr, hasFailed } = await program.ended;
  if (hasFailed) throw new Error(`The commit could not be verified. ${stderr.trim()}`);
  return steps;
}

function renderStep(step: VerifyStep): string {
  if ('fault' in step) return `  ${statusMarks.bad} setup\n${indentDetail(step.fault)}`;
  return 'check' in step ? renderCheck(step.check) : renderProof(step.proof);
}
