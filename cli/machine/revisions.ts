import { commitOf } from '../../local/git.ts';
import { configInClone } from '../../local/repositories.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { tryGit } from './git.ts';

/** The origin's default branch if the clone knows it, else `main` or `master`, else the branch that is checked out. */
export async function defaultBranchOf(repository: string): Promise<string | undefined> {
  const [ofOrigin, checkedOut] = await Promise.all(
    ['refs/remotes/origin/HEAD', 'HEAD'].map((ref) => tryGit(repository, ['symbolic-ref', '--short', ref])),
  );
  // In a clone of one branch, the origin's HEAD is that branch, which may be the very one under review.
  const hasEveryBranch = (await tryGit(repository, ['config', '--get-all', 'remote.origin.fetch']))?.includes('*');
  for (const name of [hasEveryBranch && ofOrigin?.replace(/^origin\//, ''), 'main', 'master', checkedOut]) {
    if (name && (await commitOf(repository, name))) return newerCopyOf(repository, name);
  }
  return undefined;
}

/** From a local branch that has fallen behind, other people's commits would count as part of the work. */
async function newerCopyOf(repository: string, name: string): Promise<string> {
  const missed = await tryGit(repository, ['rev-list', '-1', `${name}..origin/${name}`, '--']);
  return missed ? `origin/${name}` : name;
}

/** The base that the default branch's config names, or else that branch. The work under review has no say in it. */
export async function defaultBaseOf(repository: string): Promise<string | undefined> {
  const branch = await defaultBranchOf(repository);
  const commit = branch && (await commitOf(repository, branch));
  // An invalid config is refused when the story is submitted.
  const committed = commit ? await configInClone(repository, commit).catch(() => undefined) : undefined;
  const base = committed?.config.defaults.base;
  if (!base) return branch;
  return (await commitOf(repository, base)) ? newerCopyOf(repository, base) : `origin/${base}`;
}

/** Throws unless the repository has the branch, the base and their merge base. */
export async function assertComparable(repository: string, branch: string, base: string | undefined) {
  const [tip, baseTip, isShallow] = await Promise.all([
    commitOf(repository, `refs/heads/${branch}`).then((commit) => commit ?? commitOf(repository, branch)),
    base && commitOf(repository, base),
    tryGit(repository, ['rev-parse', '--is-shallow-repository']),
  ]);
  const fork = tip && baseTip && (await tryGit(repository, ['merge-base', baseTip, tip]));
  const refusal = (message: string) => new Refusal('invalid', message);

  if (isShallow === undefined) throw refusal(`${repository} is not a git repository.`);
  if (!tip)
    throw refusal(`${repository} has no branch, tag or commit "${branch}". If it is only on the remote, fetch it.`);
  if (!fork && isShallow === 'true') {
    throw refusal(
      `This clone is shallow, and lacks the commit where ${branch} left ${base ?? 'the default branch'}. ` +
        'In GitHub Actions, give actions/checkout "fetch-depth: 0". ' +
        'Elsewhere, run: git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"',
    );
  }
  if (!base) throw refusal(`${repository} has no default branch to compare with. Fetch it, and name it with --base.`);
  if (!baseTip)
    throw refusal(`${repository} has no branch, tag or commit "${base}". Fetch it, or choose another --base.`);
  if (!fork) throw refusal(`${branch} shares no history with ${base}. Choose another --base.`);
  return { tip, baseTip, addsCommits: fork !== tip };
}
