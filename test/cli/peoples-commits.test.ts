import { expect, test } from 'vitest';
import { newMachine, scripted } from './machine.ts';

const lines = (first: string, last: string) => `${first}\n2\n3\n4\n5\n${last}\n`;
const workflow = '.github/workflows/test.yml';
const receiptLine = `**Protected files that people changed on the branch:** \`${workflow}\`.`;

/** What only a person may commit: a protected change and a large file. */
const byHand = {
  [workflow]: lines('person', 'base'),
  'large.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 1\n`,
};

/** A story that was delivered, and to whose branch a person has then committed. */
async function changedByHand(script: object = {}, policy: object = {}) {
  const machine = newMachine({ [workflow]: lines('base', 'base') });
  const { id, delivery } = await machine.json(['run', machine.story(script, { policy }), ...scripted]);
  machine.git('switch', delivery.branch);
  machine.commit(byHand);
  machine.git('switch', 'main');
  const receipt = () => machine.json(['receipt', id]);
  const faults = async () => (await receipt()).attempts.flatMap(({ gate }) => gate?.faults ?? []);
  async function sendBack() {
    await machine.json(['reject', id, '--reason', 'Go on.']);
    await machine.json(['resume', id]);
  }
  async function expectLanding(faultKinds: string[] = []) {
    await machine.json(['land', id]);
    expect((await faults()).map(({ kind }) => kind)).toEqual(faultKinds);
    const { headline, commit, attempts } = await receipt();
    expect([headline.kind, commit]).toEqual(['verified', machine.git('rev-parse', 'main')]);
    expect(attempts.at(-1).gate.protectedByPeople).toEqual([workflow]);
    expect((await machine.tribunal(['receipt', id])).stdout).toContain(receiptLine);
  }
  return { machine, id, branch: delivery.branch, faults, sendBack, expectLanding };
}

test("updates keep a person's commit, also when the target changes the same protected file", async () => {
  const { machine, id, sendBack, expectLanding } = await changedByHand();
  await sendBack();
  machine.commit({ 'other.txt': 'Moved.' });
  await machine.json(['update', id]);
  await machine.json(['resume', id]);
  machine.commit({ [workflow]: lines('base', 'target') });
  await expectLanding();
  expect(machine.read(workflow)).toBe(lines('person', 'target'));
});

test("the update before a fix is delivered keeps a person's commit", async () => {
  const { machine, sendBack, expectLanding } = await changedByHand();
  machine.commit({ 'other.txt': 'Moved.' });
  await sendBack();
  await expectLanding();
});

test("a later fix keeps a person's commit, also after the branch is squashed", async () => {
  const { machine, branch, sendBack, expectLanding } = await changedByHand();
  await sendBack();
  await sendBack();
  machine.git('switch', branch);
  machine.git('reset', '--soft', 'main');
  machine.commit({});
  machine.git('switch', 'main');
  await sendBack();
  machine.commit({ 'other.txt': 'Moved.' });
  await expectLanding();
});

test("the gate after an edit keeps a person's commit", async () => {
  const { machine, id, sendBack, expectLanding } = await changedByHand();
  await sendBack();
  await machine.json(['edit', id, machine.story({}, { checks: ['true'] })]);
  await machine.json(['resume', id]);
  await expectLanding();
});

test("the fix of a conflict with the target keeps a person's commit", async () => {
  const script = { 'builder work 4': { write: { 'work.txt': 'attempt 2\ntarget\n' } } };
  const { machine, id, sendBack, expectLanding } = await changedByHand(script);
  await sendBack();
  machine.commit({ 'work.txt': 'target\n' });
  await machine.json(['update', id]);
  await machine.json(['resume', id]);
  await expectLanding(['conflict']);
});

test.for([
  ['changes it further', lines('person', 'builder')],
  ['undoes it', lines('base', 'base')],
])("a later fix that meets a person's protected change and %s is refused", async ([, text]) => {
  const script = { 'builder work 3': { write: { [workflow]: text } } };
  const { faults, sendBack } = await changedByHand(script, { maxFixAttempts: 1 });
  await sendBack();
  await sendBack();
  expect((await faults())[0]).toEqual({ kind: 'protected', message: expect.stringContaining(workflow) });
});

