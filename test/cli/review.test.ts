import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitRepositories } from '../../local/repositories.ts';
import { git } from '../scenarios/repository.ts';
import { filesAndTimes } from './files-and-times.ts';
import { type Machine, newMachine, scripted, serving } from './machine.ts';

const quick = 'defaults: { policy: { evaluators: [correctness] } }';
const finding = { severity: 'blocking', title: 'Off by one', evidence: 'Try 0.', file: 'src/a.js', line: 7 };
const rejects = JSON.stringify({
  'correctness work 1': { calls: [{ tool: 'report_verdict', approved: false, reasoning: 'No.', findings: [finding] }] },
  'arbiter work 1': { reject: 'It is off by one.' },
});

function withBranch(onBase: Record<string, string> = { 'tribunal.yaml': quick }, onBranch = {}) {
  const machine = newMachine(onBase);
  machine.git('checkout', '-b', 'feature');
  return { machine, tip: machine.commit({ 'src/a.js': 'a\n', ...onBranch }) };
}

const branchesOf = (machine: Machine) => machine.git('branch', '--format=%(refname:short)').split('\n');
const review = (spec: string, ...more: string[]) => [
  'review',
  'feature',
  '--name',
  'work',
  '--spec',
  spec,
  ...more,
  ...scripted,
];

test('a name means the branch, and not an older tag of that name', async () => {
  const { machine, tip } = withBranch();
  machine.git('tag', 'feature', machine.base);
  const repository = machine.git('rev-parse', '--show-toplevel');
  expect(await gitRepositories().pin({ repository, base: 'feature', from: 'feature' })).toMatchObject({
    source: { base: tip, baseBranch: 'feature' },
    from: tip,
  });
});

test('progress names no builder where only the gate runs, and keeps a command apart from the next sentence', async () => {
  const { machine } = withBranch();
  const { stdout } = await machine.tribunal(review('{}', '--check', 'test ! -f src/a.js'));

  expect(stdout).toContain('work #1: the gate is running, with no agent\n');
  expect(stdout).not.toContain('builder');
  expect(stdout.match(/test ! -f src\/a\.js · It passes on the base\./g)).toHaveLength(2);
});

test('an approved branch exits 0, with no builder run and nothing pushed', async () => {
  const { machine, tip } = withBranch();
  const { stdout, exitCode } = await machine.tribunal(review('{}', '--check', 'test -f src/a.js', '--json'));

  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ base: machine.base, delivery: null });
  expect(JSON.parse(stdout).tasks[0]).toMatchObject({ commit: tip, state: 'COMPLETED', runs: [{ agent: null }] });
  expect(branchesOf(machine)).toEqual(['feature', 'main']);
});

test('a rejected branch exits 4, with each finding at its line and no fix attempt', async () => {
  const { machine } = withBranch();
  const { stdout, exitCode } = await machine.tribunal(review(rejects));

  expect(exitCode).toBe(4);
  expect(stdout).toContain('src/a.js:7: blocking: Off by one (correctness)\n    Try 0.\n    Upheld');
  expect(stdout).toContain('Rejected. Fix it');
  expect(stdout).not.toContain('attempt 2');
});

test("a story file's subtasks add their criteria to the review, beside the spec", async () => {
  const { machine } = withBranch();
  const inner = { name: 'view', instructions: 'Show it.', acceptanceCriteria: ['It escapes HTML'] };
  const file = machine.write(
    '../parts.json',
    JSON.stringify({ name: 'Parts', spec: '{}', tasks: [{ name: 'web', instructions: 'Do it.', tasks: [inner] }] }),
  );
  const { criteria } = await machine.json(['review', 'feature', '--story', file, ...scripted]);

  expect(criteria).toMatchObject([{ text: '{}' }, { text: 'In the part "view": It escapes HTML' }]);
});

test("a story file's subtasks add their evaluators to the panel", async () => {
  const { machine } = withBranch();
  const file = machine.story({}, { tasks: [{ name: 'login', instructions: 'Do it.', evaluators: ['security'] }] });
  const { verdicts } = await machine.json(['review', 'feature', '--story', file, ...scripted]);

  expect(verdicts).toMatchObject([{ evaluator: 'correctness' }, { evaluator: 'security' }]);
});

