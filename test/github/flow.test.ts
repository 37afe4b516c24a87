import { mkdtempSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type LocalHost, openLocalHost } from '../../local/host.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { agentCommand } from '../scenarios/repository.ts';
import { type BranchRules, closed, commented, labelled, queued, reviewEdited, reviewed } from './shapes.ts';
import { type Hosted, primaryLimit, type StandIn, secondaryLimit, startStandIn } from './stand-in.ts';

// The real host, runner and git, against the stand-in.

let github: StandIn;
let host: LocalHost;
let origin: string;

function signedIn(how: 'byToken' | 'byApp') {
  const errors: unknown[] = [];
  beforeAll(async () => {
    github = await startStandIn();
    host = openLocalHost({
      dataDir: mkdtempSync(join(github.root, 'data-')),
      config: Config.parse({
        agent: 'scripted',
        agents: { scripted: { command: agentCommand } },
        defaults: { policy: { evaluators: ['correctness'], retry: { maxAttempts: 2, delaySeconds: 0 } } },
        github: github.config,
      }),
      variables: github[how],
      isSandboxed: false,
      onError: (error) => errors.push(error),
      runner: resolve('dist/runner.js'),
    });
    origin = await host.work();
  });
  afterAll(async () => {
    await host.close();
    github.close();
    expect(errors).toEqual([]);
  });
}

async function until(name: string, isReached: (story: StoryView) => unknown = ({ active }) => !active) {
  await expect
    .poll(async () => isReached(await host.client.story(name)), { timeout: 110_000, interval: 100 })
    .toBeTruthy();
  return host.client.story(name);
}

const submit = (repository: Hosted, fields: Partial<StoryFile> = {}) =>
  host.client.submit({ name: 'root', spec: '{}', repository: repository.url, ...fields });

/** With no evaluators a story waits before its delivery, so that a test can prepare GitHub first. */
async function deliver(
  repository: Hosted,
  fields: Partial<StoryFile>,
  prepare: (branch: string, story: StoryView) => unknown,
) {
  const held = await until((await submit(repository, { ...fields, policy: { evaluators: [] } })).id);
  await prepare(`tribunal/root-${held.id}`, held);
  await host.engine.as('ann').task(held.holds[0]!.taskId).accept({});
  return until(held.id, ({ active, tasks }) => !active || tasks.at(-1)?.waiting);
}

