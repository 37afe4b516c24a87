import type { StoryView } from '../../shared/schemas/api/views.ts';
import { isNegatedGlob } from '../../shared/schemas/config/config.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { tryGit } from '../machine/git.ts';
import { printStderr } from '../terminal/output.ts';
import { terminalSafe } from '../terminal/text.ts';

/**
 * Warns of a protection that covers no file of the base. A config may well protect a file that does not exist yet, so its
 * globs are named only if they would match in a subfolder.
 */
export async function warnOfUnmatchedGlobs({ repository, base, protect }: StoryView, ofConfig: string[] = []) {
  const globs = [...new Set([...protect, ...ofConfig])].filter((glob) => !isNegatedGlob(glob));
  if (globs.length === 0 || isRepositoryUrl(repository)) return;
  const paths = (await tryGit(repository, ['ls-tree', '-r', '-z', '--name-only', '--full-tree', base]))?.split('\0');
  if (!paths) return;
  const { globMatcher } = await import('../../shared/system/globs.ts');
  for (const glob of globs.filter((each) => !paths.some(globMatcher([each])))) {
    const deeper = paths.find(globMatcher([`**/${glob.replace(/^\.?\//, '')}`]));
    if (!deeper && !protect.includes(glob)) continue;
    const advice = deeper ? ` Globs count from the repository's root, so ${deeper} is not covered.` : '';
    printStderr(terminalSafe(`warning: the protection "${glob}" matches no file.${advice}`));
  }
}
