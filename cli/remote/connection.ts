import { createClient } from '../../shared/client/client.ts';
import type { Flags } from '../flags.ts';
import { deploymentAt } from './deployment.ts';
import { signedTransport } from './signed-transport.ts';

const pollMs = 1000;

/** Connects to a deployment. It runs its own agents, and sends no updates, so `watch` polls. */
export async function connectTo(url: string, flags: Flags) {
  return {
    client: createClient(await signedTransport(deploymentAt(url, flags))),
    async reconfigure() {},
    async startAgents() {},
    async stopAgents() {},
    isStoryRunning: () => true,
    announce: async () => true,
    catchUpOn: async () => {},
    watch(watcher: () => void) {
      const timer = setInterval(watcher, pollMs);
      return () => clearInterval(timer);
    },
    async [Symbol.asyncDispose]() {},
  };
}
