import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { globMatcher } from '../../shared/system/globs.ts';
import { call, stage } from './stage.ts';

const token = `ghp_${'a1B2'.repeat(9)}`;
const workflow = 'mkdir -p .github/workflows; echo "on: push" > .github/workflows/ci.yml';

test.each([
  ['in a new file', `printf 'x\\ny\\n${token}\\n' > config`, 'config:3'],
  ['behind .gitattributes', `echo '* binary -diff' > .gitattributes; echo ${token} > config`, 'config:1'],
  ['in a binary file', `printf '\\0\\0${token}' > config`, 'config:1'],
  ['in UTF-16', `echo ${token} | iconv -t UTF-16 > config`, 'config:1'],
  ['on a line that looks like a diff header', `echo '++ b/${token}' > config`, 'config:1'],
  ['far along one long line', `head -c 3145710 /dev/zero | tr '\\0' ' ' > config; echo ${token} >> config`, 'config:1'],
  [
    'after renames, links and empty files',
    `mv a.txt a2.txt; ln -sf x b.txt; touch c; echo ${token} > 'd "e"'`,
    'd "e":1',
  ],
])('a token %s fails the gate, which says where but does not quote it', async (_, command, place) => {
  const story = await stage('echo one > a.txt; echo two > b.txt');
  const { gate } = await story.build(command, { checks: ['touch "$ROOT/ran"'] });
  expect(gate.faults).toEqual([
    { kind: 'secret', message: expect.stringContaining(`${place} adds what looks like a GitHub token`) },
  ]);
  expect(JSON.stringify(gate)).not.toContain(token);
  expect(existsSync(`${story.root}/ran`)).toBe(false);
});

test("a token that is not the run's own is kept out of the log, the report and the stored diff", async () => {
  const story = await stage();
  const built = await story.build(
    `echo ${token} | tee config; ${call('report_summary', { summary: `Used ${token}.` })}`,
  );
  expect(built.log + built.diff).not.toContain(token);
  expect(JSON.parse(built.report).summary).toBe('Used [redacted].');
});

test('a secret that was there before passes, even when its file is edited and moved', async () => {
  const story = await stage(`seq 20 > keys; echo ${token} >> keys`);
  expect((await story.build('echo more >> keys; mv keys moved')).faults).toEqual([]);
});

test("allowSecrets lets look-alikes through, but never the run's own secrets", async () => {
  const story = await stage();
  Object.assign(story.runEnvironment, { setupEnv: ['REGISTRY'], variables: { REGISTRY: 'registry-pass-123' } });
  const allowSecrets = ['keys/**'];
  expect((await story.build(`mkdir keys; echo ${token} > keys/a`, { allowSecrets })).faults).toEqual([]);
  const leaked = await story.build('mkdir keys; echo registry-pass-123 > keys/a', { allowSecrets });
  expect(leaked.faults).toEqual(['secret']);
  expect(leaked.diff).toContain('+[redacted]');
});

test('a password that is a plain word may appear in code', async () => {
  const story = await stage();
  Object.assign(story.runEnvironment, { env: ['PG_PASSWORD'], variables: { PG_PASSWORD: 'postgres' } });
  expect((await story.build('echo "import postgres" > db.py')).faults).toEqual([]);
});

test.each([
  ['adding a workflow', 'echo > .github/workflows/new.yml', [], ['protected']],
  ['deleting a workflow', 'rm -r .github', [], ['protected']],
  ['moving a protected file away', 'mv spec/a moved', ['spec/**'], ['protected']],
  ['making a protected file executable', 'chmod +x spec/a', ['spec/**'], ['protected']],
  ['editing a workflow whose protection is lifted', 'echo > .github/workflows/ci.yml', ['!.github/workflows/**'], []],
  ["adding a subfolder's lock file", 'echo > spec/yarn.lock', ['*.lock'], ['protected']],
  ['editing a workflow after a wider lift', 'echo > .github/workflows/ci.yml', ['*.yml', '!*.yml'], ['protected']],
])('%s gives the faults it should', async (_, command, protect, faults) => {
  const story = await stage(`${workflow}; mkdir spec; seq 9 > spec/a`);
  expect((await story.build(command, { protect })).faults).toEqual(faults);
});

