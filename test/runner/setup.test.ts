import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listen } from './run-api-stand-in.ts';
import { stage } from './stage.ts';

test('a setup that fails on the untouched base is a crash, and no agent is paid', async () => {
  const story = await stage();
  const built = await story.build('echo agent ran', { setup: 'echo no compiler; exit 7' });
  expect(built.failure).toMatchObject({ kind: 'crash', message: expect.stringMatching(/exited with 7.*no compiler/s) });
  expect(built.log).not.toContain('agent ran');
});

test('a setup that a builder broke fails the gate, and its fix attempt sees the error and may fix it', async () => {
  const story = await stage('echo true > install');
  const setup = 'sh install';
  const broken = await story.build('echo "echo bad manifest; exit 1" > install', { setup, checks: ['true'] });
  expect(broken.gate).toMatchObject({
    faults: [{ kind: 'setup', message: expect.stringContaining('bad manifest') }],
    checks: [{ run: 'true', outcome: 'not_run', output: '', seconds: 0 }],
  });

  const fix = await story.build('grep -q "bad manifest" "$TRIBUNAL_JOB" && echo : > install', {
    setup,
    inputs: [broken.input],
  });
  expect([fix.failure, fix.faults]).toEqual([undefined, []]);
});

test('only setup gets setupEnv, and nothing gets the rest of the environment', async () => {
  const story = await stage();
  Object.assign(story.env, { REGISTRY: 'registry-pass-123', OTHER: 'other' });
  story.runEnvironment.setupEnv = ['REGISTRY'];
  const lacksAll = 'test -z "$REGISTRY$OTHER$TRIBUNAL_LAUNCH_TOKEN"';
  const built = await story.build(`${lacksAll} && echo > b`, { setup: 'echo "got $REGISTRY"', checks: [lacksAll] });
  expect(built.faults).toEqual([]);
  expect(built.log).toContain('got [redacted]');
});

const download = `mkdir -p ~/.npm/_cacache; cd ~/.npm/_cacache; test -e package || { echo >> "$ROOT/downloads"; echo good > package; }`;

test('what setup downloaded on the base is not downloaded again, and no builder can poison it', async () => {
  const story = await stage('echo true > install');
  const poison = 'echo bad > ~/.npm/_cacache/package';
  const options = { setup: `(${download}); sh install`, checks: ['grep good ~/.npm/_cacache/package'] };
  expect((await story.build(`${poison}; echo > b`, options)).faults).toEqual([]);
  expect((await story.build(`echo '${poison}' > install`, options)).faults).toEqual(['check']);
  expect((await story.build('echo > c', options)).faults).toEqual([]);
  expect(story.sh('wc -l < "$ROOT/downloads"')).toBe('1');
});

test.each([
  ['replaces a vendored archive', 'echo 2 > lib.tgz', '2'],
  ['deletes a vendored archive', 'rm lib.tgz', '2'],
  ['locks an archive that setup packs', 'echo file:../packed.tgz > bun.lock', '2'],
  ['locks a committed archive', 'echo file:lib.tgz > bun.lock', '1'],
  ['changes a locked version but not its hash', `printf 'resolved 2\\nintegrity a\\n' > yarn.lock`, '2'],
  ['changes a locked version with its hash', `printf 'resolved 2\\nintegrity b\\n' > yarn.lock`, '1'],
  ['changes an address on the line of its hash', 'echo "{integrity: sha512-a, tarball: b}" > pnpm-lock.yaml', '2'],
  ['changes a hash on the line of its address', 'echo "{integrity: sha512-b, tarball: b}" > pnpm-lock.yaml', '1'],
  ['copies a hash into a new entry', 'echo "{integrity: sha512-a, tarball: b}" >> pnpm-lock.yaml', '2'],
  ["changes a package manager's settings", 'mkdir web; echo registry=elsewhere > web/.npmrc', '2'],
  [
    'changes a locked version but not its hash, with CRLF',
    `printf 'version 2\\r\\nintegrity c\\r\\n' > package-lock.json`,
    '2',
  ],
  ['gives a script another registry', 'echo "npm ci --registry https://example.com" > install.sh', '2'],
  ['gives pnpm another registry', 'echo "registries: {}" > pnpm-workspace.yaml', '2'],
  ['makes a script install offline', 'echo "UV_OFFLINE=1 uv sync" > install.sh', '2'],
])("the base's downloads hide no fault of work that %s", async (_, work, downloads) => {
  const story = await stage(
    `echo 1 > lib.tgz; printf 'resolved 1\\nintegrity a\\n' > yarn.lock; echo "{integrity: sha512-a}" > pnpm-lock.yaml; printf 'version 1\\r\\nintegrity c\\r\\n' > package-lock.json`,
  );
  await story.build(work, { setup: download, checks: ['true'] });
  expect(story.sh('wc -l < "$ROOT/downloads"')).toBe(downloads);
});

test("pnpm is told to run install scripts although the base's store has their results", async () => {
  const story = await stage();
  const setup =
    'mkdir -p ~/.local/share/pnpm/store; echo "$npm_config_side_effects_cache $pnpm_config_side_effects_cache" > ~/told';
  expect((await story.build('echo > b', { setup, checks: ['grep "false false" ~/told'] })).faults).toEqual([]);
});

test("a setup on a builder's commit fills no cache", async () => {
  const story = await stage();
  const first = await story.build('echo > b');
  await story.build('echo > c', { setup: download, inputs: [first.input] });
  expect(story.sh('wc -l < "$ROOT/downloads"')).toBe('2');
});

test('npm downloads a package once for a builder and its gate', async () => {
  const story = await stage();
  story.sh(
    `cd ~; mkdir package; echo '{"name":"dep","version":"1.0.0"}' > package/package.json; tar czf dep.tgz package`,
  );
  const tarball = readFileSync(`${story.env.HOME}/dep.tgz`);
  let downloads = 0;
  const registry = await listen((_, response) => {
    downloads++;
    response.end(tarball);
  });
  const manifest = { dependencies: { dep: '1.0.0' } };
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  const packages = {
    '': manifest,
    'node_modules/dep': { version: '1.0.0', resolved: `${registry}/dep.tgz`, integrity },
  };
  story.sh(
    `echo '${JSON.stringify(manifest)}' > package.json; echo '${JSON.stringify({ lockfileVersion: 3, packages })}' > package-lock.json`,
  );
  story.source.base = story.sh('git add -A; git commit -qm Depend; git rev-parse HEAD');

  const setup = `npm ci --no-audit --no-update-notifier --registry ${registry}`;
  const built = await story.build('echo > b', { setup, checks: ['test -f node_modules/dep/package.json'] });
  expect([built.faults, story.changesOf(built), downloads]).toEqual([[], ['A b'], 1]);
});
