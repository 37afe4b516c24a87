import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startGitServer } from '../scenarios/git-server.ts';
import { git } from '../scenarios/repository.ts';
import { type Machine, newMachine, scripted, suggestion } from './machine.ts';

type Files = Record<string, string>;

/** Submits a story whose builder writes these files in each of these attempts. No evaluator would need a person. */
async function submit(machine: Machine, name: string, attempts: Record<number, Files>, fields: object = {}) {
  const script = Object.entries(attempts).map(([number, write]) => [`builder ${name} ${number}`, { write }]);
  const file = machine.story(Object.fromEntries(script), { name, ...fields }, `${name}.yaml`);
  return (await machine.json(['submit', file, ...scripted])).id as string;
}

async function deliver(...story: Parameters<typeof submit>) {
  const view = await story[0].json(['resume', await submit(...story)]);
  expect(view.awaitsAcceptance).toBe(true);
  return view;
}

const agentRuns = ({ tasks }) => tasks.flatMap(({ runs }) => runs).filter(({ agent }) => agent).length;
const parentsOf = (machine: Machine, commit: string) => machine.git('log', '-1', '--format=%P', commit).split(' ');

test('work is one commit on the new tip before its delivery, is only added to after it, and lands with no model', async () => {
  const machine = newMachine({ 'old.txt': 'Old.\n' });
  const id = await submit(machine, 'a', { 1: { 'a.txt': 'A\n' } }, { checks: ['test -f a.txt'] });
  const first = machine.commit({ 'first.txt': 'First.\n' });
  const delivered = await machine.json(['resume', id]);
  expect(parentsOf(machine, delivered.delivery.commit)).toEqual([first]);
  expect(delivered).toMatchObject({ headline: { kind: 'verified' }, target: { branch: 'main', behind: false } });

  const second = machine.commit({ 'old.txt': 'Changed.\n' });
  expect((await machine.tribunal(['list'])).stdout).toContain('REVIEW_READY (behind)');
  const updated = await machine.json(['update', id]);
  expect(parentsOf(machine, updated.delivery.commit)).toEqual([second, delivered.commit]);
  expect((await machine.tribunal(['diff', id])).stdout.match(/^\+\+\+ .*/gm)).toEqual(['+++ b/a.txt']);
  expect(await machine.tribunal(['land', id, '--commit', first])).toMatchObject({ exitCode: 2 });

  machine.commit({ 'third.txt': 'Third.\n' });
  machine.write('first.txt', 'Not committed.\n');
  const landed = await machine.json(['land', id, '--commit', updated.commit]);
  expect(landed).toMatchObject({ status: 'DONE', landed: { commit: machine.git('rev-parse', 'main') } });
  expect([landed.commit, agentRuns(landed)]).toEqual([landed.landed.commit, 3]);
  expect(['a.txt', 'old.txt', 'first.txt'].map(machine.read)).toEqual(['A\n', 'Changed.\n', 'Not committed.\n']);
  expect((await machine.tribunal(['receipt', id])).stdout).toContain('has exactly the verified files');
  expect((await machine.tribunal(['land', id])).exitCode).toBe(0);
});

test('a landing that would touch uncommitted work is held, and changes nothing', async () => {
  const machine = newMachine();
  const { id, commit } = await deliver(machine, 'a', { 1: { 'README.md': 'By the story.\n' } });
  machine.git('config', 'merge.autoStash', 'true');
  machine.write('.git/hooks/post-merge', '#!/bin/sh\necho > hooked\n', 0o755);
  machine.write('README.md', 'Not committed.\n');
  const held = await machine.tribunal(['land', id]);
  expect(held).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('README.md') });
  expect([machine.git('rev-parse', 'main'), machine.read('README.md')]).toEqual([machine.base, 'Not committed.\n']);

  machine.git('checkout', 'README.md');
  expect((await machine.tribunal(['land', id])).exitCode).toBe(0);
  expect([machine.git('rev-parse', 'main'), machine.git('status', '--porcelain')]).toEqual([commit, '']);
});

