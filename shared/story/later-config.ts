import { type Config, configLayerOf, type Defaults, untrustedDefaultsOf } from '../schemas/config/config.ts';
import { defaultEvaluators } from '../schemas/runner/role-kind.ts';
import type { GateSpec } from '../schemas/runner/run-spec.ts';
import type { AskedReview } from '../schemas/runner/work.ts';
import { type Check, resolveCheck } from '../schemas/story/policy.ts';
import type { CheckEntry, Service } from '../schemas/story/story-file.ts';
import { withoutAdditions } from './additions.ts';
import { requiredChecks } from './merge-configs.ts';
import { runsSetup } from './setup-script.ts';
import { isSameData, servicesOrNone } from './terms.ts';

interface ConfigAtCommit {
  config: Config;
  linkedPaths: string[];
}

/**
 * The gate after people have changed the committed config. It gains their checks and protections and loses none, and
 * follows their setup and services.
 */
export function withLaterConfig(gate: GateSpec, before: ConfigAtCommit | undefined, after: ConfigAtCommit): GateSpec {
  const old = before && untrustedDefaultsOf(before.config, true);
  const now = untrustedDefaultsOf(after.config, true);
  // The story's part may not be `old`: its config may have been uncommitted, or in a commit that was amended since.
  const replaced = gate.ofRepository ?? old ?? {};
  // `after` may be a branch's config, which lacks what the target's has gained. So what it left unchanged stays as it was.
  const isNewSetup = !old || old.setup !== now.setup;
  const isNewServices = !old || !isSameData(old.services, now.services);
  const own = {
    setup: isNewSetup ? laterSetup(gate.setup, replaced.setup, now.setup) : gate.setup,
    services: servicesOrNone(isNewServices ? laterServices(gate, replaced, old, now) : gate.services),
  };
  const ofRepository = {
    setup: (isNewSetup ? now : replaced).setup,
    services: (isNewServices ? now.services : (replaced.services ?? now.services)) ?? [],
    checks: requiredChecks(now, [{ checks: gate.ofRepository?.checks }]),
  };
  return {
    ...gate,
    ...own,
    laterProtect: laterProtections(gate, before, after),
    ofRepository,
    withoutAdditions: withoutAdditions(own, ofRepository),
    checks: isSameData(old?.checks, now.checks) ? gate.checks : laterChecks(gate, now),
    removedChecks: followList(gate.removedChecks, commandsIn(now), commandsIn(old)),
  };
}

/** What the committed config has come to ask of the review, after one more change to it. */
export function withLaterReview(
  gained: AskedReview | undefined,
  before: ConfigAtCommit | undefined,
  after: ConfigAtCommit,
): AskedReview | undefined {
  const follow = <Item>(items: Item[] | undefined, listOf: (config: Config) => Item[] | undefined) =>
    followList(items, before && listOf(before.config), listOf(after.config));
  // A config that stops naming its evaluators goes back to the default panel.
  const unnamedPanel = before?.config.defaults.policy?.evaluators && [...defaultEvaluators];
  const criteria = follow(gained?.criteria, ({ defaults }) => defaults.acceptanceCriteria);
  const evaluators = follow(gained?.evaluators, ({ defaults }) => defaults.policy?.evaluators ?? unnamedPanel);
  const instructions = follow(Object.entries(gained?.instructions ?? {}), (config) =>
    Object.entries(configLayerOf(config).instructions),
  );
  if ([criteria, evaluators, instructions].every((list) => list.length === 0)) return undefined;
  return { criteria, evaluators, instructions: Object.fromEntries(instructions) };
}

/** The items, without those that a list has lost and with those that it has gained. */
function followList<Item>(items: Item[] | undefined, from: Item[] | undefined, to: Item[] | undefined): Item[] {
  const gained = without(to, from);
  return [...without(items, [...without(from, to), ...gained]), ...gained];
}

const commandsIn = (defaults?: Defaults) => defaults?.checks?.map((check) => resolveCheck(check).run);

function laterChecks({ checks, skipChecks = [] }: GateSpec, now: Defaults): Check[] {
  const all = requiredChecks(now, [{ checks: withLongerTimeouts(checks, now.checks) }]);
  return all.filter(({ run }) => !skipChecks.includes(run));
}

function laterProtections({ laterProtect }: GateSpec, ...configs: [ConfigAtCommit | undefined, ConfigAtCommit]) {
  const [before = [], after = []] = configs.map(
    (at) => at && [...(at.config.defaults.protect ?? []), ...at.linkedPaths],
  );
  return isSameData(before, after) ? laterProtect : [...(laterProtect ?? []), { before, after }];
}

/** The config's services take the place of its earlier ones, except those that the story left out. */
function laterServices({ services }: GateSpec, replaced: Defaults, old: Defaults | undefined, now: Defaults) {
  const removed = without([...(old?.services ?? []), ...(replaced.services ?? [])], now.services);
  return inOrderOf(now.services, without(services, removed), without(old?.services, services));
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

const without = <Item>(items: Item[] = [], others: Item[] = []) =>
  items.filter((item) => !others.some((other) => isSameData(item, other)));

/** Keeps the commands that the story added. A story that replaced the committed setup has a waiver for that. */
function laterSetup(own?: string, old?: string, now?: string): string | undefined {
  if (own === old || (own && runsSetup(now, own))) return now;
  if (!own || !now || runsSetup(own, now)) return own;
  return old ? own.replace(old, () => now) : `${now}\n${own}`;
}
