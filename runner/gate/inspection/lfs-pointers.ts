import type { GateFault } from '../../../shared/schemas/runner/work.ts';
import { git, gitStream } from '../../../shared/system/git.ts';
import type { FileChange } from '../../git/changes.ts';
import { fetchCommit } from '../../git/fetch.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { readHead } from '../../log/read-head.ts';

const lfsPointerPattern =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(ext-.*\r?\n)*oid (sha256:[0-9a-f]{64})\r?\n/;
const maxPointerBytes = 1024;

/** Refuses new LFS pointers. A run lacks the files that they point at, so it could never push those. */
export async function lfsFaults(
  repo: TrustedRepo,
  suspects: FileChange[],
  parent: string,
  adopted?: string,
): Promise<GateFault[]> {
  if (adopted && suspects.length > 0) await fetchCommit(repo, repo.remote, adopted);
  const pushed = adopted ? [parent, adopted] : [parent];
  const faults: GateFault[] = [];
  for (const { path, after } of suspects) {
    const oid = (await textIfShort(repo, after.object))?.match(lfsPointerPattern)?.[2];
    if (!oid || (await git(repo, ['grep', '-lF', oid, ...pushed], { allowsExitCode1: true }))) continue;
    const message = `${path} points at a Git LFS object that cannot be pushed. Undo the change, and leave that file to a person who has Git LFS set up.`;
    faults.push({ kind: 'undeliverable', message });
  }
  return faults;
}

/** The LFS filter leaves a pointer and an empty file as they are. */
export async function isStoredAsItIsByLfs(repo: TrustedRepo, object: string): Promise<boolean> {
  const text = await textIfShort(repo, object);
  return text !== undefined && (text === '' || lfsPointerPattern.test(text));
}

async function textIfShort(repo: TrustedRepo, object: string): Promise<string | undefined> {
  const { text } = await readHead(gitStream(repo, ['cat-file', 'blob', object]), maxPointerBytes);
  return text.length < maxPointerBytes ? text : undefined;
}

export const mayBePointer = (addedText: string): boolean => /^oid sha256:/m.test(addedText);
