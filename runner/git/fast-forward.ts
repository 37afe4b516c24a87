import { fileURLToPath } from 'node:url';
import { GitError } from '../../shared/system/git.ts';
import { RunFailure } from '../context/run-failure.ts';
import { push } from './push.ts';
import { gitInLocalRemote, isLocal, type Remote } from './remote.ts';
import type { TrustedRepo } from './trusted-repo.ts';

/** The user's settings could otherwise stash their work, overwrite ignored files or leave the branch where it is. */
const mergeOptions = ['--ff-only', '--no-autostash', '--no-overwrite-ignore', '--no-squash', '--quiet'];

/** Moves a branch forward to a commit that the repository already has, with its files if it is checked out. */
export async function fastForward(repo: TrustedRepo, commit: string, branch: string): Promise<void> {
  const { url } = repo.remote;
  const clone = isLocal(url) ? { url: url.startsWith('file://') ? fileURLToPath(url) : url } : undefined;
  if (clone) await refuseIfBehindUpstream(repo, clone, branch);
  const worktree = clone && (await worktreeOf(repo, clone, branch));
  if (!worktree) return push(repo, commit, branch);
  repo.signal?.throwIfAborted();
  // Stopping git halfway would leave the user with some of the files, and a locked index.
  const unstoppable = { ...repo, signal: undefined };
  try {
    await gitInLocalRemote(unstoppable, { url: worktree }, [
      '-c',
      'maintenance.auto=false',
      'merge',
      ...mergeOptions,
      commit,
    ]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // Another git command, such as an editor's, holds the lock for a moment.
    if (error.stderr.includes('.lock')) throw error;
    const fix = 'Nothing was changed. Commit or stash your work there, and land it again.';
    const message = `${branch} is checked out in ${worktree}, and cannot be moved. ${fix} git said:\n${error.stderr}`;
    throw new RunFailure('unusable', message);
  }
}

/** The person would have to merge or rebase before they push, and no gate would test what they then push. */
async function refuseIfBehindUpstream(repo: TrustedRepo, clone: Remote, branch: string): Promise<void> {
  const own = `refs/heads/${branch}`;
  const format = '--format=%(upstream:remoteref) %(upstream:short)';
  const [remoteRef, tracked] = (await gitInLocalRemote(repo, clone, ['for-each-ref', format, own])).split(' ');
  const upstream = remoteRef === own ? tracked : `origin/${branch}`;
  const missed = ['rev-list', '-1', '--ignore-missing', `refs/remotes/${upstream}`, `^${own}`, '--'];
  const newest = await gitInLocalRemote(repo, clone, missed);
  // A branch that was once at that commit has been rewritten on purpose, and awaits a forced push.
  if (!newest || (await gitInLocalRemote(repo, clone, ['rev-list', '--walk-reflogs', own, '--'])).includes(newest))
    return;
  const fix = `Pull those commits into ${branch}, and land it again.`;
  throw new RunFailure('unusable', `${branch} is behind ${upstream}, so what you push next would be untested. ${fix}`);
}

async function worktreeOf(repo: TrustedRepo, clone: Remote, branch: string): Promise<string | undefined> {
  const worktrees = (await gitInLocalRemote(repo, clone, ['worktree', 'list', '--porcelain', '-z'])).split('\0\0');
  const fields = worktrees.map((each) => each.split('\0')).find((each) => each.includes(`branch refs/heads/${branch}`));
  return fields?.[0]?.slice('worktree '.length);
}
