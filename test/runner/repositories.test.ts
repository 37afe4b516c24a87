import { execFileSync, spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { listen } from './run-api-stand-in.ts';
import { branch, type Stage, stage } from './stage.ts';

/** Builds, checks, reviews and delivers one new file. */
async function expectDelivery(story: Stage, where = '.') {
  const isSound = 'git log --stat > /dev/null && git fsck --no-dangling && test -z "$(git status --short)"';
  const built = await story.build(`${isSound} && printf 'new\\n' > b.txt`, { checks: [isSound] });
  expect([built.failure, built.faults]).toEqual([undefined, []]);
  expect((await story.review(built, isSound)).failure).toBeUndefined();
  expect((await story.deliver(built)).failure).toBeUndefined();
  expect(story.sh(`git -C ${where} diff --name-status ${story.source.base} ${branch}`)).toBe('A\tb.txt');
  return built;
}

const history = 'for n in 1 2 3; do echo $n > a.txt; git add a.txt; git commit -qm $n; done';

test.each([
  ['a shallow clone', 'git clone -q --depth 1 "file://$PWD" "$ROOT/copy"'],
  [
    'a partial clone',
    'git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" "$ROOT/copy"',
  ],
  ['a sparse checkout', 'git clone -q --sparse . "$ROOT/copy"'],
  ['a bare repository', 'git clone -q --bare . "$ROOT/copy"'],
  ['a linked worktree', 'git worktree add -q "$ROOT/copy"'],
  ['a clone that borrows its objects', 'git clone -q --shared . "$ROOT/copy"'],
  [
    'a detached commit on no branch',
    'git clone -q . "$ROOT/copy"; cd "$ROOT/copy"; git switch -q --detach; git commit -q --allow-empty -m D',
  ],
  ['a repository with replaced commits', 'git clone -q . "$ROOT/copy"; cd "$ROOT/copy"; git replace --graft HEAD'],
  [
    'a repository in the middle of a merge',
    'git clone -q . "$ROOT/copy"; cd "$ROOT/copy"; git rev-parse HEAD^ > .git/MERGE_HEAD; touch .git/index.lock',
  ],
])('%s is worked on and delivered to', async (_, script) => {
  const story = await stage(history);
  story.sh(script);
  Object.assign(story.source, {
    repository: `${story.root}/copy`,
    base: story.sh('git -C "$ROOT/copy" rev-parse HEAD'),
  });
  await expectDelivery(story, '"$ROOT/copy"');
});

test('a repository with SHA-256 names is worked on and delivered to', async () => {
  await expectDelivery(await stage(history, 'git init -qb trunk --object-format=sha256'));
});

test('a base with no files is worked on and delivered to', async () => {
  await expectDelivery(await stage(':'));
});

test('folders with spaces, colons and quotes in their names work', async () => {
  const story = await stage();
  const odd = `${story.root}/my "odd": földer's`;
  execFileSync('git', ['clone', '-q', story.repository, `${odd}/repository`]);
  story.sh('ln -s "$ROOT"/my*/repository "$ROOT/link"');
  story.source.repository = `${odd}/repository`;
  story.runEnvironment.folders = { runs: `${odd}/runs`, cache: `${odd}/cache` };
  await expectDelivery(story, '"$ROOT/link"');
});

test('a base that its branch has since left behind is still the base', async () => {
  const story = await stage();
  story.sh('echo later > a.txt; git commit -qam Later');
  await expectDelivery(story);
});

test("the user's git settings change nothing in the work", async () => {
  const story = await stage();
  const settings = [
    'core.autocrlf true',
    'core.excludesFile ~/ignore',
    'core.attributesFile ~/attributes',
    'core.fileMode false',
    'core.fsmonitor "touch $ROOT/ran"',
    'commit.gpgSign true',
    'push.gpgSign true',
    'push.followTags true',
    'push.recurseSubmodules on-demand',
    'fetch.prune true',
    'fetch.pruneTags true',
    'fetch.writeCommitGraph true',
    'protocol.version 0',
    'safe.bareRepository explicit',
    'diff.noprefix true',
    'diff.external false',
    'color.ui always',
    'i18n.commitEncoding UTF-16',
    'user.useConfigOnly true',
  ];
  story.sh(`git tag -am Tag v1; echo '*.txt' > ~/ignore; echo '* binary' > ~/attributes`);
  story.sh(settings.map((setting) => `git config --global ${setting}`).join('\n'));
  story.sh('git config color.ui never; git config core.fsmonitor false');
  expect((await expectDelivery(story)).diff).toContain('+++ b/b.txt\n@@ -0,0 +1 @@\n+new\n');
  expect(story.sh('ls "$ROOT"')).not.toContain('ran');
});

test("git's variables, as a hook or a shell may have set them, do not affect the runner", async () => {
  const story = await stage();
  const index = story.sh('cksum .git/index');
  Object.assign(story.env, {
    GIT_DIR: `${story.repository}/.git`,
    GIT_WORK_TREE: story.repository,
    GIT_INDEX_FILE: `${story.repository}/.git/index`,
    GIT_OBJECT_DIRECTORY: `${story.root}/nowhere`,
    GIT_NAMESPACE: 'other',
    GIT_AUTHOR_NAME: 'Someone',
    GIT_TRACE: '1',
    LANG: 'de_DE.UTF-8',
  });
  await expectDelivery(story);
  expect(story.sh('cksum .git/index')).toBe(index);
});

test("the user's insteadOf and ssh command are honoured", async () => {
  const story = await stage();
  story.sh(`printf '#!/bin/sh\\nfor last; do :; done; exec sh -c "$last"' > ~/ssh; chmod +x ~/ssh`);
  story.sh('git config --global "url.host.invalid:$ROOT/.insteadOf" work:');
  story.env.GIT_SSH_COMMAND = `${story.env.HOME}/ssh`;
  story.source.repository = 'work:repository';
  await expectDelivery(story);
});

/** Serves the stage's repository over HTTP to those who know the password. */
async function serve(story: Stage, password: string) {
  const authorizations: string[] = [];
  const url = await listen(async (request, response) => {
    const { authorization } = request.headers;
    const input = Buffer.concat(await request.toArray());
    if (authorization) authorizations.push(authorization);
    if (!atob(authorization?.slice(6) ?? '').endsWith(`:${password}`)) {
      return void response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const [path, query = ''] = request.url.split('?');
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: story.root,
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'user',
      PATH_INFO: path,
      QUERY_STRING: query,
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
    };
    const { stdout } = spawnSync('git', ['http-backend'], { env, input });
    const [, type] = stdout.toString().match(/Content-Type: (.*)/);
    response.writeHead(200, { 'content-type': type }).end(stdout.subarray(stdout.indexOf('\r\n\r\n') + 4));
  });
  story.source.repository = `${url}/repository`;
  return { url, authorizations };
}

test('the git token opens the remote, and is never written to disk, even by a helper of the user', async () => {
  const story = await stage();
  await serve(story, 'git-token-0123');
  story.sh('git config --global credential.helper store');
  story.runEnvironment.gitToken = 'git-token-0123';
  await expectDelivery(story);
  expect(story.sh('grep -rl git-token-0123 "$ROOT" || true')).toBe('');
});

test('the git token does not follow a redirect to another host', async () => {
  const story = await stage();
  const { url, authorizations } = await serve(story, 'git-token-0123');
  story.source.repository = `${await listen((request, response) => void response.writeHead(302, { location: url + request.url }).end())}/repository`;
  story.runEnvironment.gitToken = 'git-token-0123';
  expect((await story.build('true')).failure.kind).toBe('crash');
  expect(authorizations).toEqual([]);
});

test("with no token nobody is prompted, and the user's credential helper is honoured", async () => {
  const story = await stage();
  await serve(story, 'typed');
  story.sh(`printf '#!/bin/sh\\necho typed' > ~/ask; chmod +x ~/ask; git config --global core.askPass ~/ask`);
  expect((await story.build('true')).failure.message).toContain('terminal prompts disabled');
  story.sh(`git config --global credential.helper '!f() { echo username=me; echo password=typed; }; f'`);
  await expectDelivery(story);
});

test('a server that sends only what its refs name still gives an older base', async () => {
  const story = await stage();
  await serve(story, 'git-token-0123');
  story.runEnvironment.gitToken = 'git-token-0123';
  story.sh('git commit -q --allow-empty -m Later');
  await expectDelivery(story);
});

test.runIf(process.getuid() === 0)(
  "another user's repository is refused as git would, until it is called safe",
  async () => {
    const story = await stage();
    story.sh('chown -R 4242 .');
    expect((await story.build('true')).failure.message).toContain('safe.directory');
    story.sh('git config --global safe.directory "*"');
    await expectDelivery(story);
  },
);

const pointer = (digit: string) =>
  `printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:${digit.repeat(64)}\\nsize 9\\n'`;

test.each([
  ['without git-lfs', ':'],
  [
    "with an LFS filter in the user's settings",
    'git config --global filter.lfs.process false; git config --global filter.lfs.required true',
  ],
])('%s, pointers stay intact, and none is delivered whose file could not be pushed', async (_, settings) => {
  const story = await stage(`echo '*.bin filter=lfs diff=lfs -text' > .gitattributes; ${pointer('a')} > big.bin`);
  story.sh(settings);
  await expectDelivery(story);
  expect((await story.build('mv big.bin moved.bin; cp moved.bin copy.bin; touch empty.bin')).faults).toEqual([]);
  expect((await story.build('echo plain > small.bin')).gate.faults).toMatchObject([
    { kind: 'undeliverable', message: expect.stringContaining('small.bin needs git\'s "lfs" filter') },
  ]);
  expect((await story.build(`${pointer('b')} > big.bin`)).faults).toEqual(['undeliverable']);
});

test("fix attempts on existing work keep its author's LFS files, and may add none", async () => {
  const story = await stage();
  story.sh(`git switch -qc mine; ${pointer('a')} > big.bin; git add -A; git commit -qm Big; git switch -q trunk`);
  const mine = await story.adopt('mine');
  const after = ({ input }) => ({ inputs: [input], adopted: mine.work.commit });
  const first = await story.build('echo > b', after(mine));
  const second = await story.build(`${pointer('b')} > other.bin`, after(first));
  expect([mine.faults, first.faults]).toEqual([[], []]);
  expect(second.gate.faults).toMatchObject([{ message: expect.stringContaining('other.bin points at') }]);
});

test('a fix attempt that undoes existing work, on a base that has moved on, has changed nothing', async () => {
  const story = await stage();
  story.sh('git switch -qc mine; echo > b; git add b; git commit -qm B; git switch -q trunk');
  story.source.base = story.sh('git commit -q --allow-empty -m Later; git rev-parse HEAD');
  const { work, input } = await story.adopt('mine');
  const fix = await story.build('rm b', { baseInputs: [{ commit: work.base }], inputs: [input] });
  expect([fix.failure, fix.faults]).toEqual([undefined, ['no_change']]);
});

test('existing work in a shallow clone can be reviewed once the clone is deepened, as the failure advises', async () => {
  const story = await stage(
    `${history}; git switch -qc mine HEAD~2; echo > b; git add b; git commit -qm B; git switch -q trunk`,
  );
  story.sh('git clone -q --depth 1 --no-single-branch "file://$PWD" "$ROOT/copy"');
  story.source.repository = `${story.root}/copy`;
  expect((await story.adopt('mine')).failure.message).toContain('git fetch --unshallow');
  story.sh('git -C "$ROOT/copy" fetch -q --unshallow');
  const adopted = await story.adopt('mine');
  expect(adopted.faults).toEqual([]);
  expect((await story.review(adopted, 'test -f b')).failure).toBeUndefined();
});

test('a check that passes only on an LFS pointer is known, and one that fails is told of pointers', async () => {
  const story = await stage(`echo '*.bin filter=lfs diff=lfs -text' > .gitattributes; ${pointer('a')} > 'a b.bin'`);
  const checks = ['test -f "a b.bin" && git diff --exit-code', 'cksum *.bin | cmp - sums'];
  const { gate } = await story.build('cksum *.bin > sums', { setup: 'touch installed', checks });
  expect([gate.faults, gate.checks.map(({ readsLfsFiles }) => readsLfsFiles)]).toEqual([[], [undefined, true]]);
  const failed = await story.build('echo > sums', { checks });
  expect(failed.gate.checks[1].notes).toEqual([expect.stringContaining('only the pointers')]);
});
