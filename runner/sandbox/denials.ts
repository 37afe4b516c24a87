import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { existingRealPaths, isWithin } from './paths.ts';
import type { SandboxPaths, SandboxRefusal } from './sandbox.ts';
import { accessTo, type PathRule } from './visible-paths.ts';

const maxRefusals = 10;
const maxErrorLength = 1000;
const writeError = /read-only file system|operation not permitted/i;
const readError = /no such file|: not found|cannot find module|ENOENT/i;
const connectError = /ECONNREFUSED|connection refused|connect EPERM|(failed to|could not|can't) connect to/i;
/** How Node and Go name a host that they could not look up. */
const lookupError = /(?:getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|dial tcp: lookup) ([\w-]+(?:\.[\w-]+)+)/;
/** How curl, git, pip and Node report that the proxy could not connect to an allowed host. */
const tunnelError = /tunnel.{0,30}\b502\b|\b502\b.{0,30}(tunnel|after CONNECT)/i;
/** The registries of npm and Yarn are reached without the proxy, so a failure to connect only closes the socket. */
const registryError = /(registry\.npmjs\.org|\w+\.yarnpkg\.com)\b.*socket disconnected before secure TLS/;
const errorPattern = new RegExp(
  [writeError, readError, connectError, lookupError, tunnelError, registryError, /listen EPERM/]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
const loopbackPort = /(?:localhost|127\.0\.0\.1|::1)\W{0,5}(?:port\W{1,2})?(\d{2,5})(?!\.?\d)/gi;

/** The ports of the loopback to which, by this line of output, a connection failed. */
export const refusedPortsIn = (line: string): number[] =>
  connectError.test(line) ? [...line.matchAll(loopbackPort)].map((match) => Number(match[1])) : [];

const unreachableHost: SandboxRefusal = {
  setting: 'sandbox.network',
  value: 'tunnel',
  message:
    "The 502 comes from the sandbox's proxy: the host is allowed, but this machine could not connect to it. Check the host's name, your network, and HTTPS_PROXY in your shell.",
};

const unreachableRegistry: SandboxRefusal = {
  ...unreachableHost,
  message:
    'The registry is allowed, but the sandbox could not connect to it. Check your network, and HTTPS_PROXY in your shell. The sandbox also refuses a name that resolves to this machine.',
};

/** Each sandbox has its own, so what is missing there says nothing about the machine's. */
const ownSystemFolders = ['/proc', '/dev', '/sys'];

/** Collects what the sandbox refused one program, each with the setting that allows it. */
export interface Refusals {
  host(name: string): void;
  /** The system does not report a refused file or port, so the program's error messages are read. */
  output(stream: 'stdout' | 'stderr', chunk: Uint8Array): void;
  list(): SandboxRefusal[];
}

export function collectRefusals(
  paths: SandboxPaths,
  rules: PathRule[],
  allowed: { ports: number[]; hosts: string[] },
  usersClone?: string,
): Refusals {
  const found = new Map<string, SandboxRefusal>();
  const unfinished = { stdout: '', stderr: '' };
  function add(what: string, setting: SandboxRefusal['setting'], value: SandboxRefusal['value'], name = String(value)) {
    const change = value === true ? `set ${setting}: true` : `add ${name} to ${setting}`;
    const message = `The sandbox refused ${what}. To allow it, ${change} in tribunal.yaml.`;
    if (found.size < maxRefusals) found.set(message, { setting, value, message });
  }
  const host = (name: string) => add(`a connection to ${name}`, 'sandbox.network', name, `"${name}"`);

  /** A program that ignores the proxy looks the host up itself, which the proxy never sees. */
  function failedLookup(name: string): void {
    const matches = (pattern: string) =>
      pattern.startsWith('*.') ? name.endsWith(pattern.slice(1)) : name === pattern;
    if (!allowed.hosts.some((pattern) => matches(pattern.replace(/:\d+$/, '')))) {
      host(name);
      return;
    }
    const message =
      `${name} is allowed, but only through the sandbox's proxy, and the program did not use HTTPS_PROXY. Have it do so ` +
      '(Node does from 22.21, with NODE_USE_ENV_PROXY=1), or forward a port of this machine to the host and add it to sandbox.ports.';
    if (found.size < maxRefusals) found.set(message, { setting: 'sandbox.network', value: name, message });
  }

  /** A check that could read the user's clone would test that, and pass whatever the work holds. */
  function refusedRead(path: string): void {
    const [clone] = existingRealPaths(usersClone ? [usersClone] : []);
    const isInClone =
      clone && !isWithin(homedir(), clone) && existingRealPaths([path]).some((real) => isWithin(real, clone));
    if (!isInClone) {
      add(`a read of ${path}`, 'sandbox.read', path, 'that path');
      return;
    }
    const message =
      `The sandbox refused a read of ${path}, which is in your own checkout and so lacks the work. Use a path from the ` +
      `repository's root, and have setup install any tools. A story keeps its commands, so correct them with "tribunal edit" ` +
      'or submit it again. Add only ignored data to copy or sandbox.read in tribunal.yaml.';
    if (found.size < maxRefusals) found.set(message, { setting: 'sandbox.read', value: path, message });
  }

  const ownFolders = [paths.workspace, paths.home, ...paths.readable, ...ownSystemFolders];
  const isOwn = (path: string) => ownFolders.some((folder) => isWithin(path, folder));
  // A folder above a visible one exists in the sandbox too.
  const isHidden = (real: string) =>
    accessTo(real, rules) === 'none' &&
    !['/tmp', '/var/tmp'].includes(real) &&
    !ownFolders.some((folder) => isWithin(folder, real));

  function readErrorLine(line: string): void {
    const named = line.match(/(?<=^|[\s'"‘`])\/[^\s'"’`:,]+/g) ?? [];
    const outside = named.filter((path) => !isOwn(path));
    const path = outside.at(-1);
    const hiddenPath = outside.findLast((candidate) => existingRealPaths([candidate]).some(isHidden));
    const isMac = process.platform === 'darwin';
    const [, lookedUp] = lookupError.exec(line) ?? [];
    if (lookedUp) failedLookup(lookedUp);
    if (tunnelError.test(line)) found.set(unreachableHost.message, unreachableHost);
    if (registryError.test(line)) found.set(unreachableRegistry.message, unreachableRegistry);
    for (const port of refusedPortsIn(line)) {
      const isRefused = isMac ? /EPERM/.test(line) : hasServerOnMachine(port);
      if (isRefused && !allowed.ports.includes(port))
        add(`a connection to this machine's port ${port}`, 'sandbox.ports', port);
    }
    if (isMac && /listen EPERM|EPERM.*\.(sock|pipe)\b|AF_UNIX/.test(line)) {
      if (named.length === 0) add('a localhost port', 'sandbox.localhost', true);
      else add('a Unix socket', 'sandbox.unixSockets', true);
    } else if (hiddenPath && (readError.test(line) || (isMac && writeError.test(line)))) {
      refusedRead(hiddenPath);
    } else if (
      path &&
      (isMac ? writeError : /read-only file system/i).test(line) &&
      accessTo(path, rules) !== 'write'
    ) {
      add(`a write to ${path}`, 'sandbox.write', path, 'that path');
    }
  }

  return {
    host,
    output(stream, chunk) {
      // A program may write one message in several pieces.
      const text = unfinished[stream] + new TextDecoder().decode(chunk);
      const end = text.lastIndexOf('\n') + 1;
      unfinished[stream] = text.slice(end).slice(-maxErrorLength);
      if (found.size >= maxRefusals || !errorPattern.test(text)) return;
      for (const line of text.slice(0, end).split('\n')) {
        if (line.length < maxErrorLength && errorPattern.test(line)) readErrorLine(line);
      }
    },
    list: () => [...found.values()],
  };
}

/** Reads the kernel's tables, so that no connection is made to a server that nobody allowed. */
function hasServerOnMachine(port: number): boolean {
  const listening = new RegExp(`:${port.toString(16).padStart(4, '0')} 0+:0000 0A `, 'i');
  const tables = ['/proc/net/tcp', '/proc/net/tcp6'].filter((table) => existsSync(table));
  return tables.some((table) => listening.test(readFileSync(table, 'utf8')));
}
