import { createHash } from 'node:crypto';
import { lstatSync, readdirSync } from 'node:fs';
import { expandHome, pathFolders } from '../../shared/system/find-program.ts';
import type { RunContext } from '../context/run-context.ts';
import { pick } from '../sandbox/environment.ts';
import { existingRealPaths } from '../sandbox/paths.ts';
import { versionManagerVariables } from '../sandbox/toolchains.ts';

/** Deep enough for the file that selects a version, and for each version's `bin`, as in `versions/3.12/bin`. */
const versionManagerDepth = 3;

/**
 * Changes when a program on PATH is installed, replaced or removed, when a link, a variable or a version manager selects
 * another toolchain, and when anything inside `sandbox.read` changes.
 */
export function toolchainState({ runEnvironment: { sandboxMode } }: RunContext): string {
  const sandbox = sandboxMode.kind === 'sandbox' ? sandboxMode : undefined;
  const { read = [], write = [] } = sandbox?.allow ?? {};
  const readPaths = existingRealPaths(read.map(expandHome));
  // Runs change these themselves, and they may lie inside a folder of `read`.
  const skipped = new Set(existingRealPaths([...(sandbox?.hide ?? []), ...write.map(expandHome)])).difference(
    new Set(readPaths),
  );
  const hash = createHash('sha256');
  /** Whatever changes a file moves its ctime. Paths are bytes, since a name need not be UTF-8. */
  function add(path: Buffer, depth: number): void {
    hash.update(path);
    try {
      const stats = lstatSync(path);
      if (depth === 0 || !stats.isDirectory()) hash.update(`\0${stats.ino} ${stats.ctimeMs}\0`);
      else if (!skipped.has(`${path}`))
        for (const name of readdirSync(path, 'buffer')) add(Buffer.concat([path, Buffer.from('/'), name]), depth - 1);
    } catch {
      // What the runner cannot read, no program in a workspace can.
    }
  }
  const addAll = (paths: string[], depth: number) => {
    for (const path of existingRealPaths(paths)) add(Buffer.from(path), depth);
  };
  // WSL puts Windows' folders on PATH, where a look at each file may be slow.
  for (const folder of pathFolders()) addAll([folder], /^\/mnt\/[a-z]\//.test(folder) ? 0 : 1);
  addAll(Object.values(pick(process.env, ['JAVA_HOME', 'GOROOT'])), 0);
  addAll(Object.values(versionManagerVariables()), versionManagerDepth);
  addAll(readPaths, Infinity);
  return hash.digest('hex');
}
