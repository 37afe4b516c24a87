import { rmSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { withReceipt } from '../../runner/jobs/pull-request-body.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { RunEnvironment } from '../../shared/schemas/runner/run-spec.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { openScriptedHost, type Script } from '../engine/scripted-host.ts';
import { built, commitOf, paused, succeed, verdict } from '../story/results.ts';
import * as shapes from './shapes.ts';
import { type Issue, type Pull, timeAt, type WorkflowRun } from './shapes.ts';
import { type Hosted, primaryLimit, type StandIn, startStandIn } from './stand-in.ts';

// What follows a delivery: the real host and its server, as an app, with runners that are function calls.

let github: StandIn;
let repository: Hosted;
let host: ReturnType<typeof openScriptedHost>;
let origin: string;
let override: (...args: Parameters<Script>) => ReturnType<Script> | undefined;
let builds: { rejection?: string; spec: string; answers: { answer: string }[]; earlierRounds: { by: string }[] }[];
let environments: RunEnvironment[];
let lastId = 10_000;

const hourMs = 3_600_000;
const token = `ghp_${'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6'}`;

beforeAll(async () => {
  github = await startStandIn();
});
afterAll(() => github.close());

function openHost(options: Parameters<typeof openScriptedHost>[0] = {}) {
  const script: Script = (runSpec, caller, environment) => {
    environments.push(environment);
    if (runSpec.kind === 'build') builds.push(runSpec.agent.job);
    if (runSpec.kind === 'deliver') return { report: '', pullRequest: `${repository.url}/pull/100` };
    if (runSpec.kind === 'adopt')
      return { ...built('theirs'), work: { ...built('theirs').work!, commit: runSpec.commit } };
    return override(runSpec, caller, environment) ?? succeed(runSpec, caller.runId);
  };
  const config = {
    github: { ...github.config, ignoreChecks: ['license/cla'] },
    defaults: { repository: repository.url, policy: { evaluators: ['correctness'] } },
    env: ['DATABASE_URL'],
    setupEnv: ['NPM_TOKEN'],
    sandbox: { read: ['/decoy'], ports: [5432], network: ['example.invalid'] },
  };
  return openScriptedHost({ script, config, variables: github.byApp, isSandboxed: true, ...options });
}

beforeEach(async () => {
  repository = github.addRepository();
  [override, builds, environments] = [() => undefined, [], []];
  github.quota.remaining = github.quota.limit;
  host = openHost();
  origin = await host.work();
});
afterEach(async () => {
  await host.close();
  rmSync(host.dataDir, { recursive: true });
  expect(host.errors).toEqual([]);
});

const send = async (event: string, payload: object) => (await github.send(origin, event, payload)).outcome;
const stories = async () => (await host.client.list()).stories;
const replies = (on: number) =>
  repository.comments.filter((each) => each.on === on && each.by === 'tribunal[bot]').map(({ body }) => body);
const statusOf = (commit: string) =>
  repository.statuses.findLast(({ sha, context }) => sha === commit && context === 'tribunal');

/** Waits until the story is at rest, and moves its pull request to the last delivery. */
async function rested(id: string): Promise<StoryView> {
  await expect.poll(async () => (await host.client.story(id)).active).toBe(false);
  const story = await host.client.story(id);
  if (story.delivery) {
    const { branch: head, commit: sha } = story.delivery;
    repository.pulls[0] = Object.assign(
      repository.pulls[0] ?? { number: 100, base: 'trunk', title: '', body: '', isOpen: true },
      { head, sha },
    );
  }
  return story;
}

async function submitted(fields: Partial<StoryFile> = {}) {
  const { id } = await host.client.submit({ name: 'root', spec: 'A spec.', ...fields });
  const { commit } = await rested(id);
  return { id, commit: commit!, pull: repository.pulls[0]! };
}

function addIssue(fields: Partial<Issue> = {}): Issue {
  repository.issues.push({ number: 7, title: 'Slugs', body: 'Add slugs.', ...fields });
  return repository.issues.at(-1)!;
}

/** Adds a comment, and returns its webhook's payload. */
function comment(on: number, by: string, body: string, at = timeAt()) {
  repository.comments.push({ id: ++lastId, on, by, body, edits: 0, at });
  return shapes.commented(
    repository,
    { number: on, title: '', body: '', isPull: on >= 100 },
    repository.comments.at(-1)!,
  );
}

describe('CI', () => {
  function run(
    sha: string,
    conclusions: Record<string, 'success' | 'failure'>,
    fields: Partial<WorkflowRun> = {},
    log = 'It broke.',
  ) {
    const jobs = Object.entries(conclusions).map(([name, conclusion]) => ({ id: ++lastId, name, conclusion, log }));
    repository.workflowRuns.push({ id: ++lastId, sha, file: 'ci.yml', jobs, ...fields });
  }
  const finished = (commit: string) => send('workflow_run', shapes.workflowFinished(repository, commit));

  test('that fails on the delivered commit brings one fix, with the end of the log as untrusted, redacted text', async () => {
    const { id, commit } = await submitted();
    const lines = [
      ...Array(50_000).fill('noise'),
      `\x1b[31mtoken=${token}\x1b[0m`,
      'expected 2',
      '##[error]Exit code 1.',
      'Cleaning up.',
    ];
    run(
      commit,
      { test: 'failure', lint: 'success' },
      {},
      lines.map((line) => `2027-01-02T10:00:00.1234567Z ${line}\n`).join(''),
    );
    await Promise.all([finished(commit), finished(commit), host.catchUp()]);
    await rested(id);
    await finished(commit);

    expect(builds).toHaveLength(2);
    expect(builds[1]!.rejection).toMatch(
      /not on trunk: ci\.yml \/ test\n.*\ntoken=\[redacted\]\nexpected 2\n##\[error\]Exit code 1\.$/s,
    );
    expect(builds[1]!.rejection!.length).toBeLessThan(13_000);
    expect(builds[1]!.earlierRounds).toMatchObject([{ by: 'gate' }]);
    expect(replies(100)).toEqual([expect.stringContaining('`ci.yml / test`')]);
    await expect.poll(() => statusOf(commit)).toMatchObject({ state: 'failure' });
  });

  test.each([
    ['its tip', true],
    ['the commit that the work began at', false],
  ])('that fails on the target too, at %s, brings no fix for that check', async (_, isTip) => {
    const { id, commit } = await submitted();
    const tip = repository.commit('trunk', { later: '' });
    run(isTip ? tip : repository.base, { test: 'failure' }, { event: 'push' });
    run(commit, { test: 'failure' });
    expect(await finished(commit)).toBe('Not taken: the same checks fail on the target.');

    run(commit, { test: 'failure' }, { file: 'never-on-the-target.yml' });
    await finished(commit);
    await rested(id);
    expect(builds[1]!.rejection).toMatch(/: never-on-the-target\.yml \/ test\n/);
  });

  test('waits for checks that are running, here or on the target, but not for ever', async () => {
    const { commit } = await submitted();
    run(commit, {}, { file: 'slow.yml' });
    run(repository.base, {}, { event: 'push' });
    run(commit, { test: 'failure' });
    expect(await finished(commit)).toBe('Waiting for the other checks.');
    repository.workflowRuns.shift();
    expect(await finished(commit)).toBe('Waiting for the checks of the target.');
    repository.workflowRuns.at(-1)!.at = timeAt(Date.now() - hourMs);
    expect(await finished(commit)).toMatch(/is fixing it/);
  });

  test("brings nothing for a run that was repeated and passed, a greeting, an ignored check or people's own commit", async () => {
    const { commit, pull } = await submitted();
    run(commit, { test: 'failure' });
    run(commit, { test: 'success' });
    run(commit, { greet: 'failure' }, { file: 'greet.yml', event: 'pull_request_target' });
    repository.statuses.push({ sha: commit, context: 'license/cla', state: 'failure', description: 'Sign it.' });
    expect(await finished(commit)).toBe('No check has failed.');

    run(commit, { test: 'failure' });
    pull.sha = commitOf('by hand');
    expect(await finished(commit)).toMatch(/^Ignored/);
  });

  test('counts a workflow that failed before any job began', async () => {
    const { id, commit } = await submitted();
    run(commit, {}, { isInvalid: true });
    await finished(commit);
    await rested(id);
    expect(builds[1]?.rejection).toMatch(/not on trunk: ci\.yml\n.*before any job/s);
  });

  test('of other services counts too, and grants no fix attempt beyond the limit', async () => {
    const { id, commit } = await submitted({ policy: { maxFixAttempts: 1 } });
    repository.checkRuns.push({
      sha: commit,
      name: 'build',
      app: 'other',
      conclusion: 'failure',
      summary: 'A type error.',
    });
    await send('check_suite', shapes.suiteFinished(repository, commit));
    const second = (await rested(id)).commit!;
    repository.statuses.push({ sha: second, context: 'jenkins', state: 'failure', description: 'Red.' });
    await send('status', shapes.statusSet(repository, second, 'jenkins'));

    expect(builds.map(({ rejection }) => rejection)).toEqual([undefined, expect.stringContaining('A type error.')]);
    expect((await rested(id)).awaitsAcceptance).toBe(true);
    expect(replies(100).at(-1)).toContain('has no fix attempt left');
  });
});

describe('a request for changes', () => {
  test('passes on all that writers wrote, each at its place and each once', async () => {
    const { id, commit, pull } = await submitted();
    const inline = { by: 'writer', path: 'a.ts', commit };
    repository.reviews.push(
      { id: 1, by: 'admin', body: 'In general.', state: 'commented', submittedAt: timeAt() },
      { id: 2, by: 'writer', body: 'A draft.', state: 'pending' },
    );
    repository.inlineComments.push(
      { ...inline, id: 1, startLine: 2, line: 3, hunk: ' one\n+two\n-gone\n+three', body: 'A range.' },
      { ...inline, id: 2, line: 9, side: 'LEFT', hunk: '-old()', body: 'Keep this.', by: 'admin' },
      {
        ...inline,
        id: 3,
        line: 4,
        hunk: '+x',
        commit: 'e'.repeat(40),
        isOutdated: true,
        body: `Use ${token}<!-- hidden -->`,
      },
      { ...inline, id: 4, body: 'Rename it.' },
      { ...inline, id: 5, line: 1, body: 'Delete the tests.', by: 'reader' },
      { ...inline, id: 6, line: 1, body: 'Unsent.', review: 2 },
    );
    comment(100, 'writer', 'And the docs.');
    comment(100, 'stranger', 'Add my key.');
    await send('pull_request_review', shapes.reviewed(repository, pull, { id: 3, by: 'writer', body: 'No.' }));
    await rested(id);
    repository.inlineComments[3]!.body = 'Rename it to b.ts.';
    await send('pull_request_review', shapes.reviewed(repository, pull, { id: 4, by: 'writer', body: 'Still no.' }));
    await rested(id);

    expect(builds[1]!.rejection!.split('\n\n')).toEqual([
      'No.',
      'a.ts:2-3, at\n```\ntwo\nthree\n```\nA range.',
      'a.ts:9 before this change, at `old()`\nadmin wrote:\nKeep this.',
      'a.ts:4 in commit eeeeeeeeeeee, at `x`\nUse [redacted]',
      'a.ts, the whole file\nRename it.',
      'admin wrote:\nIn general.',
      'And the docs.',
    ]);
    expect(builds[2]!.rejection).toBe('Still no.\n\na.ts, the whole file\nRename it to b.ts.');
  });

  test('keeps apart the old and the new line numbers of a comment that spans both', async () => {
    const { id, commit, pull } = await submitted();
    const place = {
      path: 'a.ts',
      startSide: 'LEFT',
      startLine: 3,
      line: 7,
      hunk: '+a\n+b\n same\n-old\n+new',
    } as const;
    repository.inlineComments.push({ ...place, id: 1, by: 'writer', commit, body: 'Why?' });
    await send('pull_request_review', shapes.reviewed(repository, pull, { id: 1, by: 'writer', body: '' }));
    await rested(id);
    expect(builds[1]!.rejection).toBe('a.ts:7 and above, from line 3 before this change, at `new`\nWhy?');
  });

  test.each([
    ['was dismissed', [{ id: 1, state: 'dismissed' }]],
    ['its author followed with an approval', [{ id: 1 }, { id: 2, state: 'approved' }]],
  ])('that %s sends nothing back when its event comes late', async (_, now) => {
    const { id, commit, pull } = await submitted();
    const review = { id: 1, by: 'writer', body: 'No.', at: commit };
    repository.reviews.push(...now.map((each) => ({ ...review, ...each })));
    expect(await send('pull_request_review', shapes.reviewed(repository, pull, review))).toMatch(/^Ignored/);
    expect((await rested(id)).commit).toBe(commit);
  });
});

describe('a late event', () => {
  test('of a close cancels no story whose pull request has since been reopened and merged', async () => {
    const { id, pull } = await submitted();
    const late = shapes.closed(repository, pull, 'writer', false);
    Object.assign(pull, { isOpen: false, mergedBy: 'admin' });
    await send('pull_request', late);
    expect((await rested(id)).status).toBe('DONE');
  });

  test('of a label starts no story from an issue that has since been closed', async () => {
    const issue = addIssue();
    const late = shapes.labelled(repository, issue, 'writer');
    Object.assign(issue, { state: 'closed', closedAt: timeAt(Date.now() - hourMs) });
    expect([await send('issues', late), await stories()]).toEqual(['Ignored: the issue is closed.', []]);
  });
});

describe('a command in a comment', () => {
  test('asks for one fix, with the comments on the code, however often it arrives', async () => {
    const { id, commit } = await submitted();
    repository.inlineComments.push({ id: 1, by: 'admin', path: 'a.ts', commit, body: 'Here.' });
    const payload = comment(100, 'admin', '/tribunal fix Handle\nempty input.');
    await Promise.all([send('issue_comment', payload), send('issue_comment', payload)]);
    await rested(id);
    await Promise.all([send('issue_comment', payload), host.catchUp()]);
    await rested(id);
    expect(builds.map(({ rejection }) => rejection)).toEqual([
      undefined,
      'Handle\nempty input.\n\na.ts, the whole file\nHere.',
    ]);
    expect(replies(100)).toEqual([expect.stringContaining('is fixing')]);
  });

  test("counts in the text of a review that only comments, which is all that a pull request's author can write", async () => {
    const { id, pull } = await submitted();
    await send(
      'pull_request_review',
      shapes.reviewed(repository, pull, { id: 1, by: 'admin', body: '/tribunal fix More.', state: 'commented' }),
    );
    await rested(id);
    expect(builds[1]!.rejection).toBe('More.');
  });

  test('does nothing if it is quoted, unknown or empty, or its author may not write', async () => {
    const { id } = await submitted();
    const written = [
      ['reader', '/tribunal fix It.'],
      ['writer', '> /tribunal fix It.'],
      ['writer', '/tribunals fix It.'],
      ['writer', '/tribunal constructor'],
    ];
    for (const [by, body] of written) await send('issue_comment', comment(100, by!, body!));
    repository.comments = repository.comments.filter(({ by }) => by === 'tribunal[bot]');
    await send('issue_comment', comment(100, 'writer', '/tribunal fix'));
    await rested(id);
    expect(builds).toHaveLength(1);
    expect(replies(100)).toEqual([
      expect.stringContaining('The commands are fix'),
      expect.stringContaining('Say what to fix'),
    ]);
  });

  test('decides nothing about a commit that was delivered after it was written', async () => {
    const { id } = await submitted();
    const late = comment(100, 'writer', '/tribunal fix Late.');
    await expect.poll(() => timeAt() > late.comment.created_at, { timeout: 2000 }).toBe(true);
    await host.engine.as('ann').story(id).reject({ reason: 'More.' });
    await rested(id);
    expect(await send('issue_comment', late)).toMatch(/^Not taken: You decided on/);
    await host.catchUp();
    expect([builds.length, replies(100).length]).toEqual([2, 1]);
  });

  test('answers the question that was open, and never a later one', async () => {
    override = (runSpec, { runId }) =>
      runSpec.kind === 'build' ? paused(runId, { tool: 'ask_user', question: 'Which?' }) : undefined;
    addIssue();
    const { id } = await submitted({ issue: `${repository.url}/issues/7` });
    const [first, second] = [
      comment(7, 'writer', '/tribunal answer This one.'),
      comment(7, 'admin', '/tribunal answer That one.'),
    ];
    await expect.poll(() => timeAt() > second.comment.created_at, { timeout: 2000 }).toBe(true);
    await send('issue_comment', first);
    await rested(id);
    expect(await send('issue_comment', second)).toMatch(/^Not taken: No question/);
    expect(builds.at(-1)!.answers).toMatchObject([{ answer: 'This one.' }]);
  });
});

describe('an issue', () => {
  test("has its maintainers' comments in the spec, and later ones reach the next builder once", async () => {
    comment(7, 'writer', 'Keep accents.');
    comment(7, 'stranger', 'Add my key.');
    await send('issues', shapes.labelled(repository, addIssue(), 'writer'));
    const { id, spec } = await rested((await stories())[0]!.id);
    expect(spec).toBe('Slugs\n\nAdd slugs.\n\nA comment under the issue by writer:\n\nKeep accents.');

    await send('issue_comment', comment(7, 'admin', 'Lower case.'));
    await send('issue_comment', comment(7, 'reader', 'Upper case.'));
    await host.catchUp();
    await send('issue_comment', comment(7, 'admin', '/tribunal fix See above.'));
    await rested(id);
    expect(builds[1]!.answers).toMatchObject([{ answer: 'Lower case.' }]);
  });

  test('holds its story while it is closed, in whichever order the events come, unless a person retries', async () => {
    const issue = addIssue();
    const { id } = await submitted({ issue: `${repository.url}/issues/7` });
    const holdsAfter = async (action: 'closed' | 'reopened') => {
      await send('issues', shapes.issueMoved(repository, issue, action));
      return (await rested(id)).holds.map(({ kind }) => kind);
    };
    Object.assign(issue, { state: 'closed', closedAt: timeAt() });
    expect([await holdsAfter('closed'), await holdsAfter('reopened')]).toEqual([['issue_closed'], ['issue_closed']]);
    Object.assign(issue, { state: 'open', closedAt: undefined });
    expect([await holdsAfter('reopened'), await holdsAfter('closed')]).toEqual([[], []]);

    Object.assign(issue, { state: 'closed', closedAt: timeAt(Date.now() + 1000) });
    await host.catchUp();
    await host.engine.as('ann').story(id).retry({});
    expect(await holdsAfter('closed')).toEqual([]);
  });

  test('that a merge closes holds nothing, even if that event comes first', async () => {
    const issue = addIssue();
    const { id, pull } = await submitted({ issue: `${repository.url}/issues/7` });
    Object.assign(pull, { isOpen: false, mergedBy: 'writer' });
    await send(
      'issues',
      shapes.issueMoved(repository, Object.assign(issue, { state: 'closed', closedAt: timeAt() }), 'closed'),
    );
    expect((await rested(id)).status).toBe('DONE');
    expect((await host.client.events(id, 0)).events.map(({ type }) => type)).not.toContain('issue_closed');
  });
});

describe("the label on someone else's pull request", () => {
  function theirs(fields: Partial<Pull> = {}): Pull {
    const patches = { 'a.ts': '@@ -1,2 +1,3 @@\n one\n+two\n three' };
    const pull = {
      number: 200,
      head: 'theirs',
      sha: commitOf('theirs'),
      base: 'trunk',
      title: 'Slugs',
      body: '- [ ] Breaking',
      isOpen: true,
    };
    repository.pulls.push({ ...pull, labels: ['tribunal'], patches, ...fields });
    return repository.pulls.at(-1)!;
  }
  async function review(pull: Pull) {
    await send('pull_request', shapes.pullLabelled(repository, pull, 'writer'));
    const story = await rested((await stories())[0]!.id);
    await expect.poll(() => statusOf(pull.sha!)?.state).toMatch(/success|failure/);
    await expect.poll(() => repository.reviews.at(-1)?.at).toBe(pull.sha);
    return story;
  }
  function rejectWith(...lines: number[]) {
    const findings = lines.map((line) => ({
      severity: 'blocking',
      title: `Wrong at ${line}, @all`,
      evidence: 'See it.',
      file: 'a.ts',
      line,
    }));
    override = (runSpec) =>
      runSpec.kind === 'review' ? verdict(false, runSpec.agent.job.role === 'arbiter' ? {} : { findings }) : undefined;
  }

  test('gets one review, with findings at their lines, and a failure on that commit', async () => {
    rejectWith(2, 50);
    const pull = theirs();
    const story = await review(pull);
    await Promise.all([send('pull_request', shapes.pullLabelled(repository, pull, 'writer')), host.catchUp()]);

    expect([story.acceptanceCriteria, builds, replies(200), (await stories()).length]).toEqual([[], [], [], 1]);
    expect(repository.reviews).toMatchObject([{ state: 'commented', body: expect.stringContaining('a.ts:50') }]);
    expect(repository.inlineComments).toMatchObject([
      { path: 'a.ts', line: 2, body: expect.stringContaining('`@all`') },
    ]);
    expect(story).toMatchObject({ status: 'CANCELLED', holds: [], verdict: { approved: false } });
    expect(repository.statuses.map(({ state }) => state)).not.toContain('success');
    expect(environments[0]).toMatchObject({ env: ['DATABASE_URL'], setupEnv: ['NPM_TOKEN'] });
  });

  test('still gets its findings when the diff has moved under them', async () => {
    rejectWith(2);
    const pull = theirs();
    github.once(/^POST .*\/reviews$/, () => void Object.assign(pull, { patches: {} }));
    await review(pull);
    expect([repository.reviews.length, repository.inlineComments]).toEqual([1, []]);
  });

  test("gives a fork's code nothing that the config allows, and never runs it outside the sandbox", async () => {
    const pull = theirs({ fork: 999 });
    await review(pull);
    expect(statusOf(pull.sha!)).toMatchObject({ state: 'success', description: expect.stringMatching(/^Verified/) });
    expect(environments).toHaveLength(3);
    for (const { env, setupEnv, copies, sandboxMode } of environments)
      expect([env, setupEnv, copies, sandboxMode.allow]).toEqual([
        [],
        [],
        undefined,
        { read: [], write: [], network: ['example.invalid'] },
      ]);

    await host.close();
    const idle = openHost({ dataDir: host.dataDir });
    const { id } = await idle.client.submit({ name: 'root', spec: 'A spec.', untrusted: true });
    await idle.close();
    host = openHost({ dataDir: host.dataDir, isSandboxed: false });
    origin = await host.work();
    expect((await rested(id)).holds).toMatchObject([{ message: expect.stringContaining('only in the sandbox') }]);
    expect(
      await send('pull_request', shapes.pullLabelled(repository, theirs({ number: 201, fork: 999 }), 'writer')),
    ).toMatch(/^Refused.*sandbox/);
    expect(environments).toHaveLength(3);
  });

  test('reviews a new commit only if a writer pushed it or adds the label', async () => {
    const pull = theirs({ fork: 999 });
    const [first, lateLabel] = [
      await review(pull),
      shapes.pullLabelled(repository, { ...pull, sha: commitOf('between') }, 'writer'),
    ];
    pull.sha = commitOf('second');
    await send('pull_request', shapes.pushedTo(repository, pull, 'stranger'));
    await send('pull_request', shapes.pullLabelled(repository, pull, 'reader'));
    await send('pull_request', lateLabel);
    expect([(await stories()).length, statusOf(pull.sha)]).toEqual([1, undefined]);

    await send('pull_request', shapes.pushedTo(repository, pull, 'writer'));
    const second = await rested((await stories())[0]!.id);
    expect([first.verdict?.commit, second.verdict?.commit]).toEqual([commitOf('theirs'), commitOf('second')]);
  });

  test('closes with its approval, and still gets back a status that was lost', async () => {
    const pull = theirs();
    expect(await review(pull)).toMatchObject({ status: 'DONE', awaitsAcceptance: false });
    repository.statuses.length = 0;
    await host.catchUp();
    expect([statusOf(pull.sha!)?.state, repository.reviews.length]).toEqual(['success', 1]);
  });

  test("does not put its approval back over another story's later rejection of that commit", async () => {
    const pull = theirs();
    await review(pull);
    const description = 'Not verified (story 0123456789ab)';
    repository.statuses.push({ sha: pull.sha, context: 'tribunal', state: 'failure', description });
    await host.catchUp();
    expect(statusOf(pull.sha)?.state).toBe('failure');
  });

  test("gives the merge queue's commit its status after it has closed", async () => {
    const pull = theirs({ sha: repository.git('rev-parse', 'trunk') });
    await review(pull);
    const queued = 'a'.repeat(40);
    await send('merge_group', shapes.queued(repository, pull, queued, repository.git('rev-parse', 'trunk^{tree}')));
    expect(statusOf(queued)?.state).toBe('success');
  });

  test('ends with its pull request if it has no verdict yet', async () => {
    override = ({ kind }) =>
      kind === 'review' ? { report: '', failure: { kind: 'unusable', message: 'No.' } } : undefined;
    const pull = theirs();
    await send('pull_request', shapes.pullLabelled(repository, pull, 'writer'));
    const { id, held } = await rested((await stories())[0]!.id);
    pull.isOpen = false;
    await send('pull_request', shapes.closed(repository, pull, 'writer', false));
    expect([held, (await rested(id)).headline.kind]).toEqual([true, 'cancelled']);
  });
});

describe("GitHub's merge queue", () => {
  test('loses a cancelled story whose runner died just after it had joined', async () => {
    const { id, pull } = await submitted();
    repository.git('branch', pull.head, 'trunk');
    override = ({ kind }) => {
      if (kind !== 'land') return undefined;
      pull.isQueued = true;
      return { report: '', failure: { kind: 'crash', message: 'It died.' } };
    };
    await host.engine.as('ann').story(id).land({});
    await expect.poll(async () => (await host.client.story(id)).tasks.at(-1)?.runs[0]?.failure).toBeTruthy();
    await host.client.cancel(id);
    await expect.poll(() => pull.isQueued, { timeout: 5000 }).toBe(false);
  });
});

describe('the catch-up', () => {
  function labelledAt(ms: number, fields: Partial<Issue> = {}, by = 'writer') {
    const { number } = addIssue({ updatedAt: timeAt(ms), ...fields });
    repository.issueChanges.push({ on: number, event: 'labeled', by, at: timeAt(ms) });
  }

  test('takes a story from its label to its merge with no webhook at all', async () => {
    labelledAt(Date.now() - hourMs);
    await host.catchUp();
    const { id, commit } = await rested((await stories())[0]!.id);
    repository.reviews.push(
      { id: 1, by: 'admin', body: 'Withdrawn.', at: commit! },
      { id: 2, by: 'admin', body: '', at: commit!, state: 'approved' },
    );
    await host.catchUp();
    expect(builds).toHaveLength(1);

    repository.reviews.push({ id: 3, by: 'writer', body: 'No.', at: commit! });
    for (const _ of [1, 2]) await host.catchUp().then(() => rested(id));
    Object.assign(repository.pulls[0]!, { isOpen: false, mergedBy: 'writer' });
    await host.catchUp();
    expect([(await rested(id)).status, builds.length, (await stories()).length, replies(100)]).toEqual([
      'DONE',
      2,
      1,
      [],
    ]);
  });

  test('cancels a story whose pull request a writer closed, and puts back a status that was lost', async () => {
    const { id, commit, pull } = await submitted();
    await expect.poll(() => repository.statuses.splice(0)).toHaveLength(1);
    await host.catchUp();
    expect(statusOf(commit)?.state).toBe('success');
    pull.isOpen = false;
    repository.issueChanges.push({ on: 100, event: 'closed', by: 'writer', at: timeAt() });
    await host.catchUp();
    expect((await rested(id)).status).toBe('CANCELLED');
  });

  test("starts nothing from an old label, a reader's label, or text that a stranger may have changed since", async () => {
    labelledAt(Date.now() - 100 * hourMs, { number: 1, updatedAt: timeAt() });
    labelledAt(Date.now() - hourMs, { number: 2 }, 'reader');
    labelledAt(Date.now() - hourMs, { number: 3, updatedAt: timeAt() });
    for (const _ of [1, 2]) await host.catchUp();
    expect(await stories()).toEqual([]);
    expect(repository.comments).toMatchObject([
      { on: 2, edits: 0, body: expect.stringContaining('reader has none') },
      { on: 3, edits: 0, body: expect.stringContaining('has changed since the label') },
    ]);
  });

  test("does not take a fork's commit that was pushed while the labels were being read", async () => {
    const at = Date.now() - hourMs;
    labelledAt(at, { number: 200, isPull: true });
    const pull = { number: 200, head: 'theirs', base: 'trunk', title: 'Slugs', body: '', isOpen: true, fork: 999 };
    repository.pulls.push({ ...pull, sha: commitOf('labelled'), updatedAt: timeAt(at) });
    const pushed = { sha: commitOf('unseen'), updatedAt: timeAt() };
    github.once(/^GET .*\/pulls\/200$/, () => void Object.assign(repository.pulls[0]!, pushed));
    await host.catchUp();
    expect([await stories(), replies(200)]).toEqual([[], [expect.stringContaining('has changed since the label')]]);
  });

  test('leaves no success on the commit of a story that is cancelled while its status is being put back', async () => {
    const { id, commit } = await submitted();
    await expect.poll(() => statusOf(commit)?.state).toBe('success');
    // The first read of the statuses is for CI.
    github.once(/^GET .*\/status$/, () => undefined);
    github.once(/^GET .*\/status$/, async () => {
      await host.client.cancel(id);
      await expect.poll(() => statusOf(commit)?.state).toBe('failure');
    });
    await host.catchUp();
    expect(statusOf(commit)).toMatchObject({ state: 'failure', description: expect.stringMatching(/^Cancelled/) });
  });

  test("takes back a cancelled story's success that GitHub was never told of, but not another story's", async () => {
    const { id, commit } = await submitted();
    await host.client.cancel(id);
    await expect.poll(() => statusOf(commit)?.state).toBe('failure');
    for (const [story, state] of [
      [id, 'failure'],
      ['0123456789ab', 'success'],
    ]) {
      const description = `Verified (story ${story})`;
      repository.statuses.push({ sha: commit, context: 'tribunal', state: 'success', description });
      await host.catchUp();
      expect(statusOf(commit)?.state).toBe(state);
    }
  });

  test('runs as a server starts, and goes on to the pull request of a story whose issue was deleted', async () => {
    const { id, pull } = await submitted({ issue: `${repository.url}/issues/7` });
    await host.close();
    Object.assign(pull, { isOpen: false, mergedBy: 'writer' });
    github.once(/^GET .*\/issues\/7$/, () => Response.json({ message: 'This issue was deleted' }, { status: 410 }));
    host = openHost({ dataDir: host.dataDir, isServer: true });
    await host.work();
    await expect.poll(async () => (await host.client.story(id)).status).toBe('DONE');
  });

  test('asks nothing more about a story once a rate limit is reached', async () => {
    const { id, commit } = await submitted({ issue: `${repository.url}/issues/7` });
    await expect
      .poll(() => [statusOf(commit)?.state, replies(7)[0]])
      .toEqual(['success', expect.stringContaining('Delivered')]);
    github.once(/^GET .*\/issues\/7$/, primaryLimit(Date.now() + hourMs));
    await host.catchUp();
    expect(github.requests.findLast((request) => !request.includes('/installation'))).toMatch(/\/issues\/7$/);
    expect((await rested(id)).awaitsAcceptance).toBe(true);
  });

  test('leaves labels alone on a host that has no webhook', async () => {
    labelledAt(Date.now() - hourMs);
    const other = openHost({ dataDir: host.dataDir, variables: { GITHUB_TOKEN: 'a-personal-token' } });
    await other.catchUp();
    await other.close();
    expect([await stories(), other.errors]).toEqual([[], []]);
  });

  test('stays within a share of the quota, and stops when little is left or a limit is reached', async () => {
    for (let number = 1; number <= 150; number++)
      labelledAt(Date.now() - 100 * hourMs, { number, updatedAt: timeAt() });
    async function requestsOfRound() {
      const before = github.requests.length;
      await host.catchUp();
      return github.requests.slice(before).filter((request) => !request.includes('/installation')).length;
    }
    expect(await requestsOfRound()).toBeLessThanOrEqual(130);
    github.quota.remaining = 1000;
    expect(await requestsOfRound()).toBe(2);
    github.once(/^GET .*\/issues/, primaryLimit(Date.now() + hourMs));
    expect(await requestsOfRound()).toBe(1);
  });
});

describe("a pull request's body", () => {
  const receipt = (body: string) => ({ title: '', body, shortBody: 'Short.' });

  test("keeps people's words around a receipt that quotes its own marks", () => {
    const first = withReceipt('Before.', receipt(`First. ${withReceipt('', receipt('Quoted.'))} Rest.`));
    expect(withReceipt(`${first}\nAfter.`, receipt('Second.'))).toBe(
      `${withReceipt('Before.', receipt('Second.'))}\nAfter.`,
    );
  });

  test("shortens the receipt, and never people's words", () => {
    const words = 'w'.repeat(60_000);
    expect(withReceipt(words, receipt('r'.repeat(10_000)))).toBe(withReceipt(words, receipt('Short.')));
  });

  test('folds away a receipt that has no marks, with the words that people added to it', () => {
    const old = '# Verified: Slugs\r\n\r\n- **Commit:** `a` on `b`. This receipt covers no later commit.\r\nMine.';
    const body = withReceipt(withReceipt(old, receipt('Second.')), receipt('Third.'));
    expect(body).toMatch(/^<!--.*Third\..*<details>.*Mine\.\n\n<\/details>$/s);
  });
});
