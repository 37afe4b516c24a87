import { LRUCache } from 'lru-cache';
import type { StoryStatus } from '../schemas/api/views.ts';
import type { TargetSeen } from '../schemas/runner/target.ts';
import { type Comparison, comparisonFor } from '../story/landing/comparison.ts';
import { landingToCheck, recordTarget } from '../story/landing/target.ts';
import { pendingWorkOf } from '../story/pending-work.ts';
import { isSameData } from '../story/terms.ts';
import type { Context } from './context.ts';
import type { Repositories } from './ports.ts';

export type ReadBranches = NonNullable<Repositories['branches']>;

const remoteTipsMs = 5000;

/** A dashboard asks for its stories every few seconds, so a remote's branches are kept for a moment. */
export function recentBranchesOf({ repositories }: Context): ReadBranches {
  const recent = new LRUCache<string, ReturnType<ReadBranches>>({ max: 1000, ttl: remoteTipsMs });
  return (repository) => {
    const tips = recent.get(repository) ?? repositories.branches?.(repository) ?? Promise.resolve(new Map());
    if (!/^(\/|file:)/.test(repository) && !recent.has(repository)) recent.set(repository, tips);
    return tips;
  };
}

/** Refreshes a story from its journal. Returns what is true now, if the repository could be read. */
export async function refreshTarget(context: Context, storyId: string, read = context.repositories.branches) {
  const { journal, now } = context;
  const comparison = await journal.read(storyId, (story) => comparisonFor(story, pendingWorkOf(story, now())));
  return comparison && read && (await compareAndRecord(context, storyId, comparison, read))?.seen;
}

/** Records whether the target has lost the commit that a story landed as, or has got the work again. */
export async function refreshLanding({ journal, repositories }: Context, storyId: string): Promise<void> {
  const landing = await journal.read(storyId, landingToCheck);
  if (!landing) return;
  const { repository, target, work, landed: before } = landing;
  try {
    const landed = await repositories.findLanding?.(repository, target, work, before);
    if (landed && !isSameData(landed, before))
      await journal.write(storyId, () => [{ type: 'landing_changed', landed }]);
  } catch {
    // A story must stay readable when its repository is gone, or the disk is full.
  }
}

/**
 * Records what has happened to a story's target and branch since they were last read. It compares nothing unless one of
 * them has moved, and opens the journal only if there is news.
 */
export async function compareAndRecord(
  { journal, repositories }: Context,
  storyId: string,
  { repository, status, target, branch, work, last }: Comparison,
  read: ReadBranches,
): Promise<{ seen: TargetSeen; isNews: boolean } | undefined> {
  try {
    const tips = await read(repository);
    const tip = tips.get(target);
    const [branchTip, pushedTip] = branch ? [tips.get(branch), tips.get(`origin/${branch}`)] : [];
    if (!tip) return undefined;
    if (last?.tip === tip && last.branchTip === branchTip) return { seen: last, isNews: false };
    const isAsDelivered = tip === work.base && (branchTip ?? work.commit) === work.commit;
    const compared = isAsDelivered
      ? undefined
      : await repositories.compare?.(repository, work, { tip, branchTip, pushedTip });
    const found = compared ?? compareTips(work, tip, branchTip);
    // What people added to a branch stays on record after they delete it.
    const kept = branchTip ? undefined : last?.branchChanges;
    const seen = { ...found, branchTip, branchChanges: found.branchChanges ?? kept };
    const isNews = isWorthRecording(status, last, seen);
    if (isNews) await journal.write(storyId, (story) => recordTarget(story, seen));
    return { seen, isNews };
  } catch {
    // A story must stay readable when its repository is gone, or the disk is full.
    return undefined;
  }
}

/** Nothing is written while all is as it was delivered, and a closed story records only what its receipt shows. */
function isWorthRecording(status: StoryStatus, last: TargetSeen | undefined, seen: TargetSeen): boolean {
  if (seen.merged || seen.partialCopy !== last?.partialCopy) return true;
  if (!isSameData(seen.branchChanges, last?.branchChanges)) return true;
  return status !== 'DONE' && (seen.behind || last?.behind === true);
}

/** All that can be known without the repository's history. */
function compareTips({ commit, base }: { commit: string; base: string }, tip: string, branchTip?: string): TargetSeen {
  return {
    commit,
    tip,
    behind: tip !== base && tip !== commit,
    conflicts: [],
    merged: tip === commit ? { commit, isVerifiedTree: true } : undefined,
    branchChanges: branchTip && branchTip !== commit ? { addedCommits: [branchTip] } : undefined,
  };
}
