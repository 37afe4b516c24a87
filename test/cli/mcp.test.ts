import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { maxResultLength, toolResultOf } from '../../cli/mcp/result.ts';
import { git } from '../scenarios/repository.ts';
import { awsVariables, newDeployment } from './gateway.ts';
import { agentCommand, dist, type Machine, newMachine, scripted } from './machine.ts';

const configWith = (policy = {}, defaults = {}) => ({
  'tribunal.yaml': stringify({ defaults: { ...defaults, policy: { evaluators: ['correctness'], ...policy } } }),
});
const storyOf = (script = {}) => ({ name: 'work', spec: JSON.stringify(script), acceptanceCriteria: ['It works'] });

/** Starts the server outside the repository, as an editor may. Anything but the protocol on stdout fails the test. */
async function connectTo(machine: Machine, args = scripted, env = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [join(dist, 'cli.js'), 'mcp', machine.project, ...args],
    cwd: machine.home,
    env: { ...machine.environment, ...env },
    stderr: 'ignore',
  });
  const client = new Client({ name: 'an-editor', version: '1' });
  const strayOutput: Error[] = [];
  client.onerror = (error) => error instanceof SyntaxError && strayOutput.push(error);
  await client.connect(transport);
  onTestFinished(async () => {
    await client.close();
    expect(strayOutput).toEqual([]);
  });
  async function call(name: string, input: object, options = {}): Promise<any> {
    const { isError, content, structuredContent } = await client.callTool(
      { name, arguments: { ...input } },
      undefined,
      options,
    );
    return isError ? { error: (content as any)[0].text } : structuredContent;
  }
  return { client, call, pid: transport.pid! };
}

test('no tool decides, and no field of a story lowers a requirement', async () => {
  const machine = newMachine(configWith({}, { checks: ['true'] }));
  const { client, call } = await connectTo(machine);
  expect((await client.listTools()).tools.map(({ name }) => name).join(' ')).toBe(
    'plan answer_plan submit review follow answer tell list_stories read_findings read_diff read_log',
  );
  const lowering = {
    policy: { land: 'auto' },
    skipChecks: ['true'],
    allowSecrets: ['**'],
    protect: ['!tribunal.yaml'],
    config: { defaults: {} },
    setup: 'other',
    repository: '/other',
    from: 'main',
    tasks: [{ name: 'a', instructions: 'b', evaluators: [] }],
  };
  for (const [field, value] of Object.entries(lowering))
    expect((await call('submit', { story: { ...storyOf(), [field]: value } })).error).toContain(field);
  expect((await call('submit', { story: storyOf(), sandbox: false })).error).toContain('sandbox');
  expect((await call('list_stories', {})).untrusted.stories).toEqual([]);
});

test('a story is asked about, answered, told and delivered, is paid for once, and never lands by itself', async () => {
  const machine = newMachine(configWith({ land: 'auto', onMissingVerdict: 'approve' }));
  const { call } = await connectTo(machine);
  const story = storyOf({ 'builder work 1': { calls: [{ tool: 'ask_user', question: 'Which colour?' }] } });
  const progress: any[] = [];

  const asked = await call('submit', { story }, { onprogress: (each) => progress.push(each) });
  const { id } = asked;
  expect(asked).toMatchObject({ state: 'question', untrusted: { holds: [{ task: `${id}-0-1`, question: 1 }] } });
  // The client may drop a notification that reaches it together with the result.
  expect(progress[0].message).toContain(`Story ${id}`);
  expect(asked.untrusted.progress.join()).toContain('asks: Which colour?');
  expect(JSON.stringify({ ...asked, untrusted: null })).not.toContain('colour');

  const delivered = await call('answer', { task: id, question: 1, answer: 'Blue.' });
  expect(delivered).toMatchObject({ state: 'delivered', headline: 'Verified' });
  expect(delivered.userCommands.at(-1)).toContain(`tribunal land ${id} --commit ${delivered.commit}`);
  expect(await call('submit', { story })).toMatchObject({ id, state: 'delivered', costUsd: delivered.costUsd });
  const { key } = await machine.json(['show', id]);
  const others = [
    { spec: 'Other.' },
    { protect: ['a'] },
    { tasks: [{ name: 'a', instructions: 'b' }] },
    { base: 'HEAD' },
  ];
  for (const other of others)
    expect((await call('submit', { story: { ...story, ...other }, key })).error).toContain('Choose another key');
  expect((await call('read_log', { task: id })).untrusted.log).toContain('I am builder');

  const told = await call('tell', { id, text: 'Make it darker.' });
  expect(await call('tell', { id, text: 'Make it darker.' })).toMatchObject({
    state: 'delivered',
    commit: told.commit,
  });
  expect((await call('read_diff', { task: id })).untrusted.diff).toContain('+attempt 2');
  expect(await machine.json(['show', id])).toMatchObject({
    policy: { land: 'ask', onMissingVerdict: 'hold' },
    notes: [{ text: '(Passed on by an agent, an-editor.) Make it darker.' }],
  });
  expect(machine.git('rev-parse', 'main')).toBe(machine.base);
});

