import { git } from '../../shared/system/git.ts';
import { changedPaths, pathspecOf } from '../../shared/system/git-history.ts';
import type { Checkout } from './checkout.ts';
import { isLockFile } from './lock-files.ts';

const packageArchive = /\.(tgz|tar(\.\w+)?|zip|whl)$/i;

/** In a lock file's diff, a changed version or address above a hash that stayed. */
const keptHash = /^[+-].*\n .*\bintegrity\b/m;

/**
 * Whether the base's downloads could stand in for a package that the commit broke. Package managers look in their cache
 * by a lock file's hash or an archive's path, and then never read the address or the archive, as a clone must.
 */
export async function mayHaveStaleDownloads({ repo, commit }: Checkout): Promise<boolean> {
  if (commit === repo.base) return false;
  const changed = await changedPaths(repo, repo.base, commit);
  if (changed.some((path) => packageArchive.test(path))) return true;
  const lockFiles = changed.filter(isLockFile);
  if (lockFiles.length === 0) return false;
  return keptHash.test(await git(repo, ['diff-tree', '-r', '-U1', repo.base, commit, '--', ...pathspecOf(lockFiles)]));
}
