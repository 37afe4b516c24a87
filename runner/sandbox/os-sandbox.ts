import type { RunEnvironment } from '../../shared/schemas/runner/run-spec.ts';
import { findProgram } from '../../shared/system/find-program.ts';
import { sandboxNeeds } from '../../shared/system/sandbox-needs.ts';
import { collectRefusals, type Refusals } from './denials.ts';
import { environmentOf } from './environment.ts';
import { type OpenIsolation, sandboxStartFailure } from './isolation.ts';
import { openNamespaces } from './linux.ts';
import { serveProxy } from './network.ts';
import { existingRealPaths } from './paths.ts';
import { registryHosts } from './registries.ts';
import type { OpenLauncher } from './supervise.ts';
import { installationOf } from './toolchains.ts';
import { accessTo, type OsSandboxMode, type PathRule, visiblePathsOf } from './visible-paths.ts';

export function openOsSandbox(mode: OsSandboxMode, runEnvironment: RunEnvironment, runFolder: string): OpenLauncher {
  refuseIfMissing();
  const { allow } = mode;
  const hosts = [...registryHosts, ...allow.network];
  // Node ignores the proxy without this. It makes Node 22 print a warning, so it is set only if a host is wanted.
  const proxyForNode = allow.network.length > 0 && { NODE_USE_ENV_PROXY: '1' };
  const view = visiblePathsOf(mode);
  const openIsolation: OpenIsolation =
    process.platform === 'linux'
      ? openNamespaces
      : async (options) => (await import('./macos.ts')).openSeatbelt(options);

  return async (paths) => {
    const rules: PathRule[] = [
      ...view.rules,
      ...existingRealPaths(paths.readable).map((path) => ({ path, access: 'read' as const })),
      { path: paths.workspace, access: paths.writable ? 'write' : 'read' },
      { path: paths.home, access: 'write' },
    ];
    const isolation = await openIsolation({ paths, rules, links: view.links, allow, runFolder });
    // The proxy cannot tell the programs of one sandbox apart, so each that is running learns of a refused host.
    const collecting = new Set<Refusals>();
    const closeProxy = serveProxy(isolation.proxyListener, {
      hosts,
      token: isolation.proxyToken,
      onRefused(host) {
        for (const refusals of collecting) refusals.host(host);
      },
    });
    return {
      async prepare(program) {
        const needed = view
          .narrow(existingRealPaths(program.needs ?? []).flatMap(installationOf))
          .filter((path) => accessTo(path, rules) === 'none');
        const env = { ...proxyForNode, ...environmentOf(program, paths, runEnvironment), PATH: view.path };
        const settings = isolation.wrap(program, env, needed);
        const allRules = [...rules, ...needed.map((path) => ({ path, access: 'read' as const }))];
        const refusals = collectRefusals(paths, allRules, { ports: allow.ports ?? [], hosts }, runEnvironment.clone);
        collecting.add(refusals);
        return { ...settings, refusals, cleanUp: async () => void collecting.delete(refusals) };
      },
      exposeServer: isolation.exposeServer,
      async close() {
        closeProxy();
        await isolation.close();
      },
    };
  };
}

function refuseIfMissing(): void {
  const needs = sandboxNeeds[process.platform];
  if (!needs) throw sandboxStartFailure('it exists only for Linux, WSL 2 and macOS');
  const missing = needs.programs.filter((name) => !findProgram(name));
  if (missing.length > 0) throw sandboxStartFailure(`PATH lacks ${missing.join(', ')}. ${needs.install}`);
}
