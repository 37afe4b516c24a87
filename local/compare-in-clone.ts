import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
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

/** The tip of each branch of a repository on this machine. */
export async function branchesOfClone(path: string): Promise<Map<string, string>> {
  const lines = await git(
    ['-C', path, 'for-each-ref', '--format=%(refname:strip=2) %(objectname)', 'refs/heads'],
    String,
  );
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}

/** Compares work with its target. Trial merges go to a temporary folder, so the user's repository is only read. */
export async function compareInClone(
  path: string,
  work: WorkOnTarget,
  tip: string,
  branchTip?: string,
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
    const branchChanges = branchTip ? await changesOnBranch(repository, work.commit, branchTip) : undefined;
    const pathsByTarget = () => askOnce([path, work.base, tip], () => changedPaths(repository, work.base, tip));
    const onBranch = { ...work, ...branchChanges };
    return { ...(await compareWithTarget(repository, onBranch, tip, pathsByTarget)), branchChanges };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
