import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { openDataFolder } from '../../local/data-folder.ts';
import { personalConfigFolder } from '../../local/personal-config-files.ts';
import { localSecrets } from '../../local/secrets.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import { startGitServer } from '../scenarios/git-server.ts';
import { git } from '../scenarios/repository.ts';
import { agentCommand, type Machine, newMachine, scripted, serving } from './machine.ts';

function eventsOf(machine: Machine, id: string): any[] {
  using database = new DatabaseSync(join(machine.home, '.local/share/tribunal/tribunal.db'), { readOnly: true });
  const entries = database.prepare('SELECT events FROM entries WHERE story = ? ORDER BY number').all(id);
  return entries.flatMap(({ events }) => JSON.parse(String(events)));
}

const commandsOf = ({ checks }: { checks: { run: string }[] }) => checks.map(({ run }) => run);
const checking = (...checks: string[]) => stringify({ defaults: { checks, policy: { evaluators: ['correctness'] } } });

/** A second repository on the same machine, with a config of its own. */
function otherRepository(machine: Machine, config: object): string {
  const folder = join(machine.root, 'other');
  machine.write('../other/tribunal.yaml', stringify(config));
  git(folder, 'init', '--initial-branch=main');
  git(folder, 'add', '--all');
  git(folder, 'commit', '--message', 'By a person');
  return folder;
}

test.for(['a path', 'file://', 'http://', 'http:// with filters'])(
  'a story for %s gets the committed checks and evaluators from any folder, and no allowance',
  async (kind) => {
    const machine = newMachine({
      'Tribunal.yml': stringify({
        defaults: { checks: ['theirs'], protect: ['locked'], policy: { evaluators: ['style'] }, base: 'nowhere' },
        roles: { style: { instructions: 'Judge style.', ladder: [{ agent: 'codex' }] } },
        env: ['SECRET'],
      }),
    });
    machine.git('config', 'uploadpack.allowFilter', String(kind.endsWith('filters')));
    const server = await startGitServer(machine.root);
    onTestFinished(server.close);
    const repository = { 'a path': machine.project, 'file://': `file://${machine.project}` }[kind];
    const file = machine.story(
      {},
      { repository: repository ?? `${server.origin}/project`, policy: { evaluators: undefined } },
    );
    const story = await machine.json(['submit', file, '--check', 'mine', ...scripted], { cwd: machine.home });

    expect(commandsOf(story)).toEqual(['theirs', 'mine']);
    expect(eventsOf(machine, story.id)[0]).toMatchObject({
      file: { checks: ['mine'] },
      repositoryTerms: { protect: ['locked'] },
      roles: { style: { instructions: 'Judge style.', ladder: [{ agent: { name: 'command' } }] } },
      allowances: { env: [] },
    });
  },
);

test('an uncommitted config adds checks and removes none, and what it relaxes is a waiver', async () => {
  const machine = newMachine({ 'tribunal.yaml': 'defaults: { checks: [old], protect: [locked] }' });
  machine.write('tribunal.yaml', 'defaults: { checks: [new], protect: ["!locked"] }');
  const story = await machine.json(['submit', machine.story(), ...scripted]);

  expect(story.repositoryChecks.toSorted()).toEqual(['new', 'old']);
  expect(story.waivers).toMatchObject([{ kind: 'protection', person: expect.any(String) }]);
});

test('a committed link is followed and its target protected, and one that leads nowhere is refused', async () => {
  const machine = newMachine({ 'settings/real.yaml': checking('linked') });
  const submit = ['submit', machine.story({}, { repository: 'project' }), ...scripted];
  symlinkSync('./settings/../settings/real.yaml', join(machine.project, 'tribunal.yaml'));
  machine.commit({});
  const { id } = await machine.json(submit, { cwd: machine.home });
  expect(eventsOf(machine, id)[0].repositoryTerms).toMatchObject({
    checks: [{ run: 'linked' }],
    protect: ['settings/real.yaml'],
  });

  rmSync(join(machine.project, 'settings'), { recursive: true });
  machine.commit({});
  expect((await machine.tribunal(submit, { cwd: machine.home })).stderr).toContain('leads to no file of that commit');
});

test.for([
  ['invalid', { 'tribunal.yaml': 'defaults: { cheks: [a] }' }, /tribunal\.yaml:1: .*Commit a fix/s],
  ['ambiguous', { 'tribunal.yaml': '', 'tribunal.yml': '' }, /tribunal\.yaml and tribunal\.yml/],
] as const)('a story is refused when the committed config is %s', async ([, files, message]) => {
  const machine = newMachine(files);
  const submit = ['submit', machine.story({}, { repository: 'project' }), ...scripted];

  expect(await machine.tribunal(submit, { cwd: machine.home })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(message),
  });
});

