import { git, gitFields, type Repository } from '../../shared/system/git.ts';
import { mergeBase } from '../../shared/system/git-history.ts';
import { mergeCommits } from '../../shared/system/merge-trees.ts';
import { RunFailure } from '../context/run-failure.ts';
import { repeatableCommit, treeOf } from './commit.ts';

export interface Merge {
  commit: string;
  /** The paths that git could not merge. Text files among them hold conflict markers. */
  conflicts: string[];
}

const mergeCommitSubject = 'Merge the work that this task builds on';
const carriedOverCommitSubject = 'Carry the work so far over to the branch';
const conflictsLabel = 'Conflicts: ';

/** Merges those commits that no other one contains. The same commits give the same merge, in whatever order. */
export async function merge(repository: Repository, commits: string[]): Promise<Merge> {
  const [first, ...others] = await independentCommits(repository, [...new Set(commits)]);
  if (!first) throw new RunFailure('crash', 'The run has no commit to start from.');
  let merged: Merge = { commit: first, conflicts: [] };
  for (const other of others) {
    const parents = [merged.commit, other];
    const { tree, conflicts: paths } = await mergeCommits(repository, parents);
    if (!tree) throw new RunFailure('crash', `git could not merge ${parents.join(' and ')}.`);
    const conflicts = [...new Set([...merged.conflicts, ...paths])];
    const message = `${mergeCommitSubject}\n\n${conflictsLabel}${JSON.stringify(conflicts)}`;
    merged = { commit: await repeatableCommit(repository, { tree, parents, message }), conflicts };
  }
  return merged;
}

/** Merges into the tip only what the commits changed since `madeOn`, even if the tip's history has lost that commit. */
export async function mergeChangesOntoTip(
  repository: Repository,
  tip: string,
  madeOn: string,
  commits: string[],
): Promise<Merge> {
  if ((await mergeBase(repository, tip, madeOn)) === madeOn) return merge(repository, [tip, ...commits]);
  const copy = async (commit: string, parent: string) =>
    repeatableCommit(repository, {
      tree: await treeOf(repository, commit),
      parents: [parent],
      message: carriedOverCommitSubject,
    });
  // Git 2.38 cannot be given a merge base, so the tip's files are merged as a child of `madeOn`.
  const tipCopy = await copy(tip, madeOn);
  const { commit, conflicts } = await merge(repository, [tipCopy, ...commits]);
  return { commit: commit === tipCopy ? tip : await copy(commit, tip), conflicts };
}

async function independentCommits(repository: Repository, commits: string[]): Promise<string[]> {
  if (commits.length < 2) return commits;
  return (await git(repository, ['merge-base', '--independent', ...commits])).split('\n').sort();
}

/** The conflicts that `merge` left in a commit; none for a commit that it did not make. */
export const conflictsOf = async (repository: Repository, commit: string): Promise<string[]> =>
  (await conflictsIfOurMerge(repository, commit)) ?? [];

/** Undefined for a commit that `merge` did not make. */
export async function conflictsIfOurMerge(repository: Repository, commit: string): Promise<string[] | undefined> {
  const [, message, note] = (await git(repository, ['cat-file', 'commit', commit])).split('\n\n');
  return message === mergeCommitSubject && note ? JSON.parse(note.slice(conflictsLabel.length)) : undefined;
}

/** The paths that still hold a conflict marker from `merge`, which labels each side with its commit. */
export async function pathsWithConflictMarkers(
  repository: Repository,
  commit: string,
  paths: string[],
): Promise<string[]> {
  if (paths.length === 0) return [];
  const args = ['grep', '-lzE', '^(<{7}|>{7}) [0-9a-f]{40}', commit, '--', ...paths.map((path) => `:(literal)${path}`)];
  return (await gitFields(repository, args, { allowsExitCode1: true })).map((match) => match.slice(commit.length + 1));
}
