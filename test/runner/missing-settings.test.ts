import { expect, test } from 'vitest';
import { SandboxConfig } from '../../shared/schemas/config/sandbox.ts';
import { newMachine, scripted } from '../cli/machine.ts';
import { needSandbox } from '../sandbox/machine.ts';
import { stage } from './stage.ts';

const holdNaming = (text: string) => ({ kind: 'unusable', blamesConfig: true, message: expect.stringContaining(text) });

test('a check that needs an ignored .env is held, doctor says the same, and retry runs only the gate', async () => {
  const machine = newMachine({ '.gitignore': '.env\n', 'tribunal.yaml': '{}' });
  machine.write('.env', 'API_KEY=q8Zr2LmX0vTn5Kd7\n');
  const file = machine.story({}, { key: 'one', checks: ['node --env-file=.env -p process.env.API_KEY'] });

  expect((await machine.tribunal(['doctor', file, ...scripted])).stdout).toMatch(/add\s+".env"\s+to\s+copy/);
  await machine.tribunal(['run', file, ...scripted]);
  expect((await machine.json(['show', 'one'])).holds).toMatchObject([
    { kind: 'failed', message: expect.stringContaining('add ".env" to copy') },
  ]);

  machine.write('tribunal.yaml', 'copy: [.env]');
  await machine.tribunal(['retry', 'one']);
  const retried = await machine.tribunal(['resume', 'one']);
  const { tasks, status } = await machine.json(['show', 'one']);
  const builders = tasks.filter(({ role }) => role === 'builder');
  expect([status, builders.length], retried.stdout + retried.stderr).toEqual(['REVIEW_READY', 1]);
  const { stdout: log } = await machine.tribunal(['logs', builders[0].id]);
  expect(log).toContain('[redacted]');
  expect(log).not.toContain('q8Zr2LmX0vTn5Kd7');
});

test('a retry with nothing changed hands the failure to the builder, and an edit of services runs the gate again', async () => {
  const machine = newMachine({ '.gitignore': '.env\n' });
  machine.write('.env', 'API_KEY=1\n');
  const checks = ['test -e ~/up || { echo API_KEY is not set; exit 1; }'];
  await machine.tribunal([
    'run',
    machine.story({}, { key: 'one', checks, policy: { maxFixAttempts: 0 } }),
    ...scripted,
  ]);
  expect((await machine.json(['show', 'one'])).holds).toMatchObject([{ kind: 'failed' }]);
  await machine.tribunal(['retry', 'one']);
  await machine.tribunal(['resume', 'one']);
  expect((await machine.json(['show', 'one'])).holds).toMatchObject([{ kind: 'fix_limit' }]);

  const services = [{ run: 'echo > ~/up; node -e "setInterval(Date, 1e6)"', ready: 'test -e ~/up' }];
  await machine.tribunal(['edit', 'one', machine.write('../edit.json', JSON.stringify({ services }))]);
  await machine.tribunal(['resume', 'one']);
  expect(await machine.json(['show', 'one'])).toMatchObject({ status: 'REVIEW_READY', services });
});

test('a check that expands a variable of setupEnv is held with its work, unless only the work does so', async () => {
  const story = await stage('echo true > test.sh');
  Object.assign(story.runEnvironment, { setupEnv: ['NPM_TOKEN'], variables: { NPM_TOKEN: 'token-0123456' } });
  const expands = 'set -u; echo $NPM_TOKEN';
  const held = await story.build('echo > b', { checks: [expands] });
  expect([held.failure, story.changesOf(held)]).toEqual([holdNaming('Add NPM_TOKEN to env'), ['A b']]);

  const own = await story.build(`echo '${expands}' > test.sh`, { checks: ['sh test.sh'] });
  expect([own.failure, own.faults]).toEqual([undefined, ['check']]);
});

test('a refused host, port or file holds the story only if it is why the command failed', async (context) => {
  needSandbox(context);
  const story = await stage();
  story.sh('echo > "$ROOT/decoy"');
  story.runEnvironment.sandboxMode = { kind: 'sandbox', hide: [story.root], allow: SandboxConfig.parse({}) };
  // The sandbox's proxy refuses the name without looking it up.
  const fetches = 'git ls-remote https://refused.invalid/x';
  const failureOf = async (options: object) => (await story.build('echo > b', options)).failure;

  expect(await failureOf({ setup: fetches })).toEqual(holdNaming('"refused.invalid" to sandbox.network'));
  expect(await failureOf({ checks: [fetches] })).toEqual(holdNaming('sandbox.network'));
  expect(await failureOf({ checks: ['cat "$ROOT/decoy"'] })).toEqual(holdNaming('sandbox.read'));
  const connects = `node -e 'net.connect(${new URL(story.api.url).port}, "127.0.0.1")'`;
  expect(await failureOf({ checks: [connects] })).toEqual(holdNaming('sandbox.ports'));
  const ordinary = await story.build('echo > b', {
    checks: [
      `${fetches} 2> /dev/null; false`,
      `${fetches} || true; node -e 'assert.equal(1, 2)'`,
      `${fetches} || true; test ! -e b`,
    ],
  });
  expect([ordinary.failure, ordinary.faults]).toEqual([undefined, ['check', 'check', 'check']]);
});

