import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stage } from './stage.ts';

const files = 'echo one > a.txt; mkdir src; echo code > src/main.c; echo "*.log" > .gitignore';

test.each([
  ['commits nothing', 'echo > b', ['A b']],
  [
    'commits on a branch of its own',
    'git switch -qc mine; echo > b; git add b; git commit -qm B; echo > c',
    ['A b', 'A c'],
  ],
  [
    'keeps a backup in a branch and a stash',
    'echo 1 > b; git add b; git commit -qm B; git branch old; git reset -q HEAD~; git stash -qu; echo 2 > b',
    ['A b'],
  ],
  ['stages an ignored file', 'echo > kept.log; echo > other.log; git add -f kept.log', ['A kept.log']],
  [
    'commits a file and later ignores it',
    'echo > b; git add b; git commit -qm B; echo b >> .gitignore',
    ['M .gitignore', 'A b'],
  ],
  ['stages an ignored file and deletes it', 'echo | tee b x.log; git add -f x.log; rm x.log', ['A b']],
  [
    'stops tracking a file and ignores it',
    'git rm -q --cached a.txt; echo a.txt >> .gitignore',
    ['M .gitignore', 'D a.txt'],
  ],
  ['empties its index', 'git rm -qr --cached .; echo > b', ['A b']],
  ['damages its index', 'echo nonsense > .git/index; echo > b', ['A b']],
  ['sets the executable bit in its index alone', 'git update-index --chmod=+x a.txt', ['M a.txt']],
  [
    'stages a nested repository',
    'git clone -q . copy; git add -A',
    ['A copy/.gitignore', 'A copy/a.txt', 'A copy/src/main.c'],
  ],
  [
    'stages one beside a broken .gitmodules',
    'git clone -q . copy; git add -A; echo "[" > .gitmodules; rm -r copy/src copy/.gitignore',
    ['A .gitmodules', 'A copy/a.txt'],
  ],
  ['deletes .git', 'rm -rf .git; echo > b', ['A b']],
  ['leaves a lock in .git', 'touch .git/index.lock; echo > b', ['A b']],
  [
    'hides a file in its own git',
    'echo b >> .git/info/exclude; git update-index --skip-worktree a.txt; echo | tee a.txt b',
    ['M a.txt', 'A b'],
  ],
  [
    'starts nested repositories',
    'git init -q lib; git init -q lib/in; git init -q src; echo | tee lib/x lib/in/y',
    ['A lib/in/y', 'A lib/x'],
  ],
  ['clones into the workspace', 'git clone -q . copy', ['A copy/.gitignore', 'A copy/a.txt', 'A copy/src/main.c']],
  ['turns a file into a repository', 'rm a.txt; git init -q a.txt; echo > a.txt/x', ['D a.txt', 'A a.txt/x']],
  ['turns a folder into a file', 'rm -r src; echo > src', ['A src', 'D src/main.c']],
  ['turns a folder into a link', 'mv src lib; ln -s lib src', ['A lib/main.c', 'A src', 'D src/main.c']],
  ['turns a file into a link', 'ln -sf nowhere a.txt', ['T a.txt']],
  ['turns a file into a pipe', 'rm a.txt; mkfifo a.txt other', ['D a.txt']],
  ['only sets the executable bit', 'chmod +x a.txt', ['M a.txt']],
  ['edits a file but keeps its size and time', 'cp -p a.txt ~/a; echo two > a.txt; touch -r ~/a a.txt', ['M a.txt']],
  ['makes ignored files and empty folders', 'echo > run.log; mkdir empty; echo > b', ['A b']],
  ['takes away its own rights', 'mkdir d; echo | tee b d/c; chmod 0 b d', ['A b', 'A d/c']],
  ['deletes the workspace', 'rm -rf "$PWD"', ['D .gitignore', 'D a.txt', 'D src/main.c']],
  [
    'uses odd names',
    `echo | tee -- -rf ':(top)x' '*' 'a "b"\\' 'new\nline' 'ü 日本'`,
    ['A *', 'A -rf', 'A :(top)x', 'A a "b"\\', 'A new\nline', 'A ü 日本'],
  ],
])('the files are sealed as they are when the agent %s', async (_, command, changes) => {
  const story = await stage(files);
  const built = await story.build(command, { checks: ['true'] });
  expect([built.failure, built.faults]).toEqual([undefined, []]);
  expect(story.changesOf(built)).toEqual(changes);
  expect(story.sh(`git rev-list --count trunk..${built.work.commit}`)).toBe('1');
});

