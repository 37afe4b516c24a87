// Writes the data folder of the present format version. The fixture of a version that was released is never made again.
import { once } from 'node:events';
import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { backup, DatabaseSync } from 'node:sqlite';
import { setTimeout as delay } from 'node:timers/promises';
import { formatVersion } from '../../shared/engine/store.ts';
import { newStoryId } from '../../shared/engine/story-id.ts';
import { storyIdOf } from '../../shared/schemas/story/ids.ts';
import { openScriptedHost } from '../engine/scripted-host.ts';
import { factsOf } from './facts.ts';
import { proposal, resultOf, stories } from './stories.ts';

const keys = Object.keys(stories);
const endless = new Set<string>();
const webhook = createServer((_, response) => response.end()).listen(0, '127.0.0.1');
await once(webhook, 'listening');

let asleepMs = 0;
const now = Date.now;
Date.now = () => now() + asleepMs;

const host = openScriptedHost({
  config: {
    agent: 'scripted',
    agents: { scripted: { command: 'true' } },
    defaults: { repository: '/repository', policy: { evaluators: ['quality'] } },
    notify: { webhook: `http://127.0.0.1:${webhook.address().port}` },
  },
  findLanding: async (_repository, _target, _work, landed) => ({ ...landed, isLost: true }),
  async script(runSpec, caller) {
    const { runId } = caller;
    if (runSpec.agent?.job.planning) return proposal;
    const key = keys.find((key) => newStoryId(key) === storyIdOf(runId));
    if (key === 'overridden' && runSpec.kind === 'build') await leaveFiles(caller);
    if (key === 'steered' && runId.endsWith('-1-2_1'))
      await engine.as('someone').task(runId.replace('_1', '')).tell({ text: 'Stop there.', now: true });
    const result = resultOf(key, runSpec, runId);
    if (key === 'regated' && result?.work) await engine.runs.built(caller, { ...result, costUsd: 0.25 });
    if (key === 'overdue' && runSpec.kind === 'build') await passDeadline(runId);
    return result ? { ...result, costUsd: 0.25 } : new Promise(() => endless.add(runId));
  },
});
const { engine } = host;

async function leaveFiles(caller): Promise<void> {
  await engine.runs.appendLog(caller, 0, Buffer.from('The first chunk, '));
  await engine.runs.appendLog(caller, 17, Buffer.from('and the second.\n'));
  for (const name of ['diff', 'bundle']) {
    const body = `The ${name}.\n`;
    await fetch(await engine.runs.uploadUrl(caller, { name, bytes: body.length }), { method: 'PUT', body });
  }
}

/** As a laptop does that sleeps for a day, with a runner that finishes before it hears the order to stop. */
async function passDeadline(runId: string): Promise<void> {
  host.alive.delete(runId);
  asleepMs = 86_400_000;
  await engine.advance(storyIdOf(runId));
  asleepMs = 0;
  host.alive.add(runId);
}

async function untilRest(key: string): Promise<void> {
  const { active, tasks } = await engine.story(key);
  const isStalled = tasks.some(({ waiting, runs }) => waiting || endless.has(runs.at(-1)?.id));
  if (active && !isStalled) await delay(10).then(() => untilRest(key));
}

await host.work();
// A plan has no key, so its id stands for one.
const plan = await engine.plans.submit({ text: 'Plan it.' }, 'someone');
await untilRest(plan.id);
for (const [key, { file, person = [] }] of Object.entries(stories)) {
  const { story } = await engine.submit({ key, name: key, spec: 'Build it.', ...file }, 'someone');
  await untilRest(key);
  for (const act of person) {
    await act({ engine, story: engine.as('someone').story(key), root: engine.as('someone').task(story.tasks[0].id) });
    await untilRest(key);
  }
}

// It is copied while a run is open, as a crash would leave it.
const fixture = join(import.meta.dirname, `format-${formatVersion}`);
rmSync(fixture, { recursive: true, force: true });
mkdirSync(fixture);
cpSync(join(host.dataDir, 'blobs'), join(fixture, 'data/blobs'), { recursive: true });
await backup(new DatabaseSync(join(host.dataDir, 'tribunal.db')), join(fixture, 'data/tribunal.db'));
const facts = await Promise.all([plan.id, ...keys].map(async (key) => [key, await factsOf(engine, key)]));
writeFileSync(join(fixture, 'facts.json'), `${JSON.stringify(Object.fromEntries(facts), null, 2)}\n`);

await host.close();
webhook.close();
rmSync(host.dataDir, { recursive: true });
if (host.errors.length > 0) throw host.errors[0];
