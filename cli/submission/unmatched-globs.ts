import type { StoryView } from '../../shared/schemas/api/views.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { tryGit } from '../machine/git.ts';
import { printStderr } from '../terminal/output.ts';
import { terminalSafe } from '../terminal/text.ts';

/** Warns of a protection that covers no file of the base, and none that the work has delivered. */
export async function warnOfUnmatchedGlobs(
  { repository, base, delivery, protect }: StoryView,
  ofConfig: string[] = [],
) {
  if (protect.length + ofConfig.length === 0 || isRepositoryUrl(repository)) return;
  const pathsIn = async (commit?: string) =>
    (commit &&
      (await tryGit(repository, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', commit]))?.split('\0')) ||
    [];
  const paths = (await Promise.all([base, delivery?.commit].map(pathsIn))).flat();
  if (paths.length === 0) return;
  const { unmatchedGlobs } = await import('../../shared/system/globs.ts');
  for (const { glob, deeper, similar } of unmatchedGlobs(paths, protect, ofConfig)) {
    const advice =
      (similar && ` Check its spelling: ${similar} is not covered.`) ??
      (deeper && ` Globs count from the repository's root, so ${deeper} is not covered.`);
    printStderr(terminalSafe(`warning: the protection "${glob}" matches no file.${advice ?? ''}`));
  }
}