test("with no branch, a story file's from names the work", async () => {
  const { machine, tip } = withBranch();
  machine.git('checkout', 'main');
  machine.write('other.txt', '');
  const file = machine.story({}, { from: 'feature' });

  expect(await machine.json(['review', '--story', file, ...scripted])).toMatchObject({ commit: tip });
});

test('what an uncommitted edit adds to the config counts in a review, and in a story from another folder', async () => {
  const { machine } = withBranch({ 'tribunal.yaml': quick }, { 'tribunal.yaml': 'defaults: { checks: [exit 7] }' });
  machine.write('../elsewhere.yaml', '{}');
  const submit = () => machine.json(['submit', '--spec={}', '--base=main', '--config=../elsewhere.yaml', ...scripted]);
  expect(await submit()).toMatchObject({ checks: [] });

  machine.git('checkout', '-B', 'feature', 'main');
  machine.commit({ 'a.txt': '' });
  const policy = { evaluators: ['correctness', 'security'] };
  const defaults = { checks: ['true'], acceptanceCriteria: ['It has docs'], policy };
  machine.write('tribunal.yaml', JSON.stringify({ defaults }));
  const added = { checks: [{ run: 'true' }], acceptanceCriteria: ['It has docs'] };
  expect(await submit()).toMatchObject(added);
  expect(await machine.json(review('{}'))).toMatchObject({ ...added, waivers: [{ kind: 'evaluator' }] });
});

test('with --fix, the fix is delivered on a new branch and the reviewed one stays', async () => {
  const { machine, tip } = withBranch();
  const { delivery } = await machine.json(review(rejects, '--fix'));

  expect(machine.git('show', `${delivery.branch}:src/a.js`, `${delivery.branch}:work.txt`)).toBe('a\nattempt 2');
  expect(machine.git('rev-parse', 'feature')).toBe(tip);
});

test('with --fix, the story is named for the work, since its name becomes the subject of the commit', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: ["false"], policy: { maxFixAttempts: 0 } }' });
  const nameOf = async (...args: string[]) => (await machine.json(['review', '--fix', ...args, ...scripted])).name;
  machine.git('checkout', '-b', 'feature');
  for (const path of ['a.js', 'b.js']) machine.write(path, '');
  expect(await nameOf()).toBe('Change a.js and 1 other file');
  expect(await nameOf('--spec', 'Add slugs')).toBe('Add slugs');

  machine.git('add', '.');
  machine.git('commit', '--message', 'Add two modules\n\nWhy.');
  expect(await nameOf('feature')).toBe('Add two modules');
});

test("a branch cannot configure its own review, nor that review's later steps", async () => {
  const strict = 'defaults: { checks: [test -f missing], policy: { evaluators: [correctness] } }';
  const { machine } = withBranch({ 'tribunal.yaml': strict }, { 'tribunal.yaml': quick });

  const { stdout, exitCode } = await machine.tribunal(review('{}'));
  expect([exitCode, stdout]).toEqual([4, expect.stringContaining('✘ test -f missing')]);
  expect((await machine.tribunal(review('{}', '--config', 'tribunal.yaml'))).exitCode).toBe(4);

  machine.commit({ 'tribunal.yaml': 'not: [valid' });
  expect((await machine.tribunal(['resume', stdout.match(/Story (\w+)/)![1]!])).exitCode).toBe(4);
});

test('a config that only the branch has chooses no reviewers, and no agent may be a file that the branch can change', async () => {
  const { machine } = withBranch({}, { 'tribunal.yaml': 'defaults: { policy: { evaluators: [] } }' });
  const { stdout, stderr } = await machine.tribunal(review('{}', '--json'));
  expect(JSON.parse(stdout).policy.evaluators).toHaveLength(4);
  expect(stderr).toContain('can only add checks, criteria and protections');

  const other = withBranch({ 'tribunal.yaml': 'agents: { claude: { path: ./bin/claude } }' }).machine;
  expect((await other.tribunal(review('{}'))).stderr).toContain('is a file of this checkout');
});

test("a story file's key does not give a later review an earlier verdict", async () => {
  const { machine } = withBranch();
  const args = [
    'review',
    'feature',
    '--story',
    machine.story({}, { key: 'k', checks: ['test ! -f broken'] }),
    ...scripted,
  ];

  expect((await machine.tribunal(args)).exitCode).toBe(0);
  machine.commit({ broken: '' });
  expect((await machine.tribunal(args)).exitCode).toBe(4);
});

