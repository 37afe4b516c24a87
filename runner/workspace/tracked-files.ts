import { type BigIntStats, chmodSync, lstatSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { git, gitFields } from '../../shared/system/git.ts';
import { type Hunk, hunksOf } from '../git/hunks.ts';
import { fromBytePath, nulSeparatedInput, withBytePaths } from '../git/paths.ts';
import { fileModes } from '../git/tree.ts';
import {
  absolutePathOf,
  type Checkout,
  copyIndex,
  gitWithAttributes,
  gitWithoutAttributes,
  indexFileOf,
  parentFoldersOf,
  resetGitDirectory,
  timesCanLie,
} from './checkout.ts';

/**
 * Restores the commit's files, HEAD and index, and leaves untracked files alone. Returns the paths that had changed.
 * All untrusted programs but the services must have ended.
 */
export type UndoChanges = () => Promise<Rewrites>;

/** The hunks of each rewritten path. They are empty unless the path is in `linesOf`. */
export type Rewrites = Map<string, Hunk[]>;

interface TrackedFile {
  /** A byte path. */
  path: string;
  /** Its line of the index. */
  entry: string;
  /** The file's stats when it last held the commit's content. */
  stats?: FileStats;
}

type FileStats = Partial<Pick<BigIntStats, 'ctimeNs' | 'ino' | 'size' | 'mode'>>;

/** Nothing if the file cannot be reached. */
function statsOf(checkout: Checkout, { path }: TrackedFile): FileStats | undefined {
  try {
    return lstatSync(absolutePathOf(checkout, path), { bigint: true });
  } catch {
    return undefined;
  }
}

const statsDifferIn = (checkout: Checkout, fields: (keyof FileStats)[]) => (file: TrackedFile) => {
  const now = statsOf(checkout, file);
  return !now || fields.some((field) => now[field] !== file.stats?.[field]);
};

/** Whatever changes a file moves its ctime, which no program can set back. Git will not do, as it counts whole seconds. */
const touchedAmong = (checkout: Checkout, files: TrackedFile[]) =>
  timesCanLie(checkout) ? files : files.filter(statsDifferIn(checkout, ['ctimeNs', 'ino']));

async function listTracked(checkout: Checkout) {
  const entries = await gitFields(gitWithoutAttributes(checkout), ['ls-files', '-z', '--stage'], withBytePaths);
  const { files = [], submodules = [] } = Object.groupBy(
    entries.map((entry): TrackedFile => ({ entry, path: entry.slice(entry.indexOf('\t') + 1) })),
    ({ entry }) => (entry.startsWith(fileModes.submodule) ? 'submodules' : 'files'),
  );
  await recordStats(checkout, files);
  return { files, submodules };
}

/** Call this before setup, and its result after. That sets `touchedBySetup` on the checkout and its submodules. */
export async function noteTouchedFiles(checkout: Checkout): Promise<() => void> {
  const { files } = await listTracked(checkout);
  const inSubmodules = await Array.fromAsync(checkout.submodules.values(), noteTouchedFiles);
  return () => {
    checkout.touchedBySetup = touchedAmong(checkout, files).map(({ path, stats }) => [path, Number(stats?.size)]);
    for (const note of inSubmodules) note();
  };
}

/**
 * Watches the tracked files of a checkout on which only setup has run, and of its submodules. Only those that setup
 * touched, or whose inode shows a change, are read. `onUnseenByGit` gets those restored files in which git saw no
 * change, as with other line ends or permissions.
 */
export async function watchTrackedFiles(
  fresh: Checkout,
  linesOf = new Set<string>(),
  onUnseenByGit?: (paths: string[]) => void,
): Promise<UndoChanges> {
  // The index is copied, because a snapshot needs the original to find the changed files.
  const checkout = { ...fresh, folder: mkdtempSync(join(fresh.repo.folder, 'watch-')) };
  copyIndex(fresh, indexFileOf(checkout));
  const { files, submodules } = await listTracked(checkout);
  const sizesBefore = new Map(fresh.touchedBySetup);
  for (const file of files) {
    const size = sizesBefore.get(file.path);
    // A permission that git does not track stays as setup left it, since a key file may need `chmod 600`.
    if (size !== undefined) file.stats = { size: BigInt(size), mode: file.stats?.mode };
  }
  const paths = [...files.map(({ path }) => path), ...submodules.map(({ path }) => `${path}/`)];
  const restoreFolders = saveFolders(checkout, paths);
  const inSubmodules = new Map<string, UndoChanges>();
  for (const [path, submodule] of fresh.submodules) inSubmodules.set(path, await watchTrackedFiles(submodule));
  let isIndexStale = fresh.isCopy;

  return async () => {
    restoreFolders();
    const touched = touchedAmong(checkout, files);
    const differing = touched.filter(statsDifferIn(checkout, ['size', 'mode']));
    const changed = await restoreFiles(checkout, touched, differing, linesOf);
    onUnseenByGit?.(differing.map(({ path }) => fromBytePath(path)).filter((path) => !changed.has(path)));
    if (isIndexStale || touched.length > 0) {
      // Commands such as `git diff-index` take a file whose times are not the index's for a changed one.
      await git(gitWithAttributes(checkout), ['update-index', '-q', '--ignore-submodules', '--refresh']);
      // Their times are not kept, so they are read again each time: a service may have written one since it was read.
      for (const file of touched) {
        const { size, mode } = statsOf(checkout, file) ?? {};
        file.stats = { size, mode };
      }
      isIndexStale = false;
    }
    await resetGitDirectory(checkout);
    for (const [path, undo] of inSubmodules) for (const [file] of await undo()) changed.set(`${path}/${file}`, []);
    return changed;
  };
}

async function recordStats(checkout: Checkout, files: TrackedFile[]): Promise<void> {
  for (const file of files) file.stats = statsOf(checkout, file);
  // The file system's clock moves in ticks, and a change within the current one would leave a ctime as it is.
  const clock = join(checkout.repo.folder, 'clock');
  const now = () => {
    writeFileSync(clock, ' ');
    return lstatSync(clock, { bigint: true }).mtimeNs;
  };
  const recorded = now();
  while (now() === recorded) await delay(1);
}

/** Returns a function that turns the workspace and the folders above these byte paths back into ordinary folders. */
export function saveFolders(checkout: Checkout, paths: string[]): () => void {
  const { mode } = lstatSync(checkout.repo.objects);
  // Outer folders come first, so that nothing is read or written through a link that took a folder's place.
  const folders = [
    checkout.workspace,
    ...[...parentFoldersOf(paths)].sort().map((folder) => absolutePathOf(checkout, folder)),
  ];
  return () => {
    for (const folder of folders) {
      const found = lstatSync(folder, { throwIfNoEntry: false });
      if (!found?.isDirectory()) {
        rmSync(folder, { force: true });
        mkdirSync(folder);
      } else if (found.mode !== mode) chmodSync(folder, mode);
    }
  };
}

async function restoreFiles(
  checkout: Checkout,
  touched: TrackedFile[],
  differing: TrackedFile[],
  linesOf: Set<string>,
): Promise<Rewrites> {
  const rewrites: Rewrites = new Map();
  if (touched.length === 0) return rewrites;

  // A file is unchanged if it matches the commit either as it is, or with its line ends converted.
  const changed = await filesDifferingFromCommit(
    checkout,
    gitWithAttributes,
    await filesDifferingFromCommit(checkout, gitWithoutAttributes, touched),
  );
  for (const file of changed) {
    const path = fromBytePath(file.path);
    const repository = gitWithAttributes(checkout, touchedIndexOf(checkout));
    rewrites.set(path, linesOf.has(path) ? await hunksOf(repository, ['diff-files'], path) : []);
  }
  const paths = [...new Set([...changed, ...differing])].map(({ path }) => path);
  for (const path of paths) rmSync(absolutePathOf(checkout, path), { recursive: true, force: true });
  // A service may already have made a file again.
  await git(
    gitWithAttributes(checkout),
    ['checkout-index', '--force', '--index', '-z', '--stdin'],
    nulSeparatedInput(paths),
  );
  return rewrites;
}

const touchedIndexOf = ({ folder }: Checkout) => join(folder, 'touched-index');

/** Uses a new index without timestamps, so that git reads every one of the files. */
async function filesDifferingFromCommit(checkout: Checkout, gitFor: typeof gitWithAttributes, files: TrackedFile[]) {
  if (files.length === 0) return [];
  const index = touchedIndexOf(checkout);
  rmSync(index, { force: true });
  const repository = gitFor(checkout, index);
  await git(repository, ['update-index', '-z', '--index-info'], nulSeparatedInput(files.map(({ entry }) => entry)));
  const modified = new Set(await gitFields(repository, ['ls-files', '-z', '--modified'], withBytePaths));
  return files.filter(({ path }) => modified.has(path));
}
