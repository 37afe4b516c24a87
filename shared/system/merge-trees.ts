import { writeFile } from 'node:fs/promises';
import { tribunalIdentity } from '../schemas/runner/commit-style.ts';
import { git, gitFields, type Repository } from './git.ts';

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
  const side = sides.at(-1) ?? '';
  const attributes = merged.conflicts.length > 0 && (await unionAttributesOf(repository, side));
  if (!attributes) return merged;
  // Git reads attributes only from a checkout, and there is none here.
  const file = `${repository.cwd}/${side}.attributes`;
  await writeFile(file, attributes);
  return mergeOnce({ ...repository, settings: [...(repository.settings ?? []), `core.attributesFile=${file}`] }, sides);
}

/** The lines of a commit's `.gitattributes` files that set `merge=union`, with their patterns counted from the root. */
async function unionAttributesOf(repository: Repository, commit: string): Promise<string> {
  const args = [
    'grep',
    '-z',
    '--no-line-number',
    '--no-column',
    '--no-color',
    '-F',
    'merge=union',
    commit,
    '--',
    ':(glob)**/.gitattributes',
  ];
  const found = await git(repository, args, { allowsExitCode1: true });
  return [...found.matchAll(/^\w+:(.*)\.gitattributes\0\s*([^#\s]\S*)/gm)]
    .map(
      ([, folder, pattern = '']) =>
        `/${folder}${pattern.includes('/') ? '' : '**/'}${pattern.replace(/^\//, '')} merge=union\n`,
    )
    .join('');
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
