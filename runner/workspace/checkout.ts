import {
  appendFileSync,
  copyFileSync,
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  statfsSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { join } from 'node:path';
import { git, type Repository, repositoryWithEnv } from '../../shared/system/git.ts';
import { readShallowFile, writeFiles } from '../git/git-directory.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { copyFolder, newFolder, removeFolder, tryMove } from './folders.ts';
import type { Mount } from './mount.ts';

/**
 * A commit's files, with the runner's own index of them. The workspace's `.git` is for untrusted code, and the runner
 * never reads it.
 */
export interface Checkout {
  repo: TrustedRepo;
  commit: string;
  /** Holds the index. Untrusted code can write nothing in it except the workspace and the home. */
  folder: string;
  /** Where the runner's own file calls find the files. */
  workspace: string;
  mount?: Mount;
  /** Whether the files are a copy of those that git wrote, so that the index does not describe their inodes. */
  isCopy?: boolean;
  /** The tracked files that setup may have changed, each with its byte path and its size from before. */
  touchedBySetup?: [path: string, size: number][];
  /** For a submodule: whether it came from the user's own copy, at a commit that its remote did not give. */
  isUnpublished?: boolean;
  /** By their path in the workspace. */
  submodules: Map<string, Checkout>;
}

export const indexFileOf = ({ folder }: Checkout): string => join(folder, 'index');

export const homeOf = ({ folder }: Checkout): string => join(folder, 'home');

export const mountedAt = (checkout: Checkout, mount: Mount): Checkout => ({
  ...checkout,
  mount,
  workspace: join(mount.root, mount.path, 'workspace'),
});

const tmpfsTypeCode = 0x01021994;

/** On tmpfs, a write through a memory map can leave all of a file's times as they were. */
export const timesCanLie = ({ folder }: Checkout): boolean => statfsSync(folder).type === tmpfsTypeCode;

export const absolutePathOf = ({ workspace }: Checkout, bytes: string): Buffer =>
  Buffer.concat([Buffer.from(`${workspace}/`), Buffer.from(bytes, 'latin1')]);

/** Every folder that these paths lie in, at any depth. */
export function parentFoldersOf(paths: string[]): Set<string> {
  const folders = new Set<string>();
  for (const path of paths) {
    for (let end = path.indexOf('/'); end > 0; end = path.indexOf('/', end + 1)) folders.add(path.slice(0, end));
  }
  return folders;
}

export function checkoutAt(
  repo: TrustedRepo,
  commit: string,
  folder: string,
  workspace = join(folder, 'workspace'),
): Checkout {
  return { repo, commit, folder, workspace, submodules: new Map() };
}

/** Runs git on the workspace's files without converting their bytes. */
export function gitWithoutAttributes(checkout: Checkout, index = indexFileOf(checkout)): Repository {
  const { repo, mount } = checkout;
  const cwd = checkout.workspace.slice(mount?.root.length);
  return { ...repositoryWithEnv(repo, { GIT_WORK_TREE: cwd, GIT_INDEX_FILE: index }), cwd, enter: mount?.enter };
}

/** Runs git on the workspace's files, converting line ends as `.gitattributes` says. No filter is run. */
export function gitWithAttributes(checkout: Checkout, index?: string): Repository {
  const { repo } = checkout;
  return repositoryWithEnv(gitWithoutAttributes(checkout, index), {
    GIT_DIR: repo.attributesGitDirectory,
    GIT_OBJECT_DIRECTORY: repo.objects,
  });
}

export async function writeWorkspaceFiles(checkout: Checkout): Promise<void> {
  for (const folder of [checkout.folder, checkout.workspace]) mkdirSync(folder, { recursive: true });
  await git(gitWithAttributes(checkout), ['read-tree', '--reset', '-u', checkout.commit]);
}

/**
 * Makes the workspace an ordinary clone at its commit, with no remote. It borrows from the cache, and of the run's own
 * objects it gets only those that the commit, the refs and `otherCommits` reach, since other stories may get a copy.
 */
export async function addGitDirectory(
  checkout: Checkout,
  refs: Record<string, string> = {},
  otherCommits: string[] = [],
): Promise<void> {
  const { repo, commit } = checkout;
  const made = join(newFolder(repo.folder, 'clone'), '.git');
  cpSync(repo.attributesGitDirectory, made, { recursive: true });
  appendFileSync(join(made, 'config'), '[core]\nbare = false\nlogAllRefUpdates = true\n');
  // Root's programs run under another id, so git would take every file's owner for a change.
  if (process.getuid?.() === 0) appendFileSync(join(made, 'config'), '[core]\ncheckStat = minimal\n');
  const allRefs = Object.entries({ ...refs, 'refs/heads/work': commit });
  writeFiles(made, {
    // Unlike files, packed refs may have names that differ only in case.
    'packed-refs': allRefs.map(([name, object]) => `${object} ${name}\n`).join(''),
    shallow: readShallowFile(repo.folder),
    'objects/info/alternates': `${repo.borrowed}\n`,
  });
  const tips = [...allRefs.map(([, object]) => object), ...otherCommits].filter((tip) => tip !== repo.base);
  if (tips.length > 0) {
    const pack = ['pack-objects', '--quiet', '--revs', '--local', '--non-empty', '--window=0', '--compression=1'];
    await git(repo, [...pack, join(made, 'objects/pack/pack')], { input: `${tips.join('\n')}\n^${repo.base}\n` });
  }
  copyIndex(checkout, join(made, 'index'));
  const gitDirectory = join(checkout.workspace, '.git');
  removeFolder(gitDirectory);
  if (!tryMove(made, gitDirectory)) await copyFolder(made, gitDirectory);
}

/**
 * Puts the workspace's HEAD and index back at the commit. Tags and settings stay, since `setup` may have made them for
 * the checks. A git directory that was removed or replaced is made anew.
 */
export async function resetGitDirectory(checkout: Checkout): Promise<void> {
  const gitDirectory = join(checkout.workspace, '.git');
  const isFolder = (path: string) => lstatSync(join(gitDirectory, path), { throwIfNoEntry: false })?.isDirectory();
  const isOurs =
    ['', 'refs', 'refs/heads'].every(isFolder) && existsSync(join(gitDirectory, 'objects/info/alternates'));
  if (!isOurs) return addGitDirectory(checkout);
  const files = { HEAD: 'ref: refs/heads/work\n', 'refs/heads/work': `${checkout.commit}\n` };
  // Each is removed first, since it may now be a link.
  for (const name of [...Object.keys(files), 'index', 'index.lock']) removeFolder(join(gitDirectory, name));
  writeFiles(gitDirectory, files);
  copyIndex(checkout, join(gitDirectory, 'index'));
}

/** Copies the index with its timestamp, which git uses to detect files that changed just after it was written. */
export function copyIndex(checkout: Checkout, copy: string): void {
  const { atime, mtime } = statSync(indexFileOf(checkout));
  copyFileSync(indexFileOf(checkout), copy);
  utimesSync(copy, atime, mtime);
}

/** The object folders that the workspace borrows. */
export function borrowedObjectFolders({ repo, submodules }: Checkout): string[] {
  return [repo.borrowed, ...[...submodules.values()].flatMap(borrowedObjectFolders)];
}
