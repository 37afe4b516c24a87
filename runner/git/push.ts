import { GitError } from '../../shared/system/git.ts';
import { mergeBase } from '../../shared/system/git-history.ts';
import { RunFailure } from '../context/run-failure.ts';
import { fetchTip } from './fetch.ts';
import { gitWithRemote, isLocal } from './remote.ts';
import type { TrustedRepo } from './trusted-repo.ts';

const noSideEffects = ['--no-verify', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];

/** Protects the user's working tree, whatever the repository's settings are. */
const safeReceivePack = '--receive-pack=git -c receive.denyCurrentBranch=refuse -c receive.autoGc=false receive-pack';

/** Pushes without force. If the branch already contains the commit, an earlier try succeeded, unless `wasOnBranch`. */
export async function push(
  repo: TrustedRepo,
  commit: string,
  branch: string,
  { wasOnBranch, createsBranch }: { wasOnBranch?: boolean; createsBranch?: boolean } = {},
): Promise<void> {
  const { remote } = repo;
  const options = [...noSideEffects, ...(isLocal(remote.url) ? [safeReceivePack] : [])];
  // An empty lease forces nothing. It makes the push fail if the branch exists, even where it could fast-forward.
  if (createsBranch) options.push(`--force-with-lease=refs/heads/${branch}:`);
  try {
    await gitWithRemote(repo, remote, ['push', ...options, '--', remote.url, `${commit}:refs/heads/${branch}`]);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // If the fetch fails too, the push's own error is reported.
    const tip = await fetchTip(repo, remote, branch).catch(() => undefined);
    const common = tip && (await mergeBase(repo, tip, commit));
    if (tip === commit || (common === commit && !wasOnBranch)) return;
    throw tip && (createsBranch || common !== tip)
      ? divergedBranchFailure(branch)
      : refusedPushFailure(remote.url, branch, error.stderr);
  }
}

function divergedBranchFailure(branch: string): RunFailure {
  return new RunFailure('diverged', `The branch ${branch} has commits that the verified commit lacks.`);
}

function refusedPushFailure(url: string, branch: string, stderr: string): RunFailure {
  if (!stderr.includes('branch is currently checked out')) {
    return new RunFailure('crash', `The push to ${branch} failed. git said:\n${stderr}`);
  }
  const fix = 'Switch branches there, or run "git switch --detach", once any rebase or bisect is over. Then retry.';
  return new RunFailure('unusable', `The branch ${branch} is checked out in ${url}, so it cannot be moved. ${fix}`);
}