test.each([
  [['spec'], 'spec/deep/.hidden', true],
  [['./spec/'], 'spec/a', true],
  [['/spec/*.js'], 'spec/new\nline.js', true],
  [['spec'], 'special', false],
  [['app/(auth)'], 'app/(auth)/login.ts', true],
  [['app/[...slug]/*.ts'], 'app/[...slug]/page.ts', true],
  [['app/[[...slug]]/**'], 'app/[[...slug]]/page.ts', true],
  [['spec/[ab].@(js|ts)'], 'spec/a.ts', true],
  [['spec/**', '!spec/draft/**'], 'spec/draft/a', false],
  [['!spec/draft/**'], 'src/a', false],
  [['tests/**.py'], 'tests/unit/a.py', true],
  [['tests/**.py'], 'tests/a.py', true],
  [['tests/**.py'], 'tests/unit/a.txt', false],
  [['tests/[!_]*.py'], 'tests/test_a.py', true],
  [['tests/[!_]*.py'], 'tests/_helper.py', false],
  [['migrations/{0001..0010}_*'], 'migrations/0005_a.py', true],
  [['migrations/{0001..0010}_*'], 'migrations/0011_a.py', false],
  [['v{c..a}'], 'vb', true],
  [['v{10..1}'], 'v3', true],
  [['m/{20230101..20251231}*'], 'm/20240501_a.sql', true],
  [['src/**_test.go'], 'src/a/b_test.go', true],
  [['tests/*.{js, ts}'], 'tests/a.ts', true],
  [['{**/tests/**,**/*.snap}'], 'tests/a.py', true],
  [['src/{**/*.snap,x}'], 'src/a.snap', true],
  [['{tests/, ./docs}'], 'docs/a', true],
  [['{tests/,docs/,}'], 'src/a', false],
  [['tests', '!{tests/a,x}'], 'tests/a', false],
  [['**.snap'], 'a/b/c.snap', true],
  [['app/(auth)/*.[jt]s'], 'app/(auth)/a.ts', true],
  [['*.lock'], 'web/yarn.lock', true],
  [['*.egg-info/'], 'src/a.egg-info/PKG-INFO', true],
  [['/*.lock', './*.lock', 'yarn.lock'], 'web/yarn.lock', false],
  [['/*.lock'], 'yarn.lock', true],
  [['submodule/tests/**'], 'submodule', true],
  [['submodule/tests/**', '!submodule'], 'submodule', false],
  [['*.lock', '!*.lock'], 'web/yarn.lock', false],
  [['*.lock', '!*.lock', '*.lock'], 'web/yarn.lock', true],
  [['*.lock', '!/*.lock'], 'web/yarn.lock', true],
  [['*.lock', '!web'], 'web/yarn.lock', false],
  [['web', '*.lock', '!*.lock'], 'web/yarn.lock', true],
])('the globs %j on %j give %s', (globs, path, matches) => {
  expect(globMatcher(globs)(path)).toBe(matches);
});

test("lifting the repository's glob is an exemption in a subfolder too, and allowSecrets stays at the root", async () => {
  const story = await stage('mkdir web; echo one > web/yarn.lock');
  const terms = { protect: ['*.lock', '!*.lock'], repositoryProtect: ['*.lock'], allowSecrets: ['*.lock'] };
  const { gate, faults } = await story.build(`echo ${token} > web/yarn.lock`, terms);
  expect(gate.exemptions).toEqual([{ kind: 'protection', path: 'web/yarn.lock', glob: '!*.lock' }]);
  expect(faults).toEqual(['secret']);
});

test.each([
  ['echo 2 > qa/a.py', ['tests'], ['protected']],
  ['echo 2 > qa/new.py', ['tests/*.py'], ['protected']],
  ['echo 2 > qa/a.py', ['deep/again'], ['protected']],
  ['echo 2 > data/rules', ['deep'], ['protected']],
  ['echo 2 > data/rules', ['tests'], ['protected']],
  ['ln -sfn data tests', ['tests/*.py'], ['protected']],
  ['ln -sfn data tests', ['deep/again'], ['protected']],
  ['echo 2 > qa/notes.md', ['tests/*.py'], []],
  ['echo 2 > data/other', ['tests', 'deep'], []],
  ['echo 2 > qa/a.py', ['tests', '!qa/a.py'], []],
  ['echo 2 > data/rules', ['tests', '!tests/rules'], []],
])('with symbolic links, %j under %j gives the faults %j', async (command, protect, faults) => {
  const links = ['qa tests', '../data/rules qa/rules', '../tests/a.py deep/again', '../data/rules deep/rules'];
  const harmless = ['.. deep/root', '/etc deep/outside', 'loop deep/loop'];
  const story = await stage(
    `mkdir qa data deep; echo 1 | tee qa/a.py data/rules; ${[...links, ...harmless].map((link) => `ln -s ${link}`).join('; ')}`,
  );
  expect((await story.build(command, { protect })).faults).toEqual(faults);
});

