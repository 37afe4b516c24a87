import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { removeFolder } from '../../runner/workspace/folders.ts';
import type {
  AgentSpec,
  CommitInput,
  GateSpec,
  RunEnvironment,
  RunSpec,
  Source,
} from '../../shared/schemas/runner/run-spec.ts';
import { resolveCheck } from '../../shared/schemas/story/policy.ts';
import type { CheckEntry } from '../../shared/schemas/story/story-file.ts';
import { type RunRecord, standInForApi } from './run-api-stand-in.ts';

const runnerProgram = resolve('dist/runner.js');
export const branch = 'tribunal/story';

/** A shell command that makes one of the agent's calls. */
export const call = (tool: string, input: object) =>
  `echo '${JSON.stringify({ tool, ...input })}' >> "$TRIBUNAL_REPORT"`;

type BuildOptions = Partial<Omit<GateSpec, 'checks'>> &
  Partial<Pick<Extract<RunSpec, { kind: 'build' }>, 'baseInputs' | 'inputs' | 'delivered' | 'adopted'>> & {
    checks?: CheckEntry[];
    timeoutMinutes?: number;
  };

export type Stage = Awaited<ReturnType<typeof stage>>;
export type Finished = Awaited<ReturnType<Stage['build']>>;

/**
 * A user's repository, made by the script and then committed, with the built runner to work on it. `env` is the whole
 * of the runner's environment.
 */
