import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { tribunalIdentity } from '../../shared/schemas/runner/commit-style.ts';
import { pathFolders } from '../../shared/system/find-program.ts';
import { git, type Repository, repositoryWithEnv } from '../../shared/system/git.ts';
import { readIfExists } from '../workspace/folders.ts';

const extraConfig = `[gc]
auto = 0
[maintenance]
auto = false
[user]
name = ${tribunalIdentity.name}
email = ${tribunalIdentity.email}
`;

const sha1Length = 40;

/**
 * Runs `git init` without the machine's templates or settings. The repository is bare unless the folder is named `.git`.
 * The length of `anyCommit` selects the hash function.
 */
export async function initGitDirectory(folder: string, anyCommit: string, signal?: AbortSignal): Promise<void> {
  mkdirSync(folder, { recursive: true });
  // The runner reads and writes refs as files.
  const repository = repositoryWithEnv(isolatedRepository(folder, signal), { GIT_DEFAULT_REF_FORMAT: 'files' });
  const format = `--object-format=${anyCommit.length === sha1Length ? 'sha1' : 'sha256'}`;
  await git({ ...repository, cwd: dirname(folder) }, ['init', '--template=', '--initial-branch=work', format]);
  appendFileSync(join(folder, 'config'), extraConfig);
  // Every clone has these, and a repository's setup may write into them.
  for (const name of ['hooks', 'info']) mkdirSync(join(folder, name), { recursive: true });
}

export const readShallowFile = (gitDirectory: string): string | undefined =>
  readIfExists(join(gitDirectory, 'shallow'));

/** Writes files by their path in the folder, and skips the empty ones. */
export function writeFiles(folder: string, files: Record<string, string | undefined>): void {
  for (const [path, text] of Object.entries(files)) {
    if (!text) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Runs git without the user's or the system's settings, hooks, ignore rules and attributes. */
export function isolatedRepository(gitDirectory: string, signal?: AbortSignal): Repository {
  return {
    cwd: gitDirectory,
    signal,
    settings: ['core.quotePath=false', 'checkout.workers=0'],
    env: {
      PATH: pathFolders().join(delimiter),
      GIT_DIR: gitDirectory,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_ATTR_NOSYSTEM: '1',
    },
  };
}
