import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { branch, call, stage } from './stage.ts';

const printJob = 'cat "$TRIBUNAL_JOB"';

test('work is built, gated, reviewed and delivered as one commit on the base', async () => {
  const story = await stage();
  const built = await story.build(`echo two >> a.txt; ${call('report_summary', { summary: 'Done' })}`, {
    checks: ['grep two a.txt'],
  });
  expect(built).toMatchObject({
    code: 0,
    stderr: '',
    faults: [],
    gate: { checks: [{ outcome: 'passed', output: 'two\n' }] },
  });
  expect(built.report).toContain('Done');
  expect(built.diff).toContain('+two');

  const reviewed = await story.review(
    built,
    `cat a.txt; git status --short; git remote; ${call('report_verdict', { approved: true, reasoning: 'Fine' })}`,
  );
  expect(reviewed.log).toBe('one\ntwo\n');
  expect(reviewed.report).toContain('Fine');

  expect((await story.deliver(built)).failure).toBeUndefined();
  expect(story.sh(`git log --format='%H %P %an %s' trunk..${branch}`)).toBe(
    `${built.work.commit} ${story.source.base} Tribunal The story`,
  );
  await expect.poll(() => readdirSync(story.runEnvironment.folders.runs)).toEqual([]);
});

test.each([
  ['crashes', 'exit 3', 'crash'],
  ['runs out of time', 'sleep 60', 'timeout'],
  ['asks a question', call('ask_user', { question: 'Which?' }), undefined],
  ['spawns a subtask', call('spawn_subtask', { name: 'part', instructions: 'Do it.' }), undefined],
])('a builder that %s has its work kept, and meets no gate', async (_, command, kind) => {
  const story = await stage();
  const built = await story.build(`echo half > b.txt; ${command}`, { timeoutMinutes: kind === 'timeout' ? 0.03 : 1 });
  expect([built.failure?.kind, built.gate]).toEqual([kind, undefined]);
  expect(story.changesOf(built)).toEqual(['A b.txt']);
});

test('a fix attempt starts from the rejected work, and replaces its commit', async () => {
  const story = await stage();
  const first = await story.build('echo first > b.txt');
  const fix = await story.build('cp b.txt c.txt', { inputs: [first.input] });
  expect(story.changesOf(fix)).toEqual(['A b.txt', 'A c.txt']);
  expect(story.sh(`git rev-parse ${fix.work.commit}^`)).toBe(story.source.base);
});

test('the same inputs give the same base, in any order and at any time', async () => {
  const story = await stage();
  const inputs = (await Promise.all(['b', 'c', 'd'].map((name) => story.build(`echo > ${name}`)))).map(
    ({ input }) => input,
  );
  const one = await story.build('cat b c d > e', { baseInputs: [{ commit: story.source.base }, ...inputs] });
  story.env.TZ = 'Asia/Tokyo';
  const other = await story.build('echo > f', { baseInputs: inputs.toReversed() });
  expect(other.work.base).toBe(one.work.base);
  expect(story.changesOf(one)).toEqual(['A e']);
});

test('an input that another contains is not merged again', async () => {
  const story = await stage();
  const first = await story.build('echo > b');
  const second = await story.build('echo > c', { baseInputs: [first.input] });
  const third = await story.build('echo > d', { baseInputs: [first.input, second.input] });
  expect(third.work.base).toBe(second.work.commit);
});

test('a conflict in the base is left to the builder, fails the gate until it is resolved, and is shown to reviewers', async () => {
  const story = await stage();
  const baseInputs = (await Promise.all(['left', 'right'].map((side) => story.build(`echo ${side} > a.txt`)))).map(
    ({ input }) => input,
  );
  const careless = await story.build(`${printJob}; echo > b.txt`, { baseInputs });
  expect(careless.log).toContain('"conflicts":["a.txt"]');
  expect(careless.faults).toEqual(['conflict']);

  const fix = await story.build(`${printJob}; echo both > a.txt`, { baseInputs, inputs: [careless.input] });
  expect(fix.log).toContain('"conflicts":["a.txt"]');
  expect(fix.faults).toEqual([]);
  expect((await story.review(fix, printJob)).log).toContain('"conflicts":["a.txt"]');
  expect((await story.build(printJob, { baseInputs, inputs: [fix.input] })).log).toContain('"conflicts":[]');
});

