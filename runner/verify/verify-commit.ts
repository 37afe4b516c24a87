import { join } from 'node:path';
import type { VerifyRequest, VerifyStep } from '../../shared/schemas/runner/verify.ts';
import { hasCommit } from '../../shared/system/git-history.ts';
import type { RunContext } from '../context/run-context.ts';
import { openCheckWorkspace } from '../gate/checks.ts';
import { notRun } from '../gate/outcomes.ts';
import { fetchCommit } from '../git/fetch.ts';
import { remoteOf } from '../git/remote.ts';
import { openTrustedRepo, type TrustedRepo } from '../git/trusted-repo.ts';
import { runProofWithRetry } from '../proofs/run-with-retry.ts';

/** Runs a receipt's checks and then its proofs on its commit, each as the gate does. */
export async function* verifyCommit(run: RunContext, request: VerifyRequest): AsyncGenerator<VerifyStep> {
  const { commit, base, setup, services, checks, proofs } = request;
  const repo = await openRepo(run, request);
  // A shallow clone may lack the base. Scripts are still told the true one, so that one which needs it fails.
  const hasBase = await hasCommit(repo, base);
  const context = hasBase ? run : withBaseVariable(run, base);
  const underTest = { commit, base: hasBase ? base : commit, setup, services };
  const left = [...checks];
  let fault: string | undefined;
  {
    await using workspace = await openCheckWorkspace(context, repo, underTest);
    for await (const { result, missing } of workspace.run(checks)) {
      left.shift();
      yield { check: { ...result, ...(missing.length > 0 && { notes: missing }) } };
    }
    const { setupFault, setupMissing = [] } = workspace;
    fault = setupFault ? [setupFault, ...setupMissing].join('\n\n') : workspace.serviceFault();
  }
  if (fault) yield { fault: context.redactor.text(fault) };
  for (const check of left) yield { check: { run: check.run, ...notRun } };
  for (const proof of proofs) {
    const { outcome, output, seconds } = fault
      ? notRun
      : await runProofWithRetry(context, repo, underTest, proof.script);
    yield { proof: { ...proof, outcome, output, seconds } };
  }
}

const withBaseVariable = (run: RunContext, base: string): RunContext => ({
  ...run,
  async sandboxes() {
    const sandboxes = await run.sandboxes();
    return { ...sandboxes, open: (paths) => sandboxes.open({ ...paths, env: { ...paths.env, TRIBUNAL_BASE: base } }) };
  },
});

/** The commits come from the clone. Tags and submodules come from the story's repository, as they did for the gate. */
async function openRepo(context: RunContext, { source, clone, commit }: VerifyRequest): Promise<TrustedRepo> {
  const { folder, runEnvironment, signal } = context;
  const location = { folder: join(folder, 'trusted-repo'), cache: runEnvironment.folders.cache, signal };
  const repo = await openTrustedRepo(location, remoteOf(clone, undefined), source.base);
  if (commit !== source.base) await fetchCommit(repo, repo.remote, commit);
  return { ...repo, remote: remoteOf(source.repository, runEnvironment.gitToken) };
}
