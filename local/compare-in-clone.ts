import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Tips } from '../shared/engine/ports.ts';
import type { TargetSeen, WorkOnTarget } from '../shared/schemas/runner/target.ts';
import { changesOnBranch, compareWithTarget } from '../shared/system/compare-with-target.ts';
import { changedPaths } from '../shared/system/git-history.ts';
import { git } from './git.ts';

const recentAnswers = new LRUCache<string, Promise<string[]>>({ max: 100, ttl: 2000 });

/** A list asks git some of the same questions for each of its stories, and starting git is most of the cost. */
function askOnce(question: string[], ask: () => Promise<string[]>): Promise<string[]> {
  const key = JSON.stringify(question);
  const answer = recentAnswers.get(key) ?? ask();
  if (!recentAnswers.has(key)) recentAnswers.set(key, answer);
  return answer;
}

/** The tip of each branch of a repository on this machine, and of its copies of remote ones, such as `origin/main`. */
export async function branchesOfClone(path: string): Promise<Map<string, string>> {
  // A branch comes after a remote's copy of the same name, and so takes its place.
  const options = ['--format=%(refname:strip=2) %(objectname)', '--sort=-refname'];
  const lines = await git(['-C', path, 'for-each-ref', ...options, 'refs/heads', 'refs/remotes'], String);
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}

/** Compares work with its target. Trial merges go to a temporary folder, so the user's repository is only read. */
export async function compareInClone(
  path: string,
  work: WorkOnTarget,
  { tip, branchTip, pushedTip }: Tips,
): Promise<TargetSeen> {
  const findFolder = ['-C', path, 'rev-parse', '--path-format=absolute', '--git-common-dir'];
  const [gitFolder = path] = await askOnce(findFolder, () => git(findFolder, String));
  const scratch = await mkdtemp(join(tmpdir(), 'tribunal-merge-'));
  const env = {
    PATH: process.env.PATH,
    GIT_DIR: gitFolder,
    GIT_WORK_TREE: scratch,
    GIT_OBJECT_DIRECTORY: scratch,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(gitFolder, 'objects')),
    GIT_NO_REPLACE_OBJECTS: '1',
    GIT_ALLOW_PROTOCOL: '',
  };
  const repository = {
    cwd: scratch,
    env,
    settings: ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'core.splitIndex=false'],
  };
  try {
    const changesUpTo = async (last?: string) => (last ? changesOnBranch(repository, work.commit, last) : undefined);
    const branchChanges = await changesUpTo(branchTip);
    const pushed = branchChanges ? undefined : await changesUpTo(pushedTip);
    const pathsByTarget = () => askOnce([path, work.base, tip], () => changedPaths(repository, work.base, tip));
    const changes = pushed?.addedCommits.length ? pushed : branchChanges;
    const seen = await compareWithTarget(repository, { ...work, ...changes }, tip, pathsByTarget);
    // What is only on the remote's copy of the branch is in nobody's way until it is merged.
    return { ...seen, branchChanges: seen.merged ? changes : branchChanges };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
