import { join } from 'node:path';
import { expect, test } from 'vitest';
import { newMachine, scripted } from './machine.ts';

test('a check that a person commits on the delivered branch counts, until it is skipped as a waiver', async () => {
  const machine = newMachine();
  const { id, delivery } = await machine.json(['run', machine.story(), ...scripted]);
  machine.git('checkout', '-q', delivery.branch);
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [test -f LICENSE] }' });
  machine.git('checkout', '-q', '-');

  await machine.tribunal(['reject', id, '--reason', 'Go on.']);
  expect((await machine.tribunal(['resume', id])).exitCode).toBe(3);
  expect((await machine.tribunal(['receipt', id])).stdout).toContain('**Failed:** `test -f LICENSE`');

  await machine.tribunal(['edit', id, machine.write('../edit.yaml', 'skipChecks: [test -f LICENSE]')]);
  expect((await machine.json(['resume', id])).headline.text).toBe('Approved with 1 waiver');
});

test('a criterion that the target gains is a waiver that stops a landing, until an edit adds it', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['run', machine.story(), ...scripted]);
  machine.commit({ 'tribunal.yaml': 'defaults: { acceptanceCriteria: [It is documented] }' });
  const tip = machine.git('rev-parse', 'HEAD');

  await machine.tribunal(['land', id]);
  expect((await machine.json(['resume', id])).waivers).toMatchObject([
    { kind: 'criterion', message: expect.stringContaining('has since gained: It is documented') },
  ]);
  expect(machine.git('rev-parse', 'HEAD')).toBe(tip);

  const { acceptanceCriteria } = await machine.json(['show', id]);
  const edit = JSON.stringify({ acceptanceCriteria: [...acceptanceCriteria, 'It is documented'] });
  await machine.tribunal(['edit', id, machine.write('../edit.yaml', edit), '--reason', 'Judge it too.']);
  expect(await machine.json(['resume', id])).toMatchObject({ revision: 2, waivers: [] });
});

test('an evaluator that the target gains is a waiver that stops a landing', async () => {
  const machine = newMachine();
  const { id } = await machine.json(['run', machine.story(), '--evaluators', 'correctness', ...scripted]);
  const tip = machine.commit({ 'tribunal.yaml': 'defaults: { policy: { evaluators: [correctness, security] } }' });

  await machine.tribunal(['land', id]);
  expect((await machine.json(['resume', id])).waivers).toMatchObject([
    { kind: 'evaluator', message: expect.stringContaining('has since gained: security.') },
  ]);
  expect(machine.git('rev-parse', 'HEAD')).toBe(tip);
});

test("a reviewer's instructions that the target gains are a waiver, unless the story had them", async () => {
  const machine = newMachine();
  const config = (arbiter: string) =>
    JSON.stringify({ roles: { correctness: { instructions: 'Mind dates.' }, arbiter: { instructions: arbiter } } });
  machine.write('tribunal.yaml', config('Be strict.'));
  const { id } = await machine.json(['run', machine.story(), '--evaluators', 'correctness', ...scripted]);
  machine.commit({ 'tribunal.yaml': config('Be strict.') });
  expect((await machine.json(['update', id])).waivers).toEqual([]);

  machine.commit({ 'tribunal.yaml': config('Ask for a migration.') });
  expect((await machine.json(['update', id])).waivers).toMatchObject([
    { kind: 'evaluator', message: expect.stringContaining('has since gained: arbiter.') },
  ]);
});

test('a story from the root has a waiver for all that it lacks of the config in a folder that it changes', async () => {
  const machine = newMachine({
    'api/.config/tribunal.yaml':
      'defaults: { checks: [echo api], protect: [schema, "!schema/new"], acceptanceCriteria: [It is typed] }',
    'api/schema/old': '',
    'web/tribunal.yaml': 'defaults: { checks: [echo web] }',
  });
  const run = async (path: string, fields = {}) => {
    const story = machine.story({ 'builder work 1': { write: { [path]: 'changed' } } }, fields);
    const { waivers } = await machine.json(['run', story, '--evaluators', 'correctness', ...scripted]);
    return waivers.map(({ message }) => message);
  };
  expect(await run('api/schema/old')).toEqual([
    'The work changed api/, and a check of the config there did not run: echo api',
    'The work changed files that the config in api/ protects: api/schema/old.',
    'The work was not judged on a criterion that the config in api/ has: It is typed',
  ]);
  expect(await run('api/schema/new', { checks: ['echo api'], acceptanceCriteria: ['It is typed'] })).toEqual([]);
});

