import { git } from '../../shared/system/git.ts';
import { changedPaths, pathspecCovering } from '../../shared/system/git-history.ts';
import type { Checkout } from './checkout.ts';
import { isLockFile } from './lock-files.ts';

const packageArchive = /\.(tgz|tar(\.\w+)?|zip|whl)$/i;

/** The files that tell a package manager where to download from, and whether to. */
export const downloadSettings =
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|uv\.toml|pip\.conf|nuget\.config|\.cargo\/config(\.toml)?|\.mvn\/.+)$/i;

/** A line with one of these words may turn downloads off. A wrong guess costs only a download. */
const offlineSetting = 'offline|GOPROXY';

/** In a lock file's diff, a changed version or address above a hash that stayed. */
const hashBelowChange = /^[+-].*\n .*\b(integrity|checksum)\b/m;

/**
 * Whether the base's downloads could stand in for a package that a clone of the commit cannot get. Package managers look
 * in their cache by a lock file's hash or an archive's path, and then never read the address or the archive.
 */
export async function mayHaveStaleDownloads({ repo, commit }: Checkout): Promise<boolean> {
  if (commit === repo.base) return false;
  const changed = await changedPaths(repo, repo.base, commit);
  if (changed.some((path) => packageArchive.test(path) || downloadSettings.test(path))) return true;
  const diff = (...args: string[]) => git(repo, ['diff-tree', '-r', repo.base, commit, ...args]);
  if (await diff('--name-only', '--regexp-ignore-case', `-G${offlineSetting}`)) return true;
  const lockFiles = changed.filter(isLockFile);
  return lockFiles.length > 0 && keepsHashOfChangedPackage(await diff('-U1', '--', ...pathspecCovering(lockFiles)));
}

/** Some lock files have the hash below the address, and others have both on one line. */
function keepsHashOfChangedPackage(diff: string): boolean {
  const hashesIn = (lines: RegExp) => new Set((diff.match(lines) ?? []).join('\n').match(/\bsha\d+[-:][\w+/=]+/g));
  return hashBelowChange.test(diff) || !hashesIn(/^-.*/gm).isDisjointFrom(hashesIn(/^\+.*/gm));
}
