import { describe, expect, test } from 'vitest';
import { joinChecks, resolveCheck } from '../../shared/schemas/story/policy.ts';
import { endIfOverdue, giveUpRun } from '../../shared/story/failure.ts';
import { finishRun, recordBuild } from '../../shared/story/finish.ts';
import { holdsOf } from '../../shared/story/holds.ts';
import { launch } from '../../shared/story/launch.ts';
import { requiredChecks, withDefaults } from '../../shared/story/merge-configs.ts';
import { acceptAttempt, acceptStory } from '../../shared/story/people/accept.ts';
import { answerQuestion } from '../../shared/story/people/answer.ts';
import { cancelAttempt } from '../../shared/story/people/cancel.ts';
import { rejectStory } from '../../shared/story/people/reject.ts';
import { retry } from '../../shared/story/people/retry.ts';
import { updateStory } from '../../shared/story/people/update.ts';
import { gateOf } from '../../shared/story/terms.ts';
import { receiptOf } from '../../shared/story/views/receipt.ts';
import { storyView } from '../../shared/story/views/story-view.ts';
import { receiptMarkdown } from '../../shared/text/receipt-markdown.ts';
import { given, subtask } from './given.ts';
import { built, commitOf, failed, paused, verdict } from './results.ts';

const faults = [{ kind: 'check', message: 'The check exited with 1: a' }];
const ask = (question: string) => ({ tool: 'ask_user', question });
const commands = (runSpec) => runSpec.gate.checks.map(({ run }) => run);
const edit = (it, update: object, person = 'bo') => it.settle(updateStory(it.story, update, person));
const waivers = (it) => storyView(it.story, 0).waivers.map(({ kind, person }) => `${kind} ${person}`);

function withRepository(fields: object, terms: object) {
  const it = given(fields);
  Object.assign(it.story.repositoryTerms, terms);
  return it;
}
const check = (run: string) => ({ run, retries: 0, timeoutMinutes: 20 });

describe('8. an unchanged fix attempt', () => {
  test('goes to a panel when a criterion was corrected', () => {
    const it = given({ acceptanceCriteria: ['Wrong'] });
    const rejected = it.reject();
    edit(it, { acceptanceCriteria: ['Right'] });
    it.run(it.attempt(), built('again', { tree: rejected.id }));
    expect(it.job(it.attempt().panel[0]).acceptanceCriteria).toEqual(['Right']);
  });

  test('goes to a panel when a person has answered a question, and is forfeited the next time', () => {
    const it = given();
    const { id: tree } = it.reject();
    it.run(it.attempt(), paused(tree, ask('Is the finding wrong?')));
    it.settle(answerQuestion(it.attempt(), { answer: 'Yes.' }, 'bo'));
    it.run(it.attempt(), built('second', { tree }));
    it.reject();
    it.run(it.attempt(), built('third', { tree }));
    expect(it.story.decided.map(({ decision }) => decision.by)).toEqual(['arbitration', 'arbitration', 'gate']);
    expect(it.holds()).toEqual(['fix_limit']);
  });
});