describe('with an app', () => {
  signedIn('byApp');

  test('an issue becomes a pull request, a review one fix that keeps the commit of a person, and a merge accepts it', async () => {
    const repository = github.addRepository();
    const { pulls, comments } = repository;
    repository.commit('trunk', { 'PULL_REQUEST_TEMPLATE.md': '- [ ] Tested\n' });
    const label = labelled(
      repository,
      { number: 7, title: 'Slugs', body: 'Add slugs.\n\n- [ ] Accents are folded' },
      'writer',
    );
    await Promise.all([github.send(origin, 'issues', label), github.send(origin, 'issues', label)]);
    const first = await until(`github-issue-${label.issue.id}`);
    const { branch, commit } = first.delivery!;

    expect((await host.client.list()).stories).toHaveLength(1);
    expect(first.delivery?.pullRequest).toBe(`${repository.url}/pull/100`);
    expect(pulls).toMatchObject([{ head: branch, base: 'trunk', title: 'Slugs' }]);
    expect(pulls[0]!.body).toContain(`**Commit:** \`${commit}\``);
    expect(pulls[0]!.body).toContain('**Met:** Accents are folded');
    expect(pulls[0]!.body).toContain(`Closes ${repository.url}/issues/7`);
    await expect.poll(() => comments[0]?.body).toContain(`${repository.url}/pull/100`);

    const persons = repository.commit(branch, { 'by-hand.txt': 'Mine.\n' });
    pulls[0]!.sha = persons;
    repository.inlineComments.push({
      id: 1,
      by: 'writer',
      commit: persons,
      path: 'Slugs.txt',
      line: 1,
      hunk: '+attempt 1',
      body: 'Count higher.',
    });
    pulls[0]!.body = `${pulls[0]!.body.replace('- [ ] Tested', '- [x] Tested')}\r\n\r\nDeploy after Monday.`;
    const review = { id: 1, by: 'writer', body: 'Not quite.' };
    await github.send(origin, 'pull_request_review', reviewed(repository, pulls[0]!, review));
    await github.send(origin, 'pull_request_review', reviewed(repository, pulls[0]!, review));
    const second = await until(first.id, ({ delivery }) => delivery?.commit !== commit);
    await github.send(origin, 'pull_request_review', reviewEdited(repository, pulls[0]!, { ...review, body: 'No.' }));

    const builders = (await host.client.story(first.id)).tasks.filter(({ role }) => role === 'builder');
    expect(builders).toHaveLength(2);
    expect(JSON.parse(builders[1]!.summary!).rejection).toBe(
      'Not quite.\n\nSlugs.txt:1, at `attempt 1`\nCount higher.',
    );
    expect(repository.git('rev-parse', `${branch}^`)).toBe(persons);
    expect(repository.filesAt(branch)).toEqual(['PULL_REQUEST_TEMPLATE.md', 'Slugs.txt', 'by-hand.txt']);
    expect(pulls).toHaveLength(1);
    expect(pulls[0]!.body).not.toContain('Not delivered');
    expect(pulls[0]!.body).toMatch(/^- \[x\] Tested\n.*Deploy after Monday\.$/s);
    expect(pulls[0]!.body).not.toContain(`**Commit:** \`${commit}\``);
    const statusOf = (commit: string) => repository.statuses.findLast(({ sha }) => sha === commit)?.state;
    await expect.poll(() => [commit, persons, second.commit!].map(statusOf)).toEqual(['failure', undefined, 'success']);

    // GitHub's merge queue asks for the status again, on commits of its own.
    for (const [sha, files] of [
      ['a'.repeat(40), second.commit],
      ['b'.repeat(40), persons],
    ])
      await github.send(
        origin,
        'merge_group',
        queued(repository, pulls[0]!, sha, repository.git('rev-parse', `${files}^{tree}`)),
      );
    expect(['a', 'b'].map((digit) => statusOf(digit.repeat(40)))).toEqual(['success', 'failure']);
    expect(pulls[0]!.body).toContain(`**Commit:** \`${second.delivery!.commit}\``);

    // Late events about the person's commit, or about one that they replaced, say nothing of the second delivery.
    repository.git('branch', 'replaced', commit);
    const replaced = repository.commit('replaced', { 'by-hand.txt': 'A first try.\n' });
    for (const sha of [persons, replaced]) {
      const late = { ...pulls[0]!, sha };
      await github.send(origin, 'pull_request_review', reviewed(repository, late, { ...review, id: 2 }));
      await github.send(origin, 'pull_request', closed(repository, late, 'writer', true));
    }
    expect(await host.client.story(first.id)).toMatchObject({ awaitsAcceptance: true, commit: second.commit });

    pulls[0]!.sha = repository.commit(branch, { 'by-hand.txt': 'Mine again.\n' });
    await github.send(origin, 'pull_request_review', reviewed(repository, pulls[0]!, { ...review, id: 3 }));
    await until(first.id, ({ delivery }) => delivery?.commit !== second.commit);

    // The person replaces the third delivery with an amended commit and merges that, and GitHub deletes the branch.
    repository.git('branch', 'amended', `${branch}^`);
    pulls[0]!.sha = repository.commit('amended', { 'Slugs.txt': 'Amended.\n' });
    repository.git('branch', '-D', branch);
    await github.send(origin, 'pull_request', closed(repository, pulls[0]!, 'writer', true));
    expect((await until(first.id)).status).toBe('DONE');
    await expect.poll(() => comments[0]?.body).toContain('Tribunal: Accepted');
    expect(comments).toMatchObject([7, 100, 100].map((on) => ({ on, by: 'tribunal[bot]' })));

    const minted = [...github.grants.values()].filter(({ login }) => login === 'tribunal[bot]');
    expect(minted.every(({ repositories }) => repositories?.join() === 'origin')).toBe(true);
    expect(minted.filter(({ permissions }) => permissions.contents === 'write')).toHaveLength(3);
  });

  test('a story is refused where the app is not installed', async () => {
    const repository = Object.assign(github.addRepository(), { isInstalled: false });
    await expect(submit(repository)).rejects.toThrow(/The GitHub app has no access to .* install the app there/);
  });
});

