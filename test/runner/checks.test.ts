import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { type Finished, stage } from './stage.ts';

const outcomesOf = ({ gate }: Finished) => gate.checks.map(({ outcome }) => outcome);
const format = 'sed -i s/bad/good/ f';
const isClean = 'git diff-index --quiet HEAD && git diff --exit-code';

test('a check that repairs a file fails and names it, and the next check sees the commit', async () => {
  const story = await stage('echo good > f');
  const built = await story.build('echo bad > f', { checks: [format, 'grep good f'] });
  expect(outcomesOf(built)).toEqual(['failed', 'failed']);
  expect(built.gate.faults[0].message).toMatch(/^The check rewrote f: sed.*keep its result/s);
});

const files = 'mkdir d; echo one > d/f; ln -s d/f link; echo out > .gitignore';
const isIntact = `test "$(cat d/f)" = two && test ! -x d/f && test ! -L d && test "$(readlink link)" = d/f && ${isClean}`;

test.each([
  ['edits a file', 'echo x >> d/f', 'd/f'],
  ['keeps its size and time', 'cp -p d/f ~/f; echo owt > d/f; touch -r ~/f d/f', 'd/f'],
  ['makes it executable', 'chmod +x d/f', 'd/f'],
  ['deletes it', 'rm d/f', 'd/f'],
  ['puts a folder in its place', 'rm d/f; mkdir -p d/f/g', 'd/f'],
  ['puts a link in place of its folder', 'mv d out; ln -s out d', 'd/f'],
  ['points a link elsewhere', 'ln -sfn out link', 'link'],
  ['commits its edit', 'echo x > d/f; git commit -qam x', 'd/f'],
  ['hides its edit from git', 'git update-index --assume-unchanged d/f; echo x > d/f', 'd/f'],
  ['starts a new repository', 'rm -rf .git; git init -q; echo x > d/f', 'd/f'],
])('when a check or setup %s, that is undone before the next check', async (_, command, path) => {
  const story = await stage(files);
  const onChange = `if grep -q two d/f; then ${command}; fi`;
  const byCheck = await story.build('echo two > d/f', { checks: [onChange, isIntact] });
  expect(outcomesOf(byCheck)).toEqual(['failed', 'passed']);
  expect(byCheck.gate.faults).toMatchObject([{ message: expect.stringContaining(`rewrote ${path}:`) }]);
  const bySetup = await story.build('echo two > d/f', { setup: onChange, checks: [isIntact] });
  const message = path === 'link' ? 'is out of date' : 'It passes on the committed files';
  expect(bySetup.gate.faults).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test('a check that needs the executable bit from setup says so, and passes once the builder commits it', async () => {
  const story = await stage('echo true > run');
  const options = { setup: 'chmod +x run', checks: ['./run'] };
  const { gate } = await story.build('echo > b', options);
  expect(gate.faults).toMatchObject([{ message: expect.stringContaining('changed in run was undone first') }]);
  expect((await story.build('git add run', options)).faults).toEqual([]);
});

test('a permission that setup gives a tracked file stays, if git does not track it', async () => {
  const story = await stage('echo one > key');
  const isPrivate = 'test "$(find key -perm 600)"';
  const built = await story.build('echo > b', { setup: 'chmod 600 key', checks: [isPrivate, `: && ${isPrivate}`] });
  expect([built.faults, outcomesOf(built)]).toEqual([[], ['passed', 'passed']]);
});

test('a retry starts from the commit too', async () => {
  const story = await stage('echo good > f');
  const built = await story.build('echo bad > f', { checks: [{ run: `grep good f || ! ${format}`, retries: 1 }] });
  expect(built.gate.faults[0].message).toContain('exited with 1');
});

test("setup's and earlier checks' untracked files, tags and git settings stay", async () => {
  const story = await stage();
  const setup = 'touch installed; git tag v1; git config a.b c';
  const checks = ['touch built', 'test -e installed && test -e built && git describe --tags && git config a.b'];
  expect((await story.build('echo two > a.txt', { setup, checks })).faults).toEqual([]);
});

test('writing the same bytes, or line ends that git does not count, is no fault, and the same bytes need no second run', async () => {
  const story = await stage(
    `printf 'a\\r\\n' > stored; git add stored; git commit -qm CRLF; echo a | tee dos.bat > unix; echo '*.bat eol=crlf' > .gitattributes`,
  );
  story.sh(`echo 'stored text' >> .gitattributes; git add .gitattributes; git commit -qm Rules`);
  story.source.base = story.sh('git rev-parse HEAD');
  const touch = 'for f in stored dos.bat unix new; do cp $f ~/copy; mv ~/copy $f; done; echo ran >> "$ROOT/ran"';
  const checks = [touch, 'echo a > dos.bat', 'test $(wc -c < dos.bat) = 3 && test $(wc -c < stored) = 3'];
  const built = await story.build('echo > new', { checks });
  expect(built.faults).toEqual([]);
  // A clone keeps the line ends that the second check wrote.
  expect(built.gate.checks.map(({ failsInClone }) => failsInClone)).toEqual([undefined, undefined, true]);
  await story.build('echo > new', { checks: [touch.replace('/ran', '/once')] });
  expect(readFileSync(`${story.root}/once`, 'utf8')).toBe('ran\n');
});

test('a rewrite that also happens on the base is excused and undone, after one run there', async () => {
  const story = await stage('echo old | tee f > g');
  const checks = ['touch built', 'test -e built && test -e installed && echo new > f', 'echo new > g', 'grep old f g'];
  const setup = 'touch installed; git rev-parse HEAD >> "$ROOT/setups"';
  const built = await story.build('echo > b', { setup, checks });
  expect(built.faults).toEqual([]);
  expect(built.gate.checks[1].notes[0]).toContain('It rewrote f, as it does on the base');
  expect(built.gate.checks[3].notes[0]).toMatch(/^It passes on the committed files.*fails it too\.$/);
  expect(built.gate.checks.map(({ failsInClone }) => failsInClone)).toEqual([undefined, undefined, undefined, true]);
  const { base, commit } = built.work;
  expect(readFileSync(`${story.root}/setups`, 'utf8')).toBe(`${base}\n${commit}\n`);
  expect(built.log.match(/Testing whether it does so on the base/g)).toHaveLength(1);
});

test.each([
  ['the base lacks the file', 'true', { checks: ['echo good > f'] }],
  ['only setup rewrites it there', 'echo ok > f', { setup: 'echo x >> f', checks: [format] }],
  ['only another check rewrites it there', 'echo ok > f', { checks: ['echo x >> f', format] }],
])('a rewrite is not excused when %s', async (_, script, options) => {
  const built = await (await stage(script)).build('echo bad > f', options);
  expect(built.gate.faults).toMatchObject([{ message: expect.stringContaining('rewrote f:') }]);
});

test("a subtask's rewrites are compared with its merged base, or with the story's if that merge has conflicts", async () => {
  const story = await stage('echo good > f; echo 0 > stamp; echo 0 > c');
  const [bad, one, two] = await Promise.all(
    ['echo bad > f', 'echo 1 > c', 'echo 2 > c'].map((each) => story.build(each)),
  );
  expect((await story.build('echo > b', { baseInputs: [bad.input, one.input], checks: [format] })).faults).toEqual([]);
  const checks = ['! grep "<<<" c && echo 1 >> stamp'];
  expect((await story.build('echo 3 > c', { baseInputs: [one.input, two.input], checks })).faults).toEqual([]);
});

test('a file in a submodule is watched like any other', async () => {
  const story = await stage(`git init -q ../lib; (cd ../lib; echo one > f; git add f; git commit -qm Lib)
    git -c protocol.file.allow=always submodule -q add ../lib lib`);
  const checks = ['test ! -e b || echo x > lib/f', 'test ! -e b || rm -rf lib', `grep one lib/f && ${isClean}`];
  const built = await story.build('echo > b', { checks });
  expect(outcomesOf(built)).toEqual(['failed', 'failed', 'passed']);
  expect(built.gate.faults[0].message).toContain('rewrote lib/f:');
});

test('in a large repository, the next run gets the commit whatever the checks did to the checkout', async () => {
  const story = await stage('mkdir many; (cd many; touch $(seq 900)); echo one > f');
  const checks = ['grep one f && cp -p f ~/f && echo eno > f && touch -r ~/f f', 'grep one f'];
  for (const name of ['a', 'b']) expect((await story.build(`echo > ${name}`, { checks })).faults).toEqual([]);
});

test('checks run when a protected path changed, but setup then gets no secrets', async () => {
  const story = await stage();
  Object.assign(story.runEnvironment, { setupEnv: ['REGISTRY'], variables: { REGISTRY: 'registry-pass-123' } });
  const options = { protect: ['a.txt'], setup: 'test -z "$REGISTRY" || touch ~/got', checks: ['test -e ~/got'] };
  expect((await story.build('echo > b', options)).faults).toEqual([]);
  expect((await story.build('echo > a.txt', options)).faults).toEqual(['protected', 'check']);
});

test('checks run when nothing was changed, since a person may still accept that', async () => {
  expect((await (await stage()).build('true', { checks: ['false'] })).faults).toEqual(['no_change', 'check']);
});

test.each([
  ['secret', `echo ghp_${'a1B2c3D4e5F6'.repeat(3)} > b`],
  ['setup', 'echo > broken'],
])('after a %s fault, each check is listed as not run', async (fault, command) => {
  const built = await (await stage()).build(command, { setup: 'test ! -e broken', checks: ['true', 'false'] });
  expect(built.faults).toEqual([fault]);
  expect(outcomesOf(built)).toEqual(['not_run', 'not_run']);
});

test("when setup fails on a subtask's base, its rewrites are compared with the story's base", async () => {
  const story = await stage('echo 0 > stamp');
  const parent = await story.build('echo > broken');
  const options = { baseInputs: [parent.input], setup: 'test ! -e broken', checks: ['echo 1 >> stamp'] };
  expect((await story.build('rm broken', options)).faults).toEqual([]);
});

test('a check, or a setup of several lines, fails at its first failing command', async () => {
  const story = await stage();
  const built = await story.build('echo > b', { checks: ['false\ntrue\n', 'false; true\n', 'false | cat'] });
  expect(outcomesOf(built)).toEqual(['failed', 'failed', 'failed']);
  expect((await story.build('echo > b', { setup: 'false; true' })).faults).toEqual([]);
  expect((await story.build('echo > b', { setup: 'test ! -e b\ntrue' })).faults).toEqual(['setup']);
});

test('a retry starts with the untracked files that the first try had, and keeps ignored ones', async () => {
  const story = await stage('echo cache > .gitignore');
  const retried = [
    'test -f snap || ! touch snap',
    'grep new out/f || ! echo new > out/f',
    'test -d reports/unit || ! mkdir -p reports/unit',
    'test -f cache || ! touch cache',
  ];
  const checks = ['mkdir out; echo old > out/f', ...retried.map((run) => ({ run, retries: 1 }))];
  expect(outcomesOf(await story.build('echo > b', { checks }))).toEqual([
    'passed',
    'failed',
    'failed',
    'failed',
    'flaky',
  ]);
});

test('a check fails if it brings back a file that the work deleted, unless the work ignores it', async () => {
  const story = await stage('echo 1 > gen');
  const checks = ['date +%N > gen', 'true'];
  expect(outcomesOf(await story.build('rm gen', { checks }))).toEqual(['failed', 'passed']);
  expect((await story.build('git rm -q gen; echo gen > .gitignore', { checks })).faults).toEqual([]);
});

test.each([
  ['repairs a line of the work', 'echo bad > f', ['check']],
  ['repairs a line that it only trims on the base', 'sed -i 1s/good/bad/ f', ['check']],
  ['brings back a line that the work removed', 'sed -i /end/d f', ['check']],
  ["leaves the work's lines alone", 'sed -i s/two/three/ f', []],
])('a check that also rewrites the file on the base is judged by its lines when it %s', async (_, script, faults) => {
  const story = await stage(`printf 'good \\none\\ntwo\\nend\\n' > f`);
  const checks = [`${format}; sed -i 's/ $//' f; grep end f || echo end >> f`];
  expect((await story.build(script, { checks })).faults).toEqual(faults);
});

test("the builder's own version of a report that differs on every run is excused", async () => {
  const report = '(echo "made at $(date +%s%N)"; ls *.txt) > report';
  const story = await stage(`touch a.txt; ${report}`);
  expect((await story.build(`touch 0.txt; ${report}`, { checks: [report] })).faults).toEqual([]);
});

test('the checks say when setup rewrote a file that the work changed, other than a lock file', async () => {
  const story = await stage('echo good | tee f g > yarn.lock');
  const setup = `${format}; echo x | tee -a g >> yarn.lock`;
  const built = await story.build('echo bad | tee f > yarn.lock', { setup, checks: ['echo ran'] });
  expect(built.faults).toEqual([]);
  expect(built.gate.checks[0].notes[0]).toMatch(/^Setup rewrote f, which the work changed/);
});

test('a generated file that setup rewrites only on the work is out of date, until the builder stages it', async () => {
  const story = await stage('echo ok | tee schema generated > stamp');
  const options = { setup: 'cp schema generated; date +%N > stamp', checks: ['grep -q . generated'] };
  const stale = await story.build('echo new > schema', options);
  expect(stale.gate.faults).toEqual([
    { kind: 'setup', message: expect.stringContaining('rewrites generated on this work') },
  ]);
  expect((await story.build('git add generated', { ...options, inputs: [stale.input] })).faults).toEqual([]);
});

const generate = '{ date +%s%N; cat schema; } > gen';

test.each([
  ['a check', { checks: [generate, 'grep -qx ok gen'] }],
  ['setup', { setup: generate, checks: ['true', 'grep -qx ok gen'] }],
])('a file that %s regenerates with a timestamp must pass as it is generated, too', async (_, options) => {
  const story = await stage(`echo ok > schema; ${generate}`);
  const broken = await story.build('echo broken > schema', options);
  expect(outcomesOf(broken)).toEqual(['passed', 'failed']);
  expect(broken.gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('have rewritten gen.') }]);
  const mended = await story.build('echo ok >> schema', { ...options, inputs: [broken.input] });
  expect([mended.faults, outcomesOf(mended)]).toEqual([[], ['passed', 'passed']]);
});