describe('8. when only what the gate requires is edited, the gate runs again with no builder', () => {
  test.each([
    { checks: ['b'] },
    { skipChecks: ['a'] },
    { setup: 'install' },
    { protect: ['!ci'] },
    { allowSecrets: ['fixtures'] },
  ])('at the fix limit, after %j', (update) => {
    const it = given({ checks: ['a'], policy: { maxFixAttempts: 0 } });
    it.run(it.attempt(), built('first', { faults }));
    edit(it, update);
    expect(it.start(it.attempt())).toMatchObject({ kind: 'gate', input: { commit: commitOf('first') } });
    it.run(it.attempt());
    expect(it.story.status).toBe('VALIDATING');
    expect(it.attempt().work.commit).toBe(commitOf('first'));
  });

  test('in place of a fix attempt that has not begun, which is not used up', () => {
    const it = given({ checks: ['a'], policy: { maxFixAttempts: 1 } });
    it.run(it.attempt(), built('first', { faults }));
    edit(it, { checks: ['b'] });
    expect(it.start(it.attempt()).kind).toBe('gate');
    it.run(it.attempt(), { report: '', gate: { faults, checks: [] } });
    expect(it.start(it.attempt()).kind).toBe('build');
  });

  test('on delivered work, which needs no reason', () => {
    const it = given({ checks: ['a'] });
    const { work } = it.deliver();
    edit(it, { checks: ['a', 'b'] });
    expect(storyView(it.story, 0).headline.kind).toBe('sent_back');
    const runSpec = it.start(it.attempt());
    expect([runSpec.kind, runSpec.input.commit, commands(runSpec)]).toEqual(['gate', work.commit, ['a', 'b']]);
  });

  test('after a builder that was running during the edit', () => {
    const it = given({ checks: ['a'] });
    it.start(it.attempt());
    edit(it, { checks: ['b'] });
    it.write(recordBuild(it.story, it.attempt().runs[0], built('first')));
    it.run(it.attempt(), built('first'));
    expect(it.start(it.attempt())).toMatchObject({ kind: 'gate', gate: { checks: [{ run: 'b' }] } });
  });

  test('and a retry that follows the edit still grants fix attempts', () => {
    const it = given({ checks: ['a'], policy: { maxFixAttempts: 0 } });
    const held = it.attempt();
    it.run(held, built('first', { faults }));
    edit(it, { checks: ['b'] });
    it.settle(retry(it.story, held, {}, 'bo'));
    it.run(it.attempt(), { report: '', gate: { faults, checks: [] } });
    expect(it.start(it.attempt()).kind).toBe('build');
  });

  test('but a builder runs if the spec is edited too', () => {
    const it = given({ checks: ['a'], policy: { maxFixAttempts: 0 } });
    it.run(it.attempt(), built('first', { faults }));
    edit(it, { checks: ['b'] });
    edit(it, { spec: 'Another spec.' });
    expect(it.start(it.attempt()).kind).toBe('build');
  });
});

test("9. an answer to a subtask reaches its siblings, the root's builder and the root's reviewers", () => {
  const it = given({ tasks: [subtask('a'), subtask('b')] });
  it.run(it.attempt('a'), paused('a', ask('Which?')));
  it.settle(answerQuestion(it.attempt('a'), { answer: 'Blue.' }, 'bo'));
  const sibling = it.job(it.attempt('b'));
  it.approve('a');
  it.approve('b');
  const arbiter = it.toArbiter();
  const briefs = [sibling, ...[arbiter.attempt, arbiter.attempt.panel[0], arbiter].map(it.job)];
  for (const { answers } of briefs) expect(answers).toEqual([{ question: 'Which?', answer: 'Blue.' }]);
});

describe('16. the budget', () => {
  const capacity = { slots: 4, cap: 4, host: 'test', pauses: new Map() };
  const shares = (events) => events.map(({ budgetUsd }) => budgetUsd);

  test('is shared by runs that start together, also when they get their slots one by one', () => {
    const it = given();
    it.run(it.attempt(), { ...built('first'), costUsd: 5 });
    expect(shares(launch(it.story, capacity, 0))).toEqual([5, 5, 5, 5]);
    const oneByOne = [1, 2, 3, 4].flatMap(() => it.write(launch(it.story, { ...capacity, slots: 1 }, 0)));
    expect(shares(oneByOne)).toEqual([5, 5, 5, 5]);
  });

  test('lets a run wait, with no hold, while others have all of it', () => {
    const it = given({ tasks: [subtask('a'), subtask('b')] });
    it.write(launch(it.story, { ...capacity, slots: 1, cap: 1 }, 0));
    expect([launch(it.story, capacity, 0), it.holds()]).toEqual([[], []]);
  });

  test('does not hold the delivery of work that was approved just past it', () => {
    const it = given({ policy: { budgetUsd: 1 } });
    const arbiter = it.toArbiter();
    it.run(arbiter, { ...verdict(true, { criteria: [{ status: 'met', evidence: 'Seen.' }] }), costUsd: 1.01 });
    expect(it.holds()).toEqual([]);
    it.run(it.attempt().delivery);
    expect(storyView(it.story, 0).awaitsAcceptance).toBe(true);
  });

  test('leaves a delivery whose container is always lost with a bound of its own', () => {
    const it = given();
    const { delivery } = it.approve();
    while (delivery.state !== 'FAILED') {
      it.run(delivery, failed('lost'));
      it.wait();
    }
    expect([delivery.runs.length, it.holds()]).toEqual([10, ['failed']]);
  });
});