describe('with a token', () => {
  signedIn('byToken');

  test("a pull request that already exists is adopted and keeps its title, and a fork's is left alone", async () => {
    const repository = github.addRepository();
    const story = await deliver(repository, {}, (head) => {
      const pull = { head, base: 'trunk', title: 'By hand', body: 'By hand', isOpen: true };
      repository.pulls.push({ ...pull, number: 1, fork: 999 });
      // It appears between our look and our request.
      github.once(/^POST .*\/pulls$/, () => void repository.pulls.push({ ...pull, number: 2 }));
    });
    expect(story.delivery?.pullRequest).toBe(`${repository.url}/pull/2`);
    expect(repository.pulls).toMatchObject([
      { body: 'By hand' },
      { title: 'By hand', body: expect.stringMatching(new RegExp(`^By hand\\n.*${story.delivery!.commit}`, 's')) },
    ]);
  });

  test("a receipt past GitHub's limit is shortened, and the name mentions and closes nothing", async () => {
    const repository = github.addRepository();
    const acceptanceCriteria = Array.from({ length: 100 }, (_, index) => `${index} ${'long '.repeat(200)}`);
    const story = await deliver(repository, { name: 'Fixes #1 for @all', acceptanceCriteria }, () => {});
    const { title, body } = repository.pulls[0]!;

    expect((await host.engine.receiptMarkdown(story.id)).length).toBeGreaterThan(65_536);
    expect(body).toContain(`\`tribunal receipt ${story.id}\` prints all of it`);
    expect(body).toContain('Accepted by ann');
    expect(title).toBe('Fixes\u200b #\u200b1 for @\u200ball');
    expect(repository.git('log', '-1', '--format=%s', story.delivery!.branch)).toBe(title);
  });

  test('a short rate limit is waited for within the run', async () => {
    const repository = github.addRepository();
    const story = await deliver(repository, {}, () => github.once(/^POST .*\/pulls$/, secondaryLimit(1)));
    expect(repository.pulls).toHaveLength(1);
    expect(story.tasks.at(-1)).toMatchObject({ role: 'delivery', state: 'COMPLETED', runs: [{ failure: null }] });
  });

  test('a long rate limit makes the delivery wait until it lifts', async () => {
    const repository = github.addRepository();
    const resetAt = Date.now() + 3_600_000;
    const story = await deliver(repository, {}, () => github.once(/^GET .*\/pulls$/, primaryLimit(resetAt)));
    const { waiting } = story.tasks.at(-1)!;
    expect(story).toMatchObject({ delivery: null, holds: [] });
    expect(waiting?.reason).toContain("GitHub's rate limit");
    expect(Date.parse(waiting!.until)).toBeGreaterThanOrEqual(resetAt);

    await host.engine.as('ann').story(story.id).retry({});
    expect((await until(story.id)).delivery?.pullRequest).toBe(`${repository.url}/pull/100`);
  });

  test('a token that may not open pull requests holds the story, which is not shown as delivered', async () => {
    const denial = () =>
      Response.json({ message: 'Resource not accessible by personal access token' }, { status: 403 });
    const story = await deliver(github.addRepository(), {}, () => github.once(/^POST .*\/pulls$/, denial));
    expect(story.delivery).toBeNull();
    expect(story.holds[0]?.message).toMatch(
      /is pushed, but .* not accessible.*\nLet the token or app write pull requests/,
    );
  });

  test.each([
    ['a commit of the default branch', (repository: Hosted) => repository.base, ['trunk']],
    ['a commit that the default branch lacks', (repository: Hosted) => repository.commit('side', { side: '' }), []],
  ])('a base that is %s gets a pull request only if it would hold nothing unreviewed', async (_, baseOf, bases) => {
    const repository = github.addRepository();
    const story = await deliver(repository, { base: baseOf(repository) }, () => {});
    expect(story.awaitsAcceptance).toBe(true);
    expect(repository.pulls.map(({ base }) => base)).toEqual(bases);
  });

  test('a base branch that was deleted gives way to the default branch', async () => {
    const repository = github.addRepository();
    repository.git('branch', 'release', 'trunk');
    await deliver(repository, { base: 'release' }, () => repository.git('branch', '-D', 'release'));
    expect(repository.pulls).toMatchObject([{ base: 'trunk' }]);
  });

  test('work that the base already holds is delivered with no pull request', async () => {
    const repository = github.addRepository();
    const story = await deliver(repository, {}, (branch) =>
      github.once(/^POST .*\/pulls$/, () => void repository.git('branch', '--force', 'trunk', branch)),
    );
    expect(story).toMatchObject({ awaitsAcceptance: true, delivery: { pullRequest: null } });
  });

  test('a local repository gets only the branch, and GitHub gets no request', async () => {
    const repository = github.addRepository();
    const story = await deliver(repository, { repository: repository.bare }, () => {});
    expect(repository.branches()).toContain(story.delivery!.branch);
    expect(github.requests.join()).not.toContain(new URL(repository.url).pathname);
  });
});

