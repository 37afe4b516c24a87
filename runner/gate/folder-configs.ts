import { folderOfConfig } from '../../shared/schemas/config/file-name.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { FolderConfig } from '../../shared/schemas/runner/work.ts';
import { git } from '../../shared/system/git.ts';
import { changedPaths, pathspecOf } from '../../shared/system/git-history.ts';
import { globMatcher } from '../../shared/system/globs.ts';
import { listPaths } from '../git/paths.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Candidate } from './candidate.ts';
import { readConfig } from './read-config.ts';

/**
 * A subfolder's config applies only to a story that was submitted with it. For the root's gate, this finds what the
 * other such configs ask of the folders that the work changed, apart from the checks that the gate has.
 */
export async function unappliedFolderConfigs(
  repo: TrustedRepo,
  { base, baseFiles, commit }: Candidate,
  { checks, skipChecks, configFolder }: GateSpec,
): Promise<FolderConfig[]> {
  if (!skipChecks) return [];
  const changed = await changedPaths(repo, base, commit);
  // People may have added a config on the delivered branch.
  const configs = [...baseFiles.map(({ path }) => path), ...changed].filter(folderOfConfig);
  const folders = Map.groupBy(configs, (path) => folderOfConfig(path) ?? '');
  const others = [...folders.keys()].filter(
    (folder) => folder !== configFolder && changed.some((path) => path.startsWith(folder)),
  );
  if (others.length === 0) return [];

  const { askedByFolderConfig } = await import('../../shared/story/folder-config.ts');
  const known = [...checks.map(({ run }) => run), ...skipChecks];
  const found: FolderConfig[] = [];
  for (const folder of others) {
    const committed = await readConfig(repo, commit, folder);
    if (committed instanceof Refusal) {
      if (await hasDefaults(repo, commit, folders.get(folder) ?? [])) found.push({ folder, isInvalid: true });
    } else if (committed) {
      const { protect, ...asked } = askedByFolderConfig(committed.config, folder);
      const protectedFiles = listPaths(changed.filter(globMatcher(protect))) || undefined;
      found.push({ folder, ...asked, checks: asked.checks.filter((run) => !known.includes(run)), protectedFiles });
    }
  }
  return found;
}

/** A file with a config's name and no `defaults` may be another tool's, such as a deployment's manifest. */
const hasDefaults = async (repo: TrustedRepo, commit: string, paths: string[]) =>
  Boolean(
    await git(repo, ['grep', '-lE', '^[^ ]?defaults', commit, '--', ...pathspecOf(paths)], { allowsExitCode1: true }),
  );
