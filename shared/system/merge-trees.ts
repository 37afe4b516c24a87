import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tribunalIdentity } from '../schemas/runner/commit-style.ts';
import { git, gitFields, type Repository, repositoryWithEnv } from './git.ts';

export interface MergedTree {
  tree: string;
  /** The paths that git could not merge. Text files among them hold markers, with the story's side first. */
  conflicts: string[];
}

/** Git 2.38 cannot be given a merge base, so each side's files are merged as a child of the base's. */
export async function mergeTrees(
  repository: Repository,
  base: string,
  story: string,
  target: string,
): Promise<MergedTree> {
  const root = await commitOfFiles(repository, base, []);
  return mergeCommits(
    repository,
    await Promise.all([story, target].map((side) => commitOfFiles(repository, side, [root]))),
  );
}

/** The last side's `merge=union` attributes apply. */
export async function mergeCommits(repository: Repository, sides: string[]): Promise<MergedTree> {
  const merged = await mergeOnce(repository, sides);
  if (merged.conflicts.length === 0) return merged;
  // A merge reads attributes only from a checkout, and there is none here.
  await using scratch = await mkdtempDisposable(join(repository.cwd, 'merge-'));
  const indexed = repositoryWithEnv(repository, { GIT_INDEX_FILE: join(scratch.path, 'index') });
  await git(indexed, ['read-tree', sides.at(-1) ?? '']);
  const input = merged.conflicts.map((path) => `${path}\0`).join('');
  const fields = await gitFields(indexed, ['check-attr', '--cached', '-z', '--stdin', 'merge'], { input });
  const paths = merged.conflicts.filter((_, index) => fields[index * 3 + 2] === 'union');
  if (paths.length === 0) return merged;

  const file = join(scratch.path, 'attributes');
  await writeFile(
    file,
    paths.map((path) => `/${path.replace(/[\s\\*?[]/g, '?')} merge=union\n`),
  );
  const settings = [...(repository.settings ?? []), `core.attributesFile=${file}`];
  return await mergeOnce({ ...repository, settings }, sides);
}

async function mergeOnce(repository: Repository, sides: string[]): Promise<MergedTree> {
  const args = [
    'merge-tree',
    '--write-tree',
    '--allow-unrelated-histories',
    '--name-only',
    '--no-messages',
    '-z',
    ...sides,
  ];
  const [tree = '', ...conflicts] = await gitFields(repository, args, { allowsExitCode1: true });
  return { tree, conflicts };
}

/** A commit that is never published, and only lets git merge these files. */
export function commitOfFiles(repository: Repository, files: string, parents: string[]): Promise<string> {
  const identity = [`user.name=${tribunalIdentity.name}`, `user.email=${tribunalIdentity.email}`];
  const writer = { ...repository, settings: [...(repository.settings ?? []), ...identity] };
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Copy', ...parents.flatMap((parent) => ['-p', parent])];
  return git(writer, [...args, `${files}^{tree}`]);
}
