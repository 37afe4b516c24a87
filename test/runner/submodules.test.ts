import { expect, onTestFinished, test } from 'vitest';
import { startGitServer } from '../scenarios/git-server.ts';
import { stage } from './stage.ts';

const withSubmodules = `
  git config --global protocol.file.allow always
  for name in inner lib; do git init -q ../$name; echo $name > ../$name/file; done
  (cd ../inner; git add -A; git commit -qm Inner)
  (cd ../lib; git submodule add -q ../inner inner; git add -A; git commit -qm Lib)
  git submodule add -q ../lib vendor/lib; git submodule update -q --init --recursive
  git config --global --unset protocol.file.allow`;
const seesAll = 'grep lib vendor/lib/file && grep inner vendor/lib/inner/file';

test.each([
  ['from the copies in the repository', 'rm -rf ../lib ../inner'],
  ['from their relative addresses', 'git submodule --quiet deinit -f --all'],
])('agents, checks and reviewers see nested submodules, %s', async (_, script) => {
  const story = await stage(withSubmodules);
  story.sh(script);
  const checks = [seesAll, 'test -z "$(git status --short)"'];
  const built = await story.build(`${seesAll} && echo > b`, {
    setup: 'git submodule update --init --recursive',
    checks,
  });
  expect([built.failure, built.faults]).toEqual([undefined, []]);
  expect(story.changesOf(built)).toEqual(['A b']);
  expect((await story.review(built, seesAll)).failure).toBeUndefined();
});

test('an edit inside a submodule fails the gate, where it would otherwise be lost in silence', async () => {
  const story = await stage(withSubmodules);
  const { gate } = await story.build('echo | tee b vendor/lib/inner/file', { setup: 'echo > vendor/lib/built.o' });
  expect(gate.faults).toEqual([{ kind: 'undeliverable', message: expect.stringContaining('vendor/lib/inner/file') }]);
});

test('a submodule can be removed', async () => {
  const story = await stage(withSubmodules);
  const built = await story.build('rm -rf vendor .gitmodules', { checks: ['true'] });
  expect([story.changesOf(built), built.faults]).toEqual([['D .gitmodules', 'D vendor/lib'], []]);
});

test('a submodule that cannot be fetched stays empty and in the commit, and an address from a builder is not tried', async () => {
  const story = await stage(withSubmodules);
  story.sh('git submodule --quiet deinit -f --all; mv ../lib ../private');
  const built = await story.build('git config -f .gitmodules submodule.vendor/lib.url "$ROOT/private"', {
    checks: ['test ! -e vendor/lib/file'],
  });
  expect(built.log).toContain('The submodule vendor/lib stays empty');
  expect([story.changesOf(built), built.faults]).toEqual([['M .gitmodules'], []]);
});

const publish = 'cd ../lib; echo newer > file; git commit -qam Newer; git rev-parse HEAD';
const moveLib = 'git -C vendor/lib fetch -q "$ROOT/lib"; git -C vendor/lib checkout -q FETCH_HEAD';

test.each([
  ['and commits that', `${moveLib}; git commit -qam Move`],
  ['and stages nothing', moveLib],
  ['in its index alone', 'git update-index --cacheinfo "160000,$(git -C "$ROOT/lib" rev-parse HEAD),vendor/lib"'],
])('a submodule is delivered at a published commit when the builder moves it %s', async (_, command) => {
  const story = await stage(withSubmodules);
  const commit = story.sh(publish);
  const seesNewer = 'grep newer vendor/lib/file && grep inner vendor/lib/inner/file';
  const built = await story.build(command, { checks: [seesNewer] });
  expect([built.failure, built.faults, story.changesOf(built)]).toEqual([undefined, [], ['M vendor/lib']]);
  expect(story.sh(`git rev-parse ${built.work.commit}:vendor/lib`)).toBe(commit);
  expect((await story.review(built, seesNewer)).failure).toBeUndefined();
  const next = await story.build(`${seesNewer} && echo > b`, { inputs: [built.input] });
  expect([next.faults, story.changesOf(next)]).toEqual([[], ['A b', 'M vendor/lib']]);
});

test.each([
  ['the builder made', 'true', 'cd vendor/lib; git commit -q --allow-empty -m Mine; cd ../..; git add -A'],
  [
    'the user never pushed',
    'git -C vendor/lib commit -q --allow-empty -m Unpushed',
    moveLib.replace('$ROOT/lib', '$ROOT/repository/vendor/lib'),
  ],
])('a submodule at a commit that %s fails the gate, which names it', async (_, script, command) => {
  const story = await stage(withSubmodules);
  story.sh(script);
  const built = await story.build(`${command}; echo > b`);
  expect(story.changesOf(built)).toEqual(['A b']);
  expect(built.gate.faults).toEqual([
    { kind: 'undeliverable', message: expect.stringMatching(/submodule vendor\/lib .* cannot be fetched/) },
  ]);
});