export async function stage(script = 'echo one > a.txt', init = 'git init -qb trunk') {
  if (!existsSync(runnerProgram)) throw new Error('Run "npm run build" first.');
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tribunal-runner-')));
  onTestFinished(() => removeFolder(root));
  const [repository, home] = [join(root, 'repository'), join(root, 'home')];
  for (const folder of [repository, home]) mkdirSync(folder);
  const person = { GIT_AUTHOR_NAME: 'User', GIT_COMMITTER_NAME: 'User', EMAIL: 'user@example.com' };
  const userEnv = { PATH: process.env.PATH, HOME: home, ROOT: root, GIT_CONFIG_NOSYSTEM: '1' };
  /** Runs a script as the user, in their repository. */
  const sh = (script: string) =>
    execFileSync('sh', ['-ec', script], {
      cwd: repository,
      env: { ...userEnv, ...person },
      stdio: 'pipe',
      maxBuffer: 2 ** 28,
    })
      .toString()
      .trim();
  sh(`${init}\n${script}\ngit add -A\ngit -c gc.auto=0 commit -q --allow-empty -m Base`);

  const api = await standInForApi();
  const source: Source = { repository, base: sh('git rev-parse HEAD') };
  const env: Record<string, string> = { ...userEnv };
  const folders = { runs: join(root, 'runs'), cache: join(root, 'cache') };
  const runEnvironment: RunEnvironment = {
    sandboxMode: { kind: 'none' },
    folders,
    variables: {},
    env: ['ROOT'],
    setupEnv: [],
    prices: {},
  };

  function launch(
    runSpec: RunSpec,
    { args = [] as string[], id = `0123456789ab-0-1_${api.runs.size + 1}`, node = [] as string[] } = {},
  ) {
    const record: RunRecord = api.runs.get(id) ?? {
      claimedRun: structuredClone({ source, runSpec, runEnvironment }),
      chunks: [],
      blobs: {},
    };
    api.runs.set(id, record);
    const child = spawn(process.execPath, [...node, runnerProgram, ...args], {
      env: { ...env, TRIBUNAL_API: api.url, TRIBUNAL_RUN: id, TRIBUNAL_LAUNCH_TOKEN: 'launch-token-0123' },
      stdio: [args.includes('--exit-with-host') ? 'pipe' : 'ignore', 'ignore', 'pipe'],
    });
    onTestFinished(() => void child.kill());
    const log = () => Buffer.concat(record.chunks).toString();
    const finished = Promise.all([once(child, 'exit'), child.stderr.toArray()]).then(([[code], stderr]) => {
      const { work, gate } = record.result ?? {};
      const input: CommitInput = work && {
        commit: work.commit,
        bundle: work.bundleSha256 && { runId: id, sha256: work.bundleSha256 },
        earlierBundles: work.earlierBundles,
      };
      const faults = gate?.faults.map(({ kind }) => kind);
      return {
        ...record.result,
        id,
        record,
        code,
        stderr: stderr.join(''),
        log: log(),
        diff: record.blobs.diff?.toString(),
        input,
        faults,
      };
    });
    return { child, log, finished };
  }

  const gateOf = ({
    setup,
    services,
    checks = [],
    proofs,
    protect = [],
    repositoryProtect = [],
    allowSecrets = [],
    withoutAdditions,
    delivered,
  }: BuildOptions): GateSpec => ({
    setup,
    services,
    checks: checks.map(resolveCheck),
    proofs,
    deliveries: delivered && [{ input: delivered.input, base: source.base }],
    protect,
    repositoryProtect,
    allowSecrets,
    withoutAdditions,
  });
  const building = (command: string, options: BuildOptions = {}): RunSpec => ({
    kind: 'build',
    agent: agentSpec('builder', command, options.timeoutMinutes),
    gate: gateOf(options),
    baseInputs: options.baseInputs ?? [{ commit: source.base }],
    inputs: options.inputs ?? [],
    delivered: options.delivered,
    adopted: options.adopted,
    commitSpec: { subject: 'The story', trailers: [] },
  });
  type Built = Awaited<ReturnType<typeof launch>['finished']>;
  const sealed = (): string[] =>
    [...api.runs.values()].flatMap(
      ({ claimedRun, result }) =>
        (claimedRun.runSpec.kind === 'build' && result?.work?.commit) || Object.values(result?.signed?.commits ?? {}),
    );
  const deliver = ({ input }: Built, wasOnBranch = false) =>
    launch({ kind: 'deliver', input, sealed: sealed(), branch, wasOnBranch, pullRequest: { title: 'T', body: 'B' } })
      .finished;

  return {
    root,
    repository,
    sh,
    api,
    env,
    source,
    runEnvironment,
    launch,
    building,
    deliver,
    build: (command: string, options?: BuildOptions) => launch(building(command, options)).finished,
    adopt: (revision: string, options: BuildOptions = {}) =>
      launch({ kind: 'adopt', commit: sh(`git rev-parse ${revision}`), gate: gateOf(options) }).finished,
    regate: ({ work, input }: Built, { adopted, ...options }: BuildOptions = {}) =>
      launch({ kind: 'gate', work, input, adopted, gate: gateOf(options) }).finished,
    review: ({ work, input }: Built, command: string, role = 'quality', setup?: string) => {
      const agent = agentSpec(role, command);
      agent.job.setup = setup;
      return launch({ kind: 'review', agent, base: work.base, input }).finished;
    },
    /** Brings a run's commit into the user's repository, and lists how its files differ from its base. */
    changesOf({ id, work }: Built): string[] {
      if (work.bundleSha256) {
        execFileSync('sh', ['-c', 'cat > "$0"', join(root, id)], { input: api.runs.get(id).blobs.bundle });
        sh(`git bundle unbundle "$ROOT/${id}"`);
      }
      return (
        sh(`git diff-tree -r -z --name-status ${work.base} ${work.commit}`)
          .match(/[^\0]+\0[^\0]+/g)
          ?.map((change) => change.replace('\0', ' ')) ?? []
      );
    },
  };
}

function agentSpec(role: string, command: string, timeoutMinutes = 1): AgentSpec {
  const lists = {
    acceptanceCriteria: [],
    checks: [],
    protect: [],
    findings: [],
    verdicts: [],
    subtasks: [],
    answers: [],
    earlierRounds: [],
  };
  const position = { name: 'Story', attempt: 1, spec: 'Do it.', instructions: 'Do it.', isRoot: true };
  const spawning = { room: 50, limit: '', taken: [] };
  const job = { role, ...position, ...lists, plannedBy: 'person', criteriaOf: 'task', spawning } as const;
  return { agent: { name: 'script', kind: 'command', command }, job, timeoutMinutes };
}
