import type { CommitSpec } from '../../shared/schemas/runner/commit-style.ts';
import type { Job } from '../../shared/schemas/runner/job.ts';
import { lastSummaryIn } from '../agents/report-lines.ts';
import { runAgent } from '../agents/run-agent.ts';
import type { JobContext } from '../context/run-context.ts';
import { RunFailure } from '../context/run-failure.ts';
import { holdIfEnvironmentFails } from '../gate/environment-faults.ts';
import { ownGlobsOf, repositoryGlobsOf } from '../gate/inspection/protections.ts';
import { followLaterConfigs } from '../gate/later-config.ts';
import { findPeoplesChanges } from '../gate/peoples-changes.ts';
import { inheritedConflictsIn } from '../git/inherited-conflicts.ts';
import { fromBytePath, listPaths } from '../git/paths.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { createRedactingWriter } from '../log/redact.ts';
import { preparePrompt } from '../prompts/prepare-prompt.ts';
import { startServices } from '../services/start-services.ts';
import type { Checkout } from '../workspace/checkout.ts';
import { copiedFiles } from '../workspace/copied-files.ts';
import { refreshIndex } from '../workspace/git-state.ts';
import { recordSetupChanges } from '../workspace/seal.ts';
import { ignoredRootsSince, untrackedRoots } from '../workspace/untracked-files.ts';
import { openWorkspace } from '../workspace/workspace.ts';
import { gateWork } from './gate-work.ts';
import { saveWork } from './save-work.ts';
import { type BuildSpec, findStartingCommit, mergesBase } from './starting-commit.ts';

/** Runs setup and the builder, commits its files however it ended, and runs the gate if it finished. */
export async function build(run: JobContext, repo: TrustedRepo, runSpec: BuildSpec): Promise<void> {
  const {
    base,
    parent,
    commit: start,
    conflicts,
  } = await findStartingCommit(run.api, repo, runSpec, run.source.baseBranch);
  const inheritedConflicts = await inheritedConflictsIn(repo, start, conflicts);
  const isMerge = await mergesBase(repo, base, parent, runSpec.delivered);
  const onBranch = { commit: start, base, parent, isMerge };
  const byPeople = await findPeoplesChanges(repo, run.api, onBranch, runSpec.gate.deliveries ?? []);
  const { gateSpec } = await followLaterConfigs(repo, { base, byPeople }, runSpec.gate);
  const { setup, services, checks } = gateSpec;
  await using workspace = await openWorkspace(run, repo, { commit: start, base, setup });
  const { checkout, sandbox, sandboxPaths, fileRoot, setupFault, setupMissing } = workspace;
  await holdIfEnvironmentFails(run, repo, start, gateSpec, { setupFault, setupMissing, runs: [] });
  // On any other commit an agent may have broken setup, so the builder gets the chance to fix it.
  if (setupFault && start === repo.base) throw new RunFailure('crash', setupFault);
  if (checkout.isCopy) await refreshIndex(run, sandbox);
  const beforeServices = services && (await untrackedRoots(checkout));
  await using running = await startServices(run, workspace, setupFault ? [] : services);
  const serviceFault = running.fault();
  if (serviceFault) {
    await running[Symbol.asyncDispose]();
    await holdIfEnvironmentFails(run, repo, start, gateSpec, { serviceFault, runs: [] });
  }
  const traces = setup || services ? await recordSetupChanges(run, workspace, beforeServices) : undefined;

  const prepared = { setup, setupFault, services, serviceFault, copied: [...copiedFiles(run).keys()] };
  const protect = [...repositoryGlobsOf(gateSpec), ...ownGlobsOf(gateSpec)];
  const required = { checks: checks.map((check) => check.run), protect };
  const job: Job = { ...runSpec.agent.job, base, commit: start, conflicts, ...prepared, ...required };
  const isSandboxed = run.runEnvironment.sandboxMode.kind === 'sandbox';
  const { prompt } = await preparePrompt(runSpec.agent, { job, isSandboxed }, workspace);
  // A service's line must not land in the middle of a secret that the log has yet to redact.
  const { write: log, end: endLog } = createRedactingWriter(run.redactor, run.log);
  const started = Date.now();
  const turn = await runAgent({ ...run, log, agentSpec: runSpec.agent, job, prompt, sandbox, sandboxPaths, fileRoot });
  endLog();
  run.record(turn);
  // Nothing may still be running when the files are read.
  await running[Symbol.asyncDispose]();
  await sandbox.close();
  const { report, failure } = turn;

  const wasCutShort = Boolean(failure);
  const wasStopped = wasCutShort && run.signal.aborted;
  const commitSpec = withSummary(runSpec.commitSpec, run.redactor.text(lastSummaryIn(report)));
  const options = {
    sandboxPaths,
    setup: traces,
    base,
    parent,
    isMerge,
    rejected: runSpec.rejected?.base === base ? runSpec.rejected.input.commit : undefined,
    inheritedConflicts,
    commitSpec,
    wasCutShort,
    wasStopped,
  };
  const work = await saveWork(run, checkout, options);
  const isFinished = work && !failure && !(await isWaitingForOthers(report, job));
  if (isFinished) {
    await run.reportBuilt();
    await logIgnoredFiles(run, checkout, started);
  } else for (const fault of work?.leftOut ?? []) run.log(`\n${fault.message}\n`);
  await workspace.close();
  if (isFinished) await gateWork(run, repo, work, runSpec);
}

/** Most are build output, but a pattern such as `lib/` may also match new source files. */
async function logIgnoredFiles(run: JobContext, checkout: Checkout, since: number): Promise<void> {
  const paths = await ignoredRootsSince(checkout, since).catch(() => []);
  if (paths.length > 0)
    run.log(
      `\nThe builder wrote to ${listPaths(paths.map(fromBytePath))}. Git ignores that, so it is in the commit only if it was added with "git add -f".\n`,
    );
}

const withSummary = (spec: CommitSpec, summary: string): CommitSpec => ({
  ...spec,
  summaries: spec.summaries && [...spec.summaries, summary],
});

/** Whether the builder asked a question or spawned subtasks. The schemas are slow to load, so they load on demand. */
async function isWaitingForOthers(report: string, job: Job): Promise<boolean> {
  if (!/ask_user|spawn_subtask/.test(report)) return false;
  const { questions, subtasks } = (await import('../../shared/story/read-report.ts')).readReport(report, job);
  return questions.length > 0 || subtasks.length > 0;
}
