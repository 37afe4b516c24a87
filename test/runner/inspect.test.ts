import { generateKeyPairSync } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { branch, call, type Stage, stage } from './stage.ts';

const token = `ghp_${'a1B2'.repeat(9)}`;
const commit = (message: string) => `git add -A; git commit -qm '${message}'`;
const newKey = () =>
  String(generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({ type: 'pkcs8', format: 'pem' }));
const linesOf = (key: string) => key.split('\n').slice(1, -2);
const messageOf = (kind: string, text: string) => ({ kind, message: expect.stringContaining(text) });

test('a private key that is printed or added reaches neither the log, the result nor the stored diff', async () => {
  const [story, key] = [await stage(), newKey()];
  writeFileSync(`${story.root}/key`, key);
  const printing = await story.build(
    `cat "$ROOT/key"; echo > b; ${call('report_summary', { summary: key.replaceAll('\n', ' ') })}`,
    {
      checks: ['seq 1100; cat "$ROOT/key"; seq 9000; tail -n 4 "$ROOT/key"'],
    },
  );
  const adding = await story.build('cp "$ROOT/key" tls.pem');
  expect(printing.gate.checks[0].output).toContain('[redacted]\n-----END');
  expect(adding.gate.faults).toEqual([messageOf('secret', 'allowSecrets with "tribunal edit"')]);
  const kept = [printing, adding].map(({ log, diff, record }) => log + diff + JSON.stringify(record.result)).join();
  expect(linesOf(key).filter((line) => kept.includes(line))).toEqual([]);
});

test("the base's key may be moved or indented and stays out of the diff, but a new body is a fault", async () => {
  const [key, other] = [newKey(), newKey()];
  const story = await stage(`printf %s '${key}' | tee near far moved; seq 9 >> far`);
  const built = await story.build(`echo 1 >> near; echo 10 >> far; sed 's/^/  /' moved > new.yml; rm moved`);
  expect(built.faults).toEqual([]);
  expect(linesOf(key).filter((line) => built.diff.includes(line))).toEqual([]);
  expect((await story.build(`printf %s '${other}' > near`)).gate.faults).toEqual([messageOf('secret', 'near:2 adds')]);
});

test('a token of the base may be indented, and does not excuse a new one beside it', async () => {
  const story = await stage(`echo ${token} > config`);
  expect((await story.build(`echo '  ${token}' > config`)).faults).toEqual([]);
  const { gate } = await story.build(`printf '  ${token}\\nghp_${'c3D4'.repeat(9)}\\n' > config`);
  expect(gate.faults).toEqual([messageOf('secret', 'config:2 adds')]);
});

test.each([
  ['a file that a later commit removes', `echo ${token} > env; ${commit('Oops')}; git tag bad; rm env`],
  ['a commit message', `echo > c; ${commit(`Add c\n\ndiff ${token}`)}; git tag bad`],
  [
    'a merge',
    `echo > c; ${commit('C')}; git switch -qc side trunk; echo > d; ${commit('D')}; git switch -q mine
    git merge -q --no-commit side; echo ${token} >> c; ${commit('Merge')}; git tag bad; rm c`,
  ],
])('existing work with a token in %s fails the gate until a fix attempt squashes it', async (_, script) => {
  const story = await stage();
  story.sh(`git switch -qc mine; ${script}; echo > b; ${commit('B')}`);
  const { gate, input, work } = await story.adopt('mine');
  expect(gate.faults).toEqual([messageOf('secret', `Commit ${story.sh('git rev-parse bad').slice(0, 7)}`)]);
  expect(JSON.stringify(gate)).not.toContain(token);
  expect((await story.build('true', { inputs: [input], adopted: work.commit })).faults).toEqual([]);
});

test("existing work is not blamed for the base's history, even when it merged that", async () => {
  const story = await stage();
  story.sh(`git branch mine; echo ${token} > env; ${commit('Oops')}; git switch -q mine; echo > b; ${commit('B')}
    git merge -q --no-edit trunk; git switch -q trunk; rm env; ${commit('Remove')}`);
  story.source.base = story.sh('git rev-parse trunk');
  expect((await story.adopt('mine')).faults).toEqual([]);
});