test.each([
  ['rejected', (it) => rejectStory(it.story, { reason: 'Split the large file.' }, 'bo')],
  ['edited', (it) => updateStory(it.story, { spec: 'Smaller.', status: 'NEEDS_FIX' }, 'bo')],
])('17. a story whose push was refused can be %s, and not accepted', (_, decide) => {
  const it = given();
  it.run(it.approve().delivery, failed('unusable'));
  expect(holdsOf(it.story)[0].actions.map(({ kind }) => kind)).toEqual(['retry', 'reject', 'cancel']);
  expect(() => acceptStory(it.story, {}, 'bo')).toThrow('once it is verified and delivered');
  it.settle(decide(it));
  expect([it.attempt().number, it.attempt().state, it.holds()]).toEqual([2, 'QUEUED', []]);
});

describe('23. checks add up', () => {
  test("a story's checks and protections are added to its repository's", () => {
    const it = withRepository({ checks: ['own', 'both'], protect: ['a'] }, { checks: [check('both')], protect: ['b'] });
    const runSpec = it.start(it.attempt());
    expect([commands(runSpec), runSpec.gate.protect]).toEqual([
      ['both', 'own', 'both'],
      ['b', 'a'],
    ]);
  });

  test('a command that one list repeats runs each time, and an edit that drops the repeat is a waiver', () => {
    const checks = ['use a', 'test', 'use b', 'test'];
    const committed = { defaults: { checks }, instructions: {}, isPreferred: false };
    const ofConfig = withRepository({ checks: ['test'] }, withDefaults({}, { committed, others: [] }).repositoryTerms);
    expect(commands(ofConfig.start(ofConfig.attempt()))).toEqual(checks);
    const ofStory = given({ checks });
    expect(commands(ofStory.start(ofStory.attempt()))).toEqual(checks);
    const edited = given({ checks });
    edit(edited, { checks: checks.slice(0, -1) });
    edited.run(edited.attempt(), built('first'));
    expect(waivers(edited)).toEqual(['check bo']);
  });

  test('a parent runs the checks of its verified subtasks at any depth, in its fix attempts too', () => {
    const deep = subtask('deep', { checks: ['of deep'] });
    const tasks = [subtask('a', { checks: ['of a'], tasks: [deep] }), subtask('b', { checks: ['of b'] })];
    const it = given({ checks: ['of root'], tasks });
    it.settle(cancelAttempt(it.story, it.attempt('b'), 'bo'));
    it.approve('deep');
    expect(commands(it.start(it.attempt('a')))).toEqual(['of a', 'of deep']);
    it.approve('a');
    it.reject();
    expect(commands(it.start(it.attempt()))).toEqual(['of root', 'of a', 'of deep']);
  });

  test('a skipped check must be one that the story has', () => {
    expect(() => given({ checks: ['npm test'], skipChecks: ['npm run test'] })).toThrow('Its checks are "npm test"');
    expect(() => edit(given(), { skipChecks: ['a'] })).toThrow('is not a check of this story');
  });
});