test('on a remote, a story that conflicts or breaks a check is fixed or held, and stalls no other', async () => {
  const machine = newMachine({ 'list.txt': 'one\n' });
  const remote = join(machine.root, 'remote.git');
  machine.git('clone', '--bare', '.', remote);
  const server = await startGitServer(machine.root);
  onTestFinished(server.close);
  const repository = `${server.origin}/remote.git`;
  const noFixes = { repository, policy: { maxFixAttempts: 0 } };
  const stories = [
    await deliver(machine, 'first', { 1: { 'list.txt': 'one\nfirst\n', 'first.txt': '' } }, { repository }),
    await deliver(machine, 'breaks', { 1: { 'b.txt': '' } }, { ...noFixes, checks: ['test ! -f first.txt'] }),
    await deliver(
      machine,
      'fixed',
      { 1: { 'list.txt': 'one\nfixed\n' }, 3: { 'list.txt': 'one\nfirst\nfixed\n' } },
      { repository },
    ),
    await deliver(machine, 'last', { 1: { 'last.txt': '' } }, { repository }),
  ];
  const { stdout, exitCode } = await machine.tribunal(['land', ...stories.map(({ id }) => id), '--json']);
  const [first, breaks, fixed, last] = JSON.parse(stdout).stories;

  expect(exitCode).toBe(3);
  expect(breaks).toMatchObject({ landed: null, headline: { kind: 'not_verified' }, holds: [{ kind: 'fix_limit' }] });
  expect([first, last, fixed].map(agentRuns)).toEqual([3, 3, 6]);
  expect(git(remote, 'rev-parse', 'main')).toBe(fixed.landed.commit);
  expect(git(remote, 'ls-tree', '--name-only', 'main').split('\n')).toEqual([
    'README.md',
    'first.txt',
    'last.txt',
    'list.txt',
  ]);
  expect(git(remote, 'log', '-p', '-m', 'main')).not.toContain('<<<<<<<');
  expect(fixed.waivers).toEqual([]);
  const landings = [fixed, last, first].map(({ commit }) => commit);
  expect(git(remote, 'rev-list', '--first-parent', 'main').split('\n')).toEqual([...landings, machine.base]);
});

test('a fix that drops one side of a conflict is told of that side, and does not land until a person says so', async () => {
  const machine = newMachine({ 'list.txt': 'one\n' });
  const files = { 'list.txt': 'one\nstory\n' };
  const { id } = await deliver(machine, 'a', { 1: files, 3: files });
  const tip = machine.commit({ 'list.txt': 'one\nmain\n' });
  expect((await machine.json(['show', id])).target).toEqual({ branch: 'main', behind: true, conflicts: ['list.txt'] });

  const held = await machine.tribunal(['land', id]);
  expect(held).toMatchObject({ exitCode: 3, stdout: expect.stringContaining('dropping the change on main') });
  expect(machine.git('rev-parse', 'main')).toBe(tip);
  const fix = (await machine.json(['show', id])).tasks.find((task) => task.id === `${id}-0-3`);
  expect(JSON.parse(fix.summary).merge).toMatchObject({
    conflicts: ['list.txt'],
    messages: [expect.stringContaining('By a person')],
  });
  expect((await machine.type(suggestion(held.stdout, 'land'))).exitCode).toBe(0);
});

test('a target that moves during the gate is merged again, and never forced', async () => {
  const machine = newMachine();
  const once = join(machine.root, 'moved');
  const commit = `git -C ${machine.project} -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m During`;
  const check = `test ! -f moved.txt || test -f ${once} || { echo > ${once}; ${commit}; }`;
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': '' } }, { checks: [check] });
  machine.commit({ 'moved.txt': '' });
  const { landed, decisions } = await machine.json(['land', id]);
  expect([existsSync(once), decisions.length, machine.git('rev-parse', 'main')]).toEqual([true, 3, landed.commit]);
  expect(machine.git('log', '--format=%s', 'main')).toContain('During');
});

test('with land: auto, a verified story lands by itself, also on a branch that is not checked out', async () => {
  const machine = newMachine();
  machine.git('branch', 'release');
  const story = machine.story({}, { base: 'release', policy: { land: 'auto' } });
  const { stdout, exitCode } = await machine.tribunal(['run', story, ...scripted, '--json']);
  expect([exitCode, JSON.parse(stdout).landed.commit]).toEqual([0, machine.git('rev-parse', 'release')]);
  expect(machine.git('rev-parse', 'main')).toBe(machine.base);
});

test('a story that was merged by hand is done, and its receipt says what was not verified', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' } });
  machine.git('switch', delivery.branch);
  const added = machine.commit({ 'added.txt': '' });
  machine.git('switch', 'main');
  expect(await machine.tribunal(['land', id])).toMatchObject({
    exitCode: 3,
    stdout: expect.stringContaining('was changed'),
  });

  machine.git('merge', '--squash', delivery.branch);
  const squash = machine.commit({});
  machine.commit({ 'a.txt': 'Changed since.\n' });
  expect((await machine.tribunal(['list'])).stdout).toContain('DONE (landed)');
  expect(await machine.json(['receipt', id])).toMatchObject({
    headline: { text: 'Approved with 1 waiver' },
    branchChanges: { addedCommits: [added] },
    landed: { commit: squash, isVerifiedTree: false, isByHand: true },
  });
  expect((await machine.tribunal(['accept', id, '--commit', delivery.commit])).exitCode).toBe(0);
});

