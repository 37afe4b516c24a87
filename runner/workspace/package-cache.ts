import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { RunContext } from '../context/run-context.ts';
import { copyFolder, linkFolder, listFolder, newFolder, removeFolder, tryMove } from './folders.ts';
import { shortHashOf } from './hash.ts';
import { mavenRepository, nugetPackages, removeOwnArtifacts } from './own-artifacts.ts';

const pnpmStores = ['.local/share/pnpm/store', 'Library/pnpm/store'];

/** The download caches of package managers. The rest of the home folder is not kept, since it may hold tokens. */
const packageCaches = [
  '.npm/_cacache',
  '.cache/node/corepack',
  '.cache/yarn',
  '.yarn/berry/cache',
  ...pnpmStores,
  '.bun/install/cache',
  '.cache/pip',
  '.cache/uv',
  '.cache/pypoetry/artifacts',
  '.cache/composer',
  'go/pkg/mod/cache/download',
  '.cargo/registry',
  mavenRepository,
  '.gradle/caches/modules-2',
  '.gradle/wrapper',
  nugetPackages,
  ...['Yarn', 'pip', 'pypoetry/artifacts', 'composer'].map((cache) => `Library/Caches/${cache}`),
];

/**
 * The cache folder for one setup command on one base. Only a setup on that base fills it, and other runs get a copy, so
 * a builder cannot change what the gate installs.
 */
export function packageCacheOf({ runEnvironment, source }: RunContext, setup: string, allowances: string): string {
  return join(runEnvironment.folders.cache, 'downloads', shortHashOf(source.base, setup, allowances));
}

export async function restorePackageCache(packageCache: string, home: string): Promise<void> {
  if (await copyCaches(packageCache, home)) return;
  // A partial cache could fail the setup, while a missing one only slows it.
  for (const cache of packageCaches) removeFolder(join(home, cache));
}

/**
 * With a store that is already filled, pnpm skips the install scripts of packages, which a clone runs. These variables
 * turn that off: the first up to pnpm 10, and the second after it. npm warns of the first, so no other project gets it.
 */
export const variablesForCache = (home: string): Record<string, string> =>
  pnpmStores.some((store) => existsSync(join(home, store)))
    ? { npm_config_side_effects_cache: 'false', pnpm_config_side_effects_cache: 'false' }
    : {};

/** If nothing will write to the home folder's files again, `isHomeFinal` lets the cache share them as hard links. */
export async function savePackageCache(
  packageCache: string,
  home: string,
  runFolder: string,
  isHomeFinal: boolean,
): Promise<void> {
  if (existsSync(packageCache)) return;
  const copy = newFolder(runFolder, 'downloads');
  if (!(await copyCaches(home, copy, isHomeFinal ? linkFolder : copyFolder)) || listFolder(copy).length === 0) return;
  if (!(await removeOwnArtifacts(copy))) return;
  mkdirSync(dirname(packageCache), { recursive: true });
  tryMove(copy, packageCache);
}

/** Returns false if the copy is incomplete. A link in place of a cache is not followed. */
async function copyCaches(from: string, to: string, copy = copyFolder): Promise<boolean> {
  try {
    for (const cache of packageCaches.filter((cache) => existsSync(join(from, cache)))) {
      if (realpathSync(join(from, cache)) !== join(realpathSync(from), cache)) continue;
      mkdirSync(dirname(join(to, cache)), { recursive: true });
      await copy(join(from, cache), join(to, cache));
    }
    return true;
  } catch {
    return false;
  }
}
