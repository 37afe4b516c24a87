import { expect, test } from 'vitest';
import { type Machine, newMachine, scripted } from './machine.ts';

/** A story that writes NAME.txt, unless its script says otherwise. Its builder fails without the earlier stories' files. */
function story(machine: Machine, name: string, after: string[] = [], script: object = {}) {
  const needs = after.map((earlier) => `${earlier}.txt`);
  return machine.story({ [`builder ${name} 1`]: { needs }, ...script }, { name, key: name, after }, `${name}.yaml`);
}

const filesOf = (machine: Machine, revision: string) => machine.git('ls-tree', '--name-only', revision).split('\n');

test('stories in any order start from the earlier ones, keep their own diffs, and land in order after a fix', async () => {
  const machine = newMachine();
  const fix = { 'builder a 2': { write: { 'a.txt': 'fixed\n' } } };
  const files = [story(machine, 'c', ['a', 'b']), story(machine, 'a', [], fix), story(machine, 'b')];
  const [c, a, b] = (await machine.json(['run', ...files, ...scripted])).stories;
  expect(c.after.map(({ commit }) => commit)).toEqual([a.commit, b.commit]);
  expect((await machine.json(['diff', 'c'])).diff.match(/^diff .*/gm)).toEqual(['diff --git a/c.txt b/c.txt']);

  await machine.json(['reject', 'a', '--reason', 'Fix it.']);
  await machine.json(['resume', 'a']);
  const waiting = await machine.tribunal(['land', 'c']);
  expect([waiting.exitCode, machine.git('rev-parse', 'main')]).toEqual([3, machine.base]);
  expect(waiting.stdout).toContain(`It lands once "a" (${a.id}), "b" (${b.id}) have landed.`);
  expect((await machine.tribunal(['list'])).stdout).toContain(`waiting for ${a.id}, ${b.id}`);

  machine.git('merge', '--squash', b.delivery.branch);
  machine.commit({});
  machine.git('branch', '--delete', '--force', b.delivery.branch);
  expect(await machine.tribunal(['land', 'c', 'a'])).toMatchObject({ exitCode: 0 });
  expect([filesOf(machine, 'main'), machine.read('a.txt')]).toEqual([
    ['README.md', 'a.txt', 'b.txt', 'c.txt'],
    'fixed\n',
  ]);
  expect((await machine.json(['diff', 'c'])).diff.match(/^diff .*/gm)).toEqual(['diff --git a/c.txt b/c.txt']);
});

test('a story runs the one that it waits for, is held when that is cancelled, and can go on without its work', async () => {
  const machine = newMachine();
  await machine.json(['submit', story(machine, 'a'), ...scripted]);
  const b = await machine.json(['run', story(machine, 'b', ['a']), ...scripted]);
  expect(filesOf(machine, b.delivery.branch)).toEqual(['README.md', 'a.txt', 'b.txt']);

  await machine.json(['cancel', 'a']);
  expect((await machine.json(['prune'])).stories).toEqual([]);
  expect((await machine.tribunal(['show', 'b'])).stdout).toMatch(/Comes after\n.* cancelled +a\n.*tribunal retry /s);
  expect((await machine.tribunal(['accept', 'b'])).exitCode).toBe(2);
  await machine.json(['retry', 'b']);
  await machine.json(['resume', 'b']);
  expect(await machine.tribunal(['land', 'b'])).toMatchObject({ exitCode: 0 });
  expect(filesOf(machine, 'main')).toEqual(['README.md', 'b.txt']);
});

test('a story that lands without an accepted earlier one does not make that one count as merged', async () => {
  const machine = newMachine();
  await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted]);
  await machine.json(['accept', 'a']);
  expect((await machine.tribunal(['land', 'b'])).exitCode).toBe(3);
  await machine.json(['retry', 'b']);
  expect(await machine.tribunal(['land', 'b'])).toMatchObject({ exitCode: 0 });
  expect(filesOf(machine, 'main')).toEqual(['README.md', 'b.txt']);
  expect((await machine.json(['show', 'a'])).landed).toBeNull();
});