const encrypted = (text: string) => `printf '\\0GITCRYPT\\0${text}'`;
const withGitCrypt = `echo text > plain; mkdir -p app/vault; echo 'vault/** filter=git-crypt' > app/.gitattributes; ${encrypted('old')} > app/vault/old`;

test.each([
  ['a new file', 'echo hunter2 > app/vault/né', ['undeliverable']],
  ['an edit', 'echo hunter2 >> app/vault/old', ['undeliverable']],
  ['a new file with the attribute removed', 'rm app/.gitattributes; echo hunter2 > app/vault/new', ['undeliverable']],
  ['a file under a new attribute', `echo 'b filter=sops' > .gitattributes; echo hunter2 > b`, ['undeliverable']],
  ['a plain file that is moved in', 'mv plain app/vault', ['undeliverable']],
  ['a rename', 'mv app moved', []],
  ['a deletion', 'rm app/vault/old', []],
])('under a clean filter, %s gives the faults it should', async (_, command, faults) => {
  const built = await (await stage(withGitCrypt)).build(command);
  expect(built.faults).toEqual(faults);
  expect(built.diff).not.toContain('hunter2');
});

test('what a person committed under git-crypt passes only if every commit of it is encrypted', async () => {
  const story = await stage(withGitCrypt);
  story.sh(`git switch -qc good; ${encrypted('new')} > app/vault/new; ${commit('Good')}
    git switch -qc plain trunk; echo hunter2 > app/vault/new; ${commit('Plain')}
    git switch -qc late; ${encrypted('new')} > app/vault/new; ${commit('Late')}`);
  const good = await story.adopt('good');
  const fix = await story.build('echo > b', { inputs: [good.input], adopted: good.work.commit });
  expect([good.faults, fix.faults]).toEqual([[], []]);
  expect((await story.adopt('plain')).faults).toEqual(['undeliverable']);
  expect((await story.adopt('late')).gate.faults).toEqual([messageOf('undeliverable', 'app/vault/new unencrypted')]);
});

test.runIf(process.platform === 'linux').each([
  ['a file that differs by case', 'echo > docs/SETUP.md', ['unportable']],
  ['a folder that differs by case', 'mkdir Docs; echo > Docs/other.md', ['unportable']],
  ['a name that differs by normalisation', 'echo > cafe\u0301', ['unportable']],
  ['a rename that only changes case', 'mv docs Docs', []],
  ["an edit to the base's own collision", 'echo 2 | tee X x new', []],
])('%s gives the faults it should', async (_, command, faults) => {
  const story = await stage('mkdir docs; echo | tee docs/setup.md caf\u00e9 X x');
  expect((await story.build(command)).faults).toEqual(faults);
});

test.each([
  ['*.bat text', ['unportable']],
  ['*.bat eol=crlf', ['unportable']],
  ['* text=auto eol=lf', []],
  ['*.bat -text', []],
  ['*.sh text', []],
])('the rule %s over a file that is stored with CRLF gives the faults it should', async (rule, faults) => {
  const story = await stage(`printf 'one\\r\\n' > run.bat`);
  expect((await story.build(`echo '${rule}' > .gitattributes`)).faults).toEqual(faults);
});

test('a file that the base already stores against its rules is no fault', async () => {
  const story = await stage(`printf 'one\\r\\n' > run.bat`);
  story.source.base = story.sh(
    `echo '*.bat text' > .gitattributes; git add .gitattributes; git commit -qm Rules; git rev-parse HEAD`,
  );
  expect((await story.build(`echo '*.sh text' >> .gitattributes`)).faults).toEqual([]);
});

test('a link or a text that names the mounted workspace fails the gate, since no clone has that path', async () => {
  const story = await stage();
  const mount = `$(cd '${dirname(story.runEnvironment.folders.runs)}'; pwd -P)/mount`;
  const script = `ln -s "${mount}/workspace/a.txt" link; echo "#!${mount}/home/sh" > tool; echo mount/workspace > fine`;
  const escaped = String.raw`echo "${mount}/workspace" | sed 's,/,\\/,g' > json`;
  expect((await story.build(`${script}; ${escaped}`)).gate.faults).toEqual([
    messageOf('unportable', 'json names the workspace'),
    messageOf('unportable', 'link names the workspace'),
    messageOf('unportable', 'tool names the workspace'),
  ]);
});

