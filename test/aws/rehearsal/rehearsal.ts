import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { AwsClient } from 'aws4fetch';
import { createClient } from '../../../shared/client/client.ts';
import type { Config } from '../../../shared/schemas/config/config.ts';
import type { ClaimedRun } from '../../../shared/schemas/runner/run-spec.ts';
import { realRunner, type StartContainer } from './containers.ts';
import { openEcs, spotInterruption } from './ecs.ts';
import { startEmulators } from './emulators.ts';
import { openGateway } from './gateway.ts';
import { startGitHost } from './git-host.ts';
import { type Answer, listen, type Question } from './http.ts';
import { openIam } from './iam.ts';
import { openLambdas } from './lambdas.ts';
import { type Mishaps, openMishaps } from './mishaps.ts';
import { person } from './principals.ts';
import { openServices } from './services.ts';
import { region, resolveStack } from './stack.ts';
import type { Assembly } from './synthesise.ts';
import { startTriggers } from './triggers.ts';

export interface RehearsalOptions {
  /** Replaces these keys of the deployed config. */
  config?: Partial<Config>;
  /** Put in the user's secret, beside the git tokens. */
  secretValues?: Record<string, string>;
  /** Allowed beside those that `publish` makes. */
  repositories?: string[];
  containers?: StartContainer;
  /** Whether `containers` run the image, and so keep its folders and its second user. */
  areContainersReal?: boolean;
  chances?: Mishaps['chances'];
  /** How long the schedule's minute is. Without this, `sweep` runs only on `tick`. */
  minuteMs?: number;
  instances?: number;
  /** For a table of many thousands of rows. */
  isLarge?: boolean;
}

export type Rehearsal = Awaited<ReturnType<typeof rehearse>>;

/** Deploys a synthesised stack on loopback. */
export async function rehearse({ template, folder }: Assembly, options: RehearsalOptions = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'tribunal-rehearsal-'));
  const [front, api, credentials, git] = await Promise.all([
    listen(),
    listen(),
    listen(),
    startGitHost(join(scratch, 'git')),
  ]);
  const stack = resolveStack(template, { services: front.origin, api: api.origin });
  const endpoint = front.origin;
  let isOpen = true;
  const errors: unknown[] = [];
  const taken = new Set<string>();
  const onError = (error: unknown) => isOpen && errors.push(error);

  const mishaps = openMishaps(options.chances);
  const iam = openIam(stack);
  const emulators = await startEmulators(stack, options.isLarge ? join(scratch, 'table.db') : undefined);
  const ecs = openEcs(stack, mishaps, options.containers ?? realRunner(scratch), credentials.origin);
  credentials.serve(async ({ url }) => ecs.credentials(url), onError);
  const services = openServices({ stack, iam, emulators, ecs, mishaps });
  services.secrets.set(stack.output('SecretArn'), JSON.stringify({ ...git.secretValues, ...options.secretValues }));
  front.serve(services.answer, onError);

  // A config file allows only https, which the git host on loopback does not speak.
  const amend = (config: Config) => ({
    ...config,
    ...options.config,
    aws: {
      ...JSON.parse(JSON.stringify(config.aws).replaceAll('https://example.com', git.origin)),
      repositories: [git.pattern, ...(options.repositories ?? [])],
    },
  });
  const lambdas = openLambdas({ stack, assets: folder, scratch, endpoint, amend, instances: options.instances ?? 2 });
  const triggers = await startTriggers({ stack, endpoint, emulators, services, lambdas, ecs, mishaps, onError });
  const people = [person];
  const gateway = openGateway(stack, lambdas, iam, () => [...people, ...ecs.tasks.map(({ session }) => session)]);
  const claimedRuns = new Map<string, ClaimedRun>();
  const killedRuns = new Set<string>();
  /** A test may set `hold` to keep a request to the API waiting. */
  const requests: { hold?(question: Question): Promise<unknown> | undefined } = {};

  /** Runners here share one machine, so each gets folders of its own in place of the image's, and no second user. */
  async function answerRunner(question: Question): Promise<Answer> {
    await requests.hold?.(question);
    const answer = await gateway(question);
    if (!question.url.pathname.endsWith('/claim') || answer.status !== 200) return answer;
    const runId: string = JSON.parse(String(question.body)).runId ?? question.url.pathname.split('/')[2];
    const claimedRun: ClaimedRun = JSON.parse(String(answer.body));
    claimedRuns.set(runId, claimedRun);
    if (mishaps.strikes('container dies')) {
      killedRuns.add(runId);
      for (const { stop } of ecs.of(runId)) stop(spotInterruption, 'SIGKILL');
    }
    if (options.areContainersReal) return answer;
    const folders = { runs: join(scratch, runId, 'runs'), cache: join(scratch, runId, 'cache') };
    const runEnvironment = { ...claimedRun.runEnvironment, folders, sandboxMode: { kind: 'none' } };
    const { provisions } = JSON.parse(String(answer.body));
    const forFormerRunner = provisions && { provisions: { ...provisions, folders, containment: { kind: 'none' } } };
    return { ...answer, body: JSON.stringify({ ...claimedRun, runEnvironment, ...forFormerRunner }) };
  }
  api.serve(answerRunner, onError);

  void (async () => {
    while (options.minuteMs && isOpen)
      await delay(options.minuteMs).then(() => isOpen && triggers.tick().catch(() => {}));
  })();

  const signer = new AwsClient({ ...person.keys, service: 'execute-api', region, retries: 0 });
  async function signedFetch(path: string, init?: RequestInit): Promise<Response> {
    const response = await signer.fetch(api.origin + path, { ...init, redirect: 'manual' });
    return response.headers.has('location') ? fetch(response.headers.get('location')!) : response;
  }

  async function isQuiet(): Promise<boolean> {
    const polled = stack
      .all('Lambda::EventSourceMapping')
      .map(({ properties }) => stack.find(properties.EventSourceArn));
    const before = lambdas.invocations.length;
    for (const { ref: QueueUrl } of polled.filter(Boolean)) {
      const { Attributes } = await emulators.sqs.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] });
      if (
        Number(Attributes!.ApproximateNumberOfMessages) + Number(Attributes!.ApproximateNumberOfMessagesNotVisible) >
        0
      )
        return false;
    }
    return !lambdas.isBusy() && !triggers.isBusy() && lambdas.invocations.length === before;
  }

  return {
    ...{ stack, iam, emulators, ecs, services, lambdas, triggers, mishaps, git, claimedRuns, scratch, signedFetch },
    url: api.origin,
    people,
    requests,
    killedRuns,
    client: createClient(signedFetch),
    publish: git.publish,

    /** Waits until no function runs, and no record, message or event is on its way to one. */
    async settle(): Promise<void> {
      while (!(await isQuiet())) await delay(20);
    },

    /** Takes what has gone wrong so far: denied calls, errors that functions logged, and the rehearsal's own. */
    takeComplaints(): unknown[] {
      const logged = lambdas.logs.filter((line) => line.includes('"level":"ERROR"') && !taken.has(line));
      for (const line of logged) taken.add(line);
      return [...iam.denials.splice(0), ...logged, ...errors.splice(0)];
    },

    async close(): Promise<void> {
      isOpen = false;
      await ecs.close();
      triggers.close();
      await lambdas.close();
      for (const server of [api, front, credentials, git]) server.close();
      await emulators.close();
      rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
