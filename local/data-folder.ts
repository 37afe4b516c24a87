import { randomBytes } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join, sep } from 'node:path';
import { Refusal } from '../shared/schemas/refusal.ts';

export type DataFolder = ReturnType<typeof openDataFolder>;

/** Where one machine keeps its stories. Only its owner may read it, and several commands may share it. */
export function openDataFolder(path: string) {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new Refusal(
      'invalid',
      `The data folder ${path} cannot be made (${(error as Error).message}). Choose another with --data-dir.`,
    );
  }
  const root = realpathSync(path);
  const database = join(root, 'tribunal.db');
  const deniedFor = (mode: number) =>
    [root, database, `${database}-wal`, `${database}-shm`].find((file) => isDenied(file, mode));
  const unreadable = deniedFor(constants.R_OK);
  if (unreadable)
    throw new Refusal(
      'invalid',
      `You may not read ${unreadable}. Ask its owner for access, or choose another --data-dir.`,
    );
  return {
    root,
    database,
    isReadOnly: deniedFor(constants.W_OK) !== undefined,
    changeNotifier: join(root, 'bell'),
    token: join(root, 'token'),
    blobs: join(root, 'blobs'),
    hosts: join(root, 'hosts'),
    runs: join(root, 'runs'),
    cache: join(root, 'cache'),
  };
}

function isDenied(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ENOENT';
  }
}

/** Returns the folder, for a command that needs to write to it. */
export function expectWritable(folder: DataFolder): DataFolder {
  if (!folder.isReadOnly) return folder;
  throw new Refusal(
    'forbidden',
    `The data folder ${folder.root} is read-only, and this command writes to it. Get write access, or use a copy with --data-dir.`,
  );
}

const newToken = () => randomBytes(32).toString('hex');

/** The bearer token of the API, made on first use. No server runs on a read-only folder, so its token is not needed. */
export function apiToken({ token, isReadOnly }: DataFolder): string {
  if (isReadOnly) return newToken();
  if (!existsSync(token)) {
    const tempPath = `${token}.${process.pid}`;
    try {
      writeFileSync(tempPath, newToken(), { mode: 0o600, flush: true });
      // Linking is atomic, and never replaces the token of a command that came first.
      linkSync(tempPath, token);
    } catch (error) {
      if (!existsSync(token)) throw error;
    } finally {
      rmSync(tempPath, { force: true });
    }
  }
  return readFileSync(token, 'utf8').trim();
}

/** Node and many other tools look in the folders above their own, which only the sandbox hides. */
export function expectOutside({ root }: DataFolder, checkout?: string): void {
  if (!checkout || !existsSync(checkout) || !root.startsWith(realpathSync(checkout) + sep)) return;
  throw new Refusal(
    'invalid',
    `The data folder ${root} is inside the repository, so without the sandbox checks would find its files, such as node_modules. Choose a --data-dir outside it.`,
  );
}
