import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Client } from '../../shared/client/client.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { ConfigFile } from '../../shared/schemas/config/config.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { agentCommand, makeRepository } from './repository.ts';

export interface ScenarioHost {
  client: Client;
  /** Turns the path of a bare repository, somewhere under the temporary folder, into a `repository` that the host takes. */
  publish(path: string): Promise<string>;
  /** The runs whose containers the host killed on purpose, before their agents started. */
  killedRuns?: ReadonlySet<string>;
  close(): Promise<void>;
}

const config: ConfigFile = {
  agent: 'scripted',
  agents: { scripted: { command: agentCommand } },
  // One evaluator keeps most scenarios short. The first has the whole panel.
  defaults: { policy: { evaluators: ['correctness'], retry: { maxAttempts: 2, delaySeconds: 0 } } },
};

const subtask = (name: string, rest: object = {}) => ({ name, instructions: `Build ${name}.`, ...rest });
const builders = ({ tasks }: StoryView) => tasks.filter(({ role }) => role === 'builder');
const attempts = (story: StoryView) => builders(story).map(({ name, attempt, state }) => `${name} ${attempt} ${state}`);
const heard = (story: StoryView, name: string) =>
  JSON.parse(builders(story).findLast((task) => task.name === name)!.summary!);

/** What every host must do, through the API, with the real runner, real git and a scripted agent. */
export function describeScenarios(title: string, start: (config: ConfigFile) => Promise<ScenarioHost>) {
  describe(title, () => {
    let scratch: string;
    let host: ScenarioHost;
    let client: Client;

    beforeAll(async () => {
      scratch = mkdtempSync(join(tmpdir(), 'tribunal-scenarios-'));
      host = await start(config);
      client = host.client;
    });
    afterAll(async () => {
      await host?.close();
      rmSync(scratch, { recursive: true, force: true });
    });

    async function until(id: string, isReached: (story: StoryView) => boolean) {
      await expect.poll(async () => isReached(await client.story(id)), { timeout: 110_000, interval: 100 }).toBe(true);
      return client.story(id);
    }
    const atRest = ({ id }: StoryView) => until(id, ({ active }) => !active);

    async function submit(script: object, fields: Partial<StoryFile> = {}, repository = makeRepository(scratch)) {
      const file = {
        name: 'root',
        spec: JSON.stringify(script),
        repository: await host.publish(repository.bare),
        ...fields,
      };
      return { repository, file, submitted: await client.submit(file) };
    }
    async function run(...args: Parameters<typeof submit>) {
      const { repository, submitted } = await submit(...args);
      return { repository, story: await atRest(submitted) };
    }

    test('a story is built, passed by four evaluators and an arbiter, and delivered as one commit', async () => {
      const evaluators = ['requirements', 'correctness', 'security', 'quality'];
      const { repository, story } = await run({}, { checks: ['test -f root.txt'], policy: { evaluators } });

      expect(story).toMatchObject({ status: 'REVIEW_READY', holds: [], costUsd: 0.06, baseBranch: 'trunk' });
      expect(story.tasks.map(({ role, state }) => `${role} ${state}`)).toEqual(
        ['builder', ...evaluators, 'arbiter', 'delivery'].map((role) => `${role} COMPLETED`),
      );
      const { branch, commit } = story.delivery!;
      expect(repository.git('rev-list', `trunk..${branch}`)).toBe(commit);
      expect(repository.filesAt(branch)).toEqual(['root.txt']);

      const root = story.tasks[0]!;
      expect(await client.diff(root.id)).toContain('+attempt 1');
      expect((await client.changes(root.id, commit)).sinceBase.files).toMatchObject([{ path: 'root.txt', added: 1 }]);
      expect(await (await client.patch(root.id, commit)).text()).toBe(await client.diff(root.id));
      await expect(client.changes(root.id, repository.base)).rejects.toThrow('is now at');
      expect((await client.logs(root.id)).text).toContain('I am builder root 1.');
      expect(await (await client.bundle(root.id)).text()).toContain(commit);
      expect(await client.receipt(story.id)).toMatchObject({ commit, waivers: [] });
      const { events } = await client.events(story.id);
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
      expect(events.map(({ type }) => type)).toEqual(
        expect.arrayContaining(['eval_verdict', 'verdict_reported', 'arbitration_decided']),
      );
    });

    test('two stories land on one target at once, and the later one is updated first', async () => {
      const repository = makeRepository(scratch);
      const delivered = await Promise.all(['a', 'b'].map((name) => run({}, { name }, repository)));
      const asked = await Promise.all(delivered.map(({ story }) => client.land(story.id, { commit: story.commit! })));
      const landed = await Promise.all(asked.map(atRest));

      expect(landed.map((story) => `${story.status} ${builders(story).length}`).sort()).toEqual(['DONE 1', 'DONE 2']);
      expect(landed.map((story) => story.landed?.commit)).toContain(repository.git('rev-parse', 'trunk'));
      expect(repository.filesAt('trunk')).toEqual(['a.txt', 'b.txt']);
    });

    test('a rejected subtask is fixed, its sibling builds on the fix, and only the root moves the status', async () => {
      const { repository, story } = await run(
        { 'arbiter a 1': { reject: 'Off by one.' }, 'builder b 1': { needs: ['a.txt'] } },
        { tasks: [subtask('a'), subtask('b', { dependsOn: ['a'], checks: ['grep "attempt 2" a.txt'] })] },
      );

      expect(attempts(story)).toEqual(['root 1 COMPLETED', 'a 1 READY', 'b 1 COMPLETED', 'a 2 COMPLETED']);
      expect(heard(story, 'a').rejection).toBe('Off by one.');
      expect(repository.filesAt(story.delivery!.branch)).toEqual(['a.txt', 'b.txt', 'root.txt']);
      const { events } = await client.events(story.id);
      expect(events.flatMap((event) => (event.type === 'status_changed' ? event.status : []))).toEqual([
        'VALIDATING',
        'REVIEW_READY',
      ]);
    });

    test('a failed check pays no reviewer, the fix limit holds the story with nothing pushed, and a retry goes on', async () => {
      const { repository, story } = await run(
        {},
        { checks: ['grep "attempt 3" root.txt'], policy: { maxFixAttempts: 1 } },
      );
      expect(story.tasks.map(({ role }) => role)).toEqual(['builder', 'builder']);
      expect(story).toMatchObject({ status: 'NEEDS_FIX', delivery: null, holds: [{ kind: 'fix_limit' }] });
      expect(repository.branches()).toEqual(['trunk']);
      expect(
        (await atRest(await client.retry(story.id))).decisions.map(({ by, approved }) => `${by} ${approved}`),
      ).toEqual(['gate false', 'gate false', 'arbitration true']);
    });

    test('a builder asks and spawns, and then resolves the conflict between its subtasks', async () => {
      const spawn = (name: string) => ({ tool: 'spawn_subtask', ...subtask(name) });
      const { repository, story } = await run({
        'builder root 1': {
          write: { 'kept.txt': 'kept\n' },
          calls: [spawn('x'), spawn('y'), { tool: 'ask_user', question: 'Which?' }],
        },
        'builder x 1': { needs: ['kept.txt'], write: { 'both.txt': 'x\n' } },
        'builder y 1': { write: { 'both.txt': 'y\n' } },
        'builder root 1 resumed': { write: { 'both.txt': 'x and y\n' } },
      });
      expect(story.holds).toMatchObject([{ kind: 'question', message: 'Which?' }]);

      const done = await atRest(await client.answer(story.holds[0]!.taskId, { answer: 'Both.' }));
      expect(heard(done, 'root')).toMatchObject({ answers: [{ answer: 'Both.' }], conflicts: ['both.txt'] });
      expect(repository.filesAt(done.delivery!.branch)).toEqual(['both.txt', 'kept.txt']);
      expect(repository.git('show', `${done.delivery!.branch}:both.txt`)).toBe('x and y');
    });

    test("a person's rejection keeps their own commit, and their acceptance brings the retro", async () => {
      const lesson = { lesson: 'Run the linter.', setting: 'defaults.checks', evidence: 'Attempt 1.' };
      const { repository, story } = await run({ 'retro root 2': { calls: [{ tool: 'propose_lesson', ...lesson }] } });
      const { branch } = story.delivery!;
      const theirs = repository.commit(branch, { 'theirs.txt': 'theirs\n' });

      const fixed = await atRest(await client.reject(story.id, { reason: 'Once more.' }));
      expect(repository.git('rev-parse', branch, `${branch}~1`).split('\n')).toEqual([fixed.delivery!.commit, theirs]);
      expect(repository.filesAt(branch)).toEqual(['root.txt', 'theirs.txt']);
      expect(await atRest(await client.accept(story.id))).toMatchObject({ status: 'DONE', lessons: [lesson] });
      expect((await client.lessons({ repository: story.repository })).lessons).toMatchObject([lesson]);
    });

    test('an arbiter that gives no verdict approves nothing, and a person may then decide', async () => {
      const { story } = await run({ 'arbiter root 1': { calls: [] } });
      expect(story).toMatchObject({ status: 'VALIDATING', decisions: [], holds: [{ kind: 'no_verdict' }] });

      const decided = await atRest(await client.accept(story.tasks[0]!.id));
      expect(decided.decisions).toMatchObject([{ by: 'person', person: expect.any(String), approved: true }]);
      expect((await client.receipt(story.id)).waivers).toMatchObject([{ kind: 'person' }]);
    });

    test('a spent budget holds the story until it is raised', async () => {
      const { story } = await run({ 'builder root 1': { costUsd: 2 } }, { policy: { budgetUsd: 1 } });
      expect(story).toMatchObject({ costUsd: 2, holds: [{ kind: 'budget' }] });
      expect((await atRest(await client.retry(story.id, { budgetUsd: 3 }))).delivery).not.toBeNull();
    });

    test('an agent that keeps failing is retried, then held', async () => {
      const { story } = await run({ 'builder root 1': { exit: 7 } });
      expect(story.tasks[0]!.runs.filter(({ failure }) => failure?.kind === 'crash')).toHaveLength(2);
      expect(story.holds).toMatchObject([{ kind: 'failed' }]);
    });

    test('cancelling stops a running agent, and the same key is the same story', async () => {
      const key = 'ticket 7/b';
      const { file, submitted } = await submit({ 'builder root 1': { hang: true } }, { key });
      expect((await client.submit(file)).id).toBe(submitted.id);
      await until(key, ({ tasks }) => Boolean(tasks[0]!.runs.at(-1)?.startedAt));

      const story = await atRest(await client.cancel(key));
      expect([story.status, attempts(story)]).toEqual(['CANCELLED', ['root 1 CANCELLED']]);
      await expect(client.accept(key)).rejects.toMatchObject({ code: 'conflict' });
      await expect
        .poll(async () => (await client.list({ status: 'CANCELLED' })).stories.map(({ id }) => id))
        .toContain(story.id);
    });

    test('an edit and then a note each stop the builder, which keeps its files and uses up no retry', async () => {
      const policy = { retry: { maxAttempts: 1 } };
      const { repository, submitted } = await submit(
        { 'builder root 1': { begins: ['one.txt'], hang: true } },
        { policy },
      );
      const { id } = submitted;
      const survivingRuns = ({ tasks }: StoryView) => tasks[0]!.runs.filter((run) => !host.killedRuns?.has(run.id));
      const untilBegun = async (count: number) => {
        const hasBegun = async () => {
          const { runId, text } = await client.logs(submitted.tasks[0]!.id);
          return text.includes('I am builder') && runId === survivingRuns(await client.story(id))[count - 1]?.id;
        };
        await expect.poll(hasBegun, { timeout: 110_000, interval: 100 }).toBe(true);
      };
      await untilBegun(1);
      await client.update(id, { spec: JSON.stringify({ 'builder root 1': { begins: ['two.txt'], hang: true } }) });
      await untilBegun(2);
      const note = { text: 'Finish it.', now: true };
      await client.tell(id, note);

      const story = await atRest(await client.tell(id, note));
      expect(survivingRuns(story).map(({ failure }) => failure?.kind)).toEqual([
        'interrupted',
        'interrupted',
        undefined,
      ]);
      expect(heard(story, 'root').answers).toMatchObject([{ answer: 'Finish it.' }]);
      expect(repository.filesAt(story.delivery!.branch)).toEqual(['one.txt', 'root.txt', 'two.txt']);
      expect((await client.receipt(id)).notes).toMatchObject([{ text: 'Finish it.', wasReviewed: true }]);
    });

    test('at the fix limit, a later subtask is replaced, and a note for the held one lets the story go on', async () => {
      const later = (name: string) => subtask(name, { dependsOn: ['a'] });
      const { repository, story } = await run(
        { 'arbiter a 1': { reject: 'Off by one.' } },
        { tasks: [subtask('a'), later('b')], policy: { maxFixAttempts: 0 } },
      );
      await client.update(story.id, { revision: 1, tasks: [subtask('a'), later('c')] });
      const done = await atRest(await client.tell(story.holds[0]!.taskId, { text: 'Count from zero.' }));

      expect(heard(done, 'a').answers).toMatchObject([{ answer: 'Count from zero.' }]);
      expect(repository.filesAt(done.delivery!.branch)).toEqual(['a.txt', 'c.txt', 'root.txt']);
      expect(done.headline.text).toBe('Verified');
    });

    test('existing work is reviewed from its merge base, with no builder run and nothing pushed', async () => {
      const repository = makeRepository(scratch);
      const theirs = repository.commit('feature', { 'feature.txt': 'feature\n' });
      repository.commit('trunk', { 'later.txt': 'later\n' });
      const { story } = await run({}, { from: 'feature', deliver: false }, repository);

      expect(story).toMatchObject({ status: 'REVIEW_READY', delivery: null });
      expect(story.tasks[0]).toMatchObject({ state: 'COMPLETED', commit: theirs, costUsd: 0 });
      expect(await client.diff(story.tasks[0]!.id)).not.toContain('later.txt');
      expect(repository.branches()).toEqual(['feature', 'trunk']);
    });

    test('a plan reads the repository, closes by itself with a story, and is revised with an answer', async () => {
      const repository = makeRepository(scratch);
      repository.commit('trunk', { 'read-me.txt': 'Read me.\n' });
      const story = { name: 'root', spec: 'Build it.', acceptanceCriteria: ['It is built.'] };
      const question = { tool: 'ask_user', question: 'Which way?' };
      const text = JSON.stringify({
        planner: { needs: ['read-me.txt'], calls: [question, { tool: 'propose_story', story }] },
        'planner revising': { calls: [{ tool: 'propose_story', story }] },
      });
      const plan = await atRest(await client.plan({ text, repository: await host.publish(repository.bare) }));

      expect(plan).toMatchObject({ status: 'DONE', isPlan: true, held: false, costUsd: 0.01, runs: 1 });
      expect((await client.planResult(plan.id)).yaml).toContain('- Which way?');
      const revised = await atRest(await client.answerPlan(plan.id, { answers: ['That way.'] }));
      expect(revised.tasks[0]!.summary).toContain('That way.');
      expect(await client.planResult(revised.id)).toMatchObject({ story, openPoints: [] });
      expect(repository.branches()).toEqual(['trunk']);
    });

    test('a story with an unknown base is refused, and nothing is stored', async () => {
      await expect(submit({}, { key: 'refused', base: 'nowhere' })).rejects.toMatchObject({
        code: 'invalid',
        message: expect.stringContaining('nowhere'),
      });
      await expect(client.story('refused')).rejects.toMatchObject({ code: 'not_found' });
    });
  });
}
