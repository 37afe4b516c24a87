import { posix } from 'node:path';
import { git } from '../../shared/system/git.ts';
import { changedPaths, pathspecCovering } from '../../shared/system/git-history.ts';
import { listTree } from '../git/tree.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Checkout } from './checkout.ts';
import { isLockFile, lockFileNames } from './lock-files.ts';

const packageArchive = /\.(tgz|tar(\.\w+)?|zip|whl)$/i;

/** The files that tell a package manager where to download from, and whether to. */
export const downloadSettings =
  /(^|\/)(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|uv\.toml|pip\.conf|nuget\.config|\.cargo\/config(\.toml)?|\.mvn\/.+)$/i;

/** A line with one of these words may turn downloads off, or send them elsewhere. A wrong guess costs only a download. */
const downloadOption = 'offline|GOPROXY|(--|_|set |^ *)registr(y|ies)|index.url';

const localArchive = String.raw`(file:|path = ")[^"' ]*\.(tgz|tar\.gz|whl)`;

/** In a lock file's diff, a changed version or address above a hash that stayed. */
const hashBelowChange = /^[+-].*\r?\n .*\b(integrity|checksum)\b/m;

/**
 * Whether the base's downloads could stand in for a package that a clone of the commit cannot get. Package managers look
 * in their cache by a lock file's hash or an archive's path, and then never read the address or the archive.
 */
export async function mayHaveStaleDownloads({ repo, commit }: Checkout): Promise<boolean> {
  if (commit === repo.base) return false;
  const changed = await changedPaths(repo, repo.base, commit);
  if (changed.some((path) => packageArchive.test(path) || downloadSettings.test(path))) return true;
  const diff = (...args: string[]) => git(repo, ['diff-tree', '-r', repo.base, commit, ...args]);
  if (await diff('--name-only', '--regexp-ignore-case', `-G${downloadOption}`)) return true;
  if (await locksGeneratedArchive(repo, commit)) return true;
  const lockFiles = changed.filter(isLockFile);
  if (lockFiles.length === 0) return false;
  const pathspec = pathspecCovering(lockFiles);
  const patch = await diff('-U1', '--', ...pathspec);
  // Some lock files have the hash below the address, and others have both on one line. An entry may also be a copy.
  if (hashBelowChange.test(patch)) return true;
  const added = hashesIn((patch.match(/^\+.*/gm) ?? []).join('\n'));
  const search = ['grep', '-hE', 'sha[0-9]+[-:]', repo.base, '--', ...pathspec];
  return added.size > 0 && !added.isDisjointFrom(hashesIn(await git(repo, search, { allowsExitCode1: true })));
}

/** Whether a lock file names a local archive that is not committed. `setup` makes that from the source, as `npm pack` does. */
async function locksGeneratedArchive(repo: TrustedRepo, commit: string): Promise<boolean> {
  const search = ['grep', '-IhoE', localArchive, commit, '--', ...lockFileNames.map((name) => `:(glob)**/${name}`)];
  const found = await git(repo, search, { allowsExitCode1: true });
  if (!found) return false;
  const committed = new Set((await listTree(repo, commit, [])).map(({ path }) => posix.basename(path)));
  return found.split('\n').some((address) => !committed.has(address.replace(/.*[/:"]/, '')));
}

const hashesIn = (text: string) => new Set(text.match(/\bsha\d+[-:][\w+/=]+/g));
