import { type Config, configLayerOf, isNegatedGlob, untrustedDefaultsOf } from '../schemas/config/config.ts';
import { defaultEvaluators } from '../schemas/runner/role-kind.ts';
import type { GateSpec } from '../schemas/runner/run-spec.ts';
import { joinChecks, resolveCheck } from '../schemas/story/policy.ts';
import { withoutAdditions } from './additions.ts';
import { runsSetup } from './setup-script.ts';
import { isSameData } from './terms.ts';

interface ConfigAtCommit {
  config: Config;
  linkedPaths: string[];
}

/**
 * What a commit requires of a story that uses a subfolder's config. That config adds to the root's, and lowers none of
 * it: its exceptions are left out, and its setup counts only if it holds the root's. People write its globs from
 * the root or from the folder, so they protect both. `path` is the folder's, with a final slash.
 */
export function withFolderConfig(
  root?: ConfigAtCommit,
  folder?: ConfigAtCommit,
  path = '',
): ConfigAtCommit | undefined {
  if (!folder) return root;
  const ofRoot = root?.config.defaults ?? {};
  const { checks, protect = [], setup, services } = untrustedDefaultsOf(folder.config, true);
  const named = folder.config.defaults.policy?.evaluators;
  // A root config that names no evaluators has the default panel.
  const evaluators = union(ofRoot.policy?.evaluators ?? (root && named && [...defaultEvaluators]), named);
  const acceptanceCriteria = union(ofRoot.acceptanceCriteria, folder.config.defaults.acceptanceCriteria);
  const defaults = {
    ...ofRoot,
    ...(acceptanceCriteria.length > 0 && { acceptanceCriteria }),
    checks: joinChecks([ofRoot.checks ?? [], checks ?? []]),
    // The root's exceptions stay last, where they apply.
    protect: [...protect, ...globsInFolder(protect, path), ...(ofRoot.protect ?? [])],
    ...(setup && (!ofRoot.setup || runsSetup(setup, ofRoot.setup)) && { setup }),
    ...(services && { services: union(ofRoot.services, services) }),
    ...(evaluators.length > 0 && { policy: { ...ofRoot.policy, evaluators } }),
  };
  return {
    config: { ...(root ?? folder).config, defaults, roles: withRootInstructions(folder.config, root?.config) },
    linkedPaths: union(root?.linkedPaths, folder.linkedPaths),
  };
}

/** A subfolder's roles, whose instructions come after the root's. */
export function withRootInstructions({ roles }: Config, root?: Config): Config['roles'] {
  const joined = Object.entries(root ? configLayerOf(root).instructions : {}).map(([name, ofRoot]) => {
    const own = roles[name]?.instructions ?? '';
    return [
      name,
      { ...roles[name], instructions: own.includes(ofRoot) ? own : [ofRoot, own].filter(Boolean).join('\n\n') },
    ];
  });
  return { ...roles, ...Object.fromEntries(joined) };
}

/** What a clone runs for the root's checks, if the gate has more than the root's setup and services. */
export function withoutFolderConfig(gate: GateSpec, { defaults }: Config): GateSpec['withoutAdditions'] {
  const plain = withoutAdditions(gate, { ...defaults, checks: joinChecks([defaults.checks ?? []]) });
  const preparationOf = (each: typeof plain) => each && [each.setup, each.services];
  return isSameData(preparationOf(plain), preparationOf(gate.withoutAdditions)) ? undefined : plain;
}

/** What a subfolder's config asks of work in that folder. Its globs count from the root and from the folder. */
export function askedByFolderConfig(config: Config, path: string) {
  const { checks = [], protect = [], acceptanceCriteria, policy } = config.defaults;
  return {
    checks: checks.map((check) => resolveCheck(check).run),
    protect: protect.flatMap((glob) => [glob, fromFolder(glob, path)]),
    criteria: acceptanceCriteria,
    evaluators: policy?.evaluators,
    instructions: configLayerOf(config).instructions,
  };
}

/** The protections of a subfolder's config, as they count from that folder. */
export const globsInFolder = (protect: string[], path: string): string[] =>
  protect.filter((glob) => !isNegatedGlob(glob) && !glob.startsWith(path)).map((glob) => fromFolder(glob, path));

function fromFolder(glob: string, path: string): string {
  const [start = '', lift = '', parents = ''] = glob.match(/^(!?)(?:\.?\/)?((?:\.\.\/)*)/) ?? [];
  const steps = path.match(/[^/]+\//g) ?? [];
  return lift + steps.slice(0, Math.max(steps.length - parents.length / 3, 0)).join('') + glob.slice(start.length);
}

const union = <Item>(first: Item[] = [], second: Item[] = []) => [
  ...first,
  ...second.filter((item) => !first.some((other) => isSameData(item, other))),
];