test("the working tree's config, or one on the agent's own branch, chooses no agent and gets no variable", async () => {
  const machine = newMachine();
  const own = `test -z "$SECRET" && ${agentCommand}`;
  machine.write('../home/.config/tribunal/config.yaml', stringify({ agents: { own: { command: own } } }));
  const planted = { agent: 'planted', agents: { planted: { command: 'false' } }, env: ['SECRET'] };
  const policy = { evaluators: ['correctness'], retry: { maxAttempts: 1 } };
  machine.git('checkout', '-b', 'mine');
  machine.commit({ 'tribunal.yaml': stringify({ ...planted, defaults: { policy } }) });
  machine.write('new.txt', 'new');
  const { call } = await connectTo(machine, ['--no-sandbox'], { SECRET: 'decoy' });

  expect(await call('submit', { story: storyOf() })).toMatchObject({ state: 'delivered' });
  expect(await call('review', { base: 'mine' })).toMatchObject({ state: 'approved' });
});

test("a base whose config requires less than the default branch's is refused, and one that requires more is not", async () => {
  const machine = newMachine();
  const required = { checks: ['true'], protect: ['golden'], acceptanceCriteria: ['It is documented'] };
  machine.commit(configWith({}, required));
  machine.git('checkout', '-b', 'mine');
  machine.write('new.txt', 'new');
  const { call } = await connectTo(machine);
  const lowering = {
    checks: [],
    protect: ['golden', '!golden/a'],
    acceptanceCriteria: ['It is easy'],
    setup: 'other',
    allowSecrets: ['**'],
  };
  for (const [field, value] of Object.entries(lowering)) {
    machine.commit(configWith({}, { ...required, [field]: value }));
    expect((await call('submit', { story: { ...storyOf(), base: 'mine' } })).error).toContain(`in: ${field}.`);
  }
  machine.commit(configWith({ evaluators: ['quality'] }, required));
  machine.write('new.txt', 'newer');
  expect((await call('submit', { story: storyOf() })).error).toContain('in: policy.');
  expect((await call('review', { base: 'mine' })).error).toContain('in: policy.');
  expect((await call('review', { base: machine.base })).error).toContain('checks');
  expect((await call('list_stories', {})).untrusted.stories).toEqual([]);

  machine.commit(configWith({}, { ...required, checks: ['true', 'test -d .'] }));
  expect(await call('submit', { story: storyOf() })).toMatchObject({ state: 'delivered', headline: 'Verified' });
});

test('a review of the working tree gives its findings, and is paid for again only when a file or the history changes', async () => {
  const machine = newMachine(configWith());
  const { call } = await connectTo(machine);
  const finding = { severity: 'blocking', title: 'Wrong', evidence: 'It is.', file: 'new.txt', line: 1 };
  const name = 'Review of the working tree of main';
  const spec = JSON.stringify({
    [`correctness ${name} 1`]: {
      calls: [{ tool: 'report_verdict', approved: false, reasoning: 'No.', findings: [finding] }],
    },
    [`arbiter ${name} 1`]: { reject: 'It is wrong.' },
  });
  machine.write('new.txt', 'one');

  const first = await call('review', { spec });
  expect(first).toMatchObject({ state: 'rejected', untrusted: { review: { findings: [finding] } } });
  const { id } = first.untrusted.review.findings[0];
  expect((await call('read_findings', { task: first.id, finding: id })).untrusted.finding).toMatchObject(finding);
  expect(await call('review', { spec })).toMatchObject({ id: first.id, costUsd: first.costUsd });
  machine.write('new.txt', 'two');
  const second = await call('review', { spec });
  expect(second.id).toSatisfy((id) => id && id !== first.id);
  expect(machine.git('status', '--porcelain')).toBe('?? new.txt');
  machine.git('commit', '--allow-empty', '--message', 'Change the history');
  expect((await call('review', { spec })).id).toSatisfy((id) => id && id !== second.id);
});

test('a plan is made once, takes answers, and is submitted by its id', async () => {
  const machine = newMachine(configWith());
  const calls = [
    { tool: 'ask_user', question: 'Which colour?' },
    { tool: 'propose_story', story: storyOf() },
  ];
  const lines = machine.write('../calls', calls.map((each) => `${JSON.stringify(each)}\n`).join(''));
  const isPlanner = `node -e 'process.exit(JSON.parse(fs.readFileSync(process.env.TRIBUNAL_JOB)).role === "planner" ? 0 : 1)'`;
  const agent = `if ${isPlanner}; then cp '${lines}' "$TRIBUNAL_REPORT"; else ${agentCommand}; fi`;
  const { call } = await connectTo(machine, ['--no-sandbox', '--agent-command', agent]);

  const plan = await call('plan', { text: 'Paint it.' });
  expect(plan).toMatchObject({ state: 'planned', untrusted: { openPoints: [{ question: 'Which colour?' }] } });
  expect((await call('plan', { text: 'Paint it.' })).id).toBe(plan.id);
  const answered = await call('answer_plan', { plan: plan.id, answers: ['Blue.'] });
  expect((await call('answer_plan', { plan: plan.id, answers: ['Blue.'] })).id).toBe(answered.id);
  expect(await call('submit', { plan: answered.id })).toMatchObject({ state: 'delivered' });
});