test("a subfolder's config that has moved is a waiver if it has gained a check", async () => {
  const machine = newMachine({ 'api/tribunal.yaml': 'defaults: { checks: [echo old] }', 'api/a': '1\n2\n3\n' });
  const story = machine.story({ 'builder work 1': { write: { 'api/a': '1\n2\n3\n4\n' } } });
  const { id } = await machine.json(['run', story, ...scripted], { cwd: join(machine.project, 'api') });
  machine.git('mv', 'api', 'server');
  machine.commit({ 'server/tribunal.yaml': 'defaults: { checks: [echo old, echo new] }' });
  expect((await machine.json(['update', id])).waivers).toMatchObject([
    { message: 'The work changed server/, and a check of the config there did not run: echo new' },
  ]);
});

test("a subfolder's committed config binds a story that uses it, and is followed when a person changes it", async () => {
  const machine = newMachine();
  machine.commit({ 'api/tribunal.yaml': 'defaults: { setup: echo old, checks: [echo committed] }' });
  const cwd = join(machine.write('api/tribunal.yaml', 'defaults: { setup: echo other }'), '..');
  const { id, delivery, waivers } = await machine.json(['run', machine.story(), ...scripted], { cwd });
  expect(waivers).toMatchObject([{ message: expect.stringContaining('removed the setup: echo old') }]);

  machine.git('checkout', '-qf', delivery.branch);
  machine.commit({ 'api/tribunal.yaml': 'defaults: { setup: echo old, checks: [test -f LICENSE] }' });
  machine.git('checkout', '-q', '-');
  await machine.tribunal(['reject', id, '--reason', 'Go on.']);
  expect((await machine.tribunal(['resume', id])).exitCode).toBe(3);
  const { stdout } = await machine.tribunal(['receipt', id]);
  expect(stdout).toContain('**Failed:** `test -f LICENSE`');
  expect(stdout).toContain('`echo committed`');
});

test("the nearest config above the current folder applies, and its criteria are added to a story's own, also in an edit", async () => {
  const machine = newMachine();
  const config = 'defaults: { checks: [echo of api], acceptanceCriteria: [The docs are current] }';
  machine.commit({ 'api/tribunal.yaml': config, 'api/src/a.js': '' });
  const cwd = join(machine.write('api/src/a.js', ''), '..');
  const submit = ['submit', machine.story(), '--criterion', 'It is quick', ...scripted];
  const { id, acceptanceCriteria, repositoryChecks } = await machine.json(submit, { cwd });
  expect(repositoryChecks).toEqual(['echo of api']);
  expect(acceptanceCriteria.slice(-2)).toEqual(['It is quick', 'The docs are current']);

  const edit = machine.write('../edit.yaml', 'acceptanceCriteria: [It is small]');
  const edited = await machine.json(['edit', id, edit]);
  expect(edited.acceptanceCriteria).toEqual(['It is small', 'The docs are current']);
});

test('the criteria of a config that is not committed yet are added too, and do not replace the spec of a review', async () => {
  const machine = newMachine();
  const configWith = (criterion: string) => `defaults: { acceptanceCriteria: [${criterion}] }`;
  const submit = ['submit', machine.story(), '--criterion', 'It is quick', ...scripted];
  const criteriaOf = async (args: string[], cwd = machine.project) =>
    (await machine.json(args, { cwd })).acceptanceCriteria;
  machine.write('tribunal.yaml', configWith('It is documented'));
  expect((await criteriaOf(submit)).slice(-2)).toEqual(['It is quick', 'It is documented']);
  const elsewhere = machine.write('../other.yaml', `{ name: a, spec: b, repository: ${machine.project} }`);
  expect(await criteriaOf(['submit', elsewhere, ...scripted], machine.home)).toEqual(['It is documented']);

  machine.write('new.txt', 'new');
  const review = ['review', '--spec', '{}', '--evaluators', 'correctness', ...scripted];
  const { attempts } = await machine.json(['receipt', (await machine.json(review)).id]);
  expect(attempts[0].criteria.map(({ text }) => text)).toEqual(['{}', 'It is documented']);

  machine.commit({ 'tribunal.yaml': configWith('It is documented') });
  machine.write('tribunal.yaml', configWith('It is tested'));
  expect((await criteriaOf(submit)).slice(-3)).toEqual(['It is quick', 'It is documented', 'It is tested']);
});

test('the receipt names a script that a check runs, if the work changed it', async () => {
  const machine = newMachine();
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [sh all.sh] }', 'all.sh': 'sh lint.sh', 'lint.sh': 'false' });
  machine.write('lint.sh', 'true');
  machine.write('new.txt', 'new');
  const { id } = await machine.json(['review', '--spec', '{}', '--evaluators', 'correctness', ...scripted]);
  const { stdout } = await machine.tribunal(['receipt', id]);
  expect(stdout).toContain('**Tests and check scripts that the work changed:** `lint.sh`.');
});

