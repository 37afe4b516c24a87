import { expect, test } from 'vitest';
import { newMachine, scripted } from './machine.ts';

test('a key is refused with terms that its story lacks, until the story is edited to have them', async () => {
  const machine = newMachine();
  const file = (fields = {}) => machine.story({}, { key: 'k', policy: { evaluators: ['quality'] }, ...fields });
  const { id } = await machine.json(['run', file(), ...scripted]);
  const added = { acceptanceCriteria: ['It is blue.'], protect: ['docs/**'], checks: ['true'] };
  const refusal = (fields: string) => ({ exitCode: 2, stderr: expect.stringContaining(`differs in: ${fields}.`) });

  expect(await machine.tribunal(['run', file(added), ...scripted])).toMatchObject(
    refusal('acceptanceCriteria, protect, checks'),
  );
  machine.write('other.yaml', 'name: Other\nspec: Do it.\n');
  const widerPanel = file({ policy: { evaluators: ['quality', 'security'] } });
  expect(await machine.tribunal(['submit', 'other.yaml', widerPanel, ...scripted])).toMatchObject(
    refusal('policy.evaluators'),
  );
  expect(await machine.json(['list'])).toMatchObject({ stories: [{ id }] });

  expect((await machine.tribunal(['edit', 'k', file(added), '--reason', 'More.'])).exitCode).toBe(0);
  for (const fields of [added, {}])
    expect((await machine.tribunal(['submit', file(fields), ...scripted])).stdout.trim()).toBe(id);
});

test('a key is refused for other existing work, and with a --config whose checks its story lacks', async () => {
  const machine = newMachine();
  machine.git('switch', '-c', 'one');
  machine.commit({ 'one.txt': '' });
  machine.git('branch', 'two');
  machine.write('../loose.yaml', 'defaults: { checks: ["true"] }');
  machine.write('../strict.yaml', 'defaults: { checks: ["false"] }');
  const submit = (from: string, config: string) =>
    machine.tribunal([
      'submit',
      machine.story({}, { key: 'k', base: 'main', from }),
      `--config=../${config}.yaml`,
      ...scripted,
    ]);

  for (const _ of ['new', 'repeated']) expect((await submit('one', 'loose')).exitCode).toBe(0);
  expect((await submit('two', 'loose')).stderr).toContain('differs in: from.');
  expect((await submit('one', 'strict')).stderr).toContain(
    'differs in: the checks, criteria or protections of --config.',
  );
});

test('a key is refused once its branch has other work, but not once that branch is gone', async () => {
  const machine = newMachine();
  machine.git('switch', '-c', 'one');
  machine.commit({ 'one.txt': '' });
  const submit = () =>
    machine.tribunal(['submit', machine.story({}, { key: 'k', base: 'main', from: 'one' }), ...scripted]);

  expect((await submit()).exitCode).toBe(0);
  machine.commit({ 'one.txt': 'more' });
  expect(await submit()).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('other work than "one" now') });
  machine.git('switch', 'main');
  machine.git('branch', '-D', 'one');
  expect((await submit()).exitCode).toBe(0);
});

test('a key is refused once the working tree that its story took has changed', async () => {
  const machine = newMachine();
  const file = machine.story({}, { key: 'k', base: 'main', from: 'HEAD', uncommitted: true });
  const submit = () => machine.tribunal(['submit', file, ...scripted]);
  machine.write('one.txt', 'first');

  for (const _ of ['new', 'repeated']) expect((await submit()).exitCode).toBe(0);
  machine.write('one.txt', 'second');
  expect((await submit()).stderr).toContain('took other work than the working tree now holds.');
});

test('the key of a delivered story is refused once the config has a check that the story lacks', async () => {
  const machine = newMachine();
  const run = () => machine.tribunal(['run', machine.story({}, { key: 'k' }), ...scripted]);
  for (const _ of ['new', 'repeated']) expect((await run()).exitCode).toBe(0);
  machine.write('tribunal.yaml', 'defaults: { checks: ["false"] }');
  expect((await run()).stderr).toContain('differs in: the checks, criteria or protections of the config.');
});
