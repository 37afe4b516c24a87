import { type Config, type ConfigLayer, type Defaults, isNegatedGlob } from '../schemas/config/config.ts';
import { type Check, joinChecks, resolveCheck } from '../schemas/story/policy.ts';
import { withRepositoryCriteria } from '../schemas/story/story-file.ts';
import type { Conventions } from './conventions.ts';
import type { RepositoryTerms } from './state.ts';

export interface ConfigLayers {
  /** The config at the story's base. */
  committed?: ConfigLayer;
  /** If the base has no config, what the repository's newer one requires. */
  newer?: Defaults;
  /** That config's criteria, or those that an uncommitted edit adds. They hold for existing work too. */
  newerCriteria?: string[];
  /** That config's panel, or the evaluators that an uncommitted edit adds. */
  newerEvaluators?: string[];
  /** The submitter's and the host's configs, highest precedence first. */
  others: ConfigLayer[];
}

/** Highest precedence first. The story's own fields override all of these. */
const layersByPrecedence = ({ committed, others }: ConfigLayers): ConfigLayer[] => [
  ...others.filter(({ isPreferred }) => isPreferred),
  ...(committed ? [committed] : []),
  ...others.filter(({ isPreferred }) => !isPreferred),
];

/** Fills a story's fields from the configs' defaults, and collects the checks and globs that the configs require. */
export function withDefaults(
  given: Defaults,
  layers: ConfigLayers,
): { fields: Defaults; repositoryTerms: RepositoryTerms } {
  const all = layersByPrecedence(layers).map(({ defaults }) => defaults);
  const fields = all.map(inheritableFields).reduce(fillDefaults, given);
  const committed = layers.committed?.defaults ?? {};
  const ofRepository = layers.committed?.defaults ?? layers.newer ?? {};
  const criteria = requiredBy(layers, ({ acceptanceCriteria }) => acceptanceCriteria, layers.newerCriteria);
  const evaluators = requiredBy(layers, ({ policy }) => policy?.evaluators, layers.newerEvaluators);
  const replacedInstructions = rolesWithReplacedInstructions(layers);
  const others = layers.others.map(({ defaults }) => defaults);
  const protect = splitProtections(committed.protect ?? [], others);
  const allowSecrets = committed.allowSecrets ?? [];
  const ownSecrets = others.flatMap((other) => other.allowSecrets ?? []).filter((glob) => !allowSecrets.includes(glob));
  const added = (name: 'protect' | 'allowSecrets', globs: string[]) =>
    globs.length > 0 && { [name]: dedupeKeepingLast([...globs, ...(given[name] ?? [])]) };
  return {
    fields: {
      ...fields,
      ...(criteria && { acceptanceCriteria: withRepositoryCriteria(fields.acceptanceCriteria, criteria) }),
      ...added('protect', protect.own),
      ...added('allowSecrets', ownSecrets),
    },
    repositoryTerms: {
      checks: requiredChecks(committed, all),
      ...(ofRepository.setup && { setup: ofRepository.setup }),
      // Only a config that has checks says which services they may rely on.
      ...(ofRepository.checks?.length && { services: ofRepository.services ?? [] }),
      ...(evaluators && { evaluators }),
      ...(replacedInstructions.length > 0 && { replacedInstructions }),
      ...(criteria && { criteria }),
      protect: protect.required,
      allowSecrets,
    },
  };
}

/** The criteria and evaluators of the repository's config hold for every story, whether or not that config is committed yet. */
function requiredBy(
  { committed, others }: ConfigLayers,
  listOf: (defaults: Defaults) => string[] | undefined,
  newer: string[] = [],
): string[] | undefined {
  const layers = [...(committed ? [committed] : []), ...others.filter(({ isPreferred }) => isPreferred)];
  const items = new Set([...layers.flatMap(({ defaults }) => listOf(defaults) ?? []), ...newer]);
  return items.size > 0 ? [...items] : undefined;
}

/**
 * The committed checks come first and keep their retries, so that they cannot pass on what another check or another
 * try has built. The strongest config sets the timeout.
 */
export function requiredChecks(committed: Defaults, all: Defaults[]): Check[] {
  const timeouts = new Map(
    all
      .flatMap(({ checks = [] }) => checks.map(resolveCheck))
      .toReversed()
      .map(({ run, timeoutMinutes }) => [run, timeoutMinutes]),
  );
  return joinChecks([committed, ...all].map(({ checks = [] }) => checks)).map((check) => ({
    ...check,
    timeoutMinutes: timeouts.get(check.run) ?? check.timeoutMinutes,
  }));
}

/** The host's config, with each role's instructions from the strongest config that has some. */
export function withRoleInstructions(config: Config, layers: ConfigLayers): Config {
  const roles = { ...config.roles };
  for (const layer of layersByPrecedence(layers).toReversed()) {
    for (const [name, instructions] of Object.entries(layer.instructions))
      roles[name] = { ...roles[name], instructions };
  }
  return { ...config, roles };
}

/** Instructions that only add to the committed ones replace nothing. */
function rolesWithReplacedInstructions(layers: ConfigLayers): string[] {
  const inUse = Object.assign(
    {},
    ...layersByPrecedence(layers)
      .toReversed()
      .map(({ instructions }) => instructions),
  );
  return Object.entries(layers.committed?.instructions ?? {})
    .filter(([role, committed]) => !inUse[role].includes(committed))
    .map(([role]) => role);
}

/** The name of the branch, the author and the trailers, each from the strongest config that sets it. */
export function conventionsOf(layers: ConfigLayers): Conventions {
  const all = layersByPrecedence(layers);
  const branch = all.find((layer) => layer.branch)?.branch;
  return { branch, commit: Object.assign({}, ...all.toReversed().map(({ commit }) => commit)) };
}

/** Omits the lists, which are merged, and the source, which is fixed before the committed config is read. */
function inheritableFields({ checks, protect, allowSecrets, repository, base, from, ...others }: Defaults): Defaults {
  return others;
}

/** A field replaces its default whole, except `policy`, which is filled in key by key. */
function fillDefaults(given: Defaults, defaults: Defaults): Defaults {
  const retry = { ...defaults.policy?.retry, ...given.policy?.retry };
  return { ...defaults, ...given, policy: { ...defaults.policy, ...given.policy, retry } };
}

/**
 * Other configs add to the committed protections. A "!" glob that the committed list lacks goes into the story's own
 * list, where it is a waiver. The last matching glob wins, so the protections that followed a "!" glob are repeated
 * after it.
 */
function splitProtections(committed: string[], others: Defaults[]): { required: string[]; own: string[] } {
  const fromLift = (globs: string[], lift: string) => [
    lift,
    ...globs.slice(globs.lastIndexOf(lift)).filter((glob) => !isNegatedGlob(glob)),
  ];
  const required = [...committed];
  const own: string[] = [];
  for (const { protect = [] } of others) {
    for (const glob of protect) {
      if (!isNegatedGlob(glob)) required.push(glob);
      else if (committed.includes(glob)) required.push(...fromLift(committed, glob));
      else own.push(...fromLift(protect, glob));
    }
  }
  return { required: dedupeKeepingLast(required), own };
}

const dedupeKeepingLast = (globs: string[]) => globs.filter((glob, index) => globs.lastIndexOf(glob) === index);