test.each([
  ['a fast-forward', (branch: string) => ['merge', branch], false],
  ['a rebase', (branch: string) => ['cherry-pick', '-x', `main..${branch}`], false],
  ['a merge of a branch, since deleted,', (branch: string) => ['merge', branch], true],
])('%s that brings an added commit to the target is a waiver', async (_, merge, isDeleted) => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' } });
  machine.git('switch', delivery.branch);
  machine.commit({ 'added.txt': '' });
  machine.git('switch', 'main');
  if (isDeleted) await machine.json(['show', id]);
  machine.git(...merge(delivery.branch));
  const commit = machine.git('rev-parse', 'main');
  if (isDeleted) machine.git('branch', '-D', delivery.branch);
  machine.commit({ 'later.txt': '' });

  expect(await machine.json(['receipt', id])).toMatchObject({
    headline: { text: 'Approved with 1 waiver' },
    landed: { commit, isVerifiedTree: false },
  });
});

test('a commit that was added to the pushed branch in another clone is a waiver once it is merged', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' } });
  machine.git('switch', '--detach', delivery.commit);
  const added = machine.commit({ 'added.txt': '' });
  machine.git('update-ref', `refs/remotes/origin/${delivery.branch}`, added);
  machine.git('switch', 'main');
  machine.git('merge', added);

  expect(await machine.json(['receipt', id])).toMatchObject({
    headline: { text: 'Approved with 1 waiver' },
    branchChanges: { addedCommits: [added] },
    landed: { commit: added, isVerifiedTree: false },
  });
});

async function deliverTwice(machine: Machine) {
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': 'First.\n' }, 2: { 'b.txt': 'Second.\n' } });
  await machine.json(['reject', id, '--reason', 'Add b.']);
  return machine.json(['resume', id]);
}

test.each([
  ['all', '', true],
  ['only the first', '^', false],
])(
  "an edited squash that quotes %s of the story's commits is its merge only if it is whole",
  async (_, back, isMerge) => {
    const machine = newMachine();
    const { id, delivery } = await deliverTwice(machine);
    const quoted = machine.git('log', '--format=* %B', `main..${delivery.commit}${back}`);
    machine.write('a.txt', 'As a reviewer suggested.\n');
    machine.git('add', 'a.txt');
    machine.git('commit', '-m', `Add a (#12)\n\n${quoted}\n\n* Apply a suggestion`);
    expect((await machine.json(['show', id])).landed?.isVerifiedTree === false).toBe(isMerge);
  },
);

test("a cherry-pick of an accepted story's last commit is a waiver until the rest follows", async () => {
  const machine = newMachine();
  const { id, delivery } = await deliverTwice(machine);
  machine.git('cherry-pick', delivery.commit);
  expect((await machine.json(['accept', id])).waivers).toMatchObject([{ kind: 'merge' }]);
  machine.git('cherry-pick', `${delivery.commit}^`);
  expect(await machine.json(['receipt', id])).toMatchObject({ waivers: [], landed: { isVerifiedTree: true } });
});

test.each(['has moved', 'has not moved'])(
  'a merge of a rejected delivery into a target that %s is a waiver',
  async (how) => {
    const machine = newMachine();
    const { id, delivery } = await deliverTwice(machine);
    await machine.json(['accept', id]);
    if (how === 'has moved') machine.commit({ 'other.txt': '' });
    machine.git('merge', '--no-edit', `${delivery.commit}^`);
    expect((await machine.json(['receipt', id])).waivers).toMatchObject([{ kind: 'merge' }]);
  },
);

test("an amend that moves the story's only new file is a waiver", async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  machine.git('merge', delivery.commit);
  machine.git('mv', 'a.txt', 'b.txt');
  machine.git('commit', '--amend', '--no-edit');
  expect(await machine.json(['receipt', id])).toMatchObject({ landed: { isVerifiedTree: false } });
});

