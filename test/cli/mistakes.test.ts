import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { newMachine, scripted, serving, suggestion } from './machine.ts';

const instructing = (instructions: string) => stringify({ roles: { correctness: { instructions } } });

test.for(['--evaluators', '--config', '--setup'])('a second value for %s is refused', async (flag) => {
  const { exitCode, stderr } = await newMachine().tribunal(['submit', '--spec', 'a', flag, 'one', flag, 'two']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('already given, as "one"')]);
});

test('serve gives a new story the checks and policy that its config has now, and no new allowance', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { policy: { land: auto } }' });
  const { api } = await serving(machine, scripted);
  machine.commit({ 'tribunal.yaml': 'env: [SECRET]' });
  machine.write('tribunal.yaml', 'defaults: { checks: [lint] }\nenv: [SECRET]');
  const story: any = await (await api('/api/stories', { method: 'POST', body: '{"name":"a","spec":"{}"}' })).json();
  expect([story.checks[0].run, story.policy.land]).toEqual(['lint', undefined]);
  expect(await (await api(`/api/stories/${story.id}/events`)).text()).not.toContain('SECRET');
});

test.for([
  ['Old rule.', [{ kind: 'evaluator' }]],
  ['New rule. And mine.', []],
] as const)("a checkout whose reviewer's instructions are %j has the waivers %j", async ([instructions, waivers]) => {
  const machine = newMachine({ 'tribunal.yaml': instructing('New rule.') });
  machine.write('tribunal.yaml', instructing(instructions));
  expect(await machine.json(['submit', machine.story(), ...scripted])).toMatchObject({ waivers });
});

test('leaving out an evaluator of a config that is not committed yet is a waiver', async () => {
  const machine = newMachine();
  machine.write('tribunal.yaml', 'defaults: { policy: { evaluators: [security] } }');
  const { waivers } = await machine.json(['submit', machine.story(), ...scripted]);
  expect(waivers).toMatchObject([{ kind: 'evaluator', message: expect.stringContaining('security') }]);
});

test('a protection that matches no file gets a warning', async () => {
  const machine = newMachine({
    'app/yarn.lock': '',
    'tribunal.yaml': 'defaults: { protect: [.env, "*.lock", yarn.lock] }',
  });
  const { stderr } = await machine.tribunal(['submit', machine.story({}, { protect: ['app', 'ap'] }), ...scripted]);
  expect(stderr.match(/^warning: .*/gm)).toEqual([
    'warning: the protection "ap" matches no file.',
    expect.stringMatching(/"yarn.lock" matches no file.*app\/yarn.lock/),
  ]);
});

test('a protection of the config that is mistyped gets a warning, and the receipt names it', async () => {
  const mistyped = ['test/**', 'Docs', 'tests/**, docs/**', 'tests\\a.py', 'compose.yml'];
  const config = stringify({ defaults: { protect: [...mistyped, 'migrations/**', '*.{pem,key}'] } });
  const machine = newMachine({ 'tests/a.py': '', 'docs/a.md': '', 'compose.yaml': '', 'tribunal.yaml': config });
  const { stderr } = await machine.tribunal(['run', machine.story({}, { key: 'k' }), ...scripted]);
  expect(stderr.match(/(?<=the protection ").*(?=" matches no file. Check its spelling)/g)).toEqual(mistyped);
  expect((await machine.tribunal(['receipt', 'k'])).stdout).toContain('match no file:** `test/**`, `Docs`');
});

test('edit warns of a protection that matches no file, and the receipt names it', async () => {
  const machine = newMachine({
    'app/yarn.lock': '',
    'tribunal.yaml': 'defaults: { protect: [.env, "*.lock", yarn.lock] }',
  });
  const { id } = await machine.json(['submit', machine.story(), ...scripted]);
  const { stderr } = await machine.tribunal(['edit', id, machine.write('../edit.yaml', 'protect: [app, ap]')]);
  expect(stderr.match(/^warning: .*/gm)).toEqual(['warning: the protection "ap" matches no file.']);
  await machine.json(['resume', id]);
  expect((await machine.tribunal(['receipt', id])).stdout).toContain('match no file:** `ap`, `yarn.lock`.');
});

test('a config with a check that the story lacks is refused if it is named, and accept warns of a commit that is not verified', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['submit', machine.story(), ...scripted]);
  const config = machine.write('../strict.yaml', 'defaults: { checks: [lint] }');
  const refused = { exitCode: 2, stderr: expect.stringContaining('config asks for "lint"') };
  expect(await machine.tribunal(['resume', id, '--config', config])).toMatchObject(refused);
  machine.write('tribunal.yaml', 'defaults: { checks: [lint] }');
  expect(await machine.tribunal(['resume', id])).toMatchObject({ ...refused, exitCode: 0 });
  expect(await machine.tribunal(['land', id, '--config', config])).toMatchObject(refused);

  machine.git('checkout', (await machine.json(['show', id])).delivery.branch);
  machine.commit({ late: 'By hand.' });
  expect((await machine.tribunal(['accept', id])).stdout).toContain('those changes are not verified');
});

