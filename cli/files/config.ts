import { dirname, join, resolve, sep } from 'node:path';
import { commitOf } from '../../local/git.ts';
import { personalConfigFiles } from '../../local/personal-config-files.ts';
import { configFileIn, configInClone } from '../../local/repositories.ts';
import type { ConfigOrigin } from '../../shared/schemas/config/allowances.ts';
import { type Config, type ConfigSchema, configOver, untrustedDefaultsOf } from '../../shared/schemas/config/config.ts';
import { PersonalConfig, withPersonalConfig } from '../../shared/schemas/config/personal.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { joinChecks } from '../../shared/schemas/story/policy.ts';
import { shortCommit } from '../../shared/text/format.ts';
import type { Flags } from '../flags.ts';
import { repositoryRoot, tryGit } from '../machine/git.ts';
import { printStderr } from '../terminal/output.ts';
import { resolvePath, resolveRepositoryPath } from './paths.ts';
import { readYamlFile } from './read-file.ts';

export interface ChosenConfig {
  /** With the personal config under it. */
  config: Config;
  /** The same without the personal config's agents and allowances. */
  withoutPersonal: Config;
  /** The files that were read, for display. The personal config is last. */
  files: string[];
  /** Where the config was read from, as an absolute path. */
  origin: ConfigOrigin;
  /** False if there is no file, and `config` holds only defaults and the personal config. */
  isFound: boolean;
}

/** Loads the config from --config, else the nearest folder from the current one up to its repository's root. */
export const loadConfig = ({ config }: Flags): Promise<ChosenConfig> =>
  readConfig(config ? { file: config } : { folder: '.' });

export async function readConfig(origin: ConfigOrigin): Promise<ChosenConfig> {
  const personal = await readPersonalConfig();
  const schema = configOver(personal?.config);
  if ('file' in origin) return choose({ file: resolve(origin.file) }, await readFile(schema, origin.file), personal);
  const { folder, commit } = origin;
  const found = await (commit ? readInCommit(schema, folder, commit) : readInFolder(schema, folder));
  return choose({ folder: resolve(found?.folder ?? folder), ...(commit && { commit }) }, found, personal);
}

/** `folder` is set for a subfolder's config. */
interface FoundConfig {
  config: Config;
  file: string;
  folder?: string;
}

function choose(origin: ConfigOrigin, found?: FoundConfig, personal?: FoundConfig): ChosenConfig {
  const withoutPersonal = found?.config ?? configOver(personal?.config).parse({});
  return {
    config: withPersonalConfig(withoutPersonal, personal?.config),
    withoutPersonal,
    files: [found, personal].flatMap((each) => each?.file ?? []),
    origin,
    isFound: found !== undefined,
  };
}

/** The personal config over the defaults, where no other config applies. */
export const loadPersonalConfigAlone = async (): Promise<ChosenConfig> =>
  choose({ folder: resolve('.') }, undefined, await readPersonalConfig());

async function readPersonalConfig(): Promise<FoundConfig | undefined> {
  const [path, second] = personalConfigFiles();
  if (second) throw new Refusal('invalid', `There are two personal configs: ${path} and ${second}. Keep only one.`);
  return path === undefined ? undefined : readFile(PersonalConfig, path);
}

async function readFile(schema: ConfigSchema, path: string): Promise<FoundConfig> {
  return { config: resolveConfigPaths(dirname(path), await readYamlFile(schema, path)), file: resolve(path) };
}

async function readInFolder(schema: ConfigSchema, folder: string): Promise<FoundConfig | undefined> {
  const here = configFileIn(folder);
  if (here) return readFile(schema, here);
  for (const { root, prefix } of await foldersUpToRoot(folder)) {
    const path = configFileIn(join(root, prefix));
    if (path) return { ...(await readFile(schema, path)), ...(prefix && { folder: join(root, prefix) }) };
  }
  return undefined;
}