test("in CI's checkout, a shallow clone gets an error that says what to fetch, and then a detached HEAD is reviewed", async () => {
  const { machine, tip } = withBranch();
  git(machine.root, 'clone', '--depth=1', '--branch=feature', `file://${machine.project}`, 'ci');
  const cwd = join(machine.root, 'ci');
  git(cwd, 'checkout', '--detach');
  git(cwd, 'branch', '-D', 'feature');
  const args = ['review', 'HEAD', '--spec', '{}', ...scripted];

  const { stderr, exitCode } = await machine.tribunal(args, { cwd });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('fetch-depth: 0')]);
  await machine.type(`cd '${cwd}' && ${stderr.match(/git fetch.*/)![0]}`);
  const story = await machine.json(args, { cwd });
  expect([story.base, story.tasks[0].commit, story.status]).toEqual([machine.base, tip, 'DONE']);
});

test.for([
  ['nope', 'no branch, tag or commit "nope"'],
  ['main', 'nothing to review'],
])('a review of %s is refused', async ([branch, message]) => {
  const { machine } = withBranch();
  const { stderr, exitCode } = await machine.tribunal(['review', branch!, '--spec', '{}', ...scripted]);

  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message!)]);
});

test("a failed check's long output is shown once, by its end", async () => {
  const { machine } = withBranch();
  const check = `node -e "console.log('noise\\n'.repeat(2000) + 'the ' + 'cause'); process.exitCode = 1"`;
  const { stdout, exitCode } = await machine.tribunal(review('{}', '--check', check));
  const id = stdout.match(/Story (\w+)/)![1]!;
  const [shown, receipt] = await Promise.all(['show', 'receipt'].map((command) => machine.tribunal([command, id])));

  expect([exitCode, stdout.match(/the cause/g)?.length]).toEqual([4, 1]);
  expect(stdout.length).toBeLessThan(6000);
  expect(shown!.stdout).toContain('rejected by the gate');
  expect(shown!.stdout.length).toBeLessThan(2000);
  expect(receipt!.stdout.match(/the cause/g)).toHaveLength(1);
});

test('with no branch, the working tree is judged from any folder, the repository stays as it was, and nothing waits', async () => {
  const { machine, tip } = withBranch({ 'tribunal.yaml': quick, '.gitignore': 'ignored\n' });
  for (const path of ['src/a.js', 'new.js', 'ignored']) machine.write(path, 'uncommitted\n');
  const before = filesAndTimes(machine.project);
  const check = 'test -f new.js && test ! -f ignored && read line < src/a.js && test $line = uncommitted';
  const { stdout, stderr, exitCode } = await machine.tribunal(
    ['review', '--spec', '{}', '--check', check, ...scripted],
    {
      cwd: join(machine.project, 'src'),
    },
  );

  expect([exitCode, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(/From the working tree: feature at \w+, with 2 uncommitted files/);
  expect(stdout).not.toMatch(/builder|tribunal accept/);
  const { stories } = await machine.json(['list']);
  expect(stories).toMatchObject([{ status: 'DONE', held: false, verdict: { approved: true } }]);
  expect(filesAndTimes(machine.project)).toEqual(before);
  expect((await machine.tribunal(['verify', stories[0].id, '--no-sandbox'])).exitCode).toBe(0);
  expect(stories[0].verdict.commit).not.toBe(tip);
});

test('--json has each finding, and --fix goes on from that review and delivers uncommitted work without landing it', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { policy: { evaluators: [correctness], land: auto } }' });
  machine.write('src/a.js', 'a\n');
  const args = ['review', '--name', 'work', '--spec', rejects, ...scripted];
  const first = await machine.json(args);
  expect(first).toMatchObject({ held: false, findings: [{ ...finding, ruling: { upheld: true } }] });

  const fixed = await machine.json([...args, '--fix']);
  const paid = fixed.tasks.filter(({ attempt, runs }: any) => attempt === 1 && runs.some(({ agent }: any) => agent));
  expect([fixed.reusedReview, paid, fixed.status, fixed.landing]).toEqual([first.id, [], 'REVIEW_READY', null]);
  expect(machine.git('show', `${fixed.delivery.branch}:src/a.js`, `${fixed.delivery.branch}:work.txt`)).toBe(
    'a\nattempt 2',
  );
  expect([machine.git('rev-parse', 'main'), machine.git('status', '--porcelain')]).toEqual([machine.base, '?? src/']);
});

test('the spec is the commit messages, and on the target branch the work is what a push would add', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: ["false"] }' });
  const cwd = join(machine.root, 'clone');
  git(machine.root, 'clone', machine.project, cwd);
  for (const name of ['First', 'Second']) {
    machine.write(`../clone/${name}`, '');
    git(cwd, 'add', '.');
    git(cwd, 'commit', '--message', `${name}\n\nWhy.`);
  }
  const stories = await Promise.all(
    [[], ['main', '--base=origin/main']].map((named) => machine.json(['review', ...named, ...scripted], { cwd })),
  );
  const expected = { spec: 'First\n\nWhy.\n\nSecond\n\nWhy.', base: machine.base };
  expect(stories).toMatchObject([expected, expected]);
});

