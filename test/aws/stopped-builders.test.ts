import { describe, expect, test } from 'vitest';
import { agentCommand, makeRepository } from '../scenarios/repository.ts';
import { minute, useAssembly, useDeployment } from './deployment.ts';
import { realRunner } from './rehearsal/containers.ts';
import { canRehearse } from './rehearsal/emulators.ts';
import type { Question } from './rehearsal/http.ts';

describe.skipIf(!canRehearse)('a builder that is stopped on Fargate', () => {
  const aws = useDeployment(useAssembly({ agent: 'scripted', agents: { scripted: { command: agentCommand } } }));

  /** Keeps the matching requests to the API waiting, until they are released. */
  function hold(isMatch: (question: Question) => boolean) {
    const released = Promise.withResolvers<void>();
    let held = 0;
    aws.requests.hold = (question) => {
      if (!isMatch(question)) return undefined;
      held += 1;
      return released.promise;
    };
    return { release: released.resolve, untilReached: () => expect.poll(() => held).toBeGreaterThan(0) };
  }
  const isCall = (name: string) => (question: Question) => question.url.pathname.endsWith(`/${name}`);

  /** Submits a story whose first builder writes one.txt and then hangs. */
  async function submit() {
    aws.ecs.startContainer = realRunner(aws.scratch);
    const repository = makeRepository(aws.scratch);
    const spec = JSON.stringify({ 'builder root 1': { begins: ['one.txt'], hang: true } });
    const policy = { retry: { maxAttempts: 1 } };
    const id = await aws.submit({ spec, policy, repository: await aws.publish(repository.bare) });
    const runId = `${id}-0-1_1`;
    return {
      id,
      runId,
      async editOnceBegun() {
        await expect.poll(async () => (await aws.client.logs(`${id}-0-1`)).text).toContain('I am builder');
        await aws.client.update(id, { spec: '{}' });
      },
      async expectFilesKept() {
        const { tasks, delivery } = await aws.atRest(id);
        expect(tasks[0]!.runs.map(({ failure }) => failure?.kind)).toEqual(['interrupted', undefined]);
        expect(repository.filesAt(delivery!.branch)).toEqual(['one.txt', 'root.txt']);
      },
    };
  }

  async function startDuplicate(runId: string, changes = {}) {
    const call = aws.callsTo('RunTask').find(({ input }) => input.startedBy === runId)!;
    await aws.ecs.answer({ ...call, input: { ...call.input, clientToken: `again-${runId}`, ...changes } });
    return aws.ecs.of(runId).at(-1)!;
  }

  /** Stops the builder, and lets a sweep pass while its runner is saving. */
  async function expectKeptThroughSweep(story: Awaited<ReturnType<typeof submit>>) {
    const saving = hold(isCall('uploads'));
    await story.editOnceBegun();
    await saving.untilReached();
    await aws.triggers.tick();
    await aws.settle();
    saving.release();
    await story.expectFilesKept();
  }

  test('keeps its files if the stop comes while its runner is filling the cache', async () => {
    const caching = hold(({ method, url }) => method !== 'GET' && url.pathname.includes('/cache/'));
    const story = await submit();
    await story.editOnceBegun();
    await caching.untilReached();
    const saving = hold(isCall('uploads'));
    await saving.untilReached();
    caching.release();
    saving.release();
    await story.expectFilesKept();
  });

  test('keeps its files if ECS does not show its task while it saves, and no next run starts before that', async () => {
    const story = await submit();
    const finishing = hold(isCall('result'));
    await story.editOnceBegun();
    await finishing.untilReached();
    aws.ecs.of(story.runId)[0]!.isSeen = false;
    await aws.after(minute);
    expect((await aws.client.story(story.id)).tasks[0]!.runs).toHaveLength(1);
    finishing.release();
    await story.expectFilesKept();
  });

  test('keeps its files if the launch was not recorded, and a duplicate tried to claim the run after it', async () => {
    const claiming = hold(isCall('claim'));
    const story = await submit();
    await claiming.untilReached();
    await aws.settle();
    await aws.emulators.dynamo.deleteItem({ TableName: aws.TableName, Key: runRowKey(story.id, story.runId) });
    claiming.release();
    await aws.claimed(story.id);
    await (await startDuplicate(story.runId)).stopped;
    await expectKeptThroughSweep(story);
  });

  test('keeps its files if it runs in a standby that came too late to be adopted', async () => {
    const claiming = hold(isCall('claim'));
    const story = await submit();
    await claiming.untilReached();
    await aws.settle();
    const standbyClaiming = hold(isCall('claim'));
    const standby = await startDuplicate(story.runId, { group: 'standby' });
    await aws.emulators.dynamo.updateItem({
      TableName: aws.TableName,
      Key: runRowKey(story.id, story.runId),
      UpdateExpression: 'SET standby = :standby',
      ExpressionAttributeValues: { ':standby': { S: standby.task.taskArn! } },
    });
    standbyClaiming.release();
    await aws.claimed(story.id);
    claiming.release();
    await aws.ecs.of(story.runId)[0]!.stopped;
    await expectKeptThroughSweep(story);
  });
});

const runRowKey = (storyId: string, runId: string) => ({ pk: { S: storyId }, sk: { S: `run#${runId}` } });