test('a story on origin/main is done once that holds its work, with a waiver if it had moved', async () => {
  const machine = newMachine();
  machine.git('update-ref', 'refs/remotes/origin/main', 'main');
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' } }, { base: 'origin/main' });
  machine.commit({ 'b.txt': '' });
  machine.git('merge', '--no-edit', delivery.branch);
  machine.git('update-ref', 'refs/remotes/origin/main', 'main');

  expect(await machine.json(['receipt', id])).toMatchObject({
    waivers: [{ kind: 'merge', message: expect.stringContaining('by hand into origin/main') }],
  });
  expect((await machine.json(['show', id])).status).toBe('DONE');
});

test('a merge of the verified commit alone is no waiver, whatever its branch and the target gain', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' } });
  machine.git('merge', delivery.branch);
  machine.commit({ 'later.txt': '' });
  machine.git('switch', delivery.branch);
  machine.commit({ 'added.txt': '' });

  expect(await machine.json(['receipt', id])).toMatchObject({
    headline: { text: 'Verified' },
    landed: { commit: delivery.commit },
  });
});

test('review rejects a branch that breaks its target, or conflicts with it', async () => {
  const machine = newMachine();
  machine.git('switch', '-c', 'work');
  const commit = machine.commit({ 'a.txt': 'Work.\n' });
  machine.git('switch', 'main');
  const review = () =>
    machine.tribunal(['review', 'work', '--spec=Work.', '--check=test ! -f a.txt -o ! -f b.txt', ...scripted]);

  machine.commit({ 'c.txt': '' });
  expect(await review()).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(commit.slice(0, 7)) });
  machine.commit({ 'b.txt': '' });
  expect(await review()).toMatchObject({
    exitCode: 4,
    stdout: expect.stringContaining('not once it is merged with main'),
  });
  machine.commit({ 'a.txt': 'Main.\n' });
  expect(await review()).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('conflicts with main') });
});

test('land can be repeated, but not once the target has lost the commit', async () => {
  const machine = newMachine();
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  for (const _ of ['new', 'repeated']) expect((await machine.tribunal(['land', id])).exitCode).toBe(0);
  machine.git('reset', '--hard', machine.base);
  for (const command of ['update', 'land'])
    expect(await machine.tribunal([command, id])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('main no longer has that commit'),
    });
});

test('land does not report success for work that the target has reverted', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  machine.git('merge', delivery.commit);
  machine.git('revert', '--no-edit', 'HEAD');
  const { exitCode, stderr } = await machine.tribunal(['land', id]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('main has undone that commit')]);
});

test('accept says that the target has moved, since no gate has tested that merge', async () => {
  const machine = newMachine();
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  machine.commit({ 'b.txt': 'B\n' });
  expect((await machine.tribunal(['accept', id])).stdout).toContain('It is behind main, so a merge');
});

test('a story does not land on a branch that is behind the one that it is pushed to', async () => {
  const machine = newMachine();
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  machine.git('remote', 'add', 'origin', machine.project);
  machine.git('switch', '--detach');
  machine.git('update-ref', 'refs/remotes/origin/main', machine.commit({ 'b.txt': 'B\n' }));
  machine.git('switch', 'main');
  machine.git('branch', '--set-upstream-to=origin/main');
  expect((await machine.tribunal(['land', id])).stdout).toContain('main is behind origin/main');
  expect(machine.git('rev-parse', 'main')).toBe(machine.base);

  machine.git('merge', 'origin/main');
  expect(await machine.json(['land', id])).toMatchObject({ landed: { isVerifiedTree: true } });
});

test("a force-push that loses an update's merge does not make the story undo the target's commits", async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' }, 3: { 'a.txt': 'Again\n' } });
  machine.commit({ 'teammate.txt': 'Kept.\n' });
  await machine.json(['update', id]);
  machine.git('switch', '--force-create', delivery.branch, delivery.commit);
  machine.commit({ 'doc.txt': 'Doc.\n' });
  machine.git('switch', 'main');
  await machine.json(['reject', id, '--reason', 'Go on.']);
  await machine.json(['resume', id]);
  expect(await machine.tribunal(['land', id])).toMatchObject({ exitCode: 0 });
  expect(['teammate.txt', 'doc.txt', 'a.txt'].map(machine.read)).toEqual(['Kept.\n', 'Doc.\n', 'Again\n']);
});