test("the fix of a conflict may not undo the target's change to a protected file that a person changed too", async () => {
  const write = { 'work.txt': 'attempt 2\ntarget\n', [workflow]: byHand[workflow] };
  const { machine, id, faults, sendBack } = await changedByHand({ 'builder work 4': { write } }, { maxFixAttempts: 2 });
  await sendBack();
  const tip = machine.commit({ 'work.txt': 'target\n', [workflow]: lines('base', 'target') });
  await machine.json(['land', id]);
  expect((await faults()).slice(0, 2).map(({ kind }) => kind)).toEqual(['conflict', 'protected']);
  expect(machine.git('rev-parse', 'main')).toBe(tip);
});

test("the update that follows an edit keeps a person's commit", async () => {
  const { machine, id, sendBack, expectLanding } = await changedByHand();
  await sendBack();
  machine.commit({ 'other.txt': 'Moved.' });
  await machine.json(['edit', id, machine.story({}, { checks: ['true'] })]);
  await machine.json(['resume', id]);
  await expectLanding();
});

test("a later protection holds for the builder's change to a file that a person changed too", async () => {
  const machine = newMachine({ 'a.txt': lines('base', 'base') });
  const script = { 'builder a 1': { write: { 'a.txt': lines('builder', 'base') } } };
  const story = machine.story(script, { name: 'a', policy: { maxFixAttempts: 1 } });
  const { id, delivery } = await machine.json(['run', story, ...scripted]);
  machine.git('switch', delivery.branch);
  machine.commit({ 'a.txt': lines('builder', 'person') });
  machine.git('switch', 'main');
  machine.commit({ 'tribunal.yaml': 'defaults: { protect: [a.txt] }' });
  await machine.json(['reject', id, '--reason', 'Go on.']);
  await machine.tribunal(['resume', id]);
  const { attempts } = await machine.json(['receipt', id]);
  expect(attempts.at(-1).gate.faults).toMatchObject([{ kind: 'protected' }]);
});

/** The receipt of a story that goes on after a person has made these commits on its branch. */
async function receiptAfter(...commits: Record<string, string>[]) {
  const machine = newMachine();
  const { id, delivery } = await machine.json([
    'run',
    machine.story({}, { policy: { maxFixAttempts: 1 } }),
    ...scripted,
  ]);
  machine.git('switch', delivery.branch);
  for (const files of commits) machine.commit(files);
  machine.git('switch', 'main');
  await machine.json(['reject', id, '--reason', 'Go on.']);
  await machine.json(['resume', id]);
  return machine.json(['receipt', id]);
}

test.each([
  ['conflict', { 'merged.txt': '<<<<<<< HEAD\n' }],
  ['unportable', { 'readme.md': 'Beside README.md.\n' }],
])("a person's commit fails the gate as a builder's does (%s)", async (kind, files) => {
  expect((await receiptAfter(files)).attempts.at(-1).gate.faults).toMatchObject([{ kind }]);
});

const token = { 'fixture.txt': `ghp_${'a1B2'.repeat(9)}\n` };

test.each([
  ['that stays', [token]],
  ['that they remove again', [token, { 'fixture.txt': 'Gone.\n' }]],
])("a person's secret %s is a waiver", async (_, commits) => {
  expect((await receiptAfter(...commits)).waivers).toMatchObject([
    { kind: 'secret', message: expect.stringContaining('in fixture.txt') },
  ]);
});

test('an update runs the setup that people changed both on the branch and on the target', async () => {
  const config = (first: string, last: string) =>
    `defaults:\n  checks: ['true']\n  setup: |\n${[first, ': 1', ': 2', ': 3', last].map((line) => `    ${line}\n`).join('')}`;
  const machine = newMachine({ 'tribunal.yaml': config(': a', ': z') });
  const { id, delivery } = await machine.json(['run', machine.story(), ...scripted]);
  machine.git('switch', delivery.branch);
  machine.commit({ 'tribunal.yaml': config(': branch', ': z') });
  machine.git('switch', 'main');
  await machine.json(['reject', id, '--reason', 'Go on.']);
  await machine.json(['resume', id]);
  machine.commit({ 'tribunal.yaml': config(': a', ': target') });
  await machine.json(['update', id]);
  expect((await machine.json(['receipt', id])).testedWith.setup).toMatch(/branch.*target/s);
});
