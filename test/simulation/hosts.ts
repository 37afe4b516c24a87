import { createEngine, type Engine } from '../../shared/engine/engine.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import { baseCommit } from './agents.ts';
import { noticeOf } from './at-rest.ts';
import { openContainers } from './containers.ts';
import { openStore } from './store.ts';
import { Outage, type World } from './world.ts';

const config = Config.parse({
  agent: 'small',
  agents: { small: { command: 'true' }, large: { command: 'true' } },
  roles: {
    builder: { ladder: [{ agent: 'small' }, { agent: 'large' }] },
    security: { ladder: [{ agent: 'large' }, { agent: 'small' }] },
  },
});
const channels = [
  { name: 'chat', notificationKinds: ['held', 'delivered'] },
  { name: 'issue', notificationKinds: ['moved'] },
];
const never = () => new Promise<never>(() => {});
const outage = new Outage();

export type Hosts = ReturnType<typeof startHosts>;

/** Several real engines, each with its own cache, over one store and one fleet of containers. */
export function startHosts(world: World, parts = { openStore, openContainers, repositories: {} }) {
  const { scenario, dice, schedule, facts } = world;
  const store = parts.openStore(world, ({ storyId, wakes, slots }) => {
    for (const runId of slots.release) containers.onRunEnded(runId);
    wake((engine) => engine.react(storyId, wakes));
  });
  const containers = parts.openContainers(world, { call, wake });
  const hosts = Array.from({ length: scenario.hosts }, startHost);

  function startHost() {
    const host = { engine: undefined as Engine, callers: new Set<(error: Error) => void>(), isDead: false };

    /** A crash ends all that the host was doing, and a new one takes its place. An error leaves its cache in use. */
    function mishap(): Promise<never> | undefined {
      if (host.isDead) return never();
      if (!dice.percent(world.faults.crashes)) return undefined;
      if (dice.percent(50)) return Promise.reject(outage);
      world.trace?.('A host crashes.');
      host.isDead = true;
      hosts[hosts.indexOf(host)] = startHost();
      for (const reject of host.callers) reject(outage);
      return never();
    }

    /** The answer is as of the call, and may be old by the time it arrives. */
    const query =
      (ask) =>
      (...input) => {
        const answer = ask(...input);
        return new Promise((resolve) => schedule.later(() => host.isDead || resolve(answer)));
      };

    /** It may fail before it takes effect, and after. */
    const effect =
      (act) =>
      (...input) =>
        new Promise((resolve) =>
          schedule.later(() => {
            const before = mishap();
            if (before) return resolve(before);
            const answer = act(...input);
            schedule.later(() => resolve(mishap() ?? answer));
          }),
        );

    const notify = (story, notifications) => {
      for (const { kind, hold } of notifications)
        facts.notified.add(hold ? noticeOf(story, hold) : `${kind} ${story.id}`);
    };
    const standbys = {
      launch: effect(containers.launchStandby),
      adopt: query(containers.hasLiving),
      recall: effect(containers.stop),
      onError: (error) => void world.start(Promise.reject(error)),
    };
    host.engine = createEngine({
      config: { ...config, defaults: { checks: scenario.hostChecks }, maxConcurrentRuns: scenario.maxConcurrentRuns },
      advancesInPlace: scenario.advancesInPlace,
      freeSlots() {
        const { runs, pauses } = store.capacity();
        return dice.percent(50) ? { slots: scenario.maxConcurrentRuns - runs.length, pauses } : undefined;
      },
      now: () => world.now,
      store: {
        read: query(store.read),
        capacity: query(store.capacity),
        waiting: query(store.waiting),
        due: query(store.due),
        list: query(store.list),
        figures: query(store.figures),
        lessons: query(store.lessons),
        write: effect(store.write),
        create: effect(store.create),
      },
      queue: { wakeDispatch: async (storyId) => wake((engine) => engine.dispatch([storyId])) },
      launcher: {
        name: 'fleet',
        launch: effect(containers.launch),
        stop: effect(({ id }) => containers.stop(id)),
        status: query(containers.status),
      },
      standbys: scenario.hasStandbys ? standbys : undefined,
      blobs: { get: async () => undefined },
      notificationSenders: channels
        .slice(0, scenario.channels)
        .map((channel) => ({ ...channel, announce: effect(notify) })),
      secrets: { launchKey: async () => 'key', provide: async () => ({}) },
      repositories: {
        configAt: async () => ({ config: { ...config, defaults: { ...scenario.repository } }, linkedPaths: [] }),
        pin: async ({ repository, from }) => ({ source: { repository, base: baseCommit }, from: from && baseCommit }),
        ...parts.repositories,
      },
    });
    return host;
  }

  /** Asks any one host, which may die before it answers. */
  function call<Answer>(ask: (engine: Engine) => Promise<Answer>): Promise<Answer> {
    const { engine, callers } = dice.pick(hosts);
    return new Promise((resolve, reject) => {
      callers.add(reject);
      ask(engine)
        .then(resolve, reject)
        .then(() => callers.delete(reject));
    });
  }

  /** A wake-up comes late, and may come twice or not at all. */
  function wake(handle: (engine: Engine) => Promise<unknown>): void {
    const copies = dice.percent(world.faults.wakeUps) ? dice.pick([0, 0, 2]) : 1;
    for (let copy = 0; copy < copies; copy++) schedule.later(() => world.start(handle(dice.pick(hosts).engine)));
  }

  return {
    store,
    containers,
    call,
    sweep: () => world.start(dice.pick(hosts).engine.sweep()),
    engines: () => hosts.map(({ engine }) => engine),
    freshEngine: () => startHost().engine,
  };
}