test('a story is not Verified while its target lacks the commit that it landed as', async () => {
  const machine = newMachine();
  const { id, commit } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  await machine.json(['land', id]);
  machine.commit({ 'later.txt': 'Later.\n' });
  machine.git('commit', '--amend', '--message', 'Later, and amended');
  expect((await machine.json(['show', id])).landed).toEqual({ commit, isVerifiedTree: true, isByHand: false });
  machine.git('reset', '--hard', commit);
  machine.git('commit', '--amend', '--message', 'Reworded');
  expect((await machine.json(['show', id])).headline.kind).toBe('verified');
  machine.git('reset', '--hard', machine.base);
  machine.commit({ 'teammate.txt': 'Pushed first.\n' });
  expect((await machine.json(['receipt', id])).waivers).toMatchObject([
    { kind: 'merge', message: expect.stringContaining('main no longer has') },
  ]);
  machine.git('reset', '--hard', commit);
  expect((await machine.json(['show', id])).headline.kind).toBe('verified');
});

test('a landing that is undone and then merged by hand counts as that merge', async () => {
  const machine = newMachine();
  const { id, commit } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' } });
  await machine.json(['land', id]);
  machine.git('reset', '--hard', machine.base);
  machine.commit({ 'teammate.txt': 'Pushed first.\n' });
  machine.git('merge', '--no-edit', commit);
  const merge = machine.git('rev-parse', 'main');
  expect((await machine.json(['show', id])).landed).toEqual({ commit: merge, isByHand: true, isVerifiedTree: false });
});

test('an update does not push over a reset of the branch', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': 'A\n' }, 2: { 'b.txt': 'B\n' } });
  await machine.json(['reject', id, '--reason', 'Go on.']);
  await machine.json(['resume', id]);
  machine.git('branch', '--force', delivery.branch, delivery.commit);
  machine.commit({ 'other.txt': 'Moved.\n' });
  expect((await machine.json(['update', id])).holds).toMatchObject([{ message: expect.stringContaining('was reset') }]);
  await machine.json(['retry', id]);
  await machine.json(['resume', id]);
  expect(machine.git('ls-tree', '--name-only', delivery.branch)).not.toContain('b.txt');
});

test.each(['update', 'land'])('%s lands a story that a broken target held, once that is repaired', async (command) => {
  const machine = newMachine();
  const { id } = await deliver(machine, 'a', { 1: { 'a.txt': '' } }, { checks: ['test ! -e broken'] });
  machine.commit({ broken: '' });
  expect((await machine.tribunal(['land', id])).exitCode).toBe(3);
  machine.git('rm', 'broken');
  machine.commit({});
  expect(await machine.json([command, id])).toMatchObject({ landed: { isVerifiedTree: true } });
});

test("the target's own copy of a change stays when the story drops that change, which is a waiver", async () => {
  const machine = newMachine({ 'old.txt': 'Wrong.\n' });
  const attempts = { 1: { 'a.txt': '', 'old.txt': 'Right.\n' }, 2: { 'old.txt': 'Wrong.\n' }, 4: { 'b.txt': '' } };
  const { id } = await deliver(machine, 'a', attempts);
  machine.commit({ 'old.txt': 'Right.\n' });
  await machine.json(['reject', id, '--reason', 'Leave old.txt alone. It was fixed on main.']);
  expect((await machine.json(['resume', id])).waivers).toMatchObject([{ kind: 'conflict' }]);
  await machine.json(['reject', id, '--reason', 'Add b.']);
  expect((await machine.json(['resume', id])).waivers).toMatchObject([{ kind: 'conflict' }]);
  await machine.json(['land', id]);
  expect(['a.txt', 'old.txt'].map(machine.read)).toEqual(['', 'Right.\n']);
});

test('a branch that people only reworded is verified again, though the builder changes nothing', async () => {
  const machine = newMachine();
  const { id, delivery } = await deliver(machine, 'a', { 1: { 'a.txt': '' }, 2: { 'a.txt': '' } });
  machine.git('switch', delivery.branch);
  machine.git('commit', '--amend', '-m', 'Add a');
  machine.git('switch', 'main');
  await machine.json(['reject', id, '--reason', 'I reworded it.']);
  expect(await machine.json(['resume', id])).toMatchObject({
    headline: { kind: 'verified' },
    commit: machine.git('rev-parse', delivery.branch),
  });
});

test('a file with merge=union lands with the lines of both sides, and with no model', async () => {
  const machine = newMachine({ '.gitattributes': '*.md merge=union\n', 'our changes.md': 'First.\n' });
  const { id } = await deliver(machine, 'a', { 1: { 'our changes.md': 'First.\nStory.\n' } });
  machine.commit({ 'our changes.md': 'First.\nMain.\n' });
  expect(agentRuns(await machine.json(['land', id]))).toBe(3);
  expect(machine.read('our changes.md')).toBe('First.\nStory.\nMain.\n');
});
