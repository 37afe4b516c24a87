import { lstatSync, mkdirSync, rmSync, type Stats, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { GitError, git, gitFields } from '../../shared/system/git.ts';
import { nulSeparatedInput, withBytePaths } from '../git/paths.ts';
import { submodulesIn, type TreeEntry, writeTreeWith } from '../git/tree.ts';
import {
  absolutePathOf,
  type Checkout,
  gitWithAttributes,
  gitWithoutAttributes,
  indexFileOf,
  timesCanLie,
} from './checkout.ts';
import { restorePermissions } from './folders.ts';

export interface Snapshot {
  tree: string;
  /** The repositories that were made inside the workspace and left out, each with a final slash. */
  repositories: string[];
}

export interface SnapshotOptions {
  leavesOut(repository: string): boolean;
  /** Untracked files, and folders with a final slash, to treat as ignored. */
  ignored?: string[];
  /** Files to take even if they are ignored. */
  added?: string[];
  /** Paths to treat as untracked, so that they are left out if they are ignored. */
  removed?: string[];
  /** The staged versions of tracked files. One may differ from its file in line ends alone, after `git add --renormalize`. */
  edited?: TreeEntry[];
}

const permissionDeniedText = 'Permission denied';

const scratchIndex = ({ repo }: Checkout) => join(repo.folder, 'snapshot-index');
const isRepository = (path: string) => path.endsWith('/');

/**
 * Reads the workspace's files into a tree, going by the runner's index and the repository's own ignore rules alone.
 * A nested repository loses its `.git` and is taken as plain files, unless it is to be left out.
 */
export async function snapshot(checkout: Checkout, options: SnapshotOptions): Promise<Snapshot> {
  if (!lstatSync(checkout.workspace, { throwIfNoEntry: false })?.isDirectory()) {
    rmSync(checkout.workspace, { force: true });
    mkdirSync(checkout.workspace);
  }
  try {
    return await readFiles(checkout, options);
  } catch (error) {
    if (!(error instanceof GitError && error.stderr.includes(permissionDeniedText))) throw error;
    restorePermissions(checkout.workspace);
    return readFiles(checkout, options);
  }
}

async function readFiles(
  checkout: Checkout,
  { leavesOut, ignored = [], added = [], removed = [], edited = [] }: SnapshotOptions,
): Promise<Snapshot> {
  const index = scratchIndex(checkout);
  const update = (paths: string[], ...options: string[]) =>
    git(gitWithAttributes(checkout, index), ['update-index', ...options, '-z', '--stdin'], nulSeparatedInput(paths));
  const list = (from: string, ...options: string[]) =>
    gitFields(gitWithoutAttributes(checkout, from), ['ls-files', '-z', ...options], {
      ...withBytePaths,
      failsOnWarning: permissionDeniedText,
    });
  const isIgnored = (path: string) =>
    ignored.some((each) => (each.endsWith('/') ? path.startsWith(each) : path === each));
  const listUntracked = async () =>
    (await list(index, '--others', '--exclude-standard')).filter((path) => !isIgnored(path));

  // An index that is older than every file has git read them all.
  if (checkout.isCopy || timesCanLie(checkout)) utimesSync(indexFileOf(checkout), 1, 1);
  let [touched, untracked] = await Promise.all([
    // Bytes are compared as they are, so that a file which nobody touched is never given other line ends.
    list(indexFileOf(checkout), '--modified'),
    git(gitWithoutAttributes(checkout, index), ['read-tree', checkout.commit]).then(listUntracked),
  ]);
  const { modified, gone } = await splitByExistence(checkout, [
    ...new Set([...touched, ...added]).difference(new Set(removed)),
  ]);
  if (gone.length + removed.length > 0) {
    await update([...gone, ...removed], '--force-remove');
    untracked = await listUntracked();
  }
  const repositoriesToFlatten = () => untracked.filter((path) => isRepository(path) && !leavesOut(path));
  while (repositoriesToFlatten().length > 0) {
    for (const path of repositoriesToFlatten()) rmSync(absolutePathOf(checkout, `${path}.git`), { recursive: true });
    untracked = await listUntracked();
  }
  await update([...modified, ...untracked.filter((path) => !isRepository(path))], '--add', '--replace');
  await takeStagedLineEnds(checkout, edited);
  return {
    tree: await git(gitWithoutAttributes(checkout, index), ['write-tree']),
    repositories: untracked.filter(isRepository),
  };
}

/**
 * Stores a file with converted line ends if that gives exactly its staged version. Git otherwise keeps the CRLF of a
 * file that is already stored with them. The content still comes from the file.
 */
async function takeStagedLineEnds(checkout: Checkout, staged: TreeEntry[]): Promise<void> {
  if (staged.length === 0) return;
  const entriesIn = (index: string) =>
    gitFields(gitWithoutAttributes(checkout, index), ['ls-files', '-z', '--stage'], withBytePaths);
  const lineOf = ({ mode, object, path }: TreeEntry) => `${mode} ${object} 0\t${path}`;
  const stored = new Set(await entriesIn(scratchIndex(checkout)));
  const differing = staged.filter((entry) => !stored.has(lineOf(entry)) && statOf(checkout, entry.path)?.isFile());
  if (differing.length === 0) return;

  const emptyIndex = join(checkout.repo.folder, 'line-ends-index');
  rmSync(emptyIndex, { force: true });
  const paths = nulSeparatedInput(differing.map(({ path }) => path));
  await git(gitWithAttributes(checkout, emptyIndex), ['update-index', '--add', '-z', '--stdin'], paths);
  const converted = new Set(await entriesIn(emptyIndex));
  const matching = differing.filter((entry) => converted.has(lineOf(entry)));
  await amendSnapshot(checkout, matching);
}

/**
 * Splits the paths into those that are still files and those that are gone. A submodule stays while its folder does.
 */
async function splitByExistence(checkout: Checkout, paths: string[]): Promise<{ modified: string[]; gone: string[] }> {
  const {
    file = [],
    folder = [],
    nothing = [],
  } = Object.groupBy(paths, (path) => {
    const found = statOf(checkout, path);
    if (found?.isDirectory()) return 'folder';
    return found?.isFile() || found?.isSymbolicLink() ? 'file' : 'nothing';
  });
  const submodules = folder.length > 0 ? await submodulesIn(checkout.repo, checkout.commit, withBytePaths) : undefined;
  return { modified: file, gone: [...nothing, ...folder.filter((path) => !submodules?.has(path))] };
}

/** Stats a byte path. Like git, it does not follow a link to a folder. */
export function statOf(checkout: Checkout, path: string): Stats | undefined {
  const slash = path.lastIndexOf('/');
  if (slash > 0 && !statOf(checkout, path.slice(0, slash))?.isDirectory()) return undefined;
  return lstatSync(absolutePathOf(checkout, path), { throwIfNoEntry: false });
}

/** Returns the tree of the last snapshot, with these entries in place of its own. */
export const amendSnapshot = (checkout: Checkout, entries: TreeEntry[]): Promise<string> =>
  writeTreeWith(gitWithoutAttributes(checkout, scratchIndex(checkout)), entries);
