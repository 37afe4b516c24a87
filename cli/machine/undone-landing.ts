import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { unlessGitFails, userRepository } from '../../shared/system/git.ts';
import { changedPaths } from '../../shared/system/git-history.ts';
import { shortCommit } from '../../shared/text/format.ts';

/** A story lands only once, so `land` must not report success if the target has since reverted it. */
export async function refusalIfUndone({ id, landed, repository, target, delivery }: StoryView) {
  if (!landed || !target || delivery?.pullRequest || isRepositoryUrl(repository)) return undefined;
  const { commit } = landed;
  const clone = { ...userRepository(), cwd: repository };
  const pathsChangedBy = async (other: string) =>
    new Set(await unlessGitFails(changedPaths(clone, `${commit}^`, other)));
  const [byStory, byNow] = await Promise.all([pathsChangedBy(commit), pathsChangedBy(`refs/heads/${target.branch}`)]);
  if (byStory.size === 0 || !byStory.isDisjointFrom(byNow)) return undefined;
  const undone = `Story ${id} landed as ${shortCommit(commit)}, but ${target.branch} has undone that commit.`;
  return new Refusal('conflict', `${undone} To land it again, revert the revert on a branch, and review that branch.`);
}
