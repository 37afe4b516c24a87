import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitInput } from '../../shared/schemas/runner/run-spec.ts';
import type { Repository } from '../../shared/system/git.ts';
import type { SharedCache } from '../api/shared-cache.ts';
import { type CacheAccess, cacheCommit, cacheOneCommit } from './cache.ts';
import { pinRefOf } from './fetch.ts';
import { initGitDirectory, isolatedRepository, writeFiles } from './git-directory.ts';
import type { Remote } from './remote.ts';

/**
 * The run's own git directory, which untrusted code cannot write. It reads the story's base from the cache, and holds
 * what the run adds. It ignores `.gitattributes`, so a commit cannot change how it is diffed.
 */
export interface TrustedRepo extends Repository {
  folder: string;
  /** A second git directory for the same objects, which obeys `.gitattributes`. It stays as `git init` made it. */
  attributesGitDirectory: string;
  remote: Remote;
  /** The commit that came from the cache. */
  base: string;
  /** Its own object folder. `borrowed` is the cache's. */
  objects: string;
  borrowed: string;
  /** Work that other runs have stored, and that this run's bundle may therefore leave out. */
  storedWork: CommitInput[];
  storyId?: string;
  sharedCache?: SharedCache;
  /** Whether it has the base without its history, until `loadHistory` is called. */
  hasOneCommit(): boolean;
  loadHistory(): Promise<void>;
  signal: AbortSignal;
}

export interface TrustedRepoLocation extends CacheAccess {
  folder: string;
  /** Whether the base's files may be all that the run needs. */
  defersHistory?: boolean;
}

const attributeOverrides = '* !diff !conflict-marker-size -text -ident !eol !filter !working-tree-encoding\n';

export async function openTrustedRepo(
  location: TrustedRepoLocation,
  remote: Remote,
  base: string,
): Promise<TrustedRepo> {
  const { folder, storyId, sharedCache, signal } = location;
  let oneCommit = location.defersHistory ? await cacheOneCommit(location, remote, base) : undefined;
  const { objects, shallow } = oneCommit ?? (await cacheCommit(location, remote, base));
  const attributesGitDirectory = join(folder, 'converting');
  await initGitDirectory(attributesGitDirectory, base, signal);
  cpSync(attributesGitDirectory, folder, { recursive: true });
  writeFiles(folder, {
    shallow,
    'info/attributes': attributeOverrides,
    'objects/info/alternates': `${objects}\n`,
    [pinRefOf(base)]: `${base}\n`,
  });
  return {
    ...isolatedRepository(folder, signal),
    folder,
    attributesGitDirectory,
    remote,
    base,
    objects: join(folder, 'objects'),
    borrowed: objects,
    storedWork: [],
    storyId,
    sharedCache,
    signal,
    hasOneCommit: () => oneCommit !== undefined,
    async loadHistory() {
      if (!oneCommit) return;
      const whole = await cacheCommit(location, remote, base);
      rmSync(join(folder, 'shallow'), { force: true });
      writeFiles(folder, { shallow: whole.shallow });
      oneCommit = undefined;
    },
  };
}
