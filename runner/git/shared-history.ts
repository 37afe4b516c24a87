import { join } from 'node:path';
import { git, type Repository, repositoryWithEnv } from '../../shared/system/git.ts';
import type { CacheKey, SharedCache } from '../api/shared-cache.ts';
import { newFolder, removeFolder } from '../workspace/folders.ts';
import { fetchCommit, pinRefOf } from './fetch.ts';
import { initGitDirectory, isolatedRepository, readShallowFile } from './git-directory.ts';
import { addPack, packObjects, writePack } from './pack-file.ts';
import type { Remote } from './remote.ts';

// The shared cache holds git's objects as packs. Each has just what one commit reaches, so a commit that was purged
// from the repository is in none that a later story gets.

const historyKey = ({ url }: Remote, commit: string): CacheKey => ['history', url, commit];
const commitKey = ({ url }: Remote, commit: string): CacheKey => ['commit', url, commit];
const latestKey = ({ url }: Remote): CacheKey => ['name of the latest commit', url];

/** Gives a repository a commit's history from the shared cache, or else fetches it and saves it there. */
export async function loadHistory(cache: SharedCache, into: Repository, remote: Remote, commit: string) {
  if (await restoreHistory(cache, into, remote, commit)) return;
  const latest = await cache.read(latestKey(remote));
  if (latest && latest !== commit) await fetchOnTopOf(latest, cache, into, remote, commit);
  else await fetchCommit(into, remote, commit);
  if (readShallowFile(into.cwd)) return;
  cache.save(historyKey(remote, commit), 'repository', (file) => writePack(into, [commit], file));
  cache.save(commitKey(remote, commit), 'repository', (file) => writePack(into, [`--shallow ${commit}`, commit], file));
  cache.write(latestKey(remote), 'repository', commit);
}

/** Gives a repository one commit with its files, if the shared cache has that. */
export const restoreOneCommit = (cache: SharedCache, into: Repository, remote: Remote, commit: string) =>
  cache.restore(commitKey(remote, commit), (file) => addPack(into, file));

const restoreHistory = (cache: SharedCache, into: Repository, remote: Remote, commit: string) =>
  cache.restore(historyKey(remote, commit), async (file) => {
    await addPack(into, file);
    await git(into, ['update-ref', pinRefOf(commit), commit]);
  });

/** Fetches only what is new since an earlier story's base. That base may have been purged, so it is kept apart. */
async function fetchOnTopOf(earlier: string, cache: SharedCache, into: Repository, remote: Remote, commit: string) {
  const folder = newFolder(cache.folder, 'earlier-history');
  using _removed = { [Symbol.dispose]: () => removeFolder(folder) };
  await initGitDirectory(folder, commit, into.signal);
  const scratch = isolatedRepository(folder, into.signal);
  if (await restoreHistory(cache, scratch, remote, earlier)) {
    await fetchCommit(scratch, remote, commit);
    if (!readShallowFile(folder)) {
      const borrowing = repositoryWithEnv(into, { GIT_ALTERNATE_OBJECT_DIRECTORIES: join(folder, 'objects') });
      await git(borrowing, [...packObjects, 'objects/pack/pack'], { input: `${commit}\n` });
      return void (await git(into, ['update-ref', pinRefOf(commit), commit]));
    }
  }
  await fetchCommit(into, remote, commit);
}

/** What `loadRefs` needs of the run's trusted repository. */
interface StoryRepo {
  sharedCache?: SharedCache;
  storyId?: string;
  remote: Remote;
  base: string;
}

/** Gives the refs that the story's first run on this commit of its target saw, with their objects, or else fetches them and saves both. */
export async function loadRefs(
  { sharedCache: cache, storyId, remote, base }: StoryRepo,
  into: Repository,
  targetTip: string,
  named: string[],
  fetchRefs: () => Promise<Record<string, string>>,
): Promise<Record<string, string>> {
  if (!cache) return fetchRefs();
  const listKey: CacheKey = ['list of tags and branches', storyId, remote.url, targetTip, named];
  const revisionsOf = (refs: Record<string, string>) => [...Object.values(refs), `^${base}`];
  const packKey = (refs: Record<string, string>): CacheKey => ['history of tags', remote.url, revisionsOf(refs)];
  const saved = JSON.parse((await cache.read(listKey)) ?? 'null');
  const addSaved = async (file: string) => {
    await addPack(into, file);
    // The pack leaves out the base's history, of which a shallow repository may lack a part.
    await git(into, ['rev-list', '--objects', '--quiet', '--stdin'], { input: `${revisionsOf(saved).join('\n')}\n` });
  };
  if (saved && (await cache.restore(packKey(saved), addSaved))) return saved;
  const refs = await fetchRefs();
  const [key, revisions] = [packKey(refs), revisionsOf(refs)];
  cache.save(key, 'repository', (file) => writePack(into, revisions, file));
  cache.write(listKey, 'story', JSON.stringify(refs));
  return refs;
}