async function readInCommit(schema: ConfigSchema, folder: string, commit: string): Promise<FoundConfig | undefined> {
  if (!(await commitOf(folder, commit))) return undefined;
  for (const { root, prefix } of await foldersUpToRoot(folder)) {
    const [found, place] = [await configInClone(root, commit, prefix, schema), join(root, prefix)];
    if (!found) continue;
    const config = rejectAgentsInside(root, resolveConfigPaths(dirname(join(root, found.path)), found.config));
    return { config, file: `the config of ${place} at ${shortCommit(commit)}`, ...(prefix && { folder: place }) };
  }
  return undefined;
}

/** A folder of a repository and those above it, nearest first. Each `prefix` but the root's ends in a slash. */
export async function foldersUpToRoot(folder: string): Promise<{ root: string; prefix: string }[]> {
  const [root, prefix] = await Promise.all([repositoryRoot(folder), tryGit(folder, ['rev-parse', '--show-prefix'])]);
  if (!root) return [];
  const names = prefix?.match(/[^/]+\//g) ?? [];
  return [...names.map((_, up) => names.slice(0, names.length - up).join('')), ''].map((prefix) => ({ root, prefix }));
}

/**
 * Loads the config for a review of existing work. The current folder may be a checkout of that work, which must not
 * configure its own review. So without --config, the base commit's config applies, and the folder's can only add to it.
 */
export async function loadConfigAtBase(base: string | undefined, flags: Flags): Promise<ChosenConfig> {
  const root = await repositoryRoot();
  if (flags.config || !root) return loadConfig(flags);
  const commit = base && (await commitOf(root, base));
  const atBase = commit ? await readConfig({ folder: '.', commit }) : await loadPersonalConfigAlone();
  const here = await readInFolder(configOver(atBase.config.personal), '.').catch((error) => {
    if (!atBase.isFound || !(error instanceof Refusal)) throw error;
    printStderr(`warning: using only the base's config. ${error.message}`);
  });
  if (!here) return atBase;
  if (!atBase.isFound)
    printStderr(
      'Note: the base has no config, so the config here can only add checks, criteria and protections. To use all of it, pass --config.',
    );

  const { defaults } = atBase.config;
  // A deployment may give secrets to setup, so only the deployment decides whether to use the work's own setup.
  // Here the personal config may give some.
  const takesSetup = !atBase.isFound && !flags.url && atBase.config.setupEnv.length === 0;
  const { checks = [], protect = [], ...setup } = untrustedDefaultsOf(here.config, takesSetup);
  const ofBase = { checks: defaults.checks ?? [], protect: defaults.protect ?? [] };
  const { acceptanceCriteria } = here.config.defaults;
  const added = {
    ...(!atBase.isFound && acceptanceCriteria && { acceptanceCriteria }),
    checks: joinChecks([ofBase.checks, checks]),
    protect: [...ofBase.protect, ...protect.filter((glob) => !ofBase.protect.includes(glob))],
  };
  return { ...atBase, config: { ...atBase.config, defaults: { ...defaults, ...setup, ...added } } };
}

function rejectAgentsInside(checkout: string, config: Config): Config {
  for (const [name, agent] of Object.entries(config.agents)) {
    if (!('path' in agent && agent.path?.startsWith(checkout + sep))) continue;
    const fix = 'Install it elsewhere or, if you trust the work, pass --config.';
    throw new Refusal(
      'invalid',
      `The agent "${name}" is a file of this checkout, which the work under review can change. ${fix}`,
    );
  }
  return config;
}

function resolveConfigPaths(folder: string, config: Config): Config {
  const { defaults, agents, sandbox } = config;
  const absolute = (path: string) => resolvePath(folder, path);
  const placed = Object.entries(agents).map(([name, agent]) =>
    'path' in agent && agent.path?.includes('/') ? [name, { ...agent, path: absolute(agent.path) }] : [name, agent],
  );
  return {
    ...config,
    defaults: resolveRepositoryPath(folder, defaults),
    agents: Object.fromEntries(placed),
    sandbox: { ...sandbox, read: sandbox.read.map(absolute), write: sandbox.write.map(absolute) },
  };
}