test.runIf(process.platform === 'linux')('names and text that are not UTF-8 keep their bytes', async () => {
  const story = await stage(`echo > "$(printf 'old\\351')"`);
  const built = await story.build(`printf 'caf\\351\\n' | tee "$(printf 'new\\351')" old*`);
  story.changesOf(built);
  expect(story.sh(`git diff --name-status trunk ${built.work.commit}`)).toBe('A\t"new\\351"\nM\t"old\\351"');
});

test('a link is sealed as a link, and what it points at is not read', async () => {
  const story = await stage('echo private > "$ROOT/outside"');
  const built = await story.build('ln -s "$ROOT/outside" link; ln -s "$ROOT" folder');
  expect(story.changesOf(built)).toEqual(['A folder', 'A link']);
  expect(built.diff).not.toContain('private');
});

test("hooks, filters and monitors in the agent's git never run", async () => {
  const story = await stage();
  const built = await story.build(`
    mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch %s/ran; exit 1' "$ROOT" > .git/hooks/pre-commit; chmod +x .git/hooks/*
    for key in core.fsmonitor filter.x.clean diff.x.textconv; do git config $key "$PWD/.git/hooks/pre-commit"; done
    echo '* filter=x diff=x' > .gitattributes`);
  expect(story.changesOf(built)).toEqual(['A .gitattributes']);
  expect(existsSync(`${story.root}/ran`)).toBe(false);
});

test('a tracked file that the repository ignores stays tracked, and its changes count', async () => {
  const story = await stage('echo "*.log" > .gitignore; echo | tee kept.log edited.log; git add -f *.log');
  expect(story.changesOf(await story.build('echo more >> edited.log'))).toEqual(['M edited.log']);
});

test("the repository's own line-end rules hold in the workspace and in the commit", async () => {
  const story = await stage(`printf '*.bat eol=crlf\\n*.txt text\\n' > .gitattributes; echo one > run.bat`);
  const built = await story.build(`printf 'one\\r\\n' | cmp - run.bat && printf 'two\\r\\n' > new.txt`);
  expect(story.changesOf(built)).toEqual(['A new.txt']);
  expect(built.diff).toContain('+two\n');
});

test('a file that was committed against those rules is left alone', async () => {
  const story = await stage(`printf 'one\\r\\n' > old.txt; git add old.txt; git commit -qm Old`);
  story.sh(`echo '* text eol=lf' > .gitattributes; git add .gitattributes; git commit -qm Rules`);
  story.source.base = story.sh('git rev-parse HEAD');
  expect(story.changesOf(await story.build('touch old.txt; echo > b'))).toEqual(['A b']);
});

test.each(['* text=auto', '*.bat text eol=crlf'])(
  'line ends that the builder renormalises for %s are delivered',
  async (rule) => {
    const story = await stage(`printf 'one\\r\\n' > run.bat`);
    const built = await story.build(`echo '${rule}' > .gitattributes; git add --renormalize .`);
    expect([built.faults, story.changesOf(built)]).toEqual([[], ['A .gitattributes', 'M run.bat']]);
  },
);

test('what setup made is delivered only where the agent changed it', async () => {
  const story = await stage('echo one | tee lock other.lock stale');
  const setup =
    'echo made | tee made edited lock other.lock; rm stale; git init -q dep; echo > dep/x; mkdir -p deps; echo > deps/y';
  const built = await story.build('test -d dep/.git && echo mine | tee -a edited lock deps/y; echo deps > .gitignore', {
    setup,
  });
  expect(story.changesOf(built)).toEqual(['A .gitignore', 'A edited', 'M lock']);
});

test.each([
  ['on another branch', 'git switch -qc mine; echo > b; git add b; git commit -qm B; git switch -q work', 'b'],
  ['on a detached HEAD', 'git switch -qd; echo > b; git add b; git commit -qm B; git switch -q work', 'b'],
  ['in a stash', 'echo > b; echo two > a.txt; git stash -qu; echo 1 > c; git stash -qu', 'a.txt'],
])('work that is only %s fails the gate, which names it, and so does a later gate', async (_, command, path) => {
  const story = await stage();
  const built = await story.build(`${command}; echo > c`);
  expect(story.changesOf(built)).toEqual(['A c']);
  expect(built.gate.faults).toEqual([{ kind: 'undeliverable', message: expect.stringMatching(` ${path}[, ]`) }]);
  expect((await story.regate(built)).gate.faults).toEqual(built.gate.faults);
});

