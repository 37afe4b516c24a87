import type { Identities } from '../../shared/schemas/runner/commit-style.ts';
import type { WorkOnTarget } from '../../shared/schemas/runner/target.ts';
import type { GateFault, TargetMerge, Work } from '../../shared/schemas/runner/work.ts';
import { gitFields, type Repository } from '../../shared/system/git.ts';
import { pathspecOf } from '../../shared/system/git-history.ts';
import { mergeWithTarget } from '../../shared/system/merge-with-target.ts';
import { shortCommit } from '../../shared/text/format.ts';
import { clip } from '../../shared/text/sanitize.ts';
import { RunFailure } from '../context/run-failure.ts';
import { commitTree } from './commit.ts';
import { conflictAt, maxConflictsTracked } from './conflict-sides.ts';
import { fetchTip } from './fetch.ts';
import { inheritedConflictsIn } from './inherited-conflicts.ts';
import { listPaths } from './paths.ts';
import type { TrustedRepo } from './trusted-repo.ts';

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
  const { tree, conflicts, keptPaths } = await mergeWithTarget(repo, work, tip);
  // Even a branch that holds the tip is merged, so an earlier story that was left out is never among the first parents.
  const parents = [...new Set([tip, parent])];
  const merge: TargetMerge = { target, conflicts: [], messages: await messagesOf(repo, work, tip, conflicts) };
  for (const path of conflicts.slice(0, maxConflictsTracked))
    merge.conflicts.push(
      await conflictAt(repo, path, { merged: tree, story: work.commit, target: tip, base: work.base }),
    );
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
    // Each is a waiver until a fix changes the file.
    ...(keptPaths.length > 0 && { inheritedConflicts: await inheritedConflictsIn(repo, tree, keptPaths) }),
  };
}

/** What the target's commits say that they did: those that touch the conflicts, or else the newest. */
async function messagesOf(repo: Repository, { base }: WorkOnTarget, tip: string, conflicts: string[]) {
  const log = ['log', '-z', `-${maxMessages}`, '--no-merges', '--format=%h %B', `${base}..${tip}`];
  const messages = await gitFields(repo, [...log, '--', ...pathspecOf(conflicts)]);
  return messages.map((message) => clip(message.trim(), maxMessageLength));
}
