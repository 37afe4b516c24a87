import { hash } from 'node:crypto';
import type { Identities } from '../../shared/schemas/runner/commit-style.ts';
import type { WorkOnTarget } from '../../shared/schemas/runner/target.ts';
import type { Conflict, DroppedSide, GateFault, TargetMerge, Work } from '../../shared/schemas/runner/work.ts';
import { git, gitFields, type Repository } from '../../shared/system/git.ts';
import { containsCommit, pathspecOf } from '../../shared/system/git-history.ts';
import { mergeWithTarget } from '../../shared/system/merge-with-target.ts';
import { shortCommit } from '../../shared/text/format.ts';
import { clip } from '../../shared/text/sanitize.ts';
import { RunFailure } from '../context/run-failure.ts';
import { commitTree } from './commit.ts';
import { fetchTip } from './fetch.ts';
import { listPaths } from './paths.ts';
import type { TrustedRepo } from './trusted-repo.ts';

export const maxConflictsTracked = 100;
const maxLinesTracked = 10;
const maxMessages = 10;
const maxMessageLength = 1000;

/** Fetches the target and returns its tip. */
export async function fetchTarget(repo: TrustedRepo, target: string): Promise<string> {
  const tip = await fetchTip(repo, repo.remote, target);
  if (tip) return tip;
  const fix = "Create it again and retry, or merge the story's branch yourself.";
  throw new RunFailure('unusable', `The target ${target} is no longer a branch of ${repo.remote.url}. ${fix}`);
}

interface MergeOptions {
  target: string;
  tip: string;
  /** The commit whose history is kept. Without one, the result is a single commit on the tip. */
  parent?: string;
  message: string;
  identities?: Identities;
}

/** Merges the target's tip into some work. If that conflicts, the commit holds markers and can never pass the gate. */
export async function commitOfMerge(repo: Repository, work: WorkOnTarget, options: MergeOptions): Promise<Work> {
  const { target, tip, parent = tip, message } = options;
  const { tree, conflicts } = await mergeWithTarget(repo, work, tip);
  // Even a branch that holds the tip is merged, so an earlier story that was left out is never among the first parents.
  const parents = [...new Set([tip, parent])];
  const merge: TargetMerge = { target, conflicts: [], messages: await messagesOf(repo, work, tip, conflicts) };
  for (const path of conflicts.slice(0, maxConflictsTracked))
    merge.conflicts.push(await conflictAt(repo, path, { merged: tree, story: work.commit, target: tip }));
  const fault: GateFault = {
    kind: 'conflict',
    message: `The work conflicts with ${target} at ${shortCommit(tip)}, in ${listPaths(conflicts)}.`,
  };
  return {
    commit: await commitTree(repo, { tree, parents, message, ...options.identities }),
    tree,
    base: tip,
    merge,
    ...(parent !== tip && { parent }),
    ...(parents.length > 1 && { isMerge: true }),
    ...(conflicts.length > 0 && { leftOut: [fault] }),
  };
}

/** The target comes first, so that once the commit has landed, the target's first parents are still its own history. */
export const parentsOf = async (repo: Repository, parent: string, base: string): Promise<string[]> =>
  (await containsCommit(repo, parent, base)) ? [parent] : [base, parent];

/** What the target's commits say that they did: those that touch the conflicts, or else the newest. */
async function messagesOf(repo: Repository, { base }: WorkOnTarget, tip: string, conflicts: string[]) {
  const log = ['log', '-z', `-${maxMessages}`, '--no-merges', '--format=%h %B', `${base}..${tip}`];
  const messages = await gitFields(repo, [...log, '--', ...pathspecOf(conflicts)]);
  return messages.map((message) => clip(message.trim(), maxMessageLength));
}

/** An empty string if the path does not exist. */
export const objectAt = (repo: Repository, tree: string, path: string) =>
  git(repo, ['rev-parse', '--quiet', '--verify', `${tree}:${path}`], { allowsExitCode1: true });

const conflictHunk = /^<{7} [0-9a-f]{40}.*\r?\n([\s\S]*?)^={7}\r?\n([\s\S]*?)^>{7} [0-9a-f]{40}.*\r?\n/gm;

const encoding = 'latin1';

/** An empty string if the object is missing, or is not a file. */
async function textOf(repo: Repository, object: string): Promise<string> {
  const isFile = object && (await git(repo, ['cat-file', '--batch-check'], { input: object })).includes(' blob ');
  // `git` drops the last line break, so this asks for a format that ends in one more.
  return isFile ? (await git(repo, ['cat-file', '--batch='], { input: object, encoding })).slice(1) : '';
}

/** Spaces are left out, since a fix may indent or format a line that it keeps. */
const hashedLinesOf = (text: string): Set<string> =>
  new Set(text.split('\n').flatMap((line) => (line.trim() ? hash('sha1', line.replace(/\s/g, '')).slice(0, 8) : [])));

/** Works out what a file would be if its conflict were resolved by taking one side, whole or hunk by hunk. */
export async function conflictAt(repo: Repository, path: string, trees: Record<'merged' | 'story' | 'target', string>) {
  const text = await textOf(repo, await objectAt(repo, trees.merged, path));
  const [story, target] = [text.replace(conflictHunk, '$1'), text.replace(conflictHunk, '$2')];
  const takingOnly = async (tree: string, input: string) => {
    const byHunk = input === text ? [] : [await git(repo, ['hash-object', '--stdin'], { input, encoding })];
    return [await objectAt(repo, tree, path), ...byHunk];
  };
  const linesOnlyIn = (one: string, other: string) =>
    [...hashedLinesOf(one).difference(hashedLinesOf(other))].slice(0, maxLinesTracked);
  return {
    path,
    storyOnly: await takingOnly(trees.story, story),
    targetOnly: await takingOnly(trees.target, target),
    lines: { story: linesOnlyIn(story, target), target: linesOnlyIn(target, story) },
  } satisfies Conflict;
}

/** The conflicts that a commit resolves by keeping one side and nothing of the other, whatever else it edits. */
export async function droppedSides(repo: Repository, commit: string, conflicts: Conflict[]): Promise<DroppedSide[]> {
  const dropped: DroppedSide[] = [];
  for (const { path, storyOnly, targetOnly, lines: { story, target } = { story: [], target: [] } } of conflicts) {
    const object = await objectAt(repo, commit, path);
    const kept = hashedLinesOf(await textOf(repo, object));
    const keepsOnly = (one: string[], other: string[]) =>
      kept.isSupersetOf(new Set(one)) && kept.isDisjointFrom(new Set(other));
    const hasLines = story.length + target.length > 0;
    // A side that deleted the file has no hunks, and is dropped by any file in that place.
    const undoesDeletion = (side: string[]) => object !== '' && side.length === 1 && side[0] === '';
    const isStorys = storyOnly.includes(object) || (hasLines ? keepsOnly(story, target) : undoesDeletion(targetOnly));
    const isTargets = targetOnly.includes(object) || (hasLines ? keepsOnly(target, story) : undoesDeletion(storyOnly));
    if (isStorys !== isTargets) dropped.push({ path, side: isStorys ? 'target' : 'story' });
  }
  return dropped;
}
