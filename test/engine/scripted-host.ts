import { hash, randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type LocalHost, openLocalHost } from '../../local/host.ts';
import type { Repositories } from '../../shared/engine/ports.ts';
import type { RunnerCredentials } from '../../shared/engine/runner-api.ts';
import { Config, type ConfigFile } from '../../shared/schemas/config/config.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { RunResult } from '../../shared/schemas/runner/result.ts';
import type { RunEnvironment, RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import { baseCommit, succeed } from '../story/results.ts';

export type Script = (
  runSpec: RunSpec,
  caller: RunnerCredentials,
  runEnvironment: RunEnvironment,
) => RunResult | Promise<RunResult>;

export interface ScriptedOptions {
  script?: Script;
  config?: ConfigFile;
  dataDir?: string;
  isSandboxed?: boolean;
  isServer?: boolean;
  variables?: Record<string, string>;
  branches?(): Promise<Map<string, string>>;
  findLanding?: Repositories['findLanding'];
  /** Called once a run's result is acknowledged. */
  onFinished?(runId: string): void;
}

/** The real local host and store, with runners that are function calls and a repository that is only a name. */
export function openScriptedHost({
  script = (runSpec, { runId }) => succeed(runSpec, runId),
  config,
  variables = {},
  isSandboxed = false,
  isServer,
  onFinished,
  branches,
  findLanding,
  dataDir = mkdtempSync(join(tmpdir(), 'tribunal-')),
}: ScriptedOptions = {}) {
  const errors: unknown[] = [];
  const alive = new Set<string>();

  async function run(runId: string, token: string) {
    const caller = { runId, secret: randomUUID() };
    const { runSpec, runEnvironment } = await host.engine.runs.claim(runId, {
      token,
      secretHash: hash('sha256', caller.secret),
    });
    const result = await script(runSpec, caller, runEnvironment);
    if (alive.has(runId)) await host.engine.runs.finish(caller, result);
    onFinished?.(runId);
  }

  const host: LocalHost = openLocalHost({
    dataDir,
    config: Config.parse({ agent: 'claude', defaults: { repository: '/repository' }, ...config }),
    isSandboxed,
    isServer,
    variables,
    onError: (error) => errors.push(error),
    repositories: {
      branches,
      findLanding,
      pin: async ({ repository, from }) => ({ source: { repository, base: baseCommit, baseBranch: 'main' }, from }),
    },
    launcher: ({ reap }) => {
      const end = async (runId: string) => {
        if (alive.delete(runId)) await reap(runId, { kind: 'interrupted', message: 'Stopped.' });
      };
      return {
        name: randomUUID().slice(0, 8),
        async launch(runId, token) {
          if (alive.has(runId)) return undefined;
          alive.add(runId);
          run(runId, token)
            .catch((error) => error instanceof Refusal || errors.push(error))
            .finally(() => alive.delete(runId));
          return undefined;
        },
        stop: ({ id }) => end(id),
        status: async ({ id }) => (alive.has(id) ? 'alive' : 'unknown'),
        close: async () => void (await Promise.all([...alive].map(end))),
      };
    },
  });
  return { ...host, dataDir, errors, alive };
}
