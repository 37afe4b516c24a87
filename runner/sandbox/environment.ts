import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEnvironment } from '../../shared/schemas/runner/run-spec.ts';
import type { SandboxPaths, StartedProgram } from './sandbox.ts';
import { browserVariables, versionManagerVariables } from './toolchains.ts';

export type Variables = Record<string, string | undefined>;

/** All of the runner's variables. Untrusted code gets only those that are picked by name. */
export function runnerVariables({ variables }: Pick<RunEnvironment, 'variables'>): Variables {
  return { ...process.env, ...variables };
}

export function pick(variables: Variables, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (variables[name] ? [[name, variables[name]]] : [])));
}

const basicVariables = ['PATH', 'LANG', 'LANGUAGE', 'LC_ALL', 'LC_CTYPE', 'TZ', 'JAVA_HOME', 'GOROOT'];

/** Each names a file or folder of certificates, without which nothing can be fetched behind some proxies. */
export const certificateVariables = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'PIP_CERT',
  'GIT_SSL_CAINFO',
  'CARGO_HTTP_CAINFO',
];

/** The runner's variables that every program gets. */
export const defaultVariables = [...basicVariables, ...browserVariables, ...certificateVariables];

export const loopbackHosts = 'localhost,127.0.0.1,::1';

/** It is not named `tmp`, since code that writes to `~/tmp` would then pass here and fail in a clone. */
export const temporaryFolderIn = (home: string): string => join(home, '.tmp');

/** The whole environment of an untrusted program. Makes the temporary folder that it names. */
export function environmentOf(
  program: StartedProgram,
  { home, env, enter }: SandboxPaths,
  runEnvironment: RunEnvironment,
): Record<string, string> {
  const variables = runnerVariables(runEnvironment);
  const temporary = temporaryFolderIn(home);
  // A home that is mounted in another namespace is not this folder.
  if (!enter) mkdirSync(temporary, { recursive: true });
  return {
    ...versionManagerVariables(),
    ...pick(variables, [...defaultVariables, ...runEnvironment.env]),
    HOME: home,
    TMPDIR: temporary,
    ...env,
    ...program.env,
  };
}

/** The proxy settings for programs outside the OS sandbox, which has its own proxy. */
export function proxyVariables(variables: Variables): Record<string, string> {
  const proxies = pick(variables, ['HTTP_PROXY', 'HTTPS_PROXY', 'http_proxy', 'https_proxy']);
  if (Object.keys(proxies).length === 0) return {};
  const direct = [variables.no_proxy ?? variables.NO_PROXY, loopbackHosts].filter(Boolean).join(',');
  return { ...proxies, NO_PROXY: direct, no_proxy: direct };
}