describe('a landing', () => {
  signedIn('byApp');

  async function delivered(rules: BranchRules = {}) {
    const repository = Object.assign(github.addRepository(), { rules });
    const { id, commit } = await until((await submit(repository)).id);
    const pull = Object.assign(repository.pulls[0]!, { sha: commit! });
    const person = host.engine.as('ann').story(id);
    const rest = () => until(id, ({ active, tasks }) => !active || tasks.at(-1)?.waiting);
    async function say(body: string) {
      const comment = { id: repository.id * 100 + repository.comments.length, on: 100, by: 'writer', body, edits: 0 };
      repository.comments.push(comment);
      await github.send(origin, 'issue_comment', commented(repository, { ...pull, isPull: true }, comment));
      return rest();
    }
    return { id, repository, pull, person, say, rest, retry: () => person.retry({}).then(rest) };
  }

  test('follows an update, waits for the rules of the branch, and merges the verified tree by an allowed method', async () => {
    const { repository, pull, say, retry } = await delivered({
      methods: ['merge', 'squash'],
      isLinear: true,
      required: ['tribunal', 'ci'],
      needsApproval: true,
    });
    const tip = repository.commit('trunk', { 'other.txt': 'Other.\n' });
    const { commit } = await say('/tribunal update');
    expect(repository.git('rev-parse', `${pull.head}^1`)).toBe(tip);

    expect((await say('/tribunal land')).holds).toMatchObject([
      { message: expect.stringContaining('needs an approving review') },
    ]);
    pull.isApproved = true;
    expect((await say('/tribunal land')).tasks.at(-1)?.waiting?.reason).toContain('a rule of the branch is not met');
    expect(repository.git('rev-parse', 'trunk')).toBe(tip);

    repository.statuses.push({ sha: commit!, context: 'ci', state: 'success', description: '' });
    expect(await retry()).toMatchObject({
      status: 'DONE',
      landed: { commit: pull.mergeCommit, isVerifiedTree: true, isByHand: false },
    });
    expect(repository.git('log', '-1', '--format=%s %P', 'trunk')).toBe(`squash ${tip}`);
  });

  test('is not recorded on the word of the merge, and says so if the target moved under it', async () => {
    const { id, repository, say } = await delivered();
    github.once(/^PUT .*\/merge$/, () => Response.json({ merged: true, sha: 'f'.repeat(40) }));
    github.once(/^PUT .*\/merge$/, () => void repository.commit('trunk', { 'other.txt': 'Other.\n' }));
    const { landed, tasks } = await say('/tribunal land');
    expect(tasks.find(({ role }) => role === 'landing')?.runs).toMatchObject([
      { failure: { kind: 'crash' } },
      { failure: null },
    ]);
    expect(landed).toMatchObject({ commit: repository.git('rev-parse', 'trunk'), isVerifiedTree: false });
    expect(await host.engine.receiptMarkdown(id)).toContain(landed!.commit.slice(0, 12));
  });

  test("joins GitHub's merge queue, stays in it while the target moves, and leaves it when the story is sent back", async () => {
    const { id, repository, pull, person, say, rest, retry } = await delivered({ hasQueue: true });
    await say('/tribunal land');
    expect(pull.isQueued).toBe(true);
    await person.reject({ reason: 'Wait.' });
    await expect.poll(() => pull.isQueued).toBe(false);

    const { commit } = await rest();
    await say('/tribunal land');
    pull.isQueued = false;
    expect((await retry()).holds).toMatchObject([{ message: expect.stringContaining('taken out of') }]);
    await say('/tribunal land');
    repository.commit('trunk', { 'other.txt': 'Other.\n' });
    expect(await retry()).toMatchObject({ commit, landed: null });

    repository.merge(pull, 'squash', 'github-merge-queue[bot]');
    await github.send(origin, 'pull_request', closed(repository, pull, 'github-merge-queue[bot]', true));
    expect(await until(id)).toMatchObject({
      status: 'DONE',
      landed: { commit: pull.mergeCommit, isVerifiedTree: false },
    });
  });

  test('by hand is read back after the story was accepted, and from the branch that it was moved to', async () => {
    const { id, repository, pull, person } = await delivered();
    await person.accept({});
    repository.git('branch', 'release', 'trunk');
    repository.commit('release', { 'other.txt': 'Other.\n' });
    pull.base = 'release';
    repository.merge(pull, 'squash', 'writer');
    await host.catchUp();
    expect((await until(id)).waivers).toMatchObject([{ message: expect.stringContaining('by hand into release') }]);
  });

  test('takes a request for a fix that no server has read, and the work before an update is sent back too', async () => {
    const { id, repository, say } = await delivered();
    repository.commit('trunk', { 'other.txt': 'Other.\n' });
    await say('/tribunal update');
    repository.comments.push({
      id: repository.id * 100 + 99,
      on: 100,
      by: 'writer',
      body: '/tribunal fix No.',
      edits: 0,
    });
    await host.catchUpOn(id);
    const verdicts = await host.engine.commitVerdicts(id);
    expect(verdicts.slice(0, 2).map(({ text }) => text)).toEqual(['Sent back', 'Sent back']);
    await until(id);
  });

  test('by hand is recorded with the commits that people added', async () => {
    const { id, repository, pull } = await delivered();
    const commit = pull.sha;
    const added = repository.commit(pull.head, { 'by-hand.txt': 'Mine.\n' });
    repository.merge(pull, 'squash', 'writer');
    await host.catchUp();
    expect(await until(id)).toMatchObject({ status: 'DONE', landed: { isVerifiedTree: false, isByHand: true } });
    expect(await host.engine.receiptMarkdown(id)).toContain(added.slice(0, 12));
    expect((await until(id)).waivers).toMatchObject([{ kind: 'merge' }]);
    expect(await host.engine.commitVerdicts(id)).toMatchObject([{ commit, state: 'success' }]);
  });
});