test("lifting the target of the repository's protected link is an exemption", async () => {
  const story = await stage('mkdir qa; echo 1 > qa/a.py; ln -s qa tests');
  const { gate } = await story.build('echo 2 > qa/a.py', { protect: ['tests', '!qa'], repositoryProtect: ['tests'] });
  expect([gate.faults, gate.exemptions]).toEqual([[], [{ kind: 'protection', path: 'qa/a.py', glob: '!qa' }]]);
});

test('an underlined heading is no conflict marker', async () => {
  const story = await stage();
  expect((await story.build(`printf 'Heading\\n=======\\n>>>>>>> >> quoted\\n' > notes.md`)).faults).toEqual([]);
});

test('thousands of faults are counted, not listed', async () => {
  const story = await stage();
  const { gate } = await story.build('mkdir spec; cd spec; touch $(seq 2000)', { protect: ['spec'] });
  expect(gate.faults).toHaveLength(21);
  expect(gate.faults.at(-1).message).toBe('And 1980 more like these.');
});

test("checks see the commit alone: not the agent's ignored files, its home or its git", async () => {
  const story = await stage('echo "*.log" > .gitignore');
  const checks = [
    'test ! -e cheat.log',
    'test ! -e ~/cheat',
    '! git config cheat.key',
    'test -z "$(git status --short)"',
  ];
  const built = await story.build('echo | tee b cheat.log ~/cheat; git config cheat.key 1', { checks });
  expect(built.faults).toEqual([]);
});

test('checks run as they do in CI, where test runners are strict', async () => {
  const story = await stage();
  expect((await story.build('echo > b', { checks: ['test "$CI" = true'] })).faults).toEqual([]);
});

test('checks have a temporary folder, but no ~/tmp, which a clone may lack', async () => {
  const story = await stage();
  expect((await story.build('echo > b', { setup: 'true', checks: ['mktemp', 'test ! -e ~/tmp'] })).faults).toEqual([]);
});

test('setup runs as it does in CI, where an install refuses an outdated lock file', async () => {
  const story = await stage('echo 1 | tee package.json pnpm-lock.yaml');
  const setup = 'if [ "$CI" = true ]; then cmp package.json pnpm-lock.yaml; else cp package.json pnpm-lock.yaml; fi';
  const terms = { setup, checks: ['true'] };
  expect((await story.build('echo 2 > package.json', terms)).faults).toEqual(['setup']);
  expect((await story.build('echo 2 | tee package.json pnpm-lock.yaml', terms)).faults).toEqual([]);
});

test('every check runs, a pass on a retry is flaky, and one that hangs is stopped', async () => {
  const story = await stage();
  const checks = [
    'echo broken; exit 2',
    { run: 'test -e ~/tried || { touch ~/tried; echo unlucky; exit 1; }', retries: 1 },
    { run: 'sleep 60', timeoutMinutes: 0.005 },
  ];
  const { gate } = await story.build('echo > b', { checks });
  expect(gate.checks).toMatchObject([
    { outcome: 'failed', output: 'broken\n' },
    { outcome: 'flaky', output: 'unlucky\n' },
    { outcome: 'failed' },
  ]);
  expect(gate.faults.map(({ message }) => message)).toEqual([
    expect.stringContaining('exited with 2'),
    expect.stringContaining('did not end within'),
  ]);
});

test('fifty noisy checks each keep their head and tail, and the result still fits', async () => {
  const story = await stage();
  const { gate } = await story.build('echo > b', {
    checks: Array(50).fill(`printf '\\033[31mfirst'; seq 30000; printf 'last\\1'`),
  });
  expect(gate.checks).toHaveLength(50);
  expect(gate.checks[49].output).toMatch(/^first1\n.*cut here.*\nlast\n$/s);
});
