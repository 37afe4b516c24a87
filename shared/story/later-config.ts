import { type Config, isNegatedGlob, untrustedDefaultsOf } from '../schemas/config/config.ts';
import { defaultEvaluators } from '../schemas/runner/role-kind.ts';
import type { GateSpec } from '../schemas/runner/run-spec.ts';
import type { Gate } from '../schemas/runner/work.ts';
import { type Check, resolveCheck } from '../schemas/story/policy.ts';
import type { CheckEntry, Service } from '../schemas/story/story-file.ts';
import { withoutAdditions } from './additions.ts';
import { requiredChecks } from './merge-configs.ts';
import { runsSetup } from './setup-script.ts';
import { isSameData, servicesOrNone } from './terms.ts';

interface ConfigAtCommit {
  config: Pick<Config, 'defaults'>;
  linkedPaths: string[];
}

/**
 * The gate after people have changed the committed config. It gains their checks and protections and loses none, and
 * follows their setup and services.
 */
export function withLaterConfig(gate: GateSpec, before: ConfigAtCommit | undefined, after: ConfigAtCommit): GateSpec {
  const old = before ? untrustedDefaultsOf(before.config, true) : {};
  const now = untrustedDefaultsOf(after.config, true);
  const { repositoryProtect, skipChecks = [], services = [] } = gate;
  const protect = without(
    [...(now.protect ?? []), ...after.linkedPaths, ...without(exceptionsIn(before), exceptionsIn(after))],
    [...(old.protect ?? []), ...repositoryProtect],
  );
  // The story's part may not be `old`: its config may have been uncommitted, or in a commit that was amended since.
  const replaced = gate.ofRepository ?? old;
  const isNewSetup = !before || old.setup !== now.setup;
  const isNewServices = !before || !isSameData(old.services, now.services);
  const removedServices = isNewServices ? [...(old.services ?? []), ...(replaced.services ?? [])] : [];
  const keptServices = without(services, without(removedServices, now.services));
  const leftOut = without(old.services, services);
  const own = {
    setup: isNewSetup ? laterSetup(gate.setup, replaced.setup, now.setup) : gate.setup,
    services: servicesOrNone(isNewServices ? inOrderOf(now.services, keptServices, leftOut) : services),
  };
  // `after` may be a branch's config, which lacks what the target's has gained. So what it left unchanged stays as it was.
  const ofRepository = {
    setup: (isNewSetup ? now : replaced).setup,
    services: (isNewServices ? now.services : (replaced.services ?? now.services)) ?? [],
    checks: requiredChecks(now, [{ checks: gate.ofRepository?.checks }]),
  };
  return {
    ...gate,
    ...own,
    ofRepository,
    withoutAdditions: withoutAdditions(own, ofRepository),
    checks: isSameData(old.checks, now.checks)
      ? gate.checks
      : requiredChecks(now, [{ checks: withLongerTimeouts(gate.checks, now.checks) }]).filter(
          ({ run }) => !skipChecks.includes(run),
        ),
    // The story's own globs stay last, so that a person can lift a new protection too.
    protect: gate.protect.toSpliced(repositoryProtect.length, 0, ...protect),
    repositoryProtect: [...repositoryProtect, ...protect],
  };
}

/** What the committed config has come to ask of the review. */
export type LaterReview = Pick<Gate, 'laterCriteria' | 'laterEvaluators'>;

/** The criteria and evaluators that the committed config has gained, after one more change to it. */
export function withLaterReview(
  review: LaterReview,
  before: ConfigAtCommit | undefined,
  after: ConfigAtCommit,
): LaterReview {
  const follow = (gained: string[] | undefined, listOf: (defaults: Config['defaults']) => string[] | undefined) => {
    const [old, now] = [before, after].map((at) => at && listOf(at.config.defaults));
    const items = new Set([...without(gained, without(old, now)), ...without(now, old)]);
    return items.size > 0 ? [...items] : undefined;
  };
  // A config that stops naming its evaluators goes back to the default panel.
  const unnamedPanel = before?.config.defaults.policy?.evaluators && [...defaultEvaluators];
  return {
    laterCriteria: follow(review.laterCriteria, ({ acceptanceCriteria }) => acceptanceCriteria),
    laterEvaluators: follow(review.laterEvaluators, ({ policy }) => policy?.evaluators ?? unnamedPanel),
  };
}

/** A service may need an earlier one, so the config's keep their order. The story's own stay before or after them. */
function inOrderOf(ofConfig: Service[] = [], kept: Service[], leftOut: Service[]): Service[] {
  const firstOfConfig = kept.findIndex((service) => without([service], ofConfig).length === 0);
  return without(kept, ofConfig).toSpliced(Math.max(firstOfConfig, 0), 0, ...without(ofConfig, leftOut));
}

function withLongerTimeouts(checks: Check[], later: CheckEntry[] = []): Check[] {
  const timeouts = new Map(later.map(resolveCheck).map(({ run, timeoutMinutes }) => [run, timeoutMinutes]));
  return checks.map((check) => ({
    ...check,
    timeoutMinutes: Math.max(check.timeoutMinutes, timeouts.get(check.run) ?? 0),
  }));
}

/** What a config's "!" globs take out of its protections. Ending such an exception protects those paths. */
const exceptionsIn = (at?: ConfigAtCommit) =>
  (at?.config.defaults.protect ?? []).filter(isNegatedGlob).map((glob) => glob.slice(1));

const without = <Item>(items: Item[] = [], others: Item[] = []) =>
  items.filter((item) => !others.some((other) => isSameData(item, other)));

/** Keeps the commands that the story added. A story that replaced the committed setup has a waiver for that. */
function laterSetup(own?: string, old?: string, now?: string): string | undefined {
  if (own === old || (own && runsSetup(now, own))) return now;
  if (!own || !now || runsSetup(own, now)) return own;
  return old ? own.replace(old, () => now) : `${now}\n${own}`;
}
