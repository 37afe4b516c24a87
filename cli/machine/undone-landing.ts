import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { unlessGitFails, userRepository } from '../../shared/system/git.ts';
import { changedPaths } from '../../shared/system/git-history.ts';
import { shortCommit } from '../../shared/text/format.ts';
import { tryGit } from './git.ts';

/** A story lands only once, so `land` must not report success if the target has since been reset, or has reverted it. */
export async function refusalIfUndone({ id, landed, repository, target, delivery }: StoryView) {
  if (!landed || !target || delivery?.pullRequest || isRepositoryUrl(repository)) return undefined;
  const { commit } = landed;
  const tip = `refs/heads/${target.branch}`;
  const refusal = (what: string, advice: string) =>
    new Refusal(
      'conflict',
      `Story ${id} landed as ${shortCommit(commit)}, but ${target.branch} ${what}. To land it again, ${advice}.`,
    );
  if (await tryGit(repository, ['rev-list', '-1', commit, `^${tip}`]))
    return refusal('no longer has that commit', `submit a story with "from: ${commit}"`);

  const clone = { ...userRepository(), cwd: repository };
  const pathsChangedBy = async (other: string) =>
    new Set(await unlessGitFails(changedPaths(clone, `${commit}^`, other)));
  const [byStory, byNow] = await Promise.all([pathsChangedBy(commit), pathsChangedBy(tip)]);
  return byStory.size > 0 && byStory.isDisjointFrom(byNow)
    ? refusal('has undone that commit', 'revert the revert on a branch, and review that branch')
    : undefined;
}
