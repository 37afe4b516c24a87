import { commitOf } from '../../local/git.ts';
import { snapshotWorkingTree } from '../../local/working-tree.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { isRepositoryUrl } from '../../shared/schemas/story/repository-url.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { count } from '../../shared/text/format.ts';
import { clip, oneLine } from '../../shared/text/sanitize.ts';
import type { Flags } from '../flags.ts';
import { git, repositoryRoot, tryGit } from '../machine/git.ts';
import { assertComparable, defaultBaseOf } from '../machine/revisions.ts';

/** The work that a review is about. */
export interface ReviewedWork {
  /** The story's fields that locate it. */
  place: Pick<StoryFile, 'repository' | 'base' | 'from' | 'uncommitted'>;
  /** The name of the base in the user's clone. */
  localBase?: string;
  title: string;
  /** What its commit messages say that it does. Undefined where there is no clone to read them from. */
  spec?: string;
  /** A subject for a commit that holds all of it: its first commit's, or else one that names its files. */
  subject?: string;
}

const maxMessagesLength = 30_000;

const refusal = (message: string) => new Refusal('invalid', message);

/** Finds a branch's work or, with no branch, that of the working tree. */
export async function locateWork(
  branch: string | undefined,
  given: Pick<StoryFile, 'repository' | 'base'>,
  flags: Flags,
): Promise<ReviewedWork> {
  const repository = given.repository ?? (await repositoryRoot());
  const clone = repository && !isRepositoryUrl(repository) ? repository : undefined;
  if (branch === undefined) {
    const root = clone && (await repositoryRoot(clone));
    if (root) return locateWorkingTree(root, given.base, flags);
    throw refusal(`There is no working tree in ${repository ?? 'this folder'}. Run this in a clone, or name a branch.`);
  }
  const base = given.base ?? (await defaultBaseOf(clone ?? '.'));
  if (!clone) return { place: { from: branch }, localBase: base, title: branch };

  const { tip, baseTip, addsCommits } = await assertComparable(clone, branch, base);
  if (!addsCommits) {
    const fix = 'Leave out the branch to review uncommitted work, or choose another --base.';
    throw refusal(`${branch} has no commit that ${base} lacks, so there is nothing to review. ${fix}`);
  }
  const place = { repository, ...(flags.url ? spanForDeployment(tip, base) : { from: branch, base }) };
  const spec = await commitMessagesOf(clone, tip, baseTip);
  return { place, localBase: base, title: branch, spec, subject: subjectOf(spec) };
}

async function locateWorkingTree(root: string, givenBase: string | undefined, { url }: Flags): Promise<ReviewedWork> {
  const { branch, bundle, uncommittedFiles, uncommittedPaths, leftOut } = await snapshotWorkingTree(root);
  const base = givenBase ?? (await baseOfWorkingTree(root, branch));
  const { tip, baseTip, addsCommits } = await assertComparable(root, 'HEAD', base);
  if (!addsCommits && uncommittedFiles === 0) {
    const inner = leftOut.filter((path) => path.endsWith('/'));
    const inside = inner.length > 0 ? ` To review what is inside ${inner.join(', ')}, run this there.` : '';
    throw refusal(
      `The working tree has no change that ${base} lacks, so there is nothing to review. To compare it with something else, use --base.${inside}`,
    );
  }
  if (url && bundle) {
    throw refusal(
      `A deployment reviews only what is pushed, and the working tree has ${count(uncommittedFiles, 'uncommitted file')}. Nothing was sent. Commit and push the work, or review it on this machine.`,
    );
  }
  const messages = await commitMessagesOf(root, tip, baseTip);
  const span = url ? spanForDeployment(tip, base) : { from: 'HEAD', uncommitted: true, base };
  return {
    place: { repository: root, ...span },
    localBase: base,
    title: url ? (branch ?? 'HEAD') : `the working tree${branch ? ` of ${branch}` : ''}`,
    spec: uncommittedFiles > 0 ? specWithUncommittedWork(messages) : messages,
    subject: subjectOf(messages, uncommittedPaths),
  };
}

/** On the target branch itself, the work is all that a push would add. */
async function baseOfWorkingTree(root: string, branch: string | null): Promise<string | undefined> {
  const target = await defaultBaseOf(root);
  if (target !== branch) return target;
  const upstream = await tryGit(root, ['rev-parse', '--abbrev-ref', '@{upstream}']);
  const [pushed, head] = await Promise.all([upstream && commitOf(root, upstream), commitOf(root, 'HEAD')]);
  return pushed && pushed !== head ? upstream : target;
}

const spanForDeployment = (commit: string, base: string | undefined) => ({
  from: commit,
  base: base?.replace(/^(refs\/remotes\/)?origin\//, ''),
});

/** Oldest first, and without merges, whose messages describe no work. */
async function commitMessagesOf(clone: string, tip: string, baseTip: string): Promise<string | undefined> {
  const list = ['rev-list', '--reverse', '--no-merges', '--no-commit-header', '--encoding=UTF-8', '--format=%B%x00'];
  const messages = (await git(clone, [...list, tip, `^${baseTip}`, '--'])).split('\0').map((text) => text.trim());
  return clip(messages.filter(Boolean).join('\n\n'), maxMessagesLength) || undefined;
}

function subjectOf(messages: string | undefined, [first, ...others]: string[] = []): string | undefined {
  if (messages) return messages.split('\n')[0]?.trim();
  return first && `Change ${oneLine(first)}${others.length > 0 ? ` and ${count(others.length, 'other file')}` : ''}`;
}

function specWithUncommittedWork(messages: string | undefined): string {
  const ask = 'must be correct, do what it is evidently meant to do, and break nothing.';
  return messages
    ? `${messages}\n\nThe change also holds uncommitted work, which these commit messages may not describe. It ${ask}`
    : `Nobody has described this change. It ${ask}`;
}