test.each([
  ['setup', { setup: 'cp schema gen', checks: ['grep -q email gen'] }],
  ['a check', { checks: [generate, 'test -e feature && ! grep -q broken gen'] }],
])(
  'a check that fails once %s has rewritten a file is not excused by failing on the base for want of the work',
  async (_, options) => {
    const story = await stage('echo name | tee schema > gen');
    const work = 'setup' in options ? 'echo email >> gen' : 'echo broken > schema; echo > feature';
    const { gate } = await story.build(work, options);
    expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten gen.') }]);
  },
);

test.each([
  ['adds', 'echo email >> gen', 'grep -q email gen'],
  ['changes', 'sed -i s/name/email/ gen', 'grep -q email gen'],
  ['removes', 'sed -i /age/d gen', '! grep -q age gen'],
])('work that %s a line by hand in a file that setup generates with a timestamp fails', async (_, work, check) => {
  const story = await stage(`printf 'name\\nage\\n' > schema; ${generate}`);
  const { gate } = await story.build(work, { setup: generate, checks: [check] });
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten gen.') }]);
});

test.each([
  ['the work changed', 'echo new > f', 'grep new f'],
  ['the work left alone', 'echo > b', 'grep old f'],
])(
  'where setup always overwrites a file that %s, a check of the committed file is no fault, but fails in a clone',
  async (_, work, check) => {
    const story = await stage('echo old > f');
    const { gate } = await story.build(work, { setup: 'echo local > f', checks: [check] });
    expect([gate.faults, gate.checks[0].failsInClone]).toEqual([[], true]);
  },
);

