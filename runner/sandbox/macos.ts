import { randomUUID } from 'node:crypto';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { getJavaProxyAgentJarPathAsync } from '@anthropic-ai/sandbox-runtime/dist/sandbox/java-proxy-agent.js';
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { loopbackHosts, temporaryFolderIn } from './environment.ts';
import type { Isolation, IsolationOptions } from './isolation.ts';
import { portOf } from './network.ts';
import { listenOnLoopback } from './no-sandbox.ts';
import { isWithin } from './paths.ts';
import { quote } from './quote.ts';
import { killedWithRunner } from './supervise.ts';
import type { PathRule } from './visible-paths.ts';

const devices = ['/dev/stdout', '/dev/stderr', '/dev/null', '/dev/tty', '/dev/dtracehelper', '/dev/autofs_nowait'];

/** Codex reads its preferences through these services. */
const machServices = ['com.apple.cfprefsd.daemon', 'com.apple.cfprefsd.agent'];

/** macOS has one loopback and no mount namespaces, so each program gets a Seatbelt profile for the same paths and ports. */
export async function openSeatbelt({ paths, rules, allow }: IsolationOptions): Promise<Isolation> {
  const proxyListener = createServer();
  await listenOnLoopback(proxyListener);
  const proxyToken = randomUUID();
  const ports = [...(allow.ports ?? [])];
  const javaAgentJarPath = (await getJavaProxyAgentJarPathAsync()) ?? undefined;
  const winning = [...new Map(rules.map((rule) => [rule.path, rule])).values()];
  const pathsWith = (access: PathRule['access']) =>
    winning.filter((rule) => rule.access === access).map(({ path }) => path);
  const temporary = temporaryFolderIn(paths.home);

  return {
    proxyListener,
    proxyToken,
    wrap(program, env, needed) {
      // The library sets TMPDIR to a shared folder, and keeps private addresses from the proxy, the only way out.
      const settings = `TMPDIR=${quote(temporary)} NO_PROXY=${loopbackHosts} no_proxy=${loopbackHosts}`;
      const yarn = 'YARN_HTTPS_PROXY="$HTTPS_PROXY"';
      const java = `JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS "${quote(`-Duser.home="${paths.home}" -Djava.io.tmpdir="${temporary}"`)}`;
      // The library hides all of a hidden folder that lies in a listed one. So only what needs an exception is listed.
      const readable = [
        ...pathsWith('read'),
        ...pathsWith('write'),
        ...needed,
        ...(javaAgentJarPath ? [javaAgentJarPath] : []),
      ].filter((path) => pathsWith('none').some((folder) => isWithin(path, folder)));
      const wrapped = wrapCommandWithSandboxMacOS({
        command: `export ${settings} ${yarn} ${java}; exec ${killedWithRunner(program).map(quote).join(' ')}`,
        commandId: 'run',
        binShell: '/bin/bash',
        needsNetworkRestriction: true,
        httpProxyPort: portOf(proxyListener),
        proxyAuthToken: proxyToken,
        javaAgentJarPath,
        allowLocalPorts: ports,
        allowLocalBinding: allow.localhost,
        allowUnixSockets: [paths.workspace, paths.home],
        allowAllUnixSockets: allow.unixSockets,
        allowMachLookup: machServices,
        // In the lists that are not literal, a bracket or a star would make a path a pattern.
        readConfig: { denyOnly: [], literalDenyOnly: pathsWith('none'), literalAllowWithinDeny: readable },
        writeConfig: { allowOnly: devices, denyWithinAllow: [], literalAllowOnly: pathsWith('write') },
      });
      return {
        command: ['/bin/sh', '-c', `exec ${wrapped}`],
        cwd: program.cwd ?? paths.workspace,
        // pip would check certificates through a service that is out of reach, and zsh would write to /tmp.
        env: { PIP_USE_DEPRECATED: 'legacy-certs', TMPPREFIX: join(temporary, 'zsh'), ...env },
      };
    },
    async exposeServer(server) {
      const url = await listenOnLoopback(server);
      const port = portOf(server);
      ports.push(port);
      server.once('close', () => ports.splice(ports.lastIndexOf(port), 1));
      return url;
    },
    async close() {},
  };
}
