import { basename } from 'node:path';
import type { GateFault } from '../../../shared/schemas/runner/work.ts';
import { gitFields } from '../../../shared/system/git.ts';
import { pathspecCovering } from '../../../shared/system/git-history.ts';
import type { FileChange } from '../../git/changes.ts';
import { fromBytePath, listPaths, nulSeparatedInput, withBytePaths } from '../../git/paths.ts';
import { withIndexOf } from '../../git/tree.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import type { Candidate } from '../candidate.ts';

/**
 * Finds files that the work leaves stored with CRLF, although `.gitattributes` has git store them with LF. Every clone
 * shows those as modified. `changes` are counted from the base.
 */
export async function lineEndFaults(
  repo: TrustedRepo,
  { commit, base }: Candidate,
  changes: FileChange[],
): Promise<GateFault[]> {
  const paths = changes.map(({ path }) => path);
  const hasNewRules = changes.some(({ path, from = path }) => [path, from].some(isAttributesFile));
  const pathspec = hasNewRules ? [] : pathspecCovering(paths);
  const found = await storedAgainstRules(repo, commit, pathspec);
  if (found.size === 0) return [];
  const added = [...found.difference(await storedAgainstRules(repo, base, pathspec))].map(fromBytePath);
  if (added.length === 0) return [];
  const message =
    `The line ends of ${listPaths(added)} are stored as CRLF, against .gitattributes, so every clone has modified files. ` +
    'Mark any binary file as `binary` there, and then run `git add --renormalize` on the others.';
  return [{ kind: 'unportable', message }];
}

const isAttributesFile = (path: string) => basename(path) === '.gitattributes';

/** Returns byte paths. With `text=auto`, git leaves a file that is stored with CRLF as it is. */
async function storedAgainstRules(repo: TrustedRepo, commit: string, pathspec: string[]): Promise<Set<string>> {
  const search = ['grep', '--text', '-lz', '-e', '\r$', commit, '--', ...pathspec];
  const matches = await gitFields(repo, search, { ...withBytePaths, allowsExitCode1: true });
  const paths = matches.map((match) => match.slice(`${commit}:`.length));
  if (paths.length === 0) return new Set();
  const fields = await withIndexOf(repo, commit, (indexed) =>
    gitFields(indexed, ['check-attr', '--cached', '-z', '--stdin', 'text', 'eol'], nulSeparatedInput(paths)),
  );
  return new Set(
    paths.filter((_, index) => {
      // Each path has two results, of three fields each: the path, the attribute and its value.
      const [text, eol] = [fields[6 * index + 2], fields[6 * index + 5]];
      return text === 'set' || (text === 'unspecified' && (eol === 'lf' || eol === 'crlf'));
    }),
  );
}