test('a clean checkout of the target has nothing to review, and a deployment is sent no uncommitted work', async () => {
  const machine = newMachine();
  const clean = await machine.tribunal(['review', ...scripted]);
  machine.write('new.js', '');
  const { url } = await serving(machine, scripted);
  const remote = await machine.tribunal(['review', '--url', url]);

  expect([clean.exitCode, clean.stderr]).toEqual([2, expect.stringContaining('nothing to review')]);
  expect([remote.exitCode, remote.stderr]).toEqual([2, expect.stringContaining('Nothing was sent')]);
});

test('with origin/main as its base, the fix of a branch starts from their merge', async () => {
  const { machine } = withBranch();
  machine.git('switch', '--detach', 'main');
  const tip = machine.commit({ 'teammate.txt': '' });
  machine.git('update-ref', 'refs/remotes/origin/main', tip);
  machine.git('switch', 'main');
  machine.commit({ 'stray.txt': '' });
  const { id } = await machine.json(review('{}', '--fix', '--check', 'test -e work.txt && test -e teammate.txt'));
  const { headline, commit } = await machine.json(['receipt', id]);
  expect([headline.kind, machine.git('rev-parse', `${commit}^`)]).toEqual(['verified', tip]);
});

test.each([[[]], [['--base', 'main']], [['--base', 'origin/HEAD']]])(
  'a clone with no main of its own tests the merge with origin/main, given %j',
  async (base) => {
    const { machine } = withBranch();
    machine.git('switch', 'main');
    machine.git('update-ref', 'refs/remotes/origin/main', machine.commit({ 'teammate.txt': '' }));
    machine.git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/main');
    machine.git('switch', 'feature');
    machine.git('branch', '-D', 'main');
    const { exitCode, stdout } = await machine.tribunal(review('{}', ...base, '--check', 'test ! -e teammate.txt'));
    expect([exitCode, stdout]).toEqual([4, expect.stringContaining('once it is merged with origin/main')]);
  },
);

test('the trial merge of a branch that is behind is a merge commit', async () => {
  const { machine } = withBranch();
  machine.git('switch', 'main');
  machine.commit({ 'teammate.txt': '' });
  const check = '! git log --no-merges --format=%s | grep Merge';
  expect((await machine.tribunal(review('{}', '--check', check))).exitCode).toBe(0);
});

test.each([
  ['passes alone', 'true'],
  ['fails on its merge', 'test ! -e debug.txt || test ! -e teammate.txt'],
])('a fix that only deletes a file of work that %s still lands after a squash of that work', async (_, check) => {
  const { machine } = withBranch(undefined, { 'debug.txt': 'Left in.\n' });
  machine.git('switch', 'main');
  machine.commit({ 'teammate.txt': '' });
  const script = { ...JSON.parse(rejects), 'builder work 2': { write: { 'debug.txt': null } } };
  const { id } = await machine.json(review(JSON.stringify(script), '--fix', '--check', check));
  machine.git('merge', '--squash', 'feature');
  machine.commit({});
  expect(await machine.json(['land', id])).toMatchObject({ waivers: [], landed: { isByHand: false } });
  expect(machine.git('ls-files', 'debug.txt', 'src')).toBe('src/a.js');
});

test("the base that the default branch's config names is the review's base", async () => {
  const { machine } = withBranch({ 'tribunal.yaml': 'defaults: { base: develop }' });
  machine.git('branch', 'develop', 'main');
  expect((await machine.json(review('{}', '--evaluators', 'correctness'))).target.branch).toBe('develop');
});
