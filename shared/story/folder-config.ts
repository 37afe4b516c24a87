import { type Config, configLayerOf, isNegatedGlob, untrustedDefaultsOf } from '../schemas/config/config.ts';
import { joinChecks, resolveCheck } from '../schemas/story/policy.ts';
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
  const evaluators = union(ofRoot.policy?.evaluators, folder.config.defaults.policy?.evaluators);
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
    config: { ...(root ?? folder).config, defaults },
    linkedPaths: union(root?.linkedPaths, folder.linkedPaths),
  };
}

/** What a subfolder's config asks of work in that folder. Its globs count from the root and from the folder. */
export function askedByFolderConfig(config: Config, path: string) {
  const { checks = [], protect = [], acceptanceCriteria, policy } = config.defaults;
  return {
    checks: checks.map((check) => resolveCheck(check).run),
    protect: protect.flatMap((glob) => [glob, glob.replace(/^(!?)(\.?\/)?/, (_, lift) => lift + path)]),
    criteria: acceptanceCriteria,
    evaluators: policy?.evaluators,
    instructions: configLayerOf(config).instructions,
  };
}

/** The protections of a subfolder's config, as they count from that folder. */
export const globsInFolder = (protect: string[], path: string): string[] =>
  protect
    .filter((glob) => !isNegatedGlob(glob) && !glob.startsWith(path))
    .map((glob) => glob.replace(/^(\.?\/)?/, () => path));

const union = <Item>(first: Item[] = [], second: Item[] = []) => [
  ...first,
  ...second.filter((item) => !first.some((other) => isSameData(item, other))),
];