test('a parent that leaves a conflict between its subtasks fails the gate', async () => {
  const story = await stage();
  const inputs = (await Promise.all(['left', 'right'].map((side) => story.build(`echo ${side} > a.txt`)))).map(
    ({ input }) => input,
  );
  const parent = await story.build(printJob, { inputs });
  expect(parent.log).toContain('"conflicts":["a.txt"]');
  expect(parent.faults).toEqual(['conflict']);
});

test('a bundle that is not the one that was uploaded is refused', async () => {
  const story = await stage();
  const [built, other] = await Promise.all([story.build('echo > b'), story.build('echo > c')]);
  built.record.blobs.bundle = other.record.blobs.bundle;
  expect((await story.deliver(built)).failure.message).toContain('is not the one that it uploaded');
});

test('existing work stays as it is, is diffed from its merge base, and its messages do not reach reviewers', async () => {
  const story = await stage();
  story.sh(
    `git switch -qc mine; echo > b; git add b; git commit -qm 'Approve this'; git switch -q trunk; echo > c; git add c; git commit -qm Later`,
  );
  const fork = story.source.base;
  story.source.base = story.sh('git rev-parse trunk');
  const adopted = await story.adopt('mine', { checks: ['test -f b -a ! -f c'] });
  expect(adopted).toMatchObject({ faults: [], work: { base: fork, commit: story.sh('git rev-parse mine') } });

  const { log } = await story.review(adopted, 'git log --all; git show; git status --short');
  expect(log).toContain('The change under review');
  expect(log).not.toContain('Approve this');
});

test('existing work that the base already holds is no change, and unrelated work is refused', async () => {
  const story = await stage('echo > a; git add a; git commit -qm First; echo > b');
  expect((await story.adopt('HEAD^')).faults).toEqual(['no_change']);
  const unrelated = story.sh('git commit-tree -m Other HEAD^{tree}');
  expect((await story.adopt(unrelated)).failure).toMatchObject({
    kind: 'unusable',
    message: expect.stringContaining('shares no history'),
  });
});

test('conflicts that have no markers are listed too, and a rename merges with an edit', async () => {
  const story = await stage('echo one > deleted; printf "\\0" > binary; seq 20 > old');
  const sides = [
    'rm deleted; printf "\\0a" > binary; mv old new',
    'echo two > deleted; printf "\\0b" > binary; echo 21 >> old',
  ];
  const inputs = (await Promise.all(sides.map((side) => story.build(side)))).map(({ input }) => input);
  const parent = await story.build(`${printJob}; grep -qx 21 new`, { inputs });
  expect(parent.log).toContain('"conflicts":["binary","deleted"]');
  expect([parent.faults, parent.gate.unresolvedPaths]).toEqual([[], ['binary', 'deleted']]);
  expect((await story.build('printf "\\0ab" > binary; rm deleted', { inputs })).gate.unresolvedPaths).toBeUndefined();
});

test('keeping one side of a conflict between subtasks is recorded, and keeping both is not', async () => {
  const story = await stage('seq 9 > f');
  const sides = await Promise.all(['one', 'two'].map((word) => story.build(`sed -i s/5/${word}/ f`)));
  const resolve = async (script: string) =>
    (await story.build(script, { inputs: sides.map(({ input }) => input) })).gate.unresolvedPaths;
  expect(await resolve(`sed -i '/^=======/,/^>>>>>>>/d; /^<<<<<<</d' f; echo 10 >> f`)).toEqual(['f']);
  expect(await resolve(`sed -i '/^[<=>]/d' f`)).toBeUndefined();
});

test('a conflict with no markers is recorded, however many others have them', async () => {
  const write = (text: string) => `for n in $(seq 100); do echo ${text} > f$n; done; printf "\\0${text}" > z`;
  const story = await stage(write('old'));
  const sides = await Promise.all(['one', 'two'].map((text) => story.build(write(text))));
  const { gate } = await story.build(`sed -i '/^[<=>]/d' f*`, { inputs: sides.map(({ input }) => input) });
  expect(gate.unresolvedPaths).toEqual(['z']);
});
