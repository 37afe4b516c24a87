import { describe, expect, test } from 'vitest';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { succeed } from '../story/results.ts';
import { minute, useAssembly, useDeployment } from './deployment.ts';
import { endsWith, never, type StartContainer, scriptedRunner } from './rehearsal/containers.ts';
import { spotInterruption } from './rehearsal/ecs.ts';
import { canRehearse } from './rehearsal/emulators.ts';
import { type Answer, json } from './rehearsal/http.ts';
import { failure } from './rehearsal/services.ts';

describe.skipIf(!canRehearse)('runs on Fargate', () => {
  const aws = useDeployment(useAssembly({ aws: { spot: true } }));

  const failures = ({ tasks }: StoryView) => tasks[0]!.runs.map(({ failure }) => failure?.kind);
  const firstRun = (storyId: string) => `${storyId}-0-1_1`;
  const requestsFor = (runId: string) =>
    aws.callsTo('RunTask').flatMap(({ input }) => (input.startedBy === runId ? input : []));
  const providerOf = (request: any) => request.capacityProviderStrategy[0].capacityProvider;

  /** The next container is this one, and those after it succeed. */
  function once(container: StartContainer) {
    aws.ecs.startContainer = (environment) => {
      aws.ecs.startContainer = scriptedRunner();
      return container(environment);
    };
  }

  async function hanging() {
    once(scriptedRunner(never));
    const { id, tasks } = await aws.claimed(await aws.submit());
    await aws.settle();
    return { id, runId: tasks[0]!.runs[0]!.id };
  }

  test('when Spot has no capacity, the run starts on demand under another token', async () => {
    aws.ecs.refuse = (request) =>
      providerOf(request) === 'FARGATE_SPOT' ? 'Capacity is unavailable at this time.' : undefined;
    const story = await aws.run();

    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', [undefined]]);
    const requests = requestsFor(firstRun(story.id));
    expect(requests.map(providerOf)).toEqual(['FARGATE_SPOT', 'FARGATE']);
    expect(requests[0].clientToken).not.toBe(requests[1].clientToken);
  });

  test('a full quota inside a 200 is waited out with new tokens, and uses up no retry', async () => {
    aws.ecs.refuse = () => "You've reached the limit on the number of vCPUs you can run concurrently";
    const id = await aws.submit();
    await aws.after(minute);
    await aws.after(minute);
    expect(await aws.client.story(id)).toMatchObject({ holds: [], active: true });

    aws.ecs.refuse = () => undefined;
    await aws.after(2 * minute);
    const story = await aws.atRest(id);
    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', ['capacity', 'capacity', 'capacity', undefined]]);
    const tokens = story.tasks[0]!.runs.flatMap(({ id }) => requestsFor(id)).map(({ clientToken }) => clientToken);
    expect(new Set(tokens).size).toBe(7);
  });

  test('after responses are lost, the same request is sent again and one container starts', async () => {
    aws.mishaps.chances['answer lost'] = 1;
    const stopped = Promise.withResolvers<{ exitCode: number }>();
    once(() => ({ kill: () => stopped.resolve({ exitCode: 137 }), exited: stopped.promise }));
    const id = await aws.submit();
    await aws.settle();
    aws.mishaps.chances['answer lost'] = 0;
    aws.services.intercept = async ({ operation }, pass) => (operation === 'ListTasks' ? json(200, {}) : pass());
    await aws.after(0);

    const requests = requestsFor(firstRun(id));
    expect(aws.callsTo('RunTask').at(-1)).toMatchObject({ caller: 'sweep', input: requests[0] });
    expect(new Set(requests.map((request) => JSON.stringify(request))).size).toBe(1);
    expect(aws.ecs.of(firstRun(id))).toHaveLength(1);

    aws.services.intercept = undefined;
    stopped.resolve({ exitCode: 1 });
    expect((await aws.atRest(id)).status).toBe('REVIEW_READY');
  });

  test('a token that was used with other parameters adopts the task that it started', async () => {
    aws.services.intercept = async (call, pass) => {
      const earlier = { ...call, input: { ...call.input, group: 'before the last deployment' } };
      if (call.operation === 'RunTask') await aws.ecs.answer(earlier);
      return pass();
    };
    const story = await aws.run();
    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', [undefined]]);
    expect(aws.ecs.of(firstRun(story.id))).toHaveLength(1);
  });

  const unplaced = (reason: string) => json(200, { tasks: [], failures: [{ reason }] });
  const refuseWith = (answer: Answer) => {
    aws.services.intercept = async ({ operation }, pass) => (operation === 'RunTask' ? answer : pass());
  };

  test.each([
    ['InvalidParameterException', 'The subnet does not exist.'],
    ['AccessDeniedException', 'User: dispatch is not authorized to perform: ecs:RunTask on resource: arn:aws:ecs'],
    ['ClientException', 'Not authorized to perform: iam:PassRole on resource: arn:aws:iam'],
    ['BlockedException', 'Your account is currently blocked.'],
    ['failures', 'The requested CPU configuration is above your limit.'],
  ])('%s with "%s" holds the story at once, with the reason', async (type, reason) => {
    refuseWith(type === 'failures' ? unplaced(reason) : failure(type, reason));
    const story = await aws.run();
    expect(failures(story)).toEqual(['unusable']);
    expect(story.holds[0]!.message).toContain(reason);
  });

  test.each([
    ['InvalidParameterException', 'Tasks provisioning capacity limit exceeded.'],
    ['ClientException', 'You’ve reached the limit on the number of tasks you can run concurrently'],
    ['failures', 'RESOURCE:ENI'],
    ['failures', 'A wording of tomorrow.'],
  ])('%s with "%s" is waited out', async (type, reason) => {
    refuseWith(type === 'failures' ? unplaced(reason) : failure(type, reason));
    const story = await aws.until(await aws.submit(), (story) => failures(story)[0]);
    expect([failures(story), story.holds]).toEqual([['capacity'], []]);
  });

  test('a container that cannot start without a free IP address is waited out', async () => {
    once(endsWith({ stopCode: 'TaskFailedToStart', stoppedReason: 'EC2 error: InsufficientFreeAddressesInSubnet' }));
    expect(failures(await aws.until(await aws.submit(), (story) => failures(story)[0]))).toEqual(['capacity']);
  });

  test.each([
    [
      { stopCode: 'TaskFailedToStart', stoppedReason: 'CannotPullContainerError: not found' },
      'CannotPullContainerError',
    ],
    [{ stopCode: 'TaskFailedToStart', stoppedReason: 'Denied ecr:GetAuthorizationToken on resource: *' }, 'Denied ecr'],
    [{ exitCode: 1 }, '#logsV2:log-groups/log-group/TribunalRunnerLogs'],
    [{ exitCode: 137, reason: 'OutOfMemoryError: Container killed due to memory usage' }, 'Raise aws.memoryGb'],
  ])('a container that keeps ending with %o is retried, and then held with the cause', async (exit, cause) => {
    aws.ecs.startContainer = endsWith(exit);
    const story = await aws.run();
    expect(failures(story)).toEqual(['crash', 'crash']);
    expect(story.holds).toMatchObject([{ kind: 'failed', message: expect.stringContaining(cause) }]);
  });

  test.each([
    'Timeout waiting for network interface provisioning to complete.',
    'InternalError: failed to create container model',
    'ContainerRuntimeTimeoutError: Could not transition to running; timed out after waiting 1m',
  ])('a start that fails with "%s" uses up no retry', async (stoppedReason) => {
    once(endsWith({ stopCode: 'TaskFailedToStart', stoppedReason }));
    const story = await aws.run({ policy: { retry: { maxAttempts: 1 } } });
    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', ['lost', undefined]]);
  });

  test('a short retry delay ends with no sweep', async () => {
    aws.services.hasTimers = true;
    once(endsWith({ exitCode: 1 }));
    const story = await aws.run({ policy: { retry: { maxAttempts: 2, delaySeconds: 1 } } });
    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', ['crash', undefined]]);
  });

  test('a notification that hangs holds up no story', async () => {
    const answered = Promise.withResolvers<void>();
    aws.services.intercept = (call, pass) => (call.service === 'sns' ? answered.promise.then(pass) : pass());
    const before = aws.callsTo('Publish').length;
    await aws.run();
    await expect.poll(() => aws.callsTo('Publish').length).toBeGreaterThan(before);
    expect((await aws.run()).status).toBe('REVIEW_READY');
    expect(new Set(aws.callsTo('Publish').map(({ caller }) => caller))).toEqual(new Set(['notify']));
    answered.resolve();
  });

  test('a zone that lacks the architecture uses up no retry', async () => {
    const reasons = Array(2).fill('The required capabilities cannot be supported on requested platform');
    aws.ecs.refuse = () => reasons.pop();
    const story = await aws.run({ policy: { retry: { maxAttempts: 1 } } });
    expect([story.status, failures(story)]).toEqual(['REVIEW_READY', ['lost', undefined]]);
  });

  test('a task that ECS shows as DELETED frees its slot', async () => {
    const { id, runId } = await hanging();
    aws.mishaps.chances['event dropped'] = 1;
    const [running] = aws.ecs.of(runId);
    running!.stop(spotInterruption);
    await running!.stopped;
    running!.task.lastStatus = 'DELETED';
    await aws.after(0);
    expect(failures(await aws.atRest(id))).toEqual(['lost', undefined]);
  });

  test.each([spotInterruption, { stopCode: 'OneOfTomorrow', stoppedReason: 'Who knows.' }])(
    'a container that is stopped with $stopCode is lost, and its run starts again',
    async (ending) => {
      const { id, runId } = await hanging();
      aws.ecs.of(runId)[0]!.stop(ending);
      const story = await aws.atRest(id);
      expect([story.status, failures(story)]).toEqual(['REVIEW_READY', ['lost', undefined]]);
    },
  );

  test('a duplicate exits 0 without ending the run, even while ECS shows only the duplicate', async () => {
    const finish = Promise.withResolvers<void>();
    once(scriptedRunner((runSpec, runId) => finish.promise.then(() => succeed(runSpec, runId))));
    const { id } = await aws.claimed(await aws.submit());
    await aws.settle();
    const [request] = requestsFor(firstRun(id));
    const [first] = aws.ecs.of(firstRun(id));
    await aws.ecs.answer({ ...aws.callsTo('RunTask')[0]!, input: { ...request, clientToken: 'again' } });
    first!.isSeen = false;
    await aws.ecs.of(firstRun(id))[1]!.stopped;
    await aws.after(minute);

    expect(aws.ecs.of(firstRun(id))[1]!.task.containers).toMatchObject([{ exitCode: 0 }]);
    finish.resolve();
    expect(failures(await aws.atRest(id))).toEqual([undefined]);
  });

  test('a run that a duplicate has claimed stays open while ECS does not list that task', async () => {
    once(endsWith({ exitCode: 0 }));
    const id = await aws.submit();
    await expect.poll(() => aws.ecs.of(firstRun(id))[0]?.task.lastStatus, { timeout: 20_000 }).toBe('STOPPED');
    await aws.settle();
    once(scriptedRunner(never));
    const [request] = requestsFor(firstRun(id));
    await aws.ecs.answer({ ...aws.callsTo('RunTask')[0]!, input: { ...request, clientToken: 'duplicate' } });
    await aws.claimed(id);
    const claimant = aws.ecs.of(firstRun(id))[1]!;
    claimant.isSeen = false;
    await aws.client.update(id, { spec: 'Something else.' });
    await aws.after(minute);
    expect(failures(await aws.client.story(id))).toEqual([undefined]);

    claimant.isSeen = true;
    await aws.after(minute);
    expect(failures(await aws.atRest(id))).toEqual(['interrupted', undefined]);
  });

  test('the sweep makes up for a lost event, and says how the container ended', async () => {
    const { id, runId } = await hanging();
    aws.mishaps.chances['event dropped'] = 1;
    aws.ecs.of(runId)[0]!.stop(spotInterruption);
    await aws.after(0);
    expect((await aws.atRest(id)).tasks[0]!.runs[0]!.failure!.message).toContain('Spot Task was interrupted');
  });

  test('a task that ECS does not know is alive for five minutes, and then lost', async () => {
    const { id, runId } = await hanging();
    const [running] = aws.ecs.of(runId);
    running!.isSeen = false;
    await aws.after(4 * minute);
    expect(failures(await aws.client.story(id))).toEqual([undefined]);
    await aws.after(2 * minute);
    expect(failures(await aws.atRest(id))).toEqual(['lost', undefined]);
    running!.stop(spotInterruption);
  });

  test('cancelling stops the container, and its end frees the slot', async () => {
    const { id, runId } = await hanging();
    await aws.client.cancel(id);
    await aws.atRest(id);
    expect(aws.ecs.of(runId)[0]!.task).toMatchObject({ lastStatus: 'STOPPED', stopCode: 'UserInitiated' });
  });

  test('an overdue run is stopped by the sweep, and counts as a timeout', async () => {
    const { id, runId } = await hanging();
    aws.mishaps.chances['event dropped'] = 1;
    await aws.after(120 * minute);
    expect(aws.ecs.of(runId)[0]!.task.stopCode).toBe('UserInitiated');
    // The run stays open while its container saves the work, so it takes a later sweep to see that it has stopped.
    await aws.after(minute);
    expect(failures(await aws.atRest(id))).toEqual(['timeout', undefined]);
  });

  test('no launch token reaches reap or a log', () => {
    const tokens = aws
      .callsTo('RunTask')
      .map(({ input }) => input.overrides.containerOverrides[0].environment[2].value);
    const seen = JSON.stringify([aws.lambdas.logs, aws.lambdas.invocations.filter(({ name }) => name === 'reap')]);
    expect(tokens[0]).toMatch(/^[0-9a-f]{64}$/);
    expect(tokens.filter((token) => seen.includes(token))).toEqual([]);
  });
});
