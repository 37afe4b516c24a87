import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../shared/schemas/limits.ts';
import { discardedPrefix } from '../../shared/system/discard-folder.ts';
import { call, type Stage, stage } from './stage.ts';

const hangs = 'sleep 600 & echo $! > "$ROOT/pid.new"; mv "$ROOT/pid.new" "$ROOT/pid"; wait $!';

/** Waits until the agent hangs, and returns a check of whether its child still runs. */
async function whenHanging({ root, sh }: Stage) {
  await expect.poll(() => existsSync(`${root}/pid`)).toBe(true);
  const pid = readFileSync(`${root}/pid`, 'utf8').trim();
  return () => /^[^Z]/.test(sh(`ps -o stat= -p ${pid} || true`));
}

/** A discarded folder is removed after its runner has exited. */
const leftovers = ({ runEnvironment }: Stage) =>
  readdirSync(runEnvironment.folders.runs).filter((name) => !name.startsWith(discardedPrefix));

test('of two containers for one run, the second exits quietly and leaves the first alone', async () => {
  const story = await stage();
  const runSpec = story.building(`touch "$ROOT/started"; until test -e "$ROOT/go"; do sleep 0.05; done; echo > b`);
  const first = story.launch(runSpec, { id: 'run' });
  await expect.poll(() => existsSync(`${story.root}/started`)).toBe(true);
  expect(await story.launch(runSpec, { id: 'run' }).finished).toMatchObject({ code: 0, stderr: '' });
  story.sh('touch "$ROOT/go"');
  expect(story.changesOf(await first.finished)).toEqual(['A b']);
});

test('every call is retried after dropped connections, throttling and server errors', async () => {
  const story = await stage();
  const first = await story.build('echo > b');
  const faults = {
    claim: ['drop', 429],
    bundles: [503],
    log: [500],
    uploads: ['drop'],
    bundle: [503],
    result: ['drop'],
  };
  story.api.interfere = (action) => faults[action]?.shift();
  const built = await story.build('echo said | tee c', { inputs: [first.input] });
  expect([built.code, built.log, story.changesOf(built)]).toEqual([0, 'said\n', ['A b', 'A c']]);
  expect(Object.values(faults).flat()).toEqual([]);
});

test('a run that was given up stops its agent when its log is refused', async () => {
  const story = await stage();
  const { finished } = story.launch(story.building(`(while echo working; do sleep 0.1; done) & ${hangs}`));
  const isRunning = await whenHanging(story);
  story.api.interfere = () => 409;
  expect((await finished).code).toBe(0);
  expect([isRunning(), leftovers(story)]).toEqual([false, []]);
});

test.each(['SIGTERM', 'SIGINT'] as const)(
  'on %s the agent stops, and the run is reported lost with its cost and its files',
  async (signal) => {
    const story = await stage();
    const { child, finished } = story.launch(
      story.building(`${call('report_summary', { summary: 'So far', costUsd: 2 })}; echo > b; ${hangs}`),
    );
    const isRunning = await whenHanging(story);
    child.kill(signal);
    expect(await finished).toMatchObject({
      code: 0,
      failure: { kind: 'lost' },
      report: expect.stringContaining('"costUsd":2'),
    });
    expect([isRunning(), leftovers(story), story.changesOf(await finished)]).toEqual([false, [], ['A b']]);
  },
);

test.each([
  ['during setup', 'echo > b', `echo > half-done; ${hangs}`],
  ['before its agent changed anything', hangs, 'echo > made'],
])('a run that is stopped %s sends no work', async (_, command, setup) => {
  const story = await stage();
  const { child, finished } = story.launch(story.building(command, { setup }));
  await whenHanging(story);
  child.kill();
  const { failure, work, record } = await finished;
  expect([failure.kind, work, record.blobs]).toEqual(['lost', undefined, {}]);
});

test('a builder whose work is being uploaded when the runner is stopped has finished', async () => {
  const story = await stage();
  const { child, finished } = story.launch(story.building('echo > b', { checks: [hangs] }));
  story.api.interfere = (action) => (action === 'uploads' && !child.killed && child.kill() ? 503 : undefined);
  const { failure, record, id } = await finished;
  expect([failure.kind, record.built.failure]).toEqual(['lost', undefined]);
  expect(story.changesOf({ id, ...record.built })).toEqual(['A b']);
});

