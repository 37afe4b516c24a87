import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '../../shared/schemas/limits.ts';
import type { RunResult } from '../../shared/schemas/runner/result.ts';
import type { ClaimedRun, RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import { storyIdOf } from '../../shared/schemas/story/ids.ts';
import { dropStoryEntries, trimCache } from '../../shared/system/cache-limit.ts';
import { discardFolder } from '../../shared/system/discard-folder.ts';
import { passwordIn } from '../../shared/system/secret-values.ts';
import { formatBytes } from '../../shared/text/format.ts';
import type { Launch } from '../api/launch.ts';
import type { RunApi } from '../api/run-api.ts';
import { prewarmTrigger } from '../api/warm-start.ts';
import type { JobContext } from '../context/run-context.ts';
import { watchForSleep } from '../context/watch-for-sleep.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { knownSecrets } from '../log/known-secrets.ts';
import { createRedactor, type Redactor } from '../log/redact.ts';
import { withSecretFormats } from '../log/redact-formats.ts';
import { openLog } from '../log/run-log.ts';
import { createPathShortener } from '../log/shorten-paths.ts';
import { keysOfAgents } from '../model-proxy/model-secrets.ts';
import type { Sandboxes } from '../sandbox/sandbox.ts';
import { classifyFailure } from './classify-failure.ts';
import { openRepoFor } from './open-repo.ts';

export interface RunConnection {
  launch: Launch;
  api: RunApi;
  /** Aborted, with the reason, when the work must stop. */
  work: AbortController;
  savingSignal: AbortSignal;
}

/** Executes a claimed run, reports its result even after an error, and removes its folder. */
export async function executeRun(claimedRun: ClaimedRun, connection: RunConnection) {
  const { source, runSpec, runEnvironment, prewarm } = claimedRun;
  const { launch, api, work, savingSignal } = connection;
  const keys = keysOfAgents('agent' in runSpec ? [runSpec.agent.agent] : [], runEnvironment);
  const secrets = knownSecrets(runEnvironment, [api.secret, launch.token, passwordIn(source.repository), ...keys]);
  const redactor = withSecretFormats(createRedactor(secrets));
  const shortenPaths = createPathShortener(runEnvironment.folders);
  const log = openLog(redactor, { upload: api.log, onError: (error) => work.abort(error) });
  const folder = join(runEnvironment.folders.runs, launch.runId);
  const result: RunResult = { report: '' };
  let sandboxes: Promise<Sandboxes> | undefined;
  let gateBeganAt: number | undefined;
  const prewarmAt = prewarmTrigger(api, prewarm);
  void prewarmAt('claim');
  const stopWatchingForSleep = watchForSleep();

  try {
    mkdirSync(folder, { recursive: true });
    await runJob(claimedRun, storyIdOf(launch.runId), {
      source,
      checks: checksOf(runSpec),
      isSubtask: isSubtask(runSpec),
      runEnvironment,
      api,
      secrets,
      addSecret(secret) {
        secrets.push(secret);
        Object.assign(redactor, withSecretFormats(createRedactor(secrets)));
      },
      redactor,
      folder: realpathSync(folder),
      signal: work.signal,
      savingSignal,
      log: log.write,
      record: (part) => Object.assign(result, part),
      async reportBuilt() {
        const built = redactAndLimit(result, redactor, shortenPaths);
        if (!built.failure) await api.built(built);
      },
      onGateStart() {
        gateBeganAt = Date.now();
        void prewarmAt('gate');
      },
      sandboxes() {
        sandboxes ??= import('../sandbox/open.ts').then(({ openSandboxes }) =>
          openSandboxes(runEnvironment, this.folder),
        );
        return sandboxes;
      },
    });
    // A stopped agent's failure does not say why it was stopped, and the abort reason does.
    if (result.failure) work.signal.throwIfAborted();
  } catch (error) {
    result.failure = classifyFailure(work.signal.reason ?? error, folder);
  }
  work.abort();
  result.gateMs = gateBeganAt && Math.max(0, Date.now() - gateBeganAt);
  result.downtime = stopWatchingForSleep();

  try {
    if (result.failure) log.write(`\n${result.failure.message}\n`);
    await log.close();
    await api.finish(redactAndLimit(result, redactor, shortenPaths));
    await prewarmAt('finish');
  } finally {
    // A sandbox that failed to open has already failed the run.
    await sandboxes?.then((opened) => opened.close()).catch(() => {});
    await discardFolder(folder);
    const { cacheGb, folders } = runEnvironment;
    if (runSpec.kind === 'deliver' && !result.failure) await dropStoryEntries(folders.cache, storyIdOf(launch.runId));
    // A command waits for its story's last runs to exit, and those are a review and a delivery.
    if (cacheGb !== undefined && 'gate' in runSpec) await trimCache(folders.cache, cacheGb * 2 ** 30);
  }
}

function checksOf(runSpec: RunSpec): string[] | undefined {
  if ('gate' in runSpec) return runSpec.gate.checks.map(({ run }) => run);
  return 'agent' in runSpec ? runSpec.agent.job.checks : undefined;
}

function isSubtask(runSpec: RunSpec): boolean {
  if ('agent' in runSpec) return !runSpec.agent.job.isRoot;
  // Only the root's gate has `skipChecks`.
  return 'gate' in runSpec && !runSpec.gate.skipChecks;
}

async function runJob({ runSpec, sharedCache: access }: ClaimedRun, storyId: string, run: JobContext): Promise<void> {
  await using sharedCache = access && (await import('../api/shared-cache.ts')).openSharedCache(access, run.api, run);
  const repo = await openRepoFor(run, runSpec, storyId, sharedCache);
  await runJobIn(repo, runSpec, run);
}

/** Each kind of run loads only its own code, which shortens the runner's start-up. */
async function runJobIn(repo: TrustedRepo, runSpec: RunSpec, run: JobContext): Promise<void> {
  if ('gate' in runSpec && runSpec.gate.snapshot)
    await (await import('../git/bundle.ts')).fetchInputs(repo, run.api, runSpec.gate.snapshot);
  switch (runSpec.kind) {
    case 'build':
      return (await import('./build.ts')).build(run, repo, runSpec);
    case 'adopt':
      return (await import('./adopt.ts')).adoptExistingWork(run, repo, runSpec);
    case 'gate':
      return (await import('./gate-work.ts')).rerunGate(run, repo, runSpec);
    case 'review':
      return (await import('./review.ts')).review(run, repo, runSpec);
    case 'update':
      return (await import('./update.ts')).update(run, repo, runSpec);
    case 'land':
      return (await import('./land.ts')).land(run, repo, runSpec);
    case 'sign':
      return (await import('./sign.ts')).sign(run, repo, runSpec);
    case 'deliver':
      return (await import('./deliver.ts')).deliver(run, repo, runSpec);
  }
}

const freeTextFields = new Set(['report', 'message', 'output', 'model', 'proof', 'problem']);
/** These may quote what a command printed. A proof, and the report that holds it, keep the paths that it ran with. */
const outputFields = new Set(['message', 'output', 'problem']);

function redactAndLimit(result: RunResult, redactor: Redactor, shortenPaths: (text: string) => string): RunResult {
  const text = JSON.stringify(result, (key, value) => {
    if ((key === 'notes' || key === 'messages') && value) return value.map(redactor.text);
    if (!freeTextFields.has(key) || typeof value !== 'string') return value;
    return outputFields.has(key) ? shortenPaths(redactor.text(value)) : redactor.text(value);
  });
  if (Buffer.byteLength(text) <= limits.resultBytes) return JSON.parse(text);
  const { costUsd, tokens, work } = result;
  const message = `The run's result is past the limit of ${formatBytes(limits.resultBytes)}. Report less.`;
  return { report: '', costUsd, tokens, work, failure: { kind: 'crash', message } };
}
