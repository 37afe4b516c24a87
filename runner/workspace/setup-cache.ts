import { execFile } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { RunContext } from '../context/run-context.ts';
import { temporaryFolderIn } from '../sandbox/environment.ts';
import { type Checkout, homeOf, indexFileOf, mountedAt } from './checkout.ts';
import { newFolder, removeFolder, tryCopy, tryMove } from './folders.ts';
import { mountOverlay } from './mount.ts';

// An entry holds a checkout's folder as a successful setup left it, before any agent or check ran. Its folder `own` is
// copied for each workspace. Its folder `shared` exists only where overlays can be mounted, and is never copied. An
// entry with neither records that this setup's result cannot be used again.

/** An overlay refuses to rename a folder of a lower layer, as `git mv` would, so only dependencies are put in one. */
const overlaidDependencyFolders = ['home', 'workspace/node_modules', 'workspace/.venv', 'workspace/venv'];

const touchedFileListName = 'touched.json';

/** Removes what setup wrote for itself alone. These files often name the workspace's path. */
function removeScratchFiles(checkout: Checkout): void {
  for (const path of [temporaryFolderIn(homeOf(checkout)), join(homeOf(checkout), '.npm/_logs')]) {
    if (isFolder(dirname(path))) removeFolder(path);
  }
}

const isFolder = (path: string) => Boolean(lstatSync(path, { throwIfNoEntry: false })?.isDirectory());

function saveTouchedFileList({ folder, touchedBySetup }: Checkout): void {
  const installed = overlaidDependencyFolders.filter((path) => isFolder(join(folder, path)));
  writeFileSync(join(folder, touchedFileListName), JSON.stringify({ touchedBySetup, installed }));
}

export const readTouchedFileList = (folder: string): Pick<Checkout, 'touchedBySetup'> & { installed?: string[] } =>
  JSON.parse(readFileSync(join(folder, touchedFileListName), 'utf8'));

/** Makes the checkout's folder ready to be copied. Returns false if setup replaced the workspace or the home. */
export function finishForCache(checkout: Checkout): boolean {
  if (![checkout.workspace, homeOf(checkout)].every(isFolder)) return false;
  removeScratchFiles(checkout);
  saveTouchedFileList(checkout);
  return true;
}

export const markCacheEntryUnusable = (entry: string): undefined => void mkdirSync(entry, { recursive: true });

/** Copies the checkout's folder into the cache, unless a copy would not work at another path. */
export async function copyToCache(context: RunContext, checkout: Checkout, entry: string): Promise<undefined> {
  if (!finishForCache(checkout) || (await containsOwnPath(checkout))) return markCacheEntryUnusable(entry);
  const staged = newFolder(context.folder, 'entry');
  if (await tryCopy(checkout.folder, join(staged, 'own'))) tryMove(staged, entry);
}

/** Whether a file, a link or a name in the folder holds the folder's random name. What cannot be searched might. */
function containsOwnPath(checkout: Checkout): Promise<boolean> {
  const script = `
    found=$(find . '(' -lname "*$0*" -o -name "*$0*" ')' -print) && test -z "$found" || exit 1
    find . -type f -exec sh -c 'LC_ALL=C grep -qF -e "$0" "$@"; test $? = 1' "$0" {} +`;
  return promisify(execFile)('sh', ['-c', script, basename(checkout.folder)], { cwd: checkout.folder }).then(
    () => false,
    () => true,
  );
}

/** Turns the checkout's folder into the entry. Returns where that is, which is the run's folder if the cache is on another disk. */
export function moveToCache(context: RunContext, checkout: Checkout, entry: string): string {
  removeScratchFiles(checkout);
  saveTouchedFileList(checkout);
  const staged = newFolder(context.folder, 'entry');
  mkdirSync(join(staged, 'shared/workspace'), { recursive: true });
  for (const path of overlaidDependencyFolders) {
    if (isFolder(join(checkout.folder, path))) tryMove(join(checkout.folder, path), join(staged, 'shared', path));
  }
  tryMove(checkout.folder, join(staged, 'own'));
  return tryMove(staged, entry) ? entry : staged;
}

/** Fills an empty checkout from an entry. Returns nothing if the entry has no files, or they cannot be read. */
export async function openEntry(
  context: RunContext,
  entry: string,
  empty: Checkout,
  isForReview: boolean,
): Promise<Checkout | undefined> {
  const [own, shared] = [join(entry, 'own'), join(entry, 'shared')];
  if (!existsSync(join(own, touchedFileListName))) return undefined;
  const { touchedBySetup, installed = [] } = readTouchedFileList(own);
  // Tools that free disk space delete every node_modules and virtualenv that they find.
  if (!installed.every((path) => isFolder(join(own, path)) || isFolder(join(shared, path)))) return undefined;
  const checkout: Checkout = { ...empty, touchedBySetup, isCopy: true };
  const copy = (name: string) => tryCopy(`${own}/${name}`, join(checkout.folder, name));
  const index = basename(indexFileOf(checkout));
  if (!existsSync(shared)) {
    const isCopied = isForReview ? (await copy(index)) && (await copy('workspace')) : await copy('.');
    return isCopied ? checkout : undefined;
  }
  // A reviewer cannot rename anything, so nothing need be copied for it.
  if (!(await copy(isForReview ? index : '.'))) return undefined;
  const upper = newFolder(context.folder, 'upper');
  for (const name of ['workspace', 'home']) tryMove(join(checkout.folder, name), join(upper, name));
  const mount = await mountOverlay(context, isForReview ? [own, shared] : [shared], upper);
  return mountedAt(checkout, mount);
}