test("work that makes the root's check need a subfolder's setup is a waiver", async () => {
  const machine = newMachine({
    '.gitignore': 'generated\n',
    'tribunal.yaml': "defaults: { setup: ':', checks: ['test ! -e work.txt || test -e generated'] }",
    'web/tribunal.yaml': "defaults: { setup: ': && echo > generated' }",
  });
  const { waivers } = await machine.json(['run', machine.story(), ...scripted], { cwd: join(machine.project, 'web') });
  expect(waivers).toMatchObject([
    { message: expect.stringContaining("without which the repository's checks now fail") },
  ]);
});

test.each([
  ['is a waiver if the base fails the check with it', 'test -e work.txt && test -e generated', 1],
  ['is none if the base needs it just as much', 'test -e generated', 0],
])('an addition to the setup that a check needs %s', async (_, check, count) => {
  const machine = newMachine({ '.gitignore': 'generated\n', 'tribunal.yaml': `defaults: { checks: [${check}] }` });
  const story = await machine.json(['run', machine.story(), '--setup', 'echo > generated', ...scripted]);
  expect([story.awaitsAcceptance, story.waivers.length]).toEqual([true, count]);
});

test('an update runs the checks that the target has after a reset', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: [test ! -e work.txt] }' });
  machine.commit({ 'tribunal.yaml': 'defaults: {}' });
  const { id } = await machine.json(['run', machine.story({}, { policy: { maxFixAttempts: 0 } }), ...scripted]);
  machine.git('reset', '--hard', machine.base);
  expect((await machine.json(['update', id])).headline.kind).toBe('not_verified');
});

test('a check that the target removed along with its script is held with the way on, and costs no fix attempt', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: [sh old.sh] }', 'old.sh': ':' });
  const { id } = await machine.json(['run', machine.story(), ...scripted]);
  machine.git('mv', 'old.sh', 'new.sh');
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [sh new.sh] }' });
  expect((await machine.json(['update', id])).holds).toMatchObject([
    { kind: 'failed', message: expect.stringContaining('skipChecks: ["sh old.sh"]') },
  ]);
  await machine.json(['edit', id, machine.write('../edit.yaml', 'skipChecks: [sh old.sh]')]);
  await machine.json(['retry', id]);
  expect((await machine.json(['resume', id])).headline.text).toBe('Approved with 1 waiver');
});

test("an update runs the target's setup after an amend, and not the one that the branch was built on", async () => {
  const machine = newMachine();
  machine.commit({ 'tribunal.yaml': 'defaults: { setup: echo before }' });
  const { id } = await machine.json(['run', machine.story(), ...scripted]);
  machine.git('reset', '--hard', machine.base);
  machine.commit({ 'tribunal.yaml': 'defaults: { setup: echo after }' });
  await machine.json(['update', id]);
  expect((await machine.json(['receipt', id])).testedWith.setup).toBe('echo after');
});

test("the builder of a conflict's fix has the setup that its gate has", async () => {
  const machine = newMachine();
  machine.commit({ 'tribunal.yaml': 'defaults: { setup: echo before }' });
  const script = { 'builder work 1': { write: { a: 'Story.' } }, 'builder work 3': { write: { a: 'Both.' } } };
  const { id } = await machine.json(['run', machine.story(script), ...scripted]);
  machine.git('reset', '--hard', machine.base);
  machine.commit({ 'tribunal.yaml': 'defaults: { setup: echo after }', a: 'Main.' });
  const { tasks } = await machine.json(['update', id]);
  const builder = tasks.findLast(({ role }) => role === 'builder');
  const { stdout } = await machine.tribunal(['logs', builder.id]);
  expect([stdout.includes('echo after'), stdout.includes('echo before')]).toEqual([true, false]);
});

test.each([
  ['is a waiver', 'defaults: { budgetUSD: 1 }', 1],
  ["is none if it is another tool's file", 'kind: Deployment', 0],
])('an invalid config in a folder that the work changes %s', async (_, config, count) => {
  const machine = newMachine({ 'web/tribunal.yaml': config });
  const story = machine.story({ 'builder work 1': { write: { 'web/a': 'New.' } } });
  const { awaitsAcceptance, waivers } = await machine.json(['run', story, ...scripted]);
  expect([awaitsAcceptance, waivers.length]).toEqual([true, count]);
});
