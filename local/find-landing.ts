import type { Landed } from '../shared/schemas/api/views.ts';
import type { WorkOnTarget } from '../shared/schemas/runner/target.ts';
import { lastArrivalOf } from '../shared/system/arrival-on-target.ts';
import { git, unlessGitFails, userRepository } from '../shared/system/git.ts';
import { containsCommit } from '../shared/system/git-history.ts';
import { compareInClone } from './compare-in-clone.ts';
import { commitOf } from './git.ts';

/** People may take a landed commit off the target, and may then merge, rebase or reword it. */
export async function findLandingInClone(
  path: string,
  target: string,
  work: WorkOnTarget,
  landed: Landed,
): Promise<Landed | undefined> {
  const tip = await commitOf(path, `refs/heads/${target}`);
  if (!tip) return undefined;
  const clone = { ...userRepository(), cwd: path };
  const treeOf = (commit: string) => unlessGitFails(git(clone, ['rev-parse', `${commit}^{tree}`]));
  const { isLost: _isLost, ...known } = landed;

  if (await containsCommit(clone, tip, landed.commit)) {
    const commit = await lastArrivalOf(clone, landed.commit, tip, target);
    if (!commit) return landed;
    if (commit === landed.commit) return known;
    return { commit, isByHand: true, isVerifiedTree: (await treeOf(commit)) === (await treeOf(work.commit)) };
  }
  const merged = (await unlessGitFails(compareInClone(path, work, { tip })))?.merged;
  return merged ? { ...merged, isByHand: true } : { ...known, isLost: true };
}