test('a lock file that setup rewrites must pass as it is rewritten, if the work changed its manifest', async () => {
  const story = await stage('echo 1 | tee package.json > yarn.lock');
  const options = { setup: 'cp package.json yarn.lock', checks: ['git diff --exit-code'] };
  const stale = await story.build('echo 2 > package.json', options);
  expect(stale.gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten yarn.lock.') }]);
  expect((await story.build('true', { ...options, inputs: [stale.input] })).faults).toEqual([]);
});

test('so must a lock file that setup leaves alone on the base', async () => {
  const story = await stage('echo 1 | tee version.rb > Gemfile.lock');
  const options = { setup: 'cp version.rb Gemfile.lock', checks: ['git diff --exit-code'] };
  const { gate } = await story.build('echo 2 > version.rb', options);
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten Gemfile.lock.') }]);
});

test('a lock file that only the work leaves stale is not excused by a check that fails on the base in any case', async () => {
  const story = await stage('echo 1 | tee package.json > yarn.lock');
  const options = { setup: 'cp package.json yarn.lock', checks: ['test -e feature && git diff --exit-code'] };
  const { gate } = await story.build('echo 2 | tee feature > package.json', options);
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten yarn.lock.') }]);
});

test('the checks say when they did not run with a lock file that setup always rewrites', async () => {
  const story = await stage('echo 1 > yarn.lock');
  const { gate } = await story.build('echo > b', { setup: 'echo 2 > yarn.lock', checks: ['test -f b'] });
  expect([gate.faults, gate.checks[0].notes]).toEqual([[], [expect.stringContaining('Setup rewrites yarn.lock.')]]);
});

test.each(['git diff --exit-code', 'git -C . --no-pager diff --exit-code', 'grep 1 yarn.lock', 'sh clean.sh'])(
  'the check %j is known to fail in a clone, where setup always rewrites a lock file',
  async (check) => {
    const script = check === 'sh clean.sh' ? '; echo git diff --exit-code > clean.sh' : '';
    const story = await stage(`echo 1 > yarn.lock${script}`);
    const { gate } = await story.build('echo > b', { setup: 'echo 2 > yarn.lock', checks: [check] });
    expect([gate.faults, gate.checks[0].failsInClone]).toEqual([[], true]);
  },
);

test('setup can install a hook into a workspace, as into a clone', async () => {
  const story = await stage('echo true > hook');
  const options = {
    setup: 'cp hook .git/hooks/pre-commit && echo x >> .git/info/exclude',
    checks: ['test -d .git/hooks'],
  };
  expect(await story.build('echo > b', options)).toMatchObject({
    faults: [],
    gate: { checks: [{ outcome: 'passed' }] },
  });
});

test.skipIf(process.platform === 'darwin')(
  'a new file must not need TMPDIR because another file names it',
  async () => {
    const story = await stage('echo Uses TMPDIR. > notes');
    expect((await story.build(`echo 'test -n "$TMPDIR"' > test.sh`, { checks: ['sh test.sh'] })).faults).toEqual([
      'check',
    ]);
  },
);

test('a check must pass with what setup staged', async () => {
  const story = await stage('echo a | tee name > made-a');
  const options = { setup: 'cp name made-$(cat name) && git add -A', checks: ['git diff --cached --exit-code'] };
  const { gate } = await story.build('echo b > name', options);
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten .git/index.') }]);
});

test('a check must pass with what an earlier check staged', async () => {
  const checks = ['cp name made-$(cat name); git add -A', 'git diff --cached --exit-code'];
  const story = await stage('echo a | tee name > made-a');
  expect(outcomesOf(await story.build('echo b > name', { checks }))).toEqual(['passed', 'failed']);
});

test.each([
  ['an earlier check', 'git checkout -q --detach', { checks: ['sh test.sh', 'git symbolic-ref HEAD'] }],
  [
    'setup',
    'git commit -q --allow-empty -m wip',
    { setup: 'sh test.sh', checks: ['test "$(git log -1 --format=%s)" != wip'] },
  ],
])('a check must pass with HEAD where %s left it', async (_, command, options) => {
  const story = await stage('echo true > test.sh');
  const { gate } = await story.build(`echo '${command}' > test.sh`, options);
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten .git/HEAD.') }]);
});

test.each([
  ['needs TRIBUNAL_BASE', 'true', 'test -n "$TRIBUNAL_BASE"', ['check']],
  ['needs TMPDIR', 'true', 'test -n "$TMPDIR"', process.platform === 'darwin' ? [] : ['check']],
  ['drops the default for TMPDIR', 'ls $TMPDIR', 'test -n "$TMPDIR"', process.platform === 'darwin' ? [] : ['check']],
  ['has a default for TRIBUNAL_BASE', 'true', 'test -n "$TRIBUNAL_BASE" || git rev-parse HEAD', []],
  ['needs TRIBUNAL_BASE as the base does', 'test -n "$TRIBUNAL_BASE"', 'git show "$TRIBUNAL_BASE"', []],
])('work that %s gives the faults it should', async (_, before, after, faults) => {
  const story = await stage(`echo '${before}' > test.sh`);
  expect((await story.build(`echo '${after}' > test.sh`, { checks: ['sh test.sh'] })).faults).toEqual(faults);
});

test('a script must not need TRIBUNAL_BASE because another check or a document names it', async () => {
  const story = await stage('echo true > test.sh; echo "# TRIBUNAL_BASE" | tee README.md > tribunal.yaml');
  const checks = ['test -n "$TRIBUNAL_BASE"', 'sh test.sh'];
  const built = await story.build(`echo 'test -n "$TRIBUNAL_BASE"' > test.sh`, { checks });
  expect(outcomesOf(built)).toEqual(['passed', 'failed']);
});

test('the gate records what the checks ran with, and the files that services left in the checkout', async () => {
  const story = await stage(`printf '.env\\nlog\\n' > .gitignore`);
  story.runEnvironment.copies = { files: { '.env': btoa('MODE=dev') }, secrets: [] };
  const [setup, run] = ['touch installed', 'touch log seed; exec sleep 600'];
  const built = await story.build('echo > b', { setup, services: [{ run, ready: 'test -e seed' }], checks: ['true'] });
  expect(built.gate.ranWith).toEqual({ setup, services: [run], copied: ['.env'], leftByServices: 'seed' });
});

test.each([
  ['true', 'test -e built', ['sh test.sh']],
  ['true', 'test -e installed', undefined],
  ['test -e built', 'test -f built', undefined],
])(
  'when a test goes from %j to %j, the checks that have come to need the added setup are %j',
  async (old, now, needs) => {
    const story = await stage(`echo '${old}' > test.sh`);
    const { gate } = await story.build(`echo '${now}' > test.sh`, {
      setup: 'touch installed && touch built',
      checks: ['sh test.sh', 'test -e built'],
      withoutAdditions: { setup: 'touch installed', checks: ['sh test.sh'] },
    });
    expect([gate.faults, gate.ranWith?.needAdditions]).toEqual([[], needs]);
  },
);

test('checks that compare with the target see the commit of it that the work builds on', async () => {
  const story = await stage('echo 1 > version');
  story.source.baseBranch = 'trunk';
  const commit = story.sh('echo 2 > version; git commit -qam Release; git rev-parse HEAD');
  const checks = ['trunk', 'origin/trunk', 'origin/HEAD'].map((ref) => `git show ${ref}:version`);
  const { gate } = await story.build('echo > b', { baseInputs: [{ commit }], checks });
  expect(gate.checks.map(({ output }) => output)).toEqual(['2\n', '2\n', '2\n']);
});

test('setup and checks get no pipe as their input, so a search that names no path reads the files', async () => {
  const story = await stage();
  // This chooses what to search as ripgrep does.
  const search = 'if test -p /dev/stdin || test -S /dev/stdin; then grep TODO; else grep TODO ./*; fi';
  const checks = [`! ${search}`, `true\n! ${search}`, search];
  const built = await story.build('echo TODO > b', { setup: 'test -c /dev/stdin', checks });
  expect(outcomesOf(built)).toEqual(['failed', 'failed', 'passed']);
});

test.each([
  ['setup', { setup: 'sh generate', checks: ['grep -x a data'] }],
  ['an earlier check', { checks: ['sh generate', 'grep -x a data'] }],
])('a check must pass with the line ends that %s writes', async (_, options) => {
  const story = await stage(`echo '* text=auto' > .gitattributes; echo 'echo a > data' > generate; sh generate`);
  const { gate } = await story.build(`echo 'printf "a\\\\r\\\\n" > data' > generate`, options);
  expect(gate.faults).toEqual([{ kind: 'check', message: expect.stringContaining('rewritten data.') }]);
});