describe('24. nothing is lowered silently', () => {
  const fields = { acceptanceCriteria: ['One', 'Two'], checks: ['a', 'b'], protect: ['test'] };

  test.each([
    [{ checks: ['a'] }, ['check bo']],
    [{ checks: [] }, ['check bo', 'check bo']],
    [{ skipChecks: ['lint'] }, ['check bo']],
    [{ acceptanceCriteria: ['One', 'Two, roughly'] }, ['criterion bo']],
    [{ protect: [] }, ['protection bo']],
    [{ protect: ['test', '!test/a'] }, ['protection bo']],
    [{ allowSecrets: ['fixtures'] }, ['secret bo']],
    [{ checks: ['b', 'a', 'c'], acceptanceCriteria: ['Two', 'One', 'Three'], protect: ['test', 'docs'] }, []],
  ])('the edit %j brings the waivers %j', (update, expected) => {
    const it = withRepository(fields, { checks: [check('lint')] });
    edit(it, update);
    it.deliver();
    expect(waivers(it)).toEqual(expected);
    const { headline } = storyView(it.story, 0);
    expect(headline.kind).toBe(expected.length > 0 ? 'waived' : 'verified');
    expect(receiptMarkdown(receiptOf(it.story))).toContain(`# ${headline.text}: root`);
  });

  test('with no criteria, rewording the spec is a waiver, and adding to it is not', () => {
    const it = given({ spec: 'Add a and b.' });
    edit(it, { spec: 'Add a and b. Use the helper.' });
    expect(waivers(it)).toEqual([]);
    edit(it, { spec: 'Add a and b.', acceptanceCriteria: ['a'] });
    edit(it, { spec: 'Add a.' });
    expect(waivers(it)).toContain('criterion bo');
  });

  test('a check that is put back before the gate is no waiver', () => {
    const it = given(fields);
    edit(it, { checks: [] });
    edit(it, { checks: ['a', 'b'] });
    it.deliver();
    expect(waivers(it)).toEqual([]);
  });

  test("the submitter's exceptions are waivers, but not an exception to their own protection", () => {
    const lowered = given({ protect: ['!.github'], allowSecrets: ['fixtures'] });
    expect(waivers(lowered)).toEqual(['protection ann', 'secret ann']);
    expect(waivers(given({ protect: ['test', '!test/new'] }))).toEqual([]);
  });

  test("the repository's own exception is a waiver once it lets something through", () => {
    const it = withRepository({}, { allowSecrets: ['fixtures'] });
    expect(waivers(it)).toEqual([]);
    const exemptions = [{ kind: 'secret', path: 'fixtures/key.pem', glob: 'fixtures' }];
    it.run(it.attempt(), { ...built('first'), gate: { faults: [], checks: [], exemptions } });
    it.deliver();
    expect(storyView(it.story, 0).waivers).toMatchObject([
      { person: null, message: expect.stringContaining('which let fixtures/key.pem through') },
    ]);
  });

  test("a cancelled grandchild is a waiver, and the root's reviewers see it", () => {
    const it = given({ tasks: [subtask('a', { tasks: [subtask('deep')] })] });
    it.settle(cancelAttempt(it.story, it.attempt('deep'), 'bo'));
    it.approve('a');
    expect(it.job(it.toArbiter()).subtasks).toContainEqual({ name: 'deep', state: 'CANCELLED' });
    expect(waivers(it)).toEqual(['cancelled bo']);
  });

  test('the receipt says when the diff was cut for the reviewers', () => {
    const it = given();
    it.run(it.toArbiter('root', { quality: { ...verdict(true), cutDiffBytes: 2048 } }));
    expect(receiptMarkdown(receiptOf(it.story))).toMatch(/Part of the diff was not in the reviewers' prompts.*2 KiB/);
  });
});

describe('25. a decision is refused once what it names is no longer current', () => {
  const conflict = expect.objectContaining({ code: 'conflict' });

  test('a commit', () => {
    const it = given();
    const { commit } = it.deliver().work;
    it.settle(rejectStory(it.story, { reason: 'No.', commit }, 'bo'));
    const next = it.deliver().work.commit;
    expect(() => acceptStory(it.story, { commit }, 'bo')).toThrow(conflict);
    expect(() => rejectStory(it.story, { reason: 'No.', commit }, 'bo')).toThrow(conflict);
    expect(() => updateStory(it.story, { status: 'DONE', commit }, 'bo')).toThrow(conflict);
    it.settle(acceptStory(it.story, { commit: next.slice(0, 7) }, 'bo'));
    expect(it.story.status).toBe('DONE');
  });

  test("an attempt's commit, which its hold names", () => {
    const it = given({ policy: { evaluators: [] } });
    it.run(it.attempt(), built('first'));
    expect(holdsOf(it.story)[0].commands[0]).toContain(`--commit ${commitOf('first').slice(0, 12)}`);
    expect(() => acceptAttempt(it.story, it.attempt(), { commit: commitOf('other') }, 'bo')).toThrow(conflict);
  });

  test('a question', () => {
    const it = given();
    it.run(it.attempt(), paused('first', ask('Which?')));
    const [{ question }] = holdsOf(it.story)[0].actions;
    it.settle(answerQuestion(it.attempt(), { answer: 'Blue.', question }, 'bo'));
    it.run(it.attempt(), paused('second', ask('Delete the data?')));
    expect(() => answerQuestion(it.attempt(), { answer: 'Yes.', question }, 'bo')).toThrow(conflict);
  });

  test('a revision', () => {
    const it = given();
    edit(it, { spec: 'First.', revision: 1 });
    expect(() => edit(it, { spec: 'Second.', revision: 1 }, 'cy')).toThrow('bo has made revision 2');
  });
});

describe('27. paid work is kept', () => {
  test('a builder whose container is lost during the gate is not run again, and its cost counts', () => {
    const it = given();
    it.start(it.attempt());
    const [run] = it.attempt().runs;
    it.write(recordBuild(it.story, run, { ...built('first'), costUsd: 3 }));
    it.settle(giveUpRun(it.story, run, failed('lost').failure, 0));
    expect(it.start(it.attempt())).toMatchObject({ kind: 'gate', input: { commit: commitOf('first') } });
    expect(it.story.spent.usd).toBe(3);
  });

  test('a run that is past its deadline gets time to hand in its files, and is given up after that', () => {
    const it = given();
    it.start(it.attempt());
    const [run] = it.attempt().runs;
    it.write(endIfOverdue(it.story, run, run.deadline));
    expect(endIfOverdue(it.story, run, run.deadline)[0]).toMatchObject({ givenUp: true });
    it.settle(finishRun(it.story, run, failed('interrupted', { work: built('half').work }), 0));
    expect([run.end.failure.kind, it.attempt().work.commit]).toEqual(['interrupted', commitOf('half')]);
    expect(it.attempt().failures).toBe(0);
  });

  test('the second overdue run in a row is a timeout', () => {
    const it = given();
    for (const index of [0, 1]) {
      it.start(it.attempt());
      const run = it.attempt().runs[index];
      it.write(endIfOverdue(it.story, run, run.deadline));
      it.settle(finishRun(it.story, run, failed('interrupted'), 0));
    }
    expect(it.attempt().runs.map(({ end }) => end?.failure.kind)).toEqual(['interrupted', 'timeout']);
  });

  test("a valid verdict counts when the agent's last request fails", () => {
    const it = given();
    const arbiter = it.toArbiter('root', { quality: failed('rate_limit', verdict(false)) });
    expect(it.job(arbiter).verdicts).toContainEqual(expect.objectContaining({ approved: false }));
  });
});

test("a subtask cannot give more retries to a check of the story's", () => {
  const it = given({ checks: ['test'], tasks: [subtask('a', { checks: [{ run: 'test', retries: 2 }] })] });
  it.approve('a');
  expect(it.start(it.attempt()).gate.checks).toEqual([check('test')]);
});

test.each([
  [2, ['check bo']],
  [1, []],
])("an edit that repeats a subtask's check with %i retries, in place of 1, gives %j", (retries, expected) => {
  const it = given({ tasks: [subtask('a', { checks: [{ run: 'test', retries: 1 }] })] });
  edit(it, { checks: [{ run: 'test', retries }] });
  expect(waivers(it)).toEqual(expected);
});

test.each([
  [['t', 't/a/b', '!t/a'], ['protection bo']],
  [['t', '!t/a', 't/a/b', '!t/a'], ['protection bo']],
  [['u', 't', '!t/a', 't/a/b'], []],
])('an edit lifts a protection when it moves a "!" glob past it: %j gives %j', (protect, expected) => {
  const it = given({ protect: ['t', '!t/a', 't/a/b'] });
  edit(it, { protect });
  expect(waivers(it)).toEqual(expected);
});

describe("the repository's committed config", () => {
  test.each([
    [null, ['check bo']],
    ['npm install', ['check bo']],
    ['npm ci --legacy-peer-deps', ['check bo']],
    ['npm ci || npm install', ['check bo']],
    ['npm ci; make', ['check bo']],
    ['npm ci && make\nmake docs', ['check bo']],
    ['pnpm ci', ['check bo']],
    ['cd web && npm ci', ['check bo']],
    ['pushd web\nnpm ci', ['check bo']],
    ['if false; then\nnpm ci\nfi', ['check bo']],
    ['npm ci && (cd web && make)', []],
    ['npm ci && make', []],
    ['npm ci\nmake docs\n', []],
  ])('has its setup waived by an edit to %j: %j', (setup, expected) => {
    const it = withRepository({ setup: 'npm ci' }, { setup: 'npm ci' });
    edit(it, { setup });
    it.run(it.attempt());
    expect(waivers(it)).toEqual(expected);
  });

  test.each([
    ['npm ci', 'npm ci && make', { setup: 'npm ci', services: [], checks: ['test'] }],
    [undefined, 'make', { services: [], checks: ['test'] }],
    ['npm ci', 'npm ci', undefined],
    ['npm ci', 'make', undefined],
  ])('with the setup %j, has the gate of a story with %j also run %j', (setup, own, expected) => {
    const it = withRepository({ setup: own }, { setup, checks: [check('test')], services: [] });
    expect(it.start(it.attempt()).gate.withoutAdditions).toEqual(expected);
  });

  test('is waived if its checks have come to need a service of the story', () => {
    const it = withRepository({ services: [{ run: 'db', ready: 'true' }] }, { checks: [check('test')], services: [] });
    expect(gateOf(it.story, it.attempt()).withoutAdditions).toEqual({ services: [], checks: ['test'] });
    const result = built('first');
    it.run(it.attempt(), { ...result, gate: { ...result.gate, ranWith: { needAdditions: ['test'] } } });
    expect(waivers(it)).toEqual([expect.stringMatching(/^check /)]);
  });

  test('has its setup waived if its checks have come to need what an edit added', () => {
    const it = withRepository({ setup: 'npm ci' }, { setup: 'npm ci' });
    edit(it, { setup: 'npm ci && make' });
    const result = built('first');
    it.run(it.attempt(), { ...result, gate: { ...result.gate, ranWith: { needAdditions: ['test'] } } });
    expect(waivers(it)).toEqual(['check bo']);
  });

  test.each([
    ['its own', [], 'seed.json', ['check bo']],
    ['its own', [], undefined, []],
    ['a committed', [{ run: 'db', ready: 'true' }], 'seed.json', []],
  ])('with %s service (%j) that leaves %j, the waivers are %j', (_, services, leftByServices, expected) => {
    const committed = { defaults: { checks: ['test'], services }, instructions: {}, isPreferred: false };
    const it = withRepository({}, withDefaults({}, { committed, others: [] }).repositoryTerms);
    edit(it, { services: [{ run: 'db', ready: 'true' }] });
    const result = built('first');
    it.run(it.attempt(), { ...result, gate: { ...result.gate, ranWith: { services: ['db'], leftByServices } } });
    expect(waivers(it)).toEqual(expected);
  });

  test.each([
    [[], ['check bo']],
    [['other'], ['check bo']],
    [['other', 'db'], []],
  ])('has its service waived by an edit to %j: %j', (commands, expected) => {
    const services = [{ run: 'db', ready: 'true' }];
    const it = withRepository({ services }, { services });
    edit(it, { services: commands.map((run) => ({ run, ready: 'true' })) });
    it.run(it.attempt());
    expect(waivers(it)).toEqual(expected);
  });

  test.each([
    [{ ready: 'ping && seed' }, ['check bo']],
    [{ timeoutMinutes: 5 }, []],
  ])('has its service waived by an edit that gives it %j: %j', (change, expected) => {
    const service = { run: 'db', ready: 'ping' };
    const it = withRepository({ services: [service] }, { services: [service] });
    edit(it, { services: [{ ...service, ...change }] });
    it.run(it.attempt());
    expect(waivers(it)).toEqual(expected);
  });

  test.each([
    ['npm ci', undefined, []],
    ['npm ci && make', { setup: 'npm ci', services: [], checks: ['test'] }, []],
    ['make', undefined, ['check bo']],
  ])('holds the setup %j to a config that is not committed yet', (setup, plain, expected) => {
    const newer = { setup: 'npm ci', checks: ['test'] };
    const others = [{ defaults: newer, instructions: {}, isPreferred: false }];
    const it = withRepository({ setup: 'npm ci' }, withDefaults({}, { newer, others }).repositoryTerms);
    if (setup !== newer.setup) edit(it, { setup });
    expect(gateOf(it.story, it.attempt()).withoutAdditions).toEqual(plain);
    it.run(it.attempt());
    expect(waivers(it)).toEqual(expected);
  });

  test.each([
    ['own', 2, ['check bo']],
    ['own', 0, []],
    ['test', 2, []],
  ])(
    'keeps its retries, and raising those of another check is a waiver: %s with %i retries gives %j',
    (run, retries, expected) => {
      const checks = ['own', 'test'].map((run) => ({ run, retries: 1 }));
      const it = withRepository({ checks }, { checks: [check('test')] });
      edit(it, { checks: checks.map((each) => (each.run === run ? { run, retries } : each)) });
      it.run(it.attempt());
      expect(waivers(it)).toEqual(expected);
    },
  );

  test("runs its checks first, with their own retries and another config's timeout", () => {
    const layer = (defaults: object) => ({ defaults, instructions: {}, isPreferred: true });
    const { repositoryTerms } = withDefaults(
      {},
      {
        committed: layer({ setup: 'install', checks: ['test'] }),
        others: [layer({ setup: 'other', checks: [{ run: 'test', retries: 2, timeoutMinutes: 30 }, 'build'] })],
      },
    );
    expect(repositoryTerms.setup).toBe('install');
    const it = withRepository({ checks: [{ run: 'test', retries: 1 }] }, repositoryTerms);
    expect(it.start(it.attempt()).gate.checks).toEqual([{ ...check('test'), timeoutMinutes: 30 }, check('build')]);
  });
});

test.each([
  [{ setup: null }, 'passed', 'waived'],
  [{ setup: 'install' }, 'passed', 'waived'],
  [{ services: [] }, 'passed', 'waived'],
  [{ setup: 'install && seed --all' }, 'passed', 'verified'],
  [{ services: [] }, 'failed', 'verified'],
])('after the edit %j, a commit that passes a check which it failed, and the base %s, is %s', (edit, onBase, kind) => {
  const services = [{ run: 'db', ready: 'ping' }];
  const it = given({ setup: 'install && seed', services, checks: ['a'], policy: { maxFixAttempts: 0 } });
  const check = { run: 'a', output: '', seconds: 1 };
  it.run(it.attempt(), { ...built('one'), gate: { faults, checks: [{ ...check, outcome: 'failed', onBase }] } });
  it.settle(updateStory(it.story, edit, 'bob'));
  it.run(it.attempt(), { report: '', gate: { faults: [], checks: [{ ...check, outcome: 'passed' }] } });
  it.approve();
  expect(receiptOf(it.story).headline.kind).toBe(kind);
});

test.each(['failsInClone', 'readsLfsFiles'])('a check that passes with %s is a waiver', (mark) => {
  const it = given();
  const checks = [{ run: 'git diff --exit-code', outcome: 'passed', output: '', seconds: 1, [mark]: true }];
  it.run(it.attempt(), { ...built('first'), gate: { faults: [], checks } });
  it.approve();
  expect(storyView(it.story, 0).waivers).toMatchObject([
    { kind: 'check', message: expect.stringContaining('git diff') },
  ]);
});

test.each([
  [['test'], ['test', 'lint'], ['test', 'lint']],
  [['test'], ['build', 'test'], ['test', 'build', 'test']],
  [
    ['test', 'build'],
    ['build', 'test'],
    ['test', 'build', 'test'],
  ],
  [['lint', 'test'], ['test'], ['lint', 'test']],
])(
  "with the repository's %j, %j runs as %j, whether a story, an edit or a config lists it",
  (committed, checks, expected) => {
    const terms = { checks: committed.map(resolveCheck) };
    const runsOf = (it) => commands({ gate: gateOf(it.story, it.attempt()) });
    const [submitted, edited] = [withRepository({ checks }, terms), withRepository({}, terms)];
    edit(edited, { checks });
    edit(submitted, { checks, protect: ['a'] });
    expect([runsOf(submitted), runsOf(edited)]).toEqual([expected, expected]);
    edit(edited, { checks: expected, protect: ['a'] });
    expect([runsOf(edited), waivers(edited), waivers(submitted)]).toEqual([expected, [], []]);
    expect(requiredChecks({ checks: committed }, [{ checks }]).map(({ run }) => run)).toEqual(expected);
  },
);

test("subtasks' own checks share one more run of the check that they precede", () => {
  const joined = joinChecks([['test'], ['a', 'test'], ['b', 'test'], ['test', 'c']]);
  expect(joined.map(({ run }) => run)).toEqual(['test', 'a', 'b', 'test', 'c']);
});