test('so does a relative link that leaves the repository for the workspace or its home', async () => {
  const script = 'mkdir bin; ln -s ../../home/tool bin/tool; ln -s ../workspace/a.txt link; ln -s ../home bin/fine';
  expect((await (await stage()).build(script)).gate.faults).toEqual([
    messageOf('unportable', 'bin/tool names the workspace'),
    messageOf('unportable', 'link names the workspace'),
  ]);
});

test("Tribunal's config is protected under each of its names, in any folder", async () => {
  const { gate } = await (await stage()).build(
    'mkdir app; echo | tee tribunal.yaml app/.Tribunal.yml my-tribunal.yaml',
  );
  expect(gate.faults).toEqual([messageOf('protected', 'app/.Tribunal.yml'), messageOf('protected', '"tribunal edit"')]);
});

test('each path that a glob let through is one exemption, and no other path is', async () => {
  const story = await stage();
  const repositoryProtect = ['spec', '!spec/draft', '!Jenkinsfile'];
  const runSpec = story.building(
    `mkdir -p spec/draft keys; echo | tee spec/a spec/b spec/draft/c Jenkinsfile tribunal.yaml b; echo ${token} | tee keys/a keys/b`,
    { protect: [...repositoryProtect, '!./spec/[ab]', '!tribunal.yaml', '!b'], allowSecrets: ['keys/', 'spec'] },
  );
  Object.assign('gate' in runSpec && runSpec.gate, { repositoryProtect });
  expect((await story.launch(runSpec).finished).gate).toMatchObject({
    faults: [],
    exemptions: [
      { kind: 'protection', path: 'Jenkinsfile', glob: '!Jenkinsfile' },
      { kind: 'protection', path: 'spec/a', glob: '!./spec/[ab]' },
      { kind: 'protection', path: 'spec/b', glob: '!./spec/[ab]' },
      { kind: 'protection', path: 'tribunal.yaml', glob: '!tribunal.yaml' },
      { kind: 'secret', path: 'keys/a', glob: 'keys/' },
      { kind: 'secret', path: 'keys/b', glob: 'keys/' },
    ],
  });
});

async function deliverFirst(story: Stage, ...build: Parameters<Stage['build']>) {
  const first = await story.build(...build);
  await story.deliver(first);
  return { branch, input: first.input };
}

test('after a delivery, a path that is protected later is a fault until it is undone', async () => {
  const story = await stage();
  const options = { delivered: await deliverFirst(story, 'echo two | tee a.txt b'), protect: ['a.txt'] };
  expect((await story.build('echo > c', options)).faults).toEqual(['protected']);
  expect((await story.build('echo one > a.txt', options)).faults).toEqual([]);
});

test("after a delivery, earlier exemptions stay, and people's protected changes must be left as they are", async () => {
  const story = await stage();
  const lifted = { protect: ['!Jenkinsfile'], allowSecrets: ['key'] };
  const delivered = await deliverFirst(story, `echo > Jenkinsfile; echo ${token} > key`, lifted);
  story.sh(`git switch -q ${branch}; echo > .travis.yml; ${commit('Mine')}; git switch -q trunk`);
  const { gate } = await story.build('echo > c', { ...lifted, delivered });
  expect(gate).toMatchObject({ faults: [], exemptions: [{ glob: '!Jenkinsfile' }, { glob: 'key' }] });
  expect((await story.build('rm .travis.yml', { ...lifted, delivered })).faults).toEqual(['protected']);
});

test("the sandbox's proxy in a package manager's settings is a fault, and any other proxy is not", async () => {
  const story = await stage();
  const setting = 'https-proxy=http://127.0.0.1:37395';
  const { gate } = await story.build(`echo ${setting} > .npmrc`);
  expect(gate.faults).toEqual([messageOf('unportable', ".npmrc names the sandbox's proxy")]);
  const others = `echo ${setting} > notes.md; printf '# ${setting}\\nproxy=http://127.0.0.1:3128\\n' > .npmrc`;
  expect((await story.build(others)).faults).toEqual([]);
});
