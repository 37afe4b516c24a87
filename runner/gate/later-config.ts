import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { AskedReview, GateFault } from '../../shared/schemas/runner/work.ts';
import { mergeBase } from '../../shared/system/git-history.ts';
import type { JobContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { Candidate } from './candidate.ts';
import { readConfig } from './read-config.ts';

/**
 * Adds what people have committed to the config since the story's base, on the target or on the delivered branch.
 * An invalid config is a fault, since its checks are unknown. What the config has come to ask of the review is only returned.
 */
export async function followLaterConfigs(
  repo: TrustedRepo,
  { base, byPeople }: Pick<Candidate, 'base' | 'byPeople'>,
  gateSpec: GateSpec,
): Promise<{ gateSpec: GateSpec; faults: GateFault[]; laterReview?: AskedReview }> {
  // The branch's own config may be older than the base's, so only people's changes to it count.
  const commits = byPeople ? [base, byPeople.onBase] : [base];
  if (!gateSpec.skipChecks || commits.every((commit) => commit === repo.base)) return { gateSpec, faults: [] };
  // The config's schemas are slow to load, so they load on demand.
  const [{ withLaterConfig, withLaterReview }, { withFolderConfig }] = await Promise.all([
    import('../../shared/story/later-config.ts'),
    import('../../shared/story/folder-config.ts'),
  ]);
  const { configFolder } = gateSpec;
  const configAt = async (commit: string) => {
    const atRoot = await readConfig(repo, commit);
    if (atRoot instanceof Refusal || !configFolder) return atRoot;
    const inFolder = await readConfig(repo, commit, configFolder);
    return inFolder instanceof Refusal ? inFolder : withFolderConfig(atRoot, inFolder, configFolder);
  };
  const faults: GateFault[] = [];
  let followed = gateSpec;
  let laterReview: AskedReview | undefined;
  let earlier = repo.base;
  const validAt = (commit: string) =>
    configAt(commit).then((config) => (config instanceof Refusal ? undefined : config));
  for (const [index, commit] of commits.entries()) {
    const fork = (await mergeBase(repo, earlier, commit)) ?? earlier;
    // The target's own config counts in full even after a reset or an amend. An earlier story's may be older, but its
    // commands are the ones that fit its files.
    const gateSince = index === 0 && gateSpec.olderBase !== 'fork' ? earlier : fork;
    const reviewSince = index === 0 && !gateSpec.olderBase ? earlier : fork;
    if (gateSince === commit) continue;
    earlier = commit;
    const [before, after] = await Promise.all([validAt(gateSince), configAt(commit)]);
    if (after instanceof Refusal) faults.push({ kind: 'setup', message: after.message });
    else if (after) {
      followed = withLaterConfig(followed, before, after);
      laterReview = withLaterReview(
        laterReview,
        reviewSince === gateSince ? before : await validAt(reviewSince),
        after,
      );
    }
  }
  return { gateSpec: followed, faults, laterReview };
}

/** Records what a later config changed of the commands, before they run, so that an overdue gate gets more time. */
export function recordFollowed(run: JobContext, own: GateSpec, followed: GateSpec): void {
  const commandsOf = ({ setup, services, checks }: GateSpec) => ({ setup, services, checks });
  if (!isDeepStrictEqual(commandsOf(own), commandsOf(followed))) run.record({ followed: commandsOf(followed) });
}
