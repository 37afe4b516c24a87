import { Refusal } from '../../shared/schemas/refusal.ts';
import { gitStream } from '../../shared/system/git.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';

/** Reads the config in a folder of a commit. An invalid one is returned as its refusal. */
export async function readConfig(repo: TrustedRepo, commit: string, folder?: string) {
  // The config's schemas are slow to load, so they load on demand.
  const { readCommittedConfig } = await import('../../shared/engine/committed-config.ts');
  const read = async (type: string, id: string) =>
    Buffer.concat(await Array.fromAsync(gitStream(repo, ['cat-file', type, id])));
  return readCommittedConfig(read, 'the repository', commit, folder).catch((error) =>
    error instanceof Refusal ? error : Promise.reject(error),
  );
}
