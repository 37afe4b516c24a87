import { allowancesOf } from '../schemas/config/allowances.ts';
import { type ConfigLayer, configLayerOf, type Defaults, untrustedDefaultsOf } from '../schemas/config/config.ts';
import { Refusal } from '../schemas/refusal.ts';
import { expectNoCredentials } from '../schemas/story/repository-url.ts';
import { globsInFolder, withFolderConfig, withRootInstructions } from '../story/folder-config.ts';
import { conventionsOf, withDefaults, withRoleInstructions } from '../story/merge-configs.ts';
import { panelUnderPersonalConfig } from '../story/personal-panel.ts';
import type { HostConfig, PinnedRevisions, Ports, Repositories } from './ports.ts';
import { uncommittedEdits } from './uncommitted-edits.ts';

type ConfigSources = Pick<Ports, 'config' | 'configFor' | 'repositories'>;

/** Pins a story to commits, and completes it from the submitter's, the host's and the repository's configs. */
export async function gatherConfigs(ports: ConfigSources, given: Defaults, sent?: ConfigLayer) {
  const { repositories } = ports;
  const repository = given.repository ?? sent?.defaults.repository ?? ports.config.defaults.repository;
  if (!repository) throw new Refusal('invalid', 'The story names no repository, and the config has no default for it.');
  expectNoCredentials(repository);

  const { config, isPreferred, allowances, configFolder } =
    (await ports.configFor?.(repository)) ?? defaultHostConfig(ports);
  const { base, from } = { ...config.defaults, ...sent?.defaults, ...given };
  const [pinned, user] = await Promise.all([
    repositories.pin({ repository, base, from }),
    repositories.userOf?.(repository),
  ]);
  const configIn = (folder?: string) => repositories.configAt?.(pinned.source.repository, pinned.source.base, folder);
  const atRoot = await configIn();
  const inFolder = configFolder ? await configIn(configFolder) : undefined;
  const atBase = withFolderConfig(atRoot, inFolder, configFolder);
  const later = atRoot ? undefined : await configAfterBase(repositories, pinned, base);
  // The work under review may have written that config, and a setup that it chose must get no secret.
  const ofLater = later ? untrustedDefaultsOf(later, !pinned.from || config.setupEnv.length === 0) : {};
  const edits = atRoot && (await uncommittedEdits(repositories, pinned, atRoot.config));
  const added = edits ? untrustedDefaultsOf({ defaults: edits }, false) : ofLater;
  const ofFolder = configFolder ? globsInFolder(config.defaults.protect ?? [], configFolder) : [];
  const additions = { ...added, protect: [...(added.protect ?? []), ...ofFolder, ...(atBase?.linkedPaths ?? [])] };

  const roles = configFolder ? withRootInstructions(config, atRoot?.config) : config.roles;
  const { personal: hostsPersonal, ...ofHost } = configLayerOf({ ...config, roles }, isPreferred);
  const personal = sent?.personal ?? hostsPersonal;
  const stronger = [given, sent?.defaults, config.defaults, atBase?.config.defaults];
  const panel = (atBase || later) && panelUnderPersonalConfig(stronger, personal);

  const layers = {
    committed: atBase && configLayerOf(atBase.config),
    // Existing work may have brought that config, so there it does not stand for the repository.
    newer: pinned.from ? undefined : ofLater,
    newerCriteria: (edits ?? later?.defaults)?.acceptanceCriteria,
    newerEvaluators: (edits ?? later?.defaults)?.policy?.evaluators,
    others: [
      ...(sent ? [sent] : []),
      ofHost,
      { defaults: additions, instructions: {}, isPreferred: false },
      ...(personal ? [personal] : []),
    ],
  };
  const { fields, repositoryTerms } = withDefaults(
    { ...given, repository, ...(base && { base }), ...(from && { from }) },
    layers,
  );
  return {
    ...pinned,
    fields,
    repositoryTerms: { ...repositoryTerms, ...panel, ...(configFolder && { configFolder }) },
    config: withRoleInstructions(config, layers),
    allowances,
    conventions: { ...conventionsOf(layers), user },
  };
}

/** Finds a config that is newer than the base: uncommitted, added by existing work, or at HEAD. */
async function configAfterBase(repositories: Repositories, { source, from }: PinnedRevisions, base?: string) {
  const { repository } = source;
  const configAt = async (commit?: string) =>
    commit ? (await repositories.configAt?.(repository, commit))?.config : undefined;
  // A repository's HEAD may name a branch that does not exist.
  const head = async () => base && (await repositories.pin({ repository }).catch(() => undefined))?.source.base;
  return (await repositories.uncommittedConfig?.(repository)) ?? (await configAt(from)) ?? configAt(await head());
}

const defaultHostConfig = ({ config }: ConfigSources): HostConfig => ({
  config,
  isPreferred: false,
  allowances: allowancesOf(config, true),
});
