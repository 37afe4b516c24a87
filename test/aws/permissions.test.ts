import { describe, expect, onTestFinished, test } from 'vitest';
import { variables } from '../../functions/aws/lambda/layout.ts';
import { makeRepository } from '../scenarios/repository.ts';
import { succeed } from '../story/results.ts';
import { day, deploy, minute, useAssembly } from './deployment.ts';
import { endsWith, never, realRunner, scriptedRunner } from './rehearsal/containers.ts';
import { canRehearse } from './rehearsal/emulators.ts';
import { json, listen } from './rehearsal/http.ts';
import { failure } from './rehearsal/services.ts';
import type { Assembly } from './rehearsal/synthesise.ts';

/** Too large for a row, so whoever reads the story reads a blob. */
const spec = JSON.stringify({ padding: 'x'.repeat(70_000) });

describe.skipIf(!canRehearse)("the functions' grants and variables", () => {
  const assembly = useAssembly({
    notify: { webhookVariable: 'WEBHOOK' },
    // The grants that warm starts add are used in warm-start.test.ts.
    aws: { warmStart: false },
    agents: { claude: { command: `"${process.execPath}" agent.mjs` } },
  });

  test('are enough for each to do all of its work, and the work uses all but a known few', async () => {
    const webhook = await listen();
    onTestFinished(webhook.close);
    const posted: string[] = [];
    webhook.serve(async ({ body }) => json(200, posted.push(JSON.parse(String(body)).tribunal.event)), Boolean);
    const aws = await deploy(assembly, { secretValues: { WEBHOOK: webhook.origin } });
    onTestFinished(aws.close);
    const { client, ecs, mishaps } = aws;

    // Moved by wake-ups: a held story's files, a cancellation, and both ends of the intake queue.
    ecs.startContainer = realRunner(aws.scratch);
    const { id, tasks } = await aws.run({ key: 'first', spec, policy: { evaluators: [] } });
    await client.diff(tasks[0]!.id);
    await client.list();
    await client.checkUp({});
    await aws.send(aws.file({ key: 'first', spec }));
    await aws.send('refused');
    ecs.startContainer = scriptedRunner(never);
    await aws.send(aws.file({ key: 'second', spec }));
    await aws.settle();
    await aws.claimed('second');
    for (const story of ['second', id]) await aws.atRest((await client.cancel(story)).id);

    // A decision on a story that is being pushed first asks whether the landing's runner is alive.
    const push = Promise.withResolvers<void>();
    ecs.startContainer = scriptedRunner(async (runSpec, runId) => {
      if (runSpec.kind !== 'land') return succeed(runSpec, runId);
      await push.promise;
      const { commit } = runSpec.work;
      const merged = { commit, isVerifiedTree: true };
      return { report: '', target: { commit, tip: commit, behind: false, conflicts: [], merged } };
    });
    const landing = await aws.submit({ policy: { land: 'auto' } });
    await aws.until(landing, ({ tasks }) => tasks.find(({ role }) => role === 'landing')?.runs[0]?.startedAt);
    await expect(client.cancel(landing)).rejects.toThrow('is being pushed');
    push.resolve();
    await aws.atRest(landing);
    await aws.settle();
    ecs.startContainer = scriptedRunner(never);

    // Moved by the sweep alone, after advance has failed for good: a launch, a timeout, a crash and its hold.
    aws.services.intercept = async ({ caller, operation }, pass) =>
      caller === 'advance' && operation === 'Query' ? failure('ResourceNotFoundException', 'Not now.') : pass();
    const third = await aws.submit({ spec });
    await aws.settle();
    mishaps.chances['record dropped'] = 1;
    await aws.after(0);
    await aws.claimed(third);
    await aws.after(minute);
    ecs.startContainer = endsWith({ exitCode: 1 });
    for (const wait of [120, 1, 1]) await aws.after(wait * minute);
    expect((await client.story(third)).holds).toMatchObject([{ kind: 'failed' }]);
    expect((await client.list({ held: true })).stories).toMatchObject([{ id: third }]);
    expect((await client.prune(id)).bytes).toBeGreaterThan(0);

    await aws.emulators.s3.putObject({ Bucket: aws.Bucket, Key: `runs/${id}/late`, Body: 'bytes' });
    await aws.after(91 * day);

    expect(posted).toEqual(['held', 'refused', 'delivered', 'held']);
    expect(aws.takeComplaints().filter((complaint) => !String(complaint).includes('Not now.'))).toEqual([]);
    const unused = [...aws.iam.unused].filter(({ action }) => !action.startsWith('logs:'));
    expect(unused.map(({ caller, action }) => `${caller} ${action}`).sort()).toEqual(
      [
        // For a step that is too large for a row.
        ...['advance', 'dispatch', 'notify', 'reap', 'sweep'].map((name) => `${name} s3:PutObject`),
        // For a run that ECS refuses, or that is overdue, which containers.test.ts covers.
        ...['advance', 'dispatch', 'sweep'].map((name) => `${name} dynamodb:DeleteItem`),
        // The second grant to free a slot, for a DynamoDB that checks each item of a transaction with its own key.
        ...['api', 'advance', 'dispatch', 'reap', 'sweep'].map((name) => `${name} dynamodb:DeleteItem`),
        // For existing work in the intake queue, which the next test covers.
        ...['GetItem', 'BatchGetItem', 'Query', 'Query'].map((action) => `intake dynamodb:${action}`),
        // For an answer that is too large for a function, which large-answers.test.ts covers.
        ...['api s3:GetObject', 'api s3:PutObject'],
        // For Lambda itself: to find the stream, and to keep what it could not deliver.
        'advance dynamodb:ListStreams',
        'reap sqs:SendMessage',
        ...['advance', 'reap'].flatMap((name) => [`${name} sqs:GetQueueAttributes`, `${name} sqs:GetQueueUrl`]),
        // For an issue that is refused, which github.test.ts covers.
        'api sns:Publish',
        // For the catch-up with GitHub, which lists open stories and may refuse an issue.
        ...['sweep dynamodb:BatchGetItem', 'sweep secretsmanager:GetSecretValue', 'sweep sns:Publish'],
      ].sort(),
    );
  });

  test('let intake look for an earlier review of existing work, before and after the stories are indexed', async () => {
    const aws = await deploy(assembly);
    onTestFinished(aws.close);
    aws.ecs.startContainer = scriptedRunner(never);
    const made = makeRepository(aws.scratch);
    made.commit('work', { 'a.txt': 'one' });
    const existingWork = { repository: await aws.publish(made.bare), from: 'work' };
    for (const key of ['before', 'after']) {
      await aws.send(aws.file({ key, ...existingWork }));
      await aws.settle();
      expect(aws.takeComplaints()).toEqual([]);
      await aws.atRest((await aws.client.cancel(key)).id);
      for (const wait of [1, 15]) await aws.after(wait * minute);
    }
    expect(aws.callsTo('BatchGetItem').map(({ caller }) => caller)).toContain('intake');
  });

  async function complaintsWithout(remove: (resources: Assembly['template']['Resources']) => void) {
    const template = structuredClone(assembly.template);
    remove(template.Resources);
    const aws = await deploy({ ...assembly, template });
    onTestFinished(aws.close);
    await aws.submit();
    await aws.settle();
    return aws.takeComplaints().join('\n');
  }
  const named = (resources: Assembly['template']['Resources'], name: string) =>
    Object.entries(resources).find(([id]) => id.startsWith(`Tribunal${name}`))![1].Properties;

  test('without the grant to pass its roles, dispatch is denied', async () => {
    const complaints = await complaintsWithout((resources) => {
      const { PolicyDocument: policy } = named(resources, 'dispatchRoleDefaultPolicy');
      policy.Statement = policy.Statement.filter(({ Action }: any) => Action !== 'iam:PassRole');
    });
    expect(complaints).toContain('dispatch may not iam:PassRole');
  });

  test("without its queue's variable, advance says which it lacks", async () => {
    const complaints = await complaintsWithout((resources) => {
      delete named(resources, 'advanceFunction').Environment.Variables[variables.dispatchQueueUrl];
    });
    expect(complaints).toContain(`${variables.dispatchQueueUrl} is not set`);
  });
});