test('a later story does not bring back a commit that the target has lost', async () => {
  const machine = newMachine();
  machine.commit({ 'removed.txt': 'By mistake.\n' });
  await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted]);
  machine.git('reset', '--hard', machine.base);
  await machine.json(['cancel', 'a']);
  await machine.json(['retry', 'b']);
  const held = await machine.tribunal(['land', 'b']);
  expect(held).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('would bring it back') });
  expect(machine.git('rev-parse', 'main')).toBe(machine.base);
});

test.each([
  ['cancelled', ['cancel a']],
  ['sent back', ['reject a --reason Wrong']],
  ['cancelled', ['accept b', 'cancel a']],
])('a merge by hand that brings along an earlier story that was %s is a waiver, after %j', async (fate, decisions) => {
  const machine = newMachine();
  const files = [story(machine, 'a'), story(machine, 'b', ['a'])];
  const [a, b] = (await machine.json(['run', ...files, ...scripted])).stories;
  for (const decision of decisions) await machine.json(decision.split(' '));
  machine.git('merge', b.delivery.branch);
  expect((await machine.json(['show', 'b'])).waivers).toMatchObject([
    {
      kind: fate === 'cancelled' ? 'cancelled' : 'merge',
      message: expect.stringContaining(`"a" (${a.id}), which was ${fate}.`),
    },
  ]);
});

test('a merge by hand that brings along a verified earlier story is no waiver', async () => {
  const machine = newMachine();
  const files = [story(machine, 'a'), story(machine, 'b', ['a'])];
  const [, b] = (await machine.json(['run', ...files, ...scripted])).stories;
  machine.git('merge', b.delivery.branch);
  expect(await machine.json(['show', 'b'])).toMatchObject({ status: 'DONE', headline: { text: 'Verified' } });
});

test('a merge by hand that brings a rejected story through another one is a waiver too', async () => {
  const machine = newMachine();
  const files = [story(machine, 'a'), story(machine, 'b', ['a']), story(machine, 'c', ['b'])];
  const [a, , c] = (await machine.json(['run', ...files, ...scripted])).stories;
  await machine.json(['reject', 'a', '--reason', 'Wrong']);
  machine.git('merge', c.delivery.branch);
  expect((await machine.json(['show', 'c'])).waivers).toMatchObject([
    { kind: 'merge', message: expect.stringContaining(`"a" (${a.id}), which was sent back.`) },
  ]);
});

test('a later story goes on from a branch that a person rebased onto the squash of the earlier one', async () => {
  const machine = newMachine();
  const [a, b] = (await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted])).stories;
  machine.git('merge', '--squash', a.delivery.branch);
  machine.commit({});
  machine.git('rebase', '--onto', 'main', a.delivery.branch, b.delivery.branch);
  machine.git('switch', 'main');
  await machine.json(['reject', 'b', '--reason', 'Go on.']);
  await machine.json(['resume', 'b']);
  expect(await machine.json(['land', 'b'])).toMatchObject({ headline: { kind: 'verified' }, status: 'DONE' });
  expect(filesOf(machine, 'main')).toEqual(['README.md', 'a.txt', 'b.txt']);
});

test("a later story's gate also has the checks of the config that it builds on", async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: [echo old] }' });
  await machine.json(['run', story(machine, 'a'), ...scripted]);
  machine.commit({ 'tribunal.yaml': 'defaults: { checks: [echo new] }' });
  await machine.json(['run', story(machine, 'b', ['a']), ...scripted]);
  const { testedWith } = await machine.json(['receipt', 'b']);
  expect(testedWith.checks.map(({ run }) => run)).toEqual(['echo old', 'echo new']);
});

