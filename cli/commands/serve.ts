import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { serveDashboard } from '../../local/dashboard.ts';
import { openDeploymentProxy } from '../../local/deployment-proxy.ts';
import type { LoopbackServer } from '../../local/loopback.ts';
import { dataFolder, openHost } from '../connection.ts';
import { loadConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { catchInterruption } from '../interruption.ts';
import { chooseAgent } from '../machine/agents.ts';
import { repositoryRoot } from '../machine/git.ts';
import { whyNoSandbox } from '../machine/sandbox.ts';
import { deploymentAt } from '../remote/deployment.ts';
import { rereadAllowances, rereadWhatToCheck } from '../submission/story-config.ts';
import { paint, print, printStderr } from '../terminal/output.ts';
import { shellWord } from '../terminal/text.ts';

type ServeFlags = Flags & { port?: number };
type DashboardServer = LoopbackServer & { token: string };

/** The ports are fixed so that bookmarks survive a restart, and differ so that both servers can run at once. */
const defaultPorts = { thisMachine: 4100, deployment: 4101 };

export async function serve(flags: ServeFlags): Promise<void> {
  const interrupted = once(catchInterruption(), 'abort');
  // An open page sends its token to whatever listens on the port next, so that token expires with this process.
  const pageToken = randomBytes(32).toString('hex');
  const server = await (flags.url ? serveDeployment(flags.url, flags, pageToken) : serveThisMachine(flags, pageToken));
  const { origin: url, token } = server;
  // The JSON is one line, so that a program can read it while the server keeps running.
  print(
    flags.json ? JSON.stringify({ url, token }) : `The dashboard is at ${paint.cyan(`${url}/#token=${pageToken}`)}`,
  );
  if (!flags.json)
    printStderr(flags.url ? `It shows ${flags.url}. Ctrl-C stops it.` : 'Every story runs until you press Ctrl-C.');
  await interrupted;
  await server.close();
}

async function serveThisMachine(flags: ServeFlags, pageToken: string): Promise<DashboardServer> {
  const { config, origin: configOrigin } = await loadConfig(flags);
  const defaults = { repository: await repositoryRoot(), ...config.defaults };
  const atStart = { ...chooseAgent(config, flags), defaults };
  const host = await openHost(flags, {
    config: atStart,
    currentConfig: () => rereadWhatToCheck(atStart, configOrigin),
    origin: configOrigin,
    isServer: true,
    reconfigurationOf: rereadAllowances,
  });
  try {
    // The page's commands are run in another shell and folder, so the path is absolute, wherever it was given.
    const hasOwnFolder = flags.dataDir || process.env.TRIBUNAL_DATA_DIR;
    serveDashboard(host.app, hasOwnFolder ? ['--data-dir', shellWord(dataFolder(flags))] : []);
    const origin = await host.work({ port: flags.port ?? defaultPorts.thisMachine, pageToken });
    // The dashboard works without a sandbox, so this is only a warning. Tasks that need one are held.
    const fault = flags.sandbox && whyNoSandbox();
    if (fault) printStderr(`warning: no agent can run. ${fault}`);
    return { origin, token: host.token, close: host.close };
  } catch (error) {
    await host.close();
    throw error;
  }
}

async function serveDeployment(url: string, flags: ServeFlags, token: string): Promise<DashboardServer> {
  const { signedTransport } = await import('../remote/signed-transport.ts');
  const transport = await signedTransport(deploymentAt(url, flags));
  const port = flags.port ?? defaultPorts.deployment;
  const onError = (error: unknown) => printStderr(`warning: ${error}`);
  const commandFlags = ['--url', shellWord(url)];
  return { ...(await openDeploymentProxy({ transport, token, port, commandFlags, onError })), token };
}
