import { git, gitFields, type Repository, unlessGitFails } from './git.ts';

const maxCommitsSearched = 20;
const maxPathsSearched = 200;

export const revList = async (repository: Repository, ...args: string[]) =>
  (await git(repository, ['rev-list', ...args])).split('\n').filter(Boolean);

export const hasCommit = async (repository: Repository, commit: string): Promise<boolean> =>
  (await unlessGitFails(git(repository, ['cat-file', '-e', commit]))) !== undefined;

/** Returns undefined if the commits share no history. */
export async function mergeBase(repository: Repository, one: string, other: string): Promise<string | undefined> {
  return (await git(repository, ['merge-base', one, other], { allowsExitCode1: true })) || undefined;
}

/** Whether `ancestor` is in the history of `descendant`. It is not if the repository lacks it. */
export async function containsCommit(repository: Repository, descendant: string, ancestor: string): Promise<boolean> {
  if (descendant === ancestor) return true;
  return (await unlessGitFails(git(repository, ['merge-base', descendant, ancestor]))) === ancestor;
}

export const changedPaths = (repository: Repository, from: string, to: string): Promise<string[]> =>
  gitFields(repository, ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to]);

/** Git's letter for each changed path, such as `A` for one that was added. */
export async function statusesOfPaths(repository: Repository, from: string, to: string): Promise<Map<string, string>> {
  const fields = await gitFields(repository, ['diff-tree', '-r', '-z', '--name-status', '--no-renames', from, to]);
  return new Map(fields.flatMap((path, index) => (index % 2 === 1 ? [[path, fields[index - 1] ?? '']] : [])));
}

export const pathspecOf = (paths: string[]): string[] =>
  paths.slice(0, maxPathsSearched).map((path) => `:(literal)${path}`);

/** A pathspec that leaves out none of these paths. For too many, it is empty and so means the whole tree. */
export const pathspecCovering = (paths: string[]): string[] =>
  paths.length > maxPathsSearched ? [] : pathspecOf(paths);

/** The target's first few commits after `base` that changed any of these paths, oldest first. */
export async function commitsTouching(repository: Repository, base: string, tip: string, paths: string[]) {
  const args = ['--first-parent', '--reverse', `${base}..${tip}`, '--', ...pathspecCovering(paths)];
  return (await revList(repository, ...args)).slice(0, maxCommitsSearched);
}