test.for([
  ['a variable that a quoted line reads', 'assert.ok(process.env.API_KEY)', 'add ".env" to copy'],
  ['an address that is unset', 'throw Error("client password must be a string")', 'add ".env" to copy'],
  ['a variable of setupEnv', 'throw Error("Please set NPM_TOKEN")', 'Add NPM_TOKEN to env'],
  ["a variable of the user's shell", 'throw Error("SDK_FOLDER is not set")', 'Add SDK_FOLDER to env'],
  ['a database', 'throw Error("connect ECONNREFUSED 127.0.0.1:5432")', 'add it to services'],
  ['nothing, since its variable has a default', 'assert.ok(!(process.env.API_KEY ?? 1))', undefined],
] as const)('a failed check is read as lacking %s', async ([, code, advice]) => {
  const story = await stage(`echo .env > .gitignore; printf 'API_KEY=1\\nDB_PASSWORD=2\\n' > .env
    printf '%s\\n' 'const assert = require("assert");' '${code}' > test.cjs`);
  Object.assign(story.runEnvironment, { clone: story.source.repository, setupEnv: ['NPM_TOKEN'] });
  Object.assign(story.env, { NPM_TOKEN: 'token-0123456', SDK_FOLDER: '/sdk' });
  const { failure } = await story.build('echo > b', { checks: ['node test.cjs'] });
  expect(failure).toEqual(advice && holdNaming(advice));
});

test('a check that expands a variable of setupEnv and prints nothing is held, unless it sets the variable', async () => {
  const story = await stage();
  Object.assign(story.runEnvironment, { setupEnv: ['NPM_TOKEN'], variables: { NPM_TOKEN: 'token-0123456' } });
  const failureOf = async (check: string) => (await story.build('echo > b', { checks: [check] })).failure;
  expect(await failureOf('test -n "$NPM_TOKEN"')).toEqual(holdNaming('Add NPM_TOKEN to env'));
  expect(await failureOf('NPM_TOKEN=unused; test -z "$NPM_TOKEN"')).toBeUndefined();
});

test('doctor points to an ignored .env when a check fails without saying why', async () => {
  const machine = newMachine({ '.gitignore': '.env\n', 'tribunal.yaml': 'defaults: { checks: [test -e .env] }' });
  machine.write('.env', 'API_KEY=1\n');
  expect((await machine.tribunal(['doctor', ...scripted])).stdout).toMatch(/No\s+workspace\s+has\s+\W?\.env/);
});

test("Node's fetch names a refused host, and uses the proxy once a host is allowed", async (context) => {
  needSandbox(context);
  const story = await stage();
  async function failureWith(network: string[], check: string) {
    story.runEnvironment.sandboxMode = { kind: 'sandbox', hide: [story.root], allow: SandboxConfig.parse({ network }) };
    return (await story.build('echo > b', { checks: [check] })).failure;
  }
  const fetches = `node -e 'fetch("https://refused.invalid")'`;

  expect(await failureWith([], fetches)).toEqual(holdNaming('"refused.invalid" to sandbox.network'));
  const throughProxy = await failureWith(['other.invalid'], fetches);
  expect(throughProxy).toEqual(holdNaming('"refused.invalid" to sandbox.network'));
  expect(throughProxy?.message).not.toContain('getaddrinfo');
  expect(await failureWith(['*.allowed.invalid'], `node -e 'net.connect(1, "db.allowed.invalid")'`)).toEqual(
    holdNaming('did not use HTTPS_PROXY'),
  );
});

test('the browser that CHROME_BIN names runs in the sandbox with no setting, and its neighbours stay hidden', async (context) => {
  needSandbox(context);
  const story = await stage();
  story.sh(`mkdir -p ~/tools/chrome; cd ~/tools; echo > decoy; echo > chrome/icudtl.dat
    printf '#!/bin/sh\\ncd "$(dirname "$0")" && test -e icudtl.dat && test ! -e ../decoy' > chrome/chrome; chmod +x chrome/chrome`);
  story.env.CHROME_BIN = story.sh('echo ~/tools/chrome/chrome');
  story.runEnvironment.sandboxMode = { kind: 'sandbox', hide: [], allow: SandboxConfig.parse({}) };
  const { failure, faults } = await story.build('echo > b', { checks: ['"$CHROME_BIN"'] });
  expect([failure, faults]).toEqual([undefined, []]);
});
