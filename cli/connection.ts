import { resolve } from 'node:path';
import type { HostOptions } from '../local/host.ts';
import type { Client } from '../shared/client/client.ts';
import { Config } from '../shared/schemas/config/config.ts';
import { xdgFolder } from '../shared/system/xdg-folder.ts';
import type { Flags } from './flags.ts';
import { printStderr } from './terminal/output.ts';

/** The options of the local host that differ between commands. */
export type LocalHostSetup = Pick<
  HostOptions,
  'config' | 'origin' | 'isServer' | 'assertAgentsReady' | 'reconfigurationOf' | 'currentConfig' | 'defersRetros'
>;

/** A command's access to the stories, on this machine or in a deployment. */
export interface Connection extends AsyncDisposable {
  client: Client;
  /** Records what this command's config and flags change in a story. A retry does this by itself. */
  reconfigure(story: string): Promise<void>;
  /** Runs these stories' agents until the connection closes. */
  startAgents(storyIds: string[]): Promise<void>;
  /** Stops this command's agents. The connection stays open for reading. */
  stopAgents(): Promise<void>;
  isStoryRunning(storyId: string): boolean;
  /** Tells GitHub what has changed in a story. False if this command cannot. */
  announce(storyId: string): Promise<boolean>;
  /** Takes what people have done on a story's pull request. A deployment does this by itself. */
  catchUpOn(storyId: string): Promise<void>;
  /** After `startAgents`, calls `watcher` whenever a story may have changed. Returns a function that unsubscribes. */
  watch(watcher: () => void): () => void;
}

/** Read-only commands pass no config, so a broken config does not stop them. */
export async function connect(flags: Flags, hostSetup?: LocalHostSetup): Promise<Connection> {
  if (flags.url) return (await import('./remote/connection.ts')).connectTo(flags.url, flags);
  let host = await openHost(flags, hostSetup);
  return {
    get client() {
      return host.client;
    },
    reconfigure: (story) => host.reconfigure(story),
    startAgents: async (only) => void (await host.work({ only })),
    async stopAgents() {
      await host.close();
      host = await openHost(flags, hostSetup);
    },
    isStoryRunning: (storyId) => host.isStoryRunning(storyId),
    announce: (storyId) => host.announce(storyId),
    catchUpOn: (storyId) => host.catchUpOn(storyId),
    watch: (watcher) => host.watch(watcher),
    [Symbol.asyncDispose]: () => host.close(),
  };
}

export async function openHost(flags: Flags, hostSetup: LocalHostSetup = { config: Config.parse({}) }) {
  const { openLocalHost } = await import('../local/host.ts');
  return openLocalHost({
    dataDir: dataFolder(flags),
    ...hostSetup,
    isSandboxed: flags.sandbox,
    onError: (error) => printStderr(`warning: ${process.env.TRIBUNAL_DEBUG ? (error as Error).stack : error}`),
  });
}

export const dataFolder = ({ dataDir }: Flags): string =>
  resolve(dataDir || process.env.TRIBUNAL_DATA_DIR || xdgFolder('XDG_DATA_HOME', '.local/share'));
