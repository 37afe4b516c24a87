import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import * as sdk from '@aws-sdk/client-ecs';
import { mockClient } from 'aws-sdk-client-mock';
import type { Container, StartContainer } from './containers.ts';
import { clientOptions } from './emulators.ts';
import { type Answer, json } from './http.ts';
import type { Call } from './iam.ts';
import type { Mishaps } from './mishaps.ts';
import { type Principal, sessionOf } from './principals.ts';
import { arn, type Stack } from './stack.ts';
import { tokenBucket } from './token-bucket.ts';

export interface Ending {
  stopCode: string;
  stoppedReason: string;
}

export const spotInterruption: Ending = {
  stopCode: 'SpotInterruption',
  stoppedReason: 'Your Spot Task was interrupted.',
};

export interface Running {
  task: sdk.Task;
  /** Its session of the task role, which every process in it can use. */
  session: Principal;
  /** Whether ListTasks and DescribeTasks know of it. */
  isSeen: boolean;
  stop(ending: Ending, signal?: 'SIGTERM' | 'SIGKILL'): void;
  stopped: Promise<void>;
}

const isLive = ({ lastStatus }: sdk.Task) => lastStatus !== 'STOPPED' && lastStatus !== 'DELETED';

export type Ecs = ReturnType<typeof openEcs>;

const memoryByCpu = { 512: [1024, 4096], 1024: [2048, 8192], 2048: [4096, 16_384] };

const fault = (name: string, message: string, rest = {}) => Object.assign(new Error(message), { name, ...rest });

/**
 * Stands in for ECS. A mock cannot reach a client inside a bundle, so the functions' requests come over loopback and are
 * sent on to a mocked client here.
 */
