import type { Config, Defaults } from '../schemas/config/config.ts';
import { runsAll } from '../schemas/story/policy.ts';
import type { PinnedRevisions, Repositories } from './ports.ts';

/**
 * The checks, protections, criteria and evaluators that a person has added to a committed config, and not committed yet.
 * They count wherever the story is submitted from. An edit that cannot be read is refused, since it may add some. Existing
 * work is not held up by one.
 */
export async function uncommittedEdits(
  repositories: Repositories,
  { source: { repository }, from }: PinnedRevisions,
  atBase: Config,
): Promise<Defaults | undefined> {
  // The working tree may be on another branch than the base, and what that branch has committed is no edit.
  const atHead = () =>
    repositories
      .pin({ repository })
      .then(({ source }) => repositories.configAt?.(repository, source.base))
      .catch(() => undefined);
  const edited = await repositories.uncommittedConfig?.(repository).catch(async (error) => {
    if (!from && (await atHead())) throw error;
  });
  const sinceBase = edited ? additions(edited.defaults, atBase.defaults) : undefined;
  return sinceBase && additions(sinceBase, (await atHead())?.config.defaults ?? {});
}

/** Undefined if `now` requires nothing that `before` lacks. */
function additions(now: Defaults, before: Defaults): Defaults | undefined {
  const gained = (listOf: (defaults: Defaults) => string[] | undefined) =>
    (listOf(now) ?? []).filter((item) => !listOf(before)?.includes(item));
  // All its checks are kept, since their order counts too.
  const checks = now.checks && !runsAll(before.checks ?? [], now.checks) ? now.checks : [];
  const protect = gained(({ protect }) => protect);
  const acceptanceCriteria = gained(({ acceptanceCriteria }) => acceptanceCriteria);
  const evaluators = gained(({ policy }) => policy?.evaluators);
  if ([checks, protect, acceptanceCriteria, evaluators].every((list) => list.length === 0)) return undefined;
  return { checks, protect, acceptanceCriteria, ...(evaluators.length > 0 && { policy: { evaluators } }) };
}