test.each([
  ['vendor/lib', 'git -C vendor/lib commit -q --allow-empty -m Mine', 'vendor/lib'],
  [
    'vendor/lib/inner',
    'cd vendor/lib; git -C inner commit -q --allow-empty -m Mine; git commit -qam Move; git push -q origin HEAD:refs/heads/new; cd ../..',
    'vendor/lib/inner',
  ],
])('existing work fails the gate until its commit of %s is pushed', async (_, script, path) => {
  const story = await stage(withSubmodules);
  story.sh(`${script}; git commit -qam Move`);
  const options = { setup: 'true', checks: [seesAll] };
  expect((await story.adopt('HEAD', options)).gate.faults).toEqual([
    { kind: 'undeliverable', message: expect.stringContaining(`submodule ${path} is at`) },
  ]);
  // A push by address leaves no trace in the copy, so the remote itself is asked.
  story.sh(`cd ${path}; git push -q "$(git remote get-url origin)" HEAD:refs/heads/mine`);
  expect((await story.adopt('HEAD', options)).faults).toEqual([]);
});

test("existing work that moves a submodule to a commit of its origin's needs no network", async () => {
  const story = await stage(withSubmodules);
  story.sh(publish);
  story.sh(
    'git -C vendor/lib fetch -q; git -C vendor/lib checkout -q origin/HEAD; git commit -qam Move; rm -rf ../lib',
  );
  expect((await story.adopt('HEAD', { checks: ['grep newer vendor/lib/file'] })).faults).toEqual([]);
});

test('an edit on top of a moved submodule fails the gate', async () => {
  const story = await stage(withSubmodules);
  story.sh(publish);
  const { gate } = await story.build(`${moveLib}; echo > vendor/lib/extra`);
  expect(gate.faults).toEqual([{ kind: 'undeliverable', message: expect.stringContaining(': vendor/lib/extra.') }]);
});

test.each([
  ['removed from the index', 'git rm -q --cached vendor/lib', ['D vendor/lib']],
  ['renamed', 'git mv vendor/lib lib', ['M .gitmodules', 'A lib', 'D vendor/lib']],
  [
    'turned into plain files',
    'git rm -q --cached vendor/lib; (cd vendor/lib; rm -rf .git .gitmodules inner); git add vendor',
    ['D vendor/lib', 'A vendor/lib/file'],
  ],
])('a submodule can be %s', async (_, command, changes) => {
  const story = await stage(withSubmodules);
  const built = await story.build(command);
  expect([built.failure, built.faults, story.changesOf(built)]).toEqual([undefined, [], changes]);
});

const withLibrary = `
  git init -q ../new; (cd ../new; echo new > file; git add -A; git commit -qm New)
  git clone -q --bare ../new ../new.git`;

const canChangeUser = process.getuid() === 0 && process.platform === 'linux';

test.each(canChangeUser ? ['none', 'user'] : ['none'])(
  "in sandbox mode %s, a submodule that the builder adds is delivered and seen, and fetched without the user's credentials",
  async (kind) => {
    const story = await stage(withLibrary);
    const unusedId = 1_900_000_000 + (process.pid % 1_000_000);
    story.runEnvironment.sandboxMode = { kind, uid: unusedId, gid: unusedId };
    story.sh('chmod 755 "$ROOT"');
    const credentials = new Set<string>();
    const server = await startGitServer(story.root, ({ headers }) => Boolean(credentials.add(headers.authorization)));
    onTestFinished(server.close);
    story.sh('git config --global http.extraHeader "Authorization: Bearer decoy"');
    const built = await story.build(`git submodule add -q ${server.origin}/new.git new`, {
      checks: ['grep new new/file'],
    });
    expect([built.failure, built.faults, story.changesOf(built)]).toEqual([undefined, [], ['A .gitmodules', 'A new']]);
    expect((await story.review(built, 'grep new new/file')).failure).toBeUndefined();
    const next = await story.build('echo more >> new/file', { inputs: [built.input] });
    expect(next.gate.faults).toEqual([{ kind: 'undeliverable', message: expect.stringContaining('new/file') }]);
    expect([...credentials]).toEqual([undefined]);
  },
);

test('a submodule that is added from a folder of this machine fails the gate', async () => {
  const story = await stage(withLibrary);
  const built = await story.build('git -c protocol.file.allow=always submodule add -q "$ROOT/new.git" new');
  expect(story.changesOf(built)).toEqual(['A .gitmodules']);
  expect(built.gate.faults).toEqual([
    { kind: 'undeliverable', message: expect.stringContaining('submodule new is at') },
  ]);
});

test('a file that is written into a submodule which stayed empty fails the gate', async () => {
  const story = await stage(`
    printf '[submodule "lib"]\\npath = lib\\nurl = ./gone\\nupdate = none\\n' > .gitmodules
    mkdir lib && git update-index --add --cacheinfo 160000,${'a'.repeat(40)},lib`);
  const built = await story.build('echo > lib/new && echo > outside');
  expect(built.gate.faults).toEqual([{ kind: 'undeliverable', message: expect.stringContaining('lib/new') }]);
});
