import { fileURLToPath } from 'node:url';
import { createClient } from '../shared/client/client.ts';
import { createEngine, type Engine } from '../shared/engine/engine.ts';
import type { Repositories } from '../shared/engine/ports.ts';
import type { Agent } from '../shared/schemas/config/agent.ts';
import type { Config } from '../shared/schemas/config/config.ts';
import type { StorySettingsUpdate } from '../shared/story/configure.ts';
import { createLocalApi, userName } from './api.ts';
import { openChangeNotifier, silentNotifier } from './change-notifier.ts';
import { apiToken, expectOutside, expectWritable, openDataFolder } from './data-folder.ts';
import { openDatabase, openReadOnlyDatabase } from './database.ts';
import { openFolderBlobs } from './folder-blobs.ts';
import { explainingFullDisk } from './full-disk.ts';
import { gitUserOf, hidingSigningKey } from './git-user.ts';
import { type HostSettings, hostConfigForRepository } from './host-config.ts';
import { isStoryRunning } from './host-lock.ts';
import { connectIntegrations } from './integrations.ts';
import { listenOnLoopback } from './loopback.ts';
import { type LauncherOptions, type LocalLauncher, openProcessLauncher } from './process-launcher.ts';
import { gitRepositories } from './repositories.ts';
import { localPathOf } from './repository-identity.ts';
import { localSecrets } from './secrets.ts';
import { openSqliteStore } from './sqlite-store.ts';
import { createWorker } from './worker.ts';
import { removeStrayWorkspaces } from './workspaces.ts';

export type StoredConfiguration = Awaited<ReturnType<Engine['configuration']>>;

export interface HostOptions extends HostSettings {
  dataDir: string;
  /** Set by a command that runs the story that it submits. Throws if an agent cannot start here. */
  assertAgentsReady?(agents: Agent[]): void;
  /** Returns a story's new settings. Called before each retry, and by `reconfigure`. */
  reconfigurationOf?(stored: StoredConfiguration): Promise<StorySettingsUpdate | undefined>;
  /** Returns the config for a new story, on a host that outlives changes to its config. */
  currentConfig?(): Promise<Config>;
  defersRetros?: boolean;
  /** Receives background errors, and the cause of each failed request. */
  onError(error: unknown): void;
  /** The runner's script. Default: the one that was built beside this module. */
  runner?: string;
  /** Tests replace these two ports. */
  launcher?(options: LauncherOptions): LocalLauncher;
  repositories?: Repositories;
  /** Where the secrets of `github` and `notify` are. Default: this process's environment. */
  variables?: NodeJS.ProcessEnv;
}

export interface WorkOptions {
  /** The stories to run. Default: all. */
  only?: string[];
  port?: number;
  /** A second bearer token for the API, valid until this host closes. */
  pageToken?: string;
}

export type LocalHost = ReturnType<typeof openLocalHost>;

/** Connects the engine to this machine's ports. The API works at once, and agents run after `work` is called. */
export function openLocalHost(options: HostOptions) {
  const { config, runner = fileURLToPath(new URL('runner.js', import.meta.url)) } = options;
  const folder = openDataFolder(options.dataDir);
  const { database, changeNotifier, token } = explainingFullDisk(folder.root, () => {
    const database = (folder.isReadOnly ? openReadOnlyDatabase : openDatabase)(folder.database);
    const changeNotifier = folder.isReadOnly ? silentNotifier : openChangeNotifier(folder.changeNotifier, database);
    return { database, changeNotifier, token: apiToken(folder) };
  });
  const worker = createWorker(folder, changeNotifier, options.onError);
  const { onError, origin } = worker;
  let pageToken: string | undefined;
  const variables = options.variables ?? process.env;
  const integrations = connectIntegrations(config, variables, onError);
  const store = openSqliteStore(database, worker.storeOptions);
  const blobs = openFolderBlobs(folder.blobs, origin);
  const launcher = (options.launcher ?? openProcessLauncher)({
    folder,
    runner,
    origin,
    onError,
    reap: (runId, failure) => engine.reap(runId, failure),
  });
  const engine: Engine = createEngine({
    config,
    store,
    blobs,
    launcher,
    queue: { wakeDispatch: worker.dispatch },
    secrets: hidingSigningKey(localSecrets(folder, options, variables), variables),
    repositories: options.repositories ?? {
      ...gitRepositories(integrations.github),
      userOf: (repository) => gitUserOf(repository, options.origin),
      // What has become of a target could not be recorded, so it is not looked at.
      ...(folder.isReadOnly && { branches: undefined }),
    },
    notificationSenders: integrations.notificationSenders,
    async configFor(repository) {
      if (!options.isSandboxed) expectOutside(folder, localPathOf(repository));
      return hostConfigForRepository({ ...options, config: (await options.currentConfig?.()) ?? config }, repository);
    },
    admit({ storyId, roles }) {
      if (!options.assertAgentsReady) return;
      options.assertAgentsReady(Object.values(roles).flatMap(({ ladder }) => ladder.map(({ agent }) => agent)));
      // The lock is taken before the story is stored, or a server would start its first run.
      worker.acquireLock(launcher, [storyId]);
    },
    // This also has the worker look again soon, since no notification comes if that story's command is killed.
    isStoryRunning: (storyId) => worker.storeOptions.givesWayTo([storyId]),
    defersRetros: options.defersRetros,
    now: Date.now,
    advancesInPlace: true,
    freeSlots: (storyId) =>
      worker.runsStory(storyId) ? store.freeSlots(storyId, config.maxConcurrentRuns) : undefined,
  });

  async function reconfigure(name: string): Promise<void> {
    expectWritable(folder);
    const configuration = await options.reconfigurationOf?.(await engine.configuration(name));
    if (configuration) await engine.configure(name, configuration, userName());
  }

  const app = createLocalApi({
    beforeRetry: reconfigure,
    engine,
    blobs,
    onError,
    githubWebhook: integrations.webhook(engine),
    validTokens: () => [token, pageToken],
  });

  return {
    engine,
    app,
    token,
    reconfigure,
    client: createClient((path, init) => {
      worker.throwIfDiskIsFull();
      if (init.method !== 'GET') expectWritable(folder);
      return app.request(path, { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } });
    }),

    /** Starts to run stories, and returns the address of the API. */
    async work({ only, port = 0, pageToken: given }: WorkOptions = {}): Promise<string> {
      await removeStrayWorkspaces(expectWritable(folder), store);
      const loopback = await listenOnLoopback(app.fetch, port);
      pageToken = given;
      worker.acquireLock(launcher, only);
      worker.start(engine, store, loopback, only);
      if (options.isServer) integrations.keepCatchingUp(engine);
      return loopback.origin;
    },

    watch: worker.watch,

    announce: (storyId: string) => integrations.announce(engine, storyId),

    catchUp: () => integrations.catchUp(engine),

    catchUpOn: (storyId: string) => integrations.catchUpOn(engine, storyId),

    isStoryRunning: (storyId: string) => isStoryRunning(folder.hosts, [storyId]),

    /** Stops its runners. Their tasks wait for the next command, with no retry used up. */
    async close(): Promise<void> {
      await worker.stop(launcher, (only) => integrations.finish(engine, only));
      changeNotifier.close();
      database.close();
    },
  };
}
