import { copyFileSync, lstatSync, mkdtempSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gitFields } from '../../shared/system/git.ts';
import { toBytePath, withBytePaths } from '../git/paths.ts';
import { absolutePathOf, type Checkout, gitWithoutAttributes } from './checkout.ts';
import { saveFolders } from './tracked-files.ts';

/** The byte paths that git neither tracks nor ignores, in submodules too. A nested repository ends in a slash. */
export async function untrackedFiles(checkout: Checkout): Promise<string[]> {
  const paths = await gitFields(
    gitWithoutAttributes(checkout),
    ['ls-files', '-z', '--others', '--exclude-standard'],
    withBytePaths,
  );
  for (const [folder, submodule] of checkout.submodules) {
    for (const path of await untrackedFiles(submodule)) paths.push(`${toBytePath(folder)}/${path}`);
  }
  return paths;
}

/** As `untrackedFiles`, but a folder that holds no tracked file is listed as one path, with a final slash. */
export const untrackedRoots = (checkout: Checkout, options: string[] = []): Promise<string[]> =>
  gitFields(
    gitWithoutAttributes(checkout),
    ['ls-files', '-z', '--others', '--exclude-standard', '--directory', '--no-empty-directory', ...options],
    withBytePaths,
  );

/** The ignored files and folders that have changed since a time. No untrusted program may be running. */
export async function ignoredRootsSince(checkout: Checkout, time: number): Promise<string[]> {
  const paths = await untrackedRoots(checkout, ['--ignored']);
  return paths.filter((path) => lstatSync(absolutePathOf(checkout, path)).mtimeMs >= time);
}

/** Returns a function that restores the untracked files. No untrusted program may be running at either time. */
export async function saveUntrackedFiles(checkout: Checkout): Promise<() => Promise<void>> {
  const before = new Set(await untrackedFiles(checkout));
  const files = [...before].filter((path) => !path.endsWith('/'));
  const emptyBefore = new Set(await emptyFolders(checkout));
  const backup = mkdtempSync(join(checkout.repo.folder, 'untracked-'));
  const restoreFolders = saveFolders(checkout, files);
  for (const [index, path] of files.entries()) copy(absolutePathOf(checkout, path), join(backup, `${index}`));

  return async () => {
    for (const path of await untrackedFiles(checkout)) if (!before.has(path)) remove(absolutePathOf(checkout, path));
    for (const path of await emptyFolders(checkout)) if (!emptyBefore.has(path)) remove(absolutePathOf(checkout, path));
    restoreFolders();
    for (const [index, path] of files.entries()) copy(join(backup, `${index}`), absolutePathOf(checkout, path));
  };
}

/** The untracked folders that hold no file, not even an ignored one. */
async function emptyFolders(checkout: Checkout): Promise<string[]> {
  const list = (...options: string[]) =>
    gitFields(gitWithoutAttributes(checkout), ['ls-files', '-z', '--others', '--directory', ...options], withBytePaths);
  const [all, withFiles] = await Promise.all([list('--exclude-standard'), list('--no-empty-directory')]);
  return [...new Set(all).difference(new Set(withFiles))];
}

const remove = (path: string | Buffer) => rmSync(path, { recursive: true, force: true });

function copy(from: string | Buffer, to: string | Buffer): void {
  remove(to);
  if (lstatSync(from).isSymbolicLink()) symlinkSync(readlinkSync(from, 'buffer'), to);
  else copyFileSync(from, to);
}