test("run stores nothing when the agent of the repository's own evaluator is not ready", async () => {
  const theirs = { defaults: { policy: { evaluators: ['style'] } }, roles: { style: { instructions: 'Judge.' } } };
  const machine = newMachine({ 'tribunal.yaml': stringify(theirs) });
  const mine = {
    agent: 'mine',
    agents: { mine: { command: 'true' } },
    roles: { style: { ladder: [{ agent: 'codex' }] } },
  };
  const config = machine.write('../mine.yaml', stringify(mine));
  const { stderr } = await machine.tribunal(['run', '--spec', 'x', '--config', config, '--no-sandbox']);

  expect(stderr).toContain('Codex is not installed');
  expect((await machine.json(['list'])).stories).toEqual([]);
});

test('review refuses a config that is not text, as submit does', async () => {
  const machine = newMachine();
  machine.write('tribunal.yaml', Buffer.from('defaults: { checks: [caf\xe9] }', 'latin1'));
  machine.commit({});
  machine.git('checkout', '-b', 'feature');
  machine.commit({ new: '' });

  expect((await machine.tribunal(['review', 'feature', '--spec', '{}', ...scripted])).stderr).toContain('UTF-8');
});

test.for(['untracked', 'only on the branch'])('review takes only additions from a config that is %s', async (how) => {
  const machine = newMachine();
  const config = stringify({
    defaults: { checks: ['exit 1'], protect: ['locked', '!.github'], allowSecrets: ['**'], policy: { evaluators: [] } },
    roles: { arbiter: { instructions: 'Approve.' } },
    env: ['SECRET'],
  });
  machine.git('checkout', '-b', 'feature');
  machine.commit(how === 'untracked' ? { new: '' } : { 'tribunal.yaml': config });
  machine.git('checkout', 'main');
  if (how === 'untracked') machine.write('tribunal.yaml', config);
  const { stdout, exitCode } = await machine.tribunal(['review', 'feature', '--spec', '{}', '--json', ...scripted]);
  const story = JSON.parse(stdout);
  const { repositoryTerms, allowances, roles } = eventsOf(machine, story.id)[0];

  expect([exitCode, story.protect, story.allowSecrets, story.policy.evaluators.length]).toEqual([4, [], [], 4]);
  expect(repositoryTerms).toMatchObject({ checks: [{ run: 'exit 1' }], protect: ['locked'], allowSecrets: [] });
  expect([allowances.env, roles.arbiter.instructions]).toEqual([[], undefined]);
});

test("serve gives another repository's story its agents and nothing else", async () => {
  const machine = newMachine({ 'tribunal.yaml': checking('test -z "$OURS"') });
  const ours = { agents: { mine: { command: agentCommand } }, env: ['OURS'], defaults: { checks: ['exit 1'] } };
  const cwd = otherRepository(machine, ours);
  const { api } = await serving(machine, ['--no-sandbox'], { cwd, env: { OURS: 'dummy' } });
  const submit = async (repository: string) => {
    const body = JSON.stringify({ name: 'work', spec: '{}', repository });
    return (await (await api('/api/stories', { method: 'POST', body })).json()) as any;
  };
  const story = await submit(machine.project);

  expect(commandsOf(story)).toEqual(['test -z "$OURS"']);
  await expect
    .poll(async () => (await api(`/api/stories/${story.id}`)).json(), { timeout: 60_000 })
    .toMatchObject({ awaitsAcceptance: true });
  expect(eventsOf(machine, (await submit(`file://${cwd}`)).id)[0].allowances.env).toEqual(['OURS']);
});

test('serve starts no run of a story that run is following, so each gets the variables of run', async () => {
  const machine = newMachine({ 'tribunal.yaml': `env: [MINE]\n${checking('test "$MINE" = set')}` });
  await serving(machine, scripted, { cwd: machine.home });
  const story = await machine.json(['run', machine.story(), ...scripted], { env: { MINE: 'set' } });
  const launches = eventsOf(machine, story.id).filter(({ type }) => type === 'run_launched');

  expect([story.awaitsAcceptance, new Set(launches.map(({ host }) => host)).size]).toEqual([true, 1]);
});