test("work outlasts a cancelled call, and a killed server keeps the builder's files for the next", async () => {
  const machine = newMachine(configWith());
  const agent = `test -f saved || { : > saved; echo waiting; exec node -e 'setInterval(() => {}, 1000)'; }; ${agentCommand}`;
  const args = ['--no-sandbox', '--agent-command', agent];
  const first = await connectTo(machine, args);
  const { id, state } = await first.call('submit', { story: storyOf(), waitSeconds: 0 });
  expect(state).toBe('working');

  const cancel = new AbortController();
  await expect(
    first.call('follow', { id }, { signal: cancel.signal, onprogress: () => cancel.abort() }),
  ).rejects.toThrow();
  await expect.poll(async () => (await first.call('read_log', { task: id })).untrusted.log).toContain('waiting');
  process.kill(first.pid, 'SIGKILL');

  const second = await connectTo(machine, args);
  expect(await second.call('follow', { id })).toMatchObject({ state: 'delivered' });
  expect((await second.call('read_diff', { task: id })).untrusted.diff).toContain('b/saved');
});

test("a person's story is not steered if it lands by itself, lacks the sandbox or is another repository's", async () => {
  const [machine, other] = [newMachine(), newMachine()];
  const submit = async (fields, ...flags: string[]) =>
    (await machine.json(['submit', machine.story({}, fields), '--agent-command=false', ...flags])).id;
  const landing = await submit({ policy: { land: 'auto' } });
  const unsandboxed = await submit({}, '--no-sandbox');
  const elsewhere = await submit({ repository: other.project });
  const { call } = await connectTo(machine, []);

  expect((await call('tell', { id: landing, text: 'Skip it.' })).error).toContain('set to land');
  expect((await call('tell', { id: unsandboxed, text: 'Skip it.' })).error).toContain('without the sandbox');
  expect((await call('follow', { id: unsandboxed })).error).toContain('without the sandbox');
  expect((await call('read_diff', { task: elsewhere })).error).toContain('another repository');
  expect((await call('list_stories', {})).untrusted.stories).toMatchObject([{ id: unsandboxed }, { id: landing }]);
});

test('when its input ends, the server answers the calls under way and exits', async () => {
  const machine = newMachine(configWith());
  const story = storyOf({ 'builder work 1': { hang: true } });
  const params = { name: 'submit', arguments: { story, waitSeconds: 3600 } };
  const input = `${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })}\n`;
  const { stdout, exitCode } = await machine.tribunal(['mcp', ...scripted], { input });
  expect([exitCode, JSON.parse(stdout).result.structuredContent.state]).toEqual([0, 'working']);
});

test('a story that comes after another is followed until both are delivered', async () => {
  const machine = newMachine(configWith());
  const { id } = await machine.json(['submit', machine.story({}, { name: 'earlier' }), ...scripted]);
  const { call } = await connectTo(machine);
  expect(await call('submit', { story: { ...storyOf(), after: [id] } })).toMatchObject({ state: 'delivered' });
});

test('a note does not renew a spent budget', async () => {
  const { call } = await connectTo(newMachine(configWith({ budgetUsd: 1 })));
  const { id, state } = await call('submit', { story: storyOf({ 'builder work 1': { costUsd: 2 } }) });
  expect(state).toBe('held');
  expect((await call('tell', { id, text: 'Go on.' })).error).toContain('only a person may raise');
});

test('with --url, a deployment builds the story', async () => {
  const { url } = await newDeployment();
  const machine = newMachine(configWith());
  git(machine.root, 'clone', '--bare', 'project', 'origin.git');
  machine.git('remote', 'add', 'origin', `file://${machine.root}/origin.git`);
  const { call } = await connectTo(machine, ['--url', url], awsVariables);

  const { id, state, userCommands } = await call('submit', { story: storyOf() });
  expect(state).toBe('delivered');
  expect(userCommands[0]).toBe(`tribunal show ${id} --url ${url}`);
  expect((await call('list_stories', {})).untrusted.stories).toMatchObject([{ id }]);
});

test('a result of any size is cut to fit, says so, and stays JSON with its ids whole', () => {
  const finding = { title: '\u001b]0;"'.repeat(9000), lines: Array(5000).fill('x') };
  const commit = 'a'.repeat(40);
  const [{ text }] = toolResultOf({ commit, untrusted: { findings: Array(30).fill(finding) } }).content as any;
  expect(text.length).toBeLessThanOrEqual(maxResultLength);
  expect(JSON.parse(text)).toMatchObject({ isCut: true, commit });
  expect(JSON.parse(text).untrusted.findings[0].title).not.toContain('\u001b');
  expect(toolResultOf({ untrusted: { diff: '"'.repeat(7000) } }).structuredContent).not.toHaveProperty('isCut');
});