test.each([
  ['checks: [lint]', '"lint"'],
  ['protect: [docs]', '"docs"'],
  ['policy: { evaluators: [security] }', 'the evaluator "security"'],
])('a --config that adds %s is refused by each command that would seem to apply it', async (terms, named) => {
  const machine = newMachine();
  const file = machine.story({}, { key: 'k', policy: { evaluators: ['quality'] } });
  await machine.json(['submit', file, ...scripted]);
  const config = ['--config', machine.write('../strict.yaml', `defaults: { ${terms} }`)];

  for (const command of ['resume', 'retry', 'accept', 'land'])
    expect((await machine.tribunal([command, 'k', ...config])).stderr).toContain(
      `error: The config asks for ${named},`,
    );
  expect((await machine.tribunal(['submit', file, ...config, ...scripted])).stderr).toContain('of --config.');
  expect((await machine.tribunal(['cancel', 'k', ...config])).exitCode).toBe(0);
});

test('the --config that a story was submitted with is not refused, even if the story waived an evaluator of it', async () => {
  const machine = newMachine();
  const terms = 'defaults: { protect: [docs, "!docs/a", docs/a/b], policy: { evaluators: [security] } }';
  const config = ['--config', machine.write('../team.yaml', terms)];
  const file = machine.story({}, { key: 'k', policy: { evaluators: ['quality'] } });
  await machine.json(['submit', file, ...config, ...scripted]);

  for (const command of ['resume', 'accept'])
    expect((await machine.tribunal([command, 'k', ...config])).exitCode).toBe(0);
});

test('the commands that a hold suggests act on that hold alone, and not once it is cleared', async () => {
  const machine = newMachine();
  const first = machine.story({}, { key: 'a' }, 'a.yaml');
  const second = machine.story({}, { key: 'b', after: ['a'], policy: { maxRuns: 1 } }, 'b.yaml');
  const { stdout } = await machine.tribunal(['run', first, second, ...scripted]);
  await machine.tribunal(['cancel', 'a']);

  expect((await machine.type(suggestion(stdout, 'retry'))).exitCode).toBe(0);
  expect((await machine.json(['show', 'b'])).holds).toMatchObject([{ kind: 'after' }]);
  for (const command of ['retry', 'cancel'])
    expect((await machine.type(suggestion(stdout, command))).stderr).toContain('has none now');
});

test('a conflict in a binary file that the parent leaves alone is a waiver, also after a fix attempt', async () => {
  const machine = newMachine();
  const script = {
    'builder x 1': { write: { image: '\0x' } },
    'builder y 1': { write: { image: '\0y' } },
    'arbiter work 1': { reject: 'Once more.' },
  };
  const tasks = ['x', 'y'].map((name) => ({ name, instructions: name }));
  const { waivers } = await machine.json(['run', machine.story(script, { tasks }), ...scripted]);
  expect(waivers).toMatchObject([
    { kind: 'conflict', taskId: expect.stringMatching(/-0-2$/), message: expect.stringContaining('in image') },
  ]);
});

test('the receipt names a protected file that a person changed on the delivered branch', async () => {
  const machine = newMachine();
  const { id, delivery } = await machine.json(['run', machine.story({}, { protect: ['*.lock'] }), ...scripted]);
  machine.git('switch', delivery.branch);
  machine.commit({ 'yarn.lock': 'By hand.', 'notes.txt': 'By hand.' });
  machine.git('switch', 'main');
  await machine.json(['reject', id, '--reason', 'Take my commit.']);
  await machine.json(['resume', id]);

  expect((await machine.tribunal(['receipt', id])).stdout).toContain(
    '**Protected files that people changed on the branch:** `yarn.lock`.',
  );
});

test('a check that only prepares a shell for the next one is refused, but stops no story that is under way', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['submit', machine.story(), ...scripted]);
  machine.write('tribunal.yaml', 'defaults:\n  checks:\n    - cd web\n    - npm test\n');
  expect((await machine.tribunal(['resume', id])).exitCode).toBe(0);
  expect(await machine.tribunal(['submit', machine.story(), ...scripted])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/defaults.checks: .*"cd web" would not apply to the next. Join them with &&/),
  });
});

