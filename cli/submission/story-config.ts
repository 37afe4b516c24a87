import { existsSync, statSync } from 'node:fs';
import type { StoredConfiguration } from '../../local/host.ts';
import { folderRelationToRepository } from '../../local/repository-identity.ts';
import type { Client } from '../../shared/client/client.ts';
import { allowancesOf, type ConfigOrigin } from '../../shared/schemas/config/allowances.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { type LocalHostSetup, openHost } from '../connection.ts';
import { type ChosenConfig, loadPersonalConfigAlone, readConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { chooseAgent } from '../machine/agents.ts';
import { printStderr } from '../terminal/output.ts';

/** The story file as it was submitted, with the defaults that applied then, and what the repository added. */
export async function submissionOf(client: Client, story: string) {
  const [first] = (await client.events(story)).events;
  const repositoryTerms = (first?.repositoryTerms ?? {}) as Partial<
    Record<'criteria' | 'protect' | 'evaluators', string[]>
  >;
  return { submitted: first?.file as StoryFile, repositoryTerms };
}

export interface StoryHostSetup extends LocalHostSetup {
  isSandboxed: boolean;
  /** Such a story's own checks replaced those of its config. */
  isOfFormat1: boolean;
}

/** The host options for an existing story: its own config, read again, unless flags name another config or agent. */
export async function hostSetupFor(
  story: string,
  flags: Flags,
  whenBroken?: (error: unknown) => undefined,
): Promise<StoryHostSetup | undefined> {
  if (flags.url) return undefined;
  const stored = await storedConfigurationOf(story, flags);
  const load = async () => {
    const chosen = await loadStoryConfig(stored, flags);
    return { chosen, config: (chosen ?? (await loadPersonalConfigAlone())).config };
  };
  const { chosen, config = Config.parse({}) } = (await load().catch(whenBroken)) ?? {};
  const changesAgent = flags.agent !== undefined || flags.agentCommand !== undefined;
  return {
    config,
    isSandboxed: flags.sandbox && stored.allowances?.isSandboxed !== false,
    isOfFormat1: !stored.allowances,
    reconfigurationOf: async () => ({
      allowances: chosen && refreshedAllowances(stored, chosen),
      agents: changesAgent ? chooseAgent(config, flags) : undefined,
    }),
  };
}

/** What a local story's next run would be allowed. Nothing is stored. */
export async function currentAllowancesOf(story: string, flags: Flags) {
  const stored = await storedConfigurationOf(story, flags);
  const chosen = await loadStoryConfig(stored, flags);
  return chosen ? refreshedAllowances(stored, chosen) : stored.allowances;
}

async function storedConfigurationOf(story: string, flags: Flags): Promise<StoredConfiguration> {
  const host = await openHost(flags);
  return host.engine.configuration(story).finally(host.close);
}

const loadStoryConfig = (stored: StoredConfiguration, { config }: Flags) =>
  config ? readConfig({ file: config }) : findStoryConfig(stored);

/** A decision starts no agent, so a broken config is only a warning, unless --config names it. */
export function hostSetupForDecision(story: string, flags: Flags): Promise<StoryHostSetup | undefined> {
  return hostSetupFor(story, flags, (error) => {
    if (flags.config || !(error instanceof Refusal)) throw error;
    printStderr(`warning: continuing without the config, so a notification may be late. ${error.message}`);
  });
}

/** Reads a story's own config again for a retry sent to `serve`, whose flags and folder may be unrelated to it. */
export async function rereadAllowances(stored: StoredConfiguration) {
  const chosen = await readConfigAtOrigin(stored);
  return chosen && { allowances: refreshedAllowances(stored, chosen) };
}

/**
 * Reads a server's config again for a new story. Its agents and allowances stay as they were chosen at its start, since
 * the folder may now be a checkout of anyone's branch. For the same reason, a setup that gets secrets stays too.
 */
export async function rereadWhatToCheck(atStart: Config, origin: ConfigOrigin): Promise<Config> {
  if (isGone(origin)) return atStart;
  const { defaults, roles, branch, commit } = (await readConfig(origin)).config;
  const { repository, setup } = atStart.defaults;
  const names = Object.keys({ ...atStart.roles, ...roles });
  return {
    ...atStart,
    defaults: { ...defaults, repository, ...(atStart.setupEnv.length > 0 && { setup }) },
    roles: Object.fromEntries(
      names.map((name) => [name, { ...atStart.roles[name], instructions: roles[name]?.instructions }]),
    ),
    branch,
    commit: { ...commit, sign: atStart.commit?.sign },
  };
}

const isGone = (origin: ConfigOrigin): boolean =>
  'file' in origin ? !statSync(origin.file, { throwIfNoEntry: false })?.isFile() : !existsSync(origin.folder);

const refreshedAllowances = ({ allowances }: StoredConfiguration, { config, origin }: ChosenConfig) =>
  allowancesOf(config, allowances?.isSandboxed ?? true, origin);

/** Finds the config that a story was submitted with, or else the current folder's, if that is the story's repository. */
async function findStoryConfig(stored: StoredConfiguration): Promise<ChosenConfig | undefined> {
  const atOrigin = await readConfigAtOrigin(stored);
  if (atOrigin?.isFound) return atOrigin;
  const relation = await folderRelationToRepository('.', stored.source.repository);
  // A story stored in format 1 has no config origin, so any config outside another repository may be its config.
  if (stored.allowances ? relation !== 'own' : relation === 'other') return atOrigin;
  const here = await readConfig({ folder: '.', commit: configBaseForReview(stored) });
  return here.isFound ? here : atOrigin;
}

/** Returns undefined if the config is gone, as a temporary file or a pipe would be. The story then keeps its settings. */
async function readConfigAtOrigin(stored: StoredConfiguration): Promise<ChosenConfig | undefined> {
  const origin = stored.allowances?.origin;
  if (!origin || isGone(origin)) return undefined;
  return readConfig('file' in origin ? origin : { commit: configBaseForReview(stored), ...origin });
}

/** The folder may be a checkout of the work under review, so a review's config is read from its base commit. */
const configBaseForReview = ({ from, source }: StoredConfiguration) => from && source.base;
