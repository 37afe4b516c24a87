import type { TargetSeen } from '../schemas/runner/target.ts';
import type { WholePullRequest } from './payloads.ts';
import type { WebhookContext } from './session.ts';

const maxCommitsListed = 20;

/** Reads back what a merge put on the pull request's base, for rule 36. Undefined if that branch does not hold it. */
export async function readMerge(
  { session, repo }: WebhookContext,
  { head, base, merge_commit_sha: merge }: WholePullRequest,
  verified: string,
  target?: string | null,
): Promise<TargetSeen | undefined> {
  if (!merge) return undefined;
  const { api } = await session.connect(repo, 'fetch');
  const compare = async (basehead: string) =>
    (await api.request('GET /repos/{owner}/{repo}/compare/{basehead}', { ...repo, basehead })).data;
  const treeOf = async (commit_sha: string) =>
    (await api.request('GET /repos/{owner}/{repo}/git/commits/{commit_sha}', { ...repo, commit_sha })).data.tree.sha;

  const withTarget = await compare(`${base.ref}...${merge}`);
  if (withTarget.ahead_by > 0) return undefined;
  const added = head.sha === verified ? undefined : await compare(`${verified}...${head.sha}`);
  return {
    commit: verified,
    tip: withTarget.base_commit.sha,
    behind: false,
    conflicts: [],
    merged: {
      commit: merge,
      isVerifiedTree: (await treeOf(merge)) === (await treeOf(verified)),
      ...(base.ref !== target && { branch: base.ref }),
    },
    branchTip: head.sha,
    branchChanges: added && {
      addedCommits: added.commits
        .map(({ sha }) => sha)
        .reverse()
        .slice(0, maxCommitsListed),
      ...(added.behind_by > 0 && { isRewritten: true }),
    },
  };
}
