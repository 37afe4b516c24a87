import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { GateFault } from '../../shared/schemas/runner/work.ts';
import type { LaterReview } from '../../shared/story/later-config.ts';
import { gitStream } from '../../shared/system/git.ts';
import { mergeBase } from '../../shared/system/git-history.ts';
import type { JobContext } from '../context/run-context.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';

/**
 * Adds what people have committed to the config since the story's base, on the target or on the delivered branch.
 * `commits` are those that the work builds on. An invalid config is a fault, since its checks are unknown.
 * The criteria and evaluators that the config has gained are only returned, since they are for a review.
 */
export async function followLaterConfigs(
  repo: TrustedRepo,
  commits: string[],
  gateSpec: GateSpec,
): Promise<{ gateSpec: GateSpec; faults: GateFault[]; review: LaterReview }> {
  if (!gateSpec.skipChecks || commits.every((commit) => commit === repo.base))
    return { gateSpec, faults: [], review: {} };
  // The config's schemas are slow to load, so they load on demand.
  const [{ readCommittedConfig }, { withLaterConfig, withLaterReview }, { withFolderConfig }] = await Promise.all([
    import('../../shared/engine/committed-config.ts'),
    import('../../shared/story/later-config.ts'),
    import('../../shared/story/folder-config.ts'),
  ]);
  const read = async (type: string, id: string) =>
    Buffer.concat(await Array.fromAsync(gitStream(repo, ['cat-file', type, id])));
  const { configFolder } = gateSpec;
  const configAt = async (commit: string) => {
    const configIn = (folder?: string) => readCommittedConfig(read, 'the repository', commit, folder);
    return withFolderConfig(await configIn(), configFolder ? await configIn(configFolder) : undefined, configFolder);
  };
  const faults: GateFault[] = [];
  let followed = gateSpec;
  let review: LaterReview = {};
  let earlier = repo.base;
  for (const commit of commits) {
    // Existing work may have left the target before the story's base, and then has an older config.
    const fork = (await mergeBase(repo, earlier, commit)) ?? earlier;
    if (fork === commit) continue;
    earlier = commit;
    const [before, after] = await Promise.all([fork, commit].map((each) => configAt(each).catch(keepRefusal)));
    if (after instanceof Refusal) faults.push({ kind: 'setup', message: after.message });
    else if (after) {
      const known = before instanceof Refusal ? undefined : before;
      followed = withLaterConfig(followed, known, after);
      review = withLaterReview(review, known, after);
    }
  }
  return { gateSpec: followed, faults, review };
}

/** Records what a later config changed of the commands, before they run, so that an overdue gate gets more time. */
export function recordFollowed(run: JobContext, own: GateSpec, followed: GateSpec): void {
  const commandsOf = ({ setup, services, checks }: GateSpec) => ({ setup, services, checks });
  if (!isDeepStrictEqual(commandsOf(own), commandsOf(followed))) run.record({ followed: commandsOf(followed) });
}

const keepRefusal = (error: unknown) => (error instanceof Refusal ? error : Promise.reject(error));