test('reviewers and later runs see an ignored file that the builder added', async () => {
  const story = await stage(files);
  const first = await story.build('echo data > fixture.log; git add -f fixture.log', {
    checks: ['test -f fixture.log'],
  });
  const second = await story.build('grep data fixture.log && echo > b', { inputs: [first.input] });
  expect([first.faults, story.changesOf(second)]).toEqual([[], ['A b', 'A fixture.log']]);
  expect((await story.review(second, 'grep data fixture.log')).failure).toBeUndefined();
});

test('a staged path never leads out of the workspace', async () => {
  const story = await stage('mkdir "$ROOT/outside"; echo private > "$ROOT/outside/key"');
  const built = await story.build('mkdir d; echo > d/key; git add d; rm -r d; ln -s "$ROOT/outside" d');
  expect(story.changesOf(built)).toEqual(['A d']);
  expect(built.diff).not.toContain('private');
});

test.each([
  ['commits it', 'git commit -qam Lock', ['M yarn.lock']],
  ['stages it', 'git add yarn.lock', ['M yarn.lock']],
  ['changes its manifest', 'echo two > app/package.json', ['M app/package.json', 'M yarn.lock']],
  ['does something else', 'git stash -q; echo > b', ['A b']],
])(
  'a lock file that setup rewrites goes with the work only if it is part of it: the builder %s',
  async (_, command, changes) => {
    const story = await stage('mkdir app; echo one | tee app/package.json yarn.lock');
    const built = await story.build(command, { setup: 'echo fresh > yarn.lock' });
    expect([story.changesOf(built), built.work.leftOut]).toEqual([changes, undefined]);
  },
);

test('what setup staged is left out, and the log says so', async () => {
  const story = await stage();
  const built = await story.build('echo > b', { setup: 'echo > made; git add made' });
  expect(story.changesOf(built)).toEqual(['A b']);
  expect(built.log).toContain('Left out, as only setup changed them: made');
});

test('what only setup changed is no change', async () => {
  const story = await stage();
  const built = await story.build('true', { setup: 'echo > made' });
  expect(built).toMatchObject({ faults: ['no_change'], diff: '', work: { commit: story.source.base } });
  expect(built.work.bundleSha256).toBeUndefined();
});

test("a git that the agent leaves in the workspace never runs, even with the working folder on the user's PATH", async () => {
  const story = await stage();
  story.env.PATH = `.:${story.env.PATH}`;
  const built = await story.build(`printf '#!/bin/sh\\ntouch %s/ran' "$ROOT" > git; chmod +x git`);
  expect(story.changesOf(built)).toEqual(['A git']);
  expect(existsSync(`${story.root}/ran`)).toBe(false);
});

test.each([
  ['an amend', 'git switch -qd; add b; git rm -q b; git commit -q --amend --allow-empty -m B; git switch -q work'],
  ['a reset', 'git switch -qd; add b; git reset -q --hard HEAD~; git switch -q work'],
  ['a rebase', 'add b; add c; git rebase -q --onto HEAD~2 HEAD~'],
  ['a bisect', 'add b; add d; add e; git bisect start HEAD HEAD~3; git bisect reset; git reset -q --hard HEAD~3'],
  [
    'a merge and a reset',
    'git switch -qd; add b; git switch -q work; git merge -q HEAD@{1}; git reset -q --hard HEAD~',
  ],
])('what the builder discards around %s is not reported as left out', async (_, command) => {
  const story = await stage();
  const built = await story.build(`set -e; add() { echo > $1; git add $1; git commit -qm $1; }; ${command}; echo > c`);
  expect([story.changesOf(built), built.faults]).toEqual([['A c'], []]);
});

test.each(['is stopped', 'times out'])('a builder that %s keeps the work that it had stashed', async (ending) => {
  const story = await stage();
  const command = 'echo two > a.txt; echo > b; git stash -qu; echo stashed; sleep 60';
  const setup = 'echo > made; git stash -qu';
  const run = story.launch(story.building(command, { setup, timeoutMinutes: ending === 'times out' ? 0.05 : 1 }));
  await expect.poll(run.log, { timeout: 20_000 }).toContain('stashed');
  if (ending === 'is stopped') run.child.kill();
  const built = await run.finished;
  expect([story.changesOf(built), built.work.leftOut]).toEqual([['M a.txt', 'A b'], undefined]);
});

test('the log names the ignored files that the builder wrote, and not those of setup', async () => {
  const story = await stage(`printf 'lib/\\ndeps/\\n' > .gitignore; mkdir src; touch src/a`);
  const { log } = await story.build('sleep 0.1; mkdir src/lib; touch b src/lib/new', {
    setup: 'mkdir deps; touch deps/a',
  });
  expect(log).toContain('The builder wrote to src/lib/. Git ignores that');
});