test('a check that is stopped with the runner has not failed', async () => {
  const story = await stage();
  const { child, finished } = story.launch(story.building('echo > b', { checks: [hangs] }));
  await whenHanging(story);
  child.kill();
  const { failure, gate, work } = await finished;
  expect([failure.kind, gate, work.base]).toEqual(['lost', undefined, story.source.base]);
});

test('when its host dies, a local runner stops the agent and cleans up', async () => {
  const story = await stage();
  const { child, finished } = story.launch(story.building(hangs), { args: ['--exit-with-host'] });
  const isRunning = await whenHanging(story);
  child.stdin.end();
  expect((await finished).record.result).toBeUndefined();
  expect([isRunning(), leftovers(story)]).toEqual([false, []]);
});

test('the log is there to read while the agent still works', async () => {
  const story = await stage();
  const { log, child, finished } = story.launch(story.building(`echo thinking; ${hangs}`));
  await expect.poll(log).toBe('thinking\n');
  child.kill();
  await finished;
});

test('of an agent that prints 1 GB, the head and tail are kept, in a small heap', { timeout: 360_000 }, async () => {
  const story = await stage();
  const runSpec = story.building(
    `echo first; yes '${'Prüfung läuft '.repeat(20)}' | head -c 1000000000; echo; echo last; echo > b`,
    { timeoutMinutes: 5 },
  );
  const { log, record, faults } = await story.launch(runSpec, { node: ['--max-old-space-size=128'] }).finished;
  expect([log.slice(0, 6), log.slice(-5), faults]).toEqual(['first\n', 'last\n', []]);
  expect(log.match(/\[.* cut here.*\]/)[0]).toBe('[903.7 MiB cut here: only 50 MiB is kept]');
  expect(Buffer.byteLength(log)).toBeLessThanOrEqual(limits.logBytes);
  expect(record.chunks.map(String).join('') === log).toBe(true);
});

test('known secrets are gone from the log, the report, the gate and the failure', async () => {
  const story = await stage();
  const variables = {
    SERVICE_TOKEN: 'service-token-1',
    DATABASE: 'postgres://me:db-password-1@db/app',
    REGION: 'eu-central-1',
  };
  Object.assign(story.runEnvironment, { variables, env: Object.keys(variables) });
  const prints = 'echo $SERVICE_TOKEN $DATABASE $REGION';
  const shown = '[redacted] postgres://me:[redacted]@db/app eu-central-1';
  const built = await story.build(
    `${prints}; echo > b; echo "{\\"tool\\":\\"report_summary\\",\\"summary\\":\\"$(${prints})\\"}" > "$TRIBUNAL_REPORT"`,
    { checks: [prints] },
  );
  const failed = await story.build('true', { setup: `${prints}; false` });
  for (const text of [built.log, built.report, built.gate.checks[0].output, failed.failure.message])
    expect(text).toContain(shown);
});

test('a machine without git is unusable, and the failure says what to install', async () => {
  const story = await stage();
  story.env.PATH = story.root;
  expect((await story.build('true')).failure).toEqual({
    kind: 'unusable',
    message: expect.stringContaining('Install git'),
  });
});

test('a full disk is reported as such', async ({ skip, onTestFinished }) => {
  const story = await stage('head -c 3000000 /dev/zero > large');
  try {
    story.sh('mkdir "$ROOT/runs"; mount -t tmpfs -o size=1m tmpfs "$ROOT/runs"');
  } catch {
    skip('only root on Linux can mount a small disk');
  }
  onTestFinished(() => void story.sh('umount "$ROOT/runs"'));
  expect((await story.build('true')).failure).toEqual({
    kind: 'unusable',
    message: expect.stringContaining('is full'),
  });
  expect(leftovers(story)).toEqual([]);
});

test("a command agent's runs never load zod, which would double their start-up", async () => {
  const story = await stage();
  story.env.NODE_DEBUG = 'esm';
  const built = await story.build('echo > b', { setup: 'true', checks: ['true'] });
  const traces = [built, await story.review(built, 'true'), await story.deliver(built)].map(({ stderr }) => stderr);
  const loaded = [...new Set(traces.join().match(/dist\/[\w-]+\.js/g))];
  expect(loaded).toContain('dist/runner.js');
  expect(loaded.filter((file) => readFileSync(file, 'utf8').includes('node_modules/zod/'))).toEqual([]);
});