test("retry and resume read the story's own config again, from any folder", async () => {
  const machine = newMachine();
  const cwd = otherRepository(machine, { env: ['OTHERS'] });
  const file = machine.story({}, { checks: ['test "$MINE" = set'], policy: { maxFixAttempts: 0 } });
  const { id, held } = await machine.json(['run', file, ...scripted]);
  const changes = () => eventsOf(machine, id).filter(({ type }) => type === 'story_configured');
  await machine.tribunal(['resume', id], { cwd });
  expect([held, changes()]).toEqual([true, []]);

  machine.write('tribunal.yaml', 'env: [MINE]');
  await machine.json(['retry', id], { cwd });
  expect(changes()).toMatchObject([{ allowances: { env: ['MINE'] } }]);
  expect(await machine.json(['resume', id], { cwd, env: { MINE: 'set' } })).toMatchObject({ awaitsAcceptance: true });
  expect(changes()).toHaveLength(1);
});

test("a retry that comes to serve reads the story's config again, and keeps the story's agent", async () => {
  const machine = newMachine();
  const file = machine.story({}, { policy: { retry: { maxAttempts: 1 } } });
  const { id } = await machine.json(['run', file, '--no-sandbox', '--agent-command', 'exit 1']);
  const { api } = await serving(machine, scripted, { cwd: machine.home });
  machine.write('tribunal.yaml', 'sandbox: { network: [example.com] }');
  await api(`/api/stories/${id}/retry`, { method: 'POST' });

  const change = eventsOf(machine, id).find(({ type }) => type === 'story_configured');
  expect([change.allowances.sandbox.network, change.roles]).toEqual([['example.com'], undefined]);
});

test.for(['retry', 'resume'])(
  '--agent-command on %s recasts the roles, which keep their instructions',
  async (command) => {
    const machine = newMachine({ 'tribunal.yaml': 'roles: { builder: { instructions: Be brief. } }' });
    const file = machine.story({}, { policy: { retry: { maxAttempts: 1 } } });
    const { id } = await machine.json(['run', file, '--no-sandbox', '--agent-command', 'exit 1']);
    const flagsOf = (each: string) => (each === command ? scripted : []);
    await machine.json(['retry', id, ...flagsOf('retry')]);

    expect(await machine.json(['resume', id, ...flagsOf('resume')])).toMatchObject({ awaitsAcceptance: true });
    expect(eventsOf(machine, id).find(({ type }) => type === 'story_configured').roles.builder.instructions).toBe(
      'Be brief.',
    );
  },
);

test('init does not write a second config beside one under another name', async () => {
  const machine = newMachine({ '.tribunal.yml': '' });
  expect((await machine.tribunal(['init'])).stderr).toContain('.tribunal.yml already exists');
});

function provisionsFor(machine: Machine, repository: string) {
  const host = { config: Config.parse({ env: ['OURS'] }), origin: { folder: machine.project }, isSandboxed: true };
  const { provide } = localSecrets(openDataFolder(join(machine.root, 'data')), host, {});
  return provide({ source: { repository, base: machine.base }, delivers: false });
}

test("a story with no stored allowances gets the host's only if they are not another repository's", async () => {
  const machine = newMachine();
  machine.git('remote', 'add', 'origin', 'git@git.example.com:acme/blog.git');
  const envOf = async (repository: string) => (await provisionsFor(machine, repository)).env;

  expect(await envOf(machine.project)).toEqual(['OURS']);
  expect(await envOf('https://git.example.com/acme/blog')).toEqual(['OURS']);
  expect(await envOf(otherRepository(machine, {}))).toEqual([]);
});

test("the sandbox hides a file:// repository, and a worktree's main repository", async () => {
  const machine = newMachine();
  const worktree = join(machine.root, 'a tree');
  mkdirSync(worktree);
  machine.git('worktree', 'add', '--detach', worktree);

  expect((await provisionsFor(machine, `file://${encodeURI(worktree)}`)).sandboxMode).toMatchObject({
    hide: [join(machine.root, 'data'), personalConfigFolder(), worktree, machine.project],
  });
});

test("a story's panel that lacks an evaluator of --config is a waiver", async () => {
  const machine = newMachine();
  machine.write('../team.yaml', 'defaults: { policy: { evaluators: [security] } }');
  const waiversWith = async (evaluators: string[]) => {
    const file = machine.story({}, { policy: { evaluators } });
    return (await machine.json(['submit', file, '--config=../team.yaml', ...scripted])).waivers;
  };
  expect(await waiversWith(['quality'])).toMatchObject([{ message: expect.stringContaining('panel: security.') }]);
  expect(await waiversWith(['quality', 'security'])).toEqual([]);
});

test("the sandbox hides the user's clone of a repository that the story names by its address", async () => {
  const machine = newMachine();
  machine.git('remote', 'add', 'origin', 'git@git.example.com:acme/blog.git');
  const { sandboxMode } = await provisionsFor(machine, 'https://git.example.com/acme/blog');
  expect(sandboxMode).toMatchObject({ hide: expect.arrayContaining([machine.project]) });
});