export function openEcs(stack: Stack, mishaps: Mishaps, startContainer: StartContainer, credentialsUrl: string) {
  const cluster = stack.the('ECS::Cluster');
  const client = new sdk.ECSClient(clientOptions('http://127.0.0.1:1'));
  const mock = mockClient(client);
  const byToken = new Map<string, { request: sdk.RunTaskRequest; response: sdk.RunTaskResponse }>();
  const seen = () => ecs.tasks.filter(({ isSeen }) => isSeen).map(({ task }) => task);

  const reads = tokenBucket(100, 20);
  const limits = {
    ListTasks: reads,
    DescribeTasks: reads,
    RunTask: tokenBucket(20, 20),
    StopTask: tokenBucket(100, 20),
  };

  function start(request: sdk.RunTaskRequest): sdk.Task {
    const { startedBy, group, overrides } = request;
    const [{ name, environment = [] } = {}] = overrides!.containerOverrides!;
    const id = randomUUID().replaceAll('-', '');
    const taskArn = arn('ecs', `task/${cluster.ref}/${id}`);
    const role = stack.find(stack.find(request.taskDefinition!).properties.TaskRoleArn);
    const statuses = { lastStatus: 'RUNNING', desiredStatus: 'RUNNING' };
    const task: sdk.Task = { taskArn, clusterArn: cluster.arn, startedBy, group, overrides, ...statuses };
    const container: Container = ecs.startContainer({
      ...Object.fromEntries(environment.map((v) => [v.name, v.value!])),
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `${credentialsUrl}/${id}`,
    });
    let ending: Ending | undefined;
    const running: Running = {
      task,
      session: { ...sessionOf(role.ref, id), isTask: true },
      isSeen: !mishaps.strikes('task unseen'),
      stop(why, signal = 'SIGTERM') {
        ending ??= why;
        task.desiredStatus = 'STOPPED';
        container.kill(signal);
      },
      stopped: container.exited.then(({ exitCode, reason, ...own }) => {
        const exited = { stopCode: 'EssentialContainerExited', stoppedReason: 'Essential container in task exited' };
        const stopped = { lastStatus: 'STOPPED', desiredStatus: 'STOPPED' };
        Object.assign(task, exited, own, ending, stopped, { containers: [{ name, exitCode, reason }] });
        ecs.events.emit('change', { source: 'aws.ecs', 'detail-type': 'ECS Task State Change', detail: task });
      }),
    };
    if (!running.isSeen) setTimeout(() => Object.assign(running, { isSeen: true }), 1000).unref();
    ecs.tasks.push(running);
    ecs.events.emit('change', { source: 'aws.ecs', 'detail-type': 'ECS Task State Change', detail: { ...task } });
    return task;
  }

  function check({ clientToken, startedBy, overrides, launchType, ...request }: sdk.RunTaskRequest): void {
    const { ContainerDefinitions } = stack.find(request.taskDefinition!).properties;
    const { cpu, memory } = overrides!;
    const rules = {
      clientToken: /^[!-~]{1,64}$/.test(clientToken!),
      startedBy: /^[\w/-]{1,128}$/.test(startedBy!),
      overrides: JSON.stringify(overrides).length <= 8192,
      container: overrides!.containerOverrides![0]!.name === ContainerDefinitions[0].Name,
      capacityProviderStrategy:
        !launchType &&
        cluster.properties.CapacityProviders.includes(request.capacityProviderStrategy![0]!.capacityProvider),
      size: !memory || (Number(memory) >= memoryByCpu[cpu!][0] && Number(memory) <= memoryByCpu[cpu!][1]),
      tags: (request.tags ?? []).every(({ value }) => /^[\w +=.:/@-]{0,256}$/.test(value!)),
      subnets: request.networkConfiguration!.awsvpcConfiguration!.subnets!.every(stack.find),
    };
    const [broken] = Object.entries(rules).find(([, isKept]) => !isKept) ?? [];
    if (broken) throw fault('InvalidParameterException', `The ${broken} is not valid.`);
  }

  mock.on(sdk.RunTaskCommand).callsFake(async (request: sdk.RunTaskRequest) => {
    check(request);
    const earlier = byToken.get(request.clientToken!);
    if (earlier && isDeepStrictEqual(earlier.request, request)) return earlier.response;
    if (earlier) {
      const resourceIds = earlier.response.tasks!.map(({ taskArn }) => taskArn);
      throw fault('ConflictException', 'The token was used with other parameters.', { resourceIds });
    }
    const reason = ecs.refuse(request);
    const response = reason ? { tasks: [], failures: [{ reason }] } : { tasks: [start(request)], failures: [] };
    if (!reason && mishaps.strikes('container starts twice')) start(request);
    byToken.set(request.clientToken!, { request, response });
    return response;
  });

  mock.on(sdk.ListTasksCommand).callsFake(async ({ cluster: _, startedBy, nextToken = 0, ...filters }) => {
    if (Object.keys(filters).length > 0) throw fault('InvalidParameterException', 'startedBy must be the only filter.');
    // ECS filters by the desired status, so a task leaves the list as soon as it is asked to stop.
    const listed = seen().filter(
      (task) => (!startedBy || task.startedBy === startedBy) && task.desiredStatus === 'RUNNING',
    );
    const end = Number(nextToken) + 100;
    const taskArns = listed.slice(Number(nextToken), end).map(({ taskArn }) => taskArn);
    return { taskArns, ...(end < listed.length && { nextToken: String(end) }) };
  });

  mock.on(sdk.DescribeTasksCommand).callsFake(async ({ tasks: arns }: { tasks: string[] }) => {
    if (arns.length > 100) throw fault('InvalidParameterException', 'Tasks cannot be longer than 100.');
    const tasks = seen().filter(({ taskArn }) => arns.includes(taskArn!));
    const missing = arns.filter((arn) => !tasks.some(({ taskArn }) => taskArn === arn));
    return { tasks, failures: missing.map((arn) => ({ arn, reason: 'MISSING' })) };
  });

  mock.on(sdk.StopTaskCommand).callsFake(async ({ task: arn, reason }) => {
    ecs.tasks.find(({ task }) => task.taskArn === arn)!.stop({ stopCode: 'UserInitiated', stoppedReason: reason });
    return {};
  });

  const ecs = {
    tasks: [] as Running[],
    events: new EventEmitter(),
    startContainer,
    /** The reason in `failures`, for a request that is to start nothing. */
    refuse: (_: sdk.RunTaskRequest): string | undefined => undefined,
    of: (runId: string) => ecs.tasks.filter(({ task }) => task.startedBy === runId),
    live: () => ecs.tasks.filter(({ task }) => isLive(task)),
    throttled: [] as string[],

    async answer({ operation, input }: Call): Promise<Answer> {
      if (!limits[operation]()) {
        ecs.throttled.push(operation);
        return json(400, { __type: 'ThrottlingException', message: 'Rate exceeded' });
      }
      return client.send(new (sdk as any)[`${operation}Command`](input)).then(
        (output) => json(200, output),
        ({ name, message, resourceIds }) => json(400, { __type: name, message, resourceIds }),
      );
    },

    /** Answers as the endpoint from which a container gets its task's credentials. */
    credentials(url: URL): Answer {
      const { keys } = ecs.tasks.find(({ task }) => task.taskArn!.endsWith(url.pathname))!.session;
      const Expiration = new Date(Date.now() + 6 * 3_600_000).toISOString();
      const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey, sessionToken: Token } = keys;
      return json(200, { AccessKeyId, SecretAccessKey, Token, Expiration });
    },

    async close() {
      ecs.refuse = () => 'Capacity is unavailable at this time.';
      for (const { stop } of ecs.live()) stop({ stopCode: 'UserInitiated', stoppedReason: 'The rehearsal is over.' });
      await Promise.all(ecs.tasks.map(({ stopped }) => stopped));
    },
  };
  return ecs;
}
