import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { ConfigFile } from '../../shared/schemas/config/config.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { makeRepository } from '../scenarios/repository.ts';
import { scriptedRunner } from './rehearsal/containers.ts';
import { type Rehearsal, type RehearsalOptions, rehearse } from './rehearsal/rehearsal.ts';
import { type Assembly, synthesise } from './rehearsal/synthesise.ts';

export const minute = 60_000;
export const day = 24 * 60 * minute;

const defaults = { policy: { evaluators: ['correctness'], retry: { maxAttempts: 2, delaySeconds: 0 } } };

/** Synthesises the stack once for the tests of a file. */
export function useAssembly(config: ConfigFile = {}): Assembly {
  const assembly = {} as Assembly;
  beforeAll(async () => void Object.assign(assembly, await synthesise({ defaults, ...config })));
  afterAll(() => assembly.remove?.());
  return assembly;
}

export type Deployment = Rehearsal & Awaited<ReturnType<typeof stepsOn>>;

/** A rehearsal with scripted runners and a repository. */
export async function deploy(assembly: Assembly, options: RehearsalOptions = {}): Promise<Deployment> {
  const aws = await rehearse(assembly, { containers: scriptedRunner(), ...options });
  return { ...aws, ...(await stepsOn(aws)) };
}

/** One deployment for a group of tests. Each must leave no complaint, and is followed by a return to calm. */
export function useDeployment(assembly: Assembly, options: RehearsalOptions = {}): Deployment {
  const aws = {} as Deployment;
  beforeAll(async () => void Object.assign(aws, await deploy(assembly, options)));
  afterAll(() => aws.close?.());
  afterEach(async () => {
    aws.services.intercept = undefined;
    aws.requests.hold = undefined;
    aws.services.hasTimers = false;
    aws.ecs.refuse = () => undefined;
    for (const mishap of Object.keys(aws.mishaps.chances)) Reflect.deleteProperty(aws.mishaps.chances, mishap);
    for (const { id, active } of (await aws.client.list()).stories) if (active) await aws.client.cancel(id);
    await aws.settle();
    aws.ecs.startContainer = scriptedRunner();
    expect(aws.takeComplaints()).toEqual([]);
  });
  return aws;
}

async function stepsOn(aws: Rehearsal) {
  const { client, stack, services, emulators } = aws;
  const repository = await aws.publish(makeRepository(aws.scratch).bare);
  const file = (fields: Partial<StoryFile> = {}) => ({ name: 'root', spec: 'The spec.', repository, ...fields });

  async function until(name: string, isReached: (story: StoryView) => unknown): Promise<StoryView> {
    await expect.poll(async () => isReached(await client.story(name)), { interval: 50 }).toBeTruthy();
    return client.story(name);
  }
  const atRest = (name: string) => until(name, ({ active }) => !active);

  return {
    file,
    until,
    atRest,
    submit: async (fields?: Partial<StoryFile>) => (await client.submit(file(fields))).id,
    run: async (fields?: Partial<StoryFile>) => atRest((await client.submit(file(fields))).id),
    claimed: (name: string) => until(name, ({ tasks }) => tasks[0]!.runs.at(-1)?.startedAt),

    send: (body: unknown) =>
      emulators.sqs.sendMessage({
        QueueUrl: stack.output('IntakeQueueUrl'),
        MessageBody: typeof body === 'string' ? body : JSON.stringify(body),
      }),
    async filesUnder(Prefix: string) {
      const { Contents = [] } = await emulators.s3.listObjectsV2({ Bucket: stack.the('S3::Bucket').ref, Prefix });
      return Contents.map(({ Key }) => Key);
    },
    callsTo: (operation: string) => services.calls.filter((call) => call.operation === operation),
    notices: () =>
      services.calls.flatMap(({ service, input }) =>
        service === 'sns' ? JSON.parse(JSON.parse(input.Message).default) : [],
      ),

    /** Has a minute of the schedule end, that much later. */
    async after(ms: number) {
      await aws.settle();
      aws.lambdas.skip(ms);
      await aws.triggers.tick();
      await aws.settle();
    },

    TableName: stack.the('DynamoDB::Table').ref,
    Bucket: stack.the('S3::Bucket').ref,
  };
}

/** A record of the stream that wakes `advance` for a story. */
export const wakeUp = (storyId: string, SequenceNumber = '1') => ({
  dynamodb: { SequenceNumber, Keys: { pk: { S: storyId } }, NewImage: { wakes: { S: 'advance' } } },
});
