// 500 runs at once over 10,000 stored stories, through the real handlers, with the limits of ECS and DynamoDB on.
import { setTimeout as delay } from 'node:timers/promises';
import { rowVersion } from '../shared/engine/store.ts';
import { type StartContainer, scriptedRunner } from '../test/aws/rehearsal/containers.ts';
import { openDynamoLimits } from '../test/aws/rehearsal/dynamo-limits.ts';
import { type Rehearsal, rehearse } from '../test/aws/rehearsal/rehearsal.ts';
import { synthesise } from '../test/aws/rehearsal/synthesise.ts';
import { makeRepository } from '../test/scenarios/repository.ts';
import { succeed } from '../test/story/results.ts';
import { printTable } from './figures.ts';

const [atOnce, stored] = [500, 10_000];
const [sweepEveryMs, containerStartMs] = [20_000, 5000];

const assembly = await synthesise({ maxConcurrentRuns: atOnce, defaults: { policy: { evaluators: ['correctness'] } } });
let buildersMayEnd = Promise.withResolvers<void>();
let building = 0;
const runner = scriptedRunner(async (runSpec, runId) => {
  if (runSpec.kind === 'build') {
    building++;
    await buildersMayEnd.promise;
  }
  return succeed(runSpec, runId);
});
const containers: StartContainer = (environment) => ({
  kill() {},
  exited: delay(containerStartMs).then(() => runner(environment).exited),
});
const aws = await rehearse(assembly, { containers, instances: 8, isLarge: true });
const repository = await aws.publish(makeRepository(aws.scratch).bare);
const story = { name: 'root', spec: 'Build it.', repository };

async function until(isReached: () => unknown): Promise<void> {
  while (!(await isReached())) await delay(250);
}

/** Copies the rows that lists read of one finished story. The copies have no journals. */
async function storeCopies({ client, emulators: { dynamo }, stack }: Rehearsal): Promise<void> {
  buildersMayEnd.resolve();
  const { id } = await client.submit(story);
  await until(async () => (await client.story(id)).awaitsAcceptance);
  await client.cancel(id);
  await aws.settle();
  const TableName = stack.the('DynamoDB::Table').ref;
  const { Items = [] } = await dynamo.scan({ TableName });
  const rows = JSON.stringify(Items.filter(({ pk, sk }) => sk?.S === 'story' || pk?.S?.startsWith('label#')));
  const copies = Array.from({ length: stored - 1 }, (_, number) =>
    JSON.parse(rows.replaceAll(id, String(number).padStart(id.length, '0'))),
  ).flat();
  while (copies.length > 0) {
    const requests = copies.splice(0, 25).map((Item) => ({ PutRequest: { Item } }));
    await dynamo.batchWriteItem({ RequestItems: { [TableName]: requests } });
  }
  // The first sweeps would otherwise look through a table that no earlier version wrote.
  await dynamo.putItem({
    TableName,
    Item: { pk: { S: 'upgrade' }, sk: { S: `backfill#${rowVersion}` }, isDone: { BOOL: true } },
  });
  buildersMayEnd = Promise.withResolvers();
  building = 0;
}

const phases: string[][] = [];
const limits = openDynamoLimits();

async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
  const [began, first, refused] = [performance.now(), aws.services.calls.length, { ...limits.refused }];
  await work();
  const calls = aws.services.calls.slice(first);
  const count = (pattern: RegExp) => calls.filter(({ operation }) => pattern.test(operation)).length;
  const counts = [
    count(/Query|Item/),
    limits.refused.conflicts - refused.conflicts,
    limits.refused.throttles - refused.throttles,
    count(/RunTask/),
    count(/ListTasks|DescribeTasks/),
  ];
  phases.push([name, ((performance.now() - began) / 1000).toFixed(1), ...counts.map(String)]);
  console.error(phases.at(-1)?.join('  '));
}

const sweeps = { all: 0, failed: 0 };
async function sweep(): Promise<void> {
  sweeps.all++;
  await aws.triggers.tick().catch(() => sweeps.failed++);
}

async function sweepingUntil(isReached: () => unknown): Promise<void> {
  const reached = until(isReached).then(() => true);
  while (!(await Promise.race([reached, delay(sweepEveryMs, false, { ref: false })]))) await sweep();
}

await storeCopies(aws);
aws.services.intercept = limits.intercept;
aws.services.hasTimers = true;

// The stories' wake-ups are kept back, so that all of them ask for a slot at the same moment.
const ids: string[] = [];
aws.mishaps.chances['record dropped'] = 1;
await measure(`Submit ${atOnce} stories`, async () => {
  while (ids.length < atOnce)
    await Promise.all(Array.from({ length: 10 }, async () => ids.push((await aws.client.submit(story)).id)));
  await aws.settle();
});
aws.mishaps.chances['record dropped'] = 0;

await measure('Launch them all at once', async () => {
  const Records = ids.map((id, index) => ({
    dynamodb: { SequenceNumber: String(index), Keys: { pk: { S: id } }, NewImage: { wakes: { S: 'both' } } },
  }));
  while (Records.length > 0) await aws.lambdas.find('advance').invoke({ Records: Records.splice(0, 100) });
  await sweepingUntil(() => building === atOnce);
  await aws.settle();
});
const running = aws.ecs.live().length;
await measure(`One sweep of ${running} runs`, sweep);
await measure('List the newest 50', () => aws.client.list({ limit: 50 }));
await measure('List those that are held', () => aws.client.list({ held: true }));

const deliveries = () => aws.ecs.tasks.filter(({ task }) => task.startedBy?.includes('delivery')).length - 1;
await measure('End all at once, review and deliver', async () => {
  buildersMayEnd.resolve();
  await sweepingUntil(() => deliveries() >= atOnce && aws.ecs.live().length === 0);
  await aws.settle();
});

const views = [];
for (const id of ids) views.push(await aws.client.story(id));
const runs = views.flatMap(({ tasks }) => tasks.flatMap(({ runs }) => runs));
const faults = {
  'failed sweeps': sweeps.failed,
  'stories not delivered': views.filter(({ delivery }) => !delivery).length,
  'runs refused or lost': runs.filter(({ failure }) => failure).length,
  'runs without exactly one container': runs.filter(({ id }) => aws.ecs.of(id).length !== 1).length,
};
const complaints = aws.takeComplaints();

printTable(['step', 'seconds', 'DynamoDB requests', 'conflicts', 'throttled', 'RunTask calls', 'ECS reads'], phases);
printTable(
  ['runs', 'sweeps', ...Object.keys(faults), 'errors logged'],
  [[runs.length, sweeps.all, ...Object.values(faults), complaints.length].map(String)],
);
for (const complaint of complaints.slice(0, 5)) console.error(complaint);
await aws.close();
assembly.remove();
if (Object.values(faults).some(Boolean)) process.exitCode = 1;
