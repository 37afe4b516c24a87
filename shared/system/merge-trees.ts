import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tribunalIdentity } from '../schemas/runner/commit-style.ts';
import { git, gitFields, type Repository, repositoryWithEnv, repositoryWithSettings, unlessGitFails } from './git.ts';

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

/** The last side's `merge=union` attributes apply where both sides only add lines. */
export async function mergeCommits(repository: Repository, sides: string[]): Promise<MergedTree> {
  const merged = await mergeOnce(repository, sides);
  if (merged.conflicts.length === 0) return merged;
  // A merge reads attributes only from a checkout, and there is none here.
  await using scratch = await mkdtempDisposable(join(repository.cwd, 'merge-'));
  const indexed = repositoryWithEnv(repository, { GIT_INDEX_FILE: join(scratch.path, 'index') });
  await git(indexed, ['read-tree', sides.at(-1) ?? '']);
  const input = merged.conflicts.map((path) => `${path}\0`).join('');
  const fields = await gitFields(indexed, ['check-attr', '--cached', '-z', '--stdin', 'merge'], { input });
  const marked = merged.conflicts.filter((_, index) => fields[index * 3 + 2] === 'union');
  if (marked.length === 0) return merged;
  const unsafe = (await unlessGitFails(pathsWithRemovals(repository, sides))) ?? marked;
  const paths = marked.filter((path) => !unsafe.includes(path));
  if (paths.length === 0) return merged;

  const file = join(scratch.path, 'attributes');
  await writeFile(
    file,
    paths.map((path) => `/${path.replace(/[\s\\*?[]/g, '?')} merge=union\n`),
  );
  return await mergeOnce(repositoryWithSettings(repository, `core.attributesFile=${file}`), sides);
}

/** The paths from which a side has removed or changed a line. A union would bring that line back. */
async function pathsWithRemovals(repository: Repository, sides: string[]): Promise<string[]> {
  const args = ['diff-tree', '-r', '-z', '--numstat', '--no-renames', '--merge-base'];
  const counts = await Promise.all(
    [sides, sides.toReversed()].map((pair) => gitFields(repository, [...args, ...pair])),
  );
  return counts.flat().flatMap((line) => line.match(/^\S+\t(?!0\t)\S+\t(.*)/s)?.[1] ?? []);
}

async function mergeOnce(repository: Repository, sides: string[]): Promise<MergedTree> {
  const args = ['merge-tree', '--write-tree', '--allow-unrelated-histories', '--name-only', '-z', ...sides];
  const [tree = '', ...fields] = await gitFields(repository, args, { allowsExitCode1: true });
  const end = fields.indexOf('');
  if (end !== 0) return { tree, conflicts: fields.slice(0, Math.max(end, 0)) };
  // Some conflicts, such as a new file in a folder that was split, are only in git's messages, each after its path.
  return {
    tree,
    conflicts: [
      ...new Set(
        fields.filter((_, index) => fields[index + 1]?.startsWith('CONFLICT') && /^\d+$/.test(fields[index - 1] ?? '')),
      ),
    ],
  };
}

/** A commit that is never published, and only lets git merge these files. */
export function commitOfFiles(repository: Repository, files: string, parents: string[]): Promise<string> {
  const identity = [`user.name=${tribunalIdentity.name}`, `user.email=${tribunalIdentity.email}`];
  const writer = repositoryWithSettings(repository, ...identity);
  const args = ['commit-tree', '--no-gpg-sign', '-m', 'Copy', ...parents.flatMap((parent) => ['-p', parent])];
  return git(writer, [...args, `${files}^{tree}`]);
}