test("a story that is accepted with a cancelled story's work still in its branch has a waiver", async () => {
  const machine = newMachine();
  await machine.json(['run', story(machine, 'a'), story(machine, 'z'), story(machine, 'b', ['a', 'z']), ...scripted]);
  await machine.json(['cancel', 'z']);
  await machine.json(['retry', 'b']);
  expect((await machine.json(['accept', 'b'])).waivers).toMatchObject([
    { kind: 'cancelled', message: expect.stringContaining('The commit also holds the work of "z"') },
  ]);
});

test('a later story does not bring back a commit that was purged from under the earlier one', async () => {
  const machine = newMachine();
  const purged = machine.commit({ 'dump.txt': 'Private.\n' });
  await machine.json(['run', story(machine, 'a'), ...scripted]);
  machine.git('reset', '--hard', machine.base);
  await machine.json(['run', story(machine, 'b', ['a']), ...scripted]);
  await machine.json(['cancel', 'a']);
  await machine.json(['retry', 'b']);
  await machine.json(['resume', 'b']);
  expect((await machine.json(['land', 'b'])).holds).toMatchObject([{ message: expect.stringContaining(purged) }]);
});

test('a story that went on without an earlier one keeps that work if a person merges it after all', async () => {
  const machine = newMachine();
  const [a] = (await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted])).stories;
  await machine.json(['cancel', 'a']);
  await machine.json(['retry', 'b']);
  await machine.json(['resume', 'b']);
  machine.git('merge', a.delivery.commit);
  expect(await machine.tribunal(['land', 'b'])).toMatchObject({ exitCode: 0 });
  expect(filesOf(machine, 'main')).toEqual(['README.md', 'a.txt', 'b.txt']);
});

test('a later story is held if the landing of the earlier one was undone', async () => {
  const machine = newMachine();
  await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted]);
  await machine.json(['land', 'a']);
  machine.git('reset', '--hard', machine.base);
  expect((await machine.json(['land', 'b'])).holds).toMatchObject([{ kind: 'after' }]);
});

test('a later story lands after an earlier one whose landing was rebased, which is a waiver of that one', async () => {
  const machine = newMachine();
  const [a] = (await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), ...scripted])).stories;
  await machine.json(['land', 'a']);
  machine.git('reset', '--hard', machine.base);
  machine.commit({ 'teammate.txt': 'Pushed first.\n' });
  machine.git('cherry-pick', a.commit);
  expect(await machine.tribunal(['land', 'b'])).toMatchObject({ exitCode: 0 });
  expect((await machine.json(['show', 'a'])).waivers).toMatchObject([{ kind: 'merge' }]);
});

test('a story that undoes an earlier one is not taken for merged while the target has neither', async () => {
  const machine = newMachine({ 'writes.conf': 'on' });
  const setTo = (name: string, value: string) => ({ [`builder ${name} 1`]: { write: { 'writes.conf': value } } });
  const files = [story(machine, 'a', [], setTo('a', 'off')), story(machine, 'b', ['a'], setTo('b', 'on'))];
  await machine.json(['run', ...files, ...scripted]);
  machine.commit({ 'other.txt': '' });
  expect((await machine.json(['show', 'b'])).landed).toBeNull();
  expect((await machine.tribunal(['land', 'a', 'b'])).exitCode).toBe(0);
  expect([machine.read('writes.conf'), (await machine.json(['show', 'b'])).landed.isByHand]).toEqual(['on', false]);
});

test("a cancelled story's work is a waiver of the third story, even once the second has gone on without it", async () => {
  const machine = newMachine();
  await machine.json(['run', story(machine, 'a'), story(machine, 'b', ['a']), story(machine, 'c', ['b']), ...scripted]);
  for (const command of ['cancel a', 'retry b', 'resume b']) await machine.json(command.split(' '));
  expect((await machine.json(['show', 'b'])).waivers).toEqual([]);
  expect((await machine.json(['show', 'c'])).waivers).toMatchObject([{ kind: 'cancelled' }]);
  await machine.json(['land', 'b', 'c']);
  expect((await machine.json(['show', 'c'])).waivers).toEqual([]);
  expect(filesOf(machine, 'main')).toEqual(['README.md', 'b.txt', 'c.txt']);
});