test('a story file that is given as --spec is refused, and any other file is text', async () => {
  const machine = newMachine({ 'story.yaml': '{ name: a, spec: b, checks: [make] }', 'api.yaml': 'openapi: 3.1.0' });
  for (const command of ['submit', 'review']) {
    const { exitCode, stderr } = await machine.tribunal([command, '--spec', 'story.yaml', ...scripted]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('story.yaml is a story file')]);
  }
  expect(await machine.json(['submit', '--spec', 'api.yaml', ...scripted])).toMatchObject({ spec: 'api.yaml' });
});

test("a story from a linked worktree gets the terms of the main one's uncommitted config", async () => {
  const machine = newMachine();
  const cwd = `${machine.root}/linked`;
  machine.git('worktree', 'add', cwd);
  const config = { 'tribunal.yaml': 'defaults: { checks: [make lint], acceptanceCriteria: [It is documented] }' };
  const submit = () => machine.json(['submit', '--spec', 'a', ...scripted], { cwd });
  machine.write('tribunal.yaml', config['tribunal.yaml']);
  const story = await submit();
  expect(story.acceptanceCriteria).toContain('It is documented');
  expect(JSON.stringify(story)).toContain('make lint');

  // What another branch has committed is no config of this one.
  machine.commit(config);
  expect(JSON.stringify(await submit())).not.toContain('make lint');
});

test.each([
  'tribunal.config.yaml',
  '.tribunalrc.yml',
  'tribunal.yaml.txt',
  '.github/tribunal.yaml',
  '.config/tribunal.yml',
])('%s is the config, unless one has the usual name', async (name) => {
  const machine = newMachine({ [name]: 'defaults: { checks: [other] }' });
  const submit = () => machine.json(['submit', machine.story(), ...scripted]);
  expect((await submit()).repositoryChecks).toEqual(['other']);
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [usual] }' });
  expect((await submit()).repositoryChecks).toEqual(['usual']);
});

test('a base that lacks commits of its upstream branch is named', async () => {
  const machine = newMachine();
  const submit = async () => (await machine.tribunal(['submit', '--spec', 'a', ...scripted])).stderr;
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [lint] }' });
  machine.git('branch', 'shared');
  machine.git('branch', '--set-upstream-to=shared');
  expect(await submit()).not.toContain('upstream');
  machine.git('reset', '--hard', 'HEAD~');
  expect(await submit()).toContain('lacks 1 commit of its upstream branch');
});

test('an uncommitted edit of the config that cannot be read is refused, also from another folder', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: [test] }' });
  machine.write('tribunal.yaml', 'defaults: { checks: [test, lint], protects: [a] }');
  const story = machine.story({}, { repository: machine.project });
  const { exitCode, stderr } = await machine.tribunal(['submit', story, ...scripted], { cwd: machine.root });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('protects')]);
});

test('an edit that only reorders the checks is an edit', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['submit', '--spec', 'a', '--check', 'test', '--check', 'build', ...scripted]);
  const { checks } = await machine.json(['edit', id, machine.write('../edit.yaml', 'checks: [build, test]')]);
  expect(checks.map(({ run }) => run)).toEqual(['build', 'test']);
});

test('land warns of a check that is not committed, and not of one that the target has', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['run', machine.story(), ...scripted]);
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [echo committed] }' });
  machine.write('tribunal.yaml', 'defaults: { checks: [echo committed, echo edited] }');
  const { stderr } = await machine.tribunal(['land', id]);
  expect(stderr.match(/asks for .*, which/g)).toEqual(['asks for "echo edited", which']);
});

test('without the sandbox, a data folder inside the repository is refused', async () => {
  const { exitCode, stderr } = await newMachine().tribunal([
    'submit',
    '--spec',
    'a',
    '--data-dir',
    '.data',
    ...scripted,
  ]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('is inside the repository')]);
});

test.each([
  ['an uncommitted glob', 'tests/a'],
  ["a glob that the root's exception covers", 'golden/a.snap'],
])("in a subfolder's config, %s counts from that folder", async (_, path) => {
  const machine = newMachine({
    'tribunal.yaml': 'defaults: { protect: ["!**/*.snap"] }',
    'web/tribunal.yaml': 'defaults: { protect: [golden/**] }',
    'web/tests/a': 'Old.',
    'web/golden/a.snap': 'Old.',
  });
  machine.write('web/tribunal.yaml', 'defaults: { protect: [golden/**, tests/**] }');
  const story = machine.story(
    { 'builder a 1': { write: { [`web/${path}`]: 'New.' } } },
    { name: 'a', policy: { maxFixAttempts: 0 } },
  );
  const { stdout, stderr } = await machine.tribunal(['run', story, ...scripted], { cwd: `${machine.project}/web` });
  expect(stdout).toContain(`web/${path} is protected`);
  expect(stderr).not.toContain('matches no file');
});
