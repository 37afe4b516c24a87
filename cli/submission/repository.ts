import { realpath } from 'node:fs/promises';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { isConfigFileName } from '../../shared/schemas/config/file-name.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import { count, shortCommit } from '../../shared/text/format.ts';
import type { Flags } from '../flags.ts';
import { repositoryRoot, tryGit } from '../machine/git.ts';
import { printStderr } from '../terminal/output.ts';

/** The repository to submit. A deployment cannot read a local path, so it gets that clone's origin URL. */
export async function repositoryFor(named: string | undefined, { url }: Flags): Promise<string> {
  const repository = named ?? (await repositoryRoot());
  if (!repository) {
    throw new Refusal(
      'invalid',
      'This folder is not in a git repository. Run this inside one, or give the story a "repository".',
    );
  }
  if (!url || isRepositoryUrl(repository)) return repository;
  const origin = await tryGit(repository, ['remote', 'get-url', 'origin']);
  if (origin && isRepositoryUrl(origin)) return toHttpsUrl(origin);
  const fix = 'Give the story a "repository" URL.';
  throw new Refusal(
    'invalid',
    `A deployment cannot reach ${repository}, which has no "origin" remote with a URL. ${fix}`,
  );
}

/** A deployment has no SSH key, and must not be sent a login that is in the URL. */
function toHttpsUrl(origin: string): string {
  return origin
    .replace(/^(?:ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|[\w.-]+@([\w.-]+):\/?)/, 'https://$1$2/')
    .replace(/^(https?:\/\/)[^/]*@/, '$1');
}

/** Warns of uncommitted, unpushed or unmerged work, which the user may expect to be in the story's base. */
export async function warnOfExcludedWork(
  named: string | undefined,
  story: StoryView,
  flags: Flags,
  storyFiles: string[] = [],
): Promise<void> {
  const folder = named ?? (await repositoryRoot());
  if (!folder || isRepositoryUrl(folder)) return;
  const paths = await pathspecWithout(folder, storyFiles);
  // Without optional locks, git does not even refresh the user's index.
  const [changes, head, unmerged] = await Promise.all([
    tryGit(folder, ['--no-optional-locks', 'status', '--porcelain', '--ignore-submodules=dirty', '--', ...paths]),
    flags.url && tryGit(folder, ['rev-parse', 'HEAD']),
    !flags.url &&
      story.baseBranch &&
      tryGit(folder, ['rev-list', '--count', `${story.base}..${story.baseBranch}@{upstream}`, '--']),
  ]);
  const start = `${story.baseBranch ?? 'the commit'} at ${shortCommit(story.base)}`;
  // A config counts even before it is committed.
  const isLeftOut = changes?.split('\n').some((line) => line && !isConfigFileName(line.slice(3)));
  if (isLeftOut) printStderr(`Note: uncommitted work in ${folder} is not included. The story's base is ${start}.`);
  else if (head && head !== story.base) printStderr(`Note: the story's base is the remote's ${start}, not your HEAD.`);
  if (Number(unmerged) > 0)
    printStderr(
      `Note: ${story.baseBranch} lacks ${count(Number(unmerged), 'commit')} of its upstream branch. The story is built and checked without them, and without their changes to the config.`,
    );
}

/** The whole repository but for the story files, which are read as they are on disk. Git refuses a path outside it. */
async function pathspecWithout(folder: string, storyFiles: string[]): Promise<string[]> {
  const root = await tryGit(folder, ['rev-parse', '--show-toplevel']);
  // A story that was read from a pipe has no real path.
  const files = await Promise.all(storyFiles.map((file) => realpath(file).catch(() => file)));
  const inside = files.filter((file) => file.startsWith(`${root}/`));
  return [':/', ...inside.map((file) => `:(exclude,literal)${file}`)];
}
