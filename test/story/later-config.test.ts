import { expect, test } from 'vitest';
import { globsApplied, isProtected, repositoryGlobsOf } from '../../runner/gate/inspection/protections.ts';
import type { Defaults } from '../../shared/schemas/config/config.ts';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import { resolveCheck } from '../../shared/schemas/story/policy.ts';
import { withLaterConfig, withLaterReview } from '../../shared/story/later-config.ts';
import { receiptOf } from '../../shared/story/views/receipt.ts';
import { given } from './given.ts';
import { built, failed } from './results.ts';

function gateAfter(gate: Partial<GateSpec>, before: Defaults, after: Defaults) {
  const at = (defaults: Defaults) => ({ config: { defaults }, linkedPaths: [] });
  const empty = { checks: [], protect: [], repositoryProtect: [], allowSecrets: [] };
  return withLaterConfig({ ...empty, ...gate }, at(before), at(after));
}

test("a later config's checks run first with their own retries, unless skipped, and none is lost", () => {
  const checks = ['test', { run: 'lint', retries: 2 }, 'old'].map(resolveCheck);
  const later = { checks: ['build', 'test', 'lint', 'slow'] };
  const gate = gateAfter({ checks, skipChecks: ['slow'] }, { checks: ['old', 'test'] }, later);
  expect(gate.checks).toEqual(['build', 'test', 'lint', 'old'].map(resolveCheck));
});

test.each([
  ['a new glob', ['a'], ['a', 'b'], [], ['a', 'b']],
  ['a new glob that the story lifts', ['a'], ['a', 'b'], ['!b'], ['a']],
  ['a lift of an earlier glob', ['a'], ['!a', 'b'], [], ['a', 'b']],
  ['a new glob with its exception', ['a', '!a/x'], ['a', '!a/x', 't', '!t/unit'], [], ['a', 't/golden']],
  ['an exception that ends', ['t', '!t'], ['t'], [], ['t/unit', 't/golden']],
  ['globs in a new order', ['t/golden', '!t'], ['!t', 't/golden'], [], ['t/golden']],
  ['a shorter list', ['t', '!t/unit'], ['t/golden'], [], ['t/golden']],
])('a later config with %s protects what either config does', (_, before, after, own, expected) => {
  const story = { protect: [...before, ...own], repositoryProtect: before };
  const globOf = globsApplied(gateAfter(story, { protect: before }, { protect: after }), own);
  expect(['a', 'b', 't/unit', 't/golden'].filter((path) => isProtected(globOf, path))).toEqual(expected);
});

test("a later protection comes with its exception, which lifts none of the story's earlier ones", () => {
  const story = { protect: ['*.snap'], repositoryProtect: ['*.snap'] };
  const globOf = globsApplied(gateAfter(story, {}, { protect: ['tests/**', '!tests/unit/**'] }));
  const paths = ['tests/a', 'tests/unit/a', 'tests/unit/a.snap'];
  expect(paths.map((path) => isProtected(globOf, path))).toEqual([true, false, true]);
});

test('a later config allows no secret', () => {
  expect(gateAfter({}, {}, { allowSecrets: ['c'] }).allowSecrets).toEqual([]);
});

test.each([
  ['old', 'old', 'new'],
  [undefined, 'new --force', 'new\nnew --force'],
  ['old', 'old && mine', 'new && mine'],
  ['old', 'mine', 'mine'],
  [undefined, 'mine', 'new\nmine'],
  [undefined, 'new', 'new'],
])('when the committed setup goes from %j to "new", a story with %j runs %j', (old, setup, expected) => {
  expect(gateAfter({ setup }, { setup: old }, { setup: 'new' }).setup).toBe(expected);
});

test("a later config's services replace the earlier one's, and the story's own stay", () => {
  const service = (run: string) => ({ run, ready: 'true' });
  const [old, mine, next] = [service('old'), service('mine'), service('next')];
  expect(gateAfter({ services: [old, mine] }, { services: [old] }, { services: [next] }).services).toEqual([
    next,
    mine,
  ]);
  const app = service('app');
  const { services } = gateAfter({ services: [mine, old, app] }, { services: [old, app] }, { services: [next, app] });
  expect(services).toEqual([mine, next, app]);
});

const followed = {
  setup: 'new',
  services: [{ run: 'db', ready: 'ping' }],
  checks: [resolveCheck({ run: 'slow', timeoutMinutes: 600 })],
};

test('reviewers and the receipt get what the gate ran under a later config', () => {
  const it = given({ setup: 'old' });
  const result = built('first');
  const checks = [{ run: 'slow', outcome: 'passed' as const, output: '', seconds: 1 }];
  it.run(it.attempt(), { ...result, gate: { faults: [], checks, commands: followed } });
  expect(it.job(it.attempt().panel[0])).toMatchObject({ ...followed, checks: ['slow'] });
  it.approve();
  expect(receiptOf(it.story).testedWith).toMatchObject(followed);
});

test("a run's deadline leaves time for each pass of the checks that the run before found in a later config", () => {
  const it = given();
  it.run(it.attempt(), { ...failed('interrupted'), followed });
  it.start(it.attempt());
  expect(it.attempt().runs[1].deadline - it.now).toBeGreaterThan(4 * 600 * 60_000);
});

test.each([
  ['was uncommitted', undefined, 'install'],
  ['was uncommitted', undefined, 'install && build && generate'],
  ['was in a commit that was amended', { config: { defaults: { setup: 'older' } }, linkedPaths: [] }, 'make'],
])('a later config replaces the setup and services of one that %s', (_, before, setup) => {
  const ofRepository = { setup: 'install && build', services: [{ run: 'db', ready: 'ping' }] };
  const gate = { ...ofRepository, ofRepository, checks: [], protect: [], repositoryProtect: [], allowSecrets: [] };
  const services = [{ run: 'cache', ready: 'ping' }];
  const after = { config: { defaults: { setup, services } }, linkedPaths: [] };
  expect(withLaterConfig(gate, before, after)).toMatchObject({ setup, services });
});

test("a check that a later config gains still runs after the story's check that it followed", () => {
  const { checks } = gateAfter({ checks: ['build', 'test'].map(resolveCheck) }, {}, { checks: ['test'] });
  expect(checks.map(({ run }) => run)).toEqual(['test', 'build', 'test']);
});

test('a later config that stops naming its evaluators gains the default ones', () => {
  const at = (evaluators?: string[]) => ({
    config: { defaults: { policy: { evaluators } }, roles: {} },
    linkedPaths: [],
  });
  expect(withLaterReview({}, at(['security']), at()).evaluators).toEqual(['requirements', 'correctness', 'quality']);
  expect(withLaterReview({}, at(), at())).toBeUndefined();
});

test.each([
  { setup: 'new', checks: ['test'] },
  { setup: 'old', checks: ['test', 'lint'] },
])("after the target's config became %j, the branch's older one leaves the run without additions as it is", (later) => {
  const old = { setup: 'old', checks: ['test'] };
  const story = { setup: 'old && mine', checks: [resolveCheck('test')], ofRepository: { setup: 'old' } };
  const gate = gateAfter(gateAfter(story, old, later), old, old);
  expect(gate.withoutAdditions).toMatchObject(later);
});

test("a later config's longer timeout applies", () => {
  const later = { checks: [{ run: 'test', timeoutMinutes: 60 }] };
  expect(gateAfter({ checks: [resolveCheck('test')] }, { checks: ['test'] }, later).checks).toMatchObject(later.checks);
});

test('a builder is not told of a later exception that the gate refuses', () => {
  const story = { protect: ['t/**'], repositoryProtect: ['t/**'] };
  const gate = gateAfter(story, { protect: ['t/**'] }, { protect: ['t/**', '!t/unit/**', 'u', '!u/new'] });
  expect(repositoryGlobsOf(gate)).toEqual(['t/**', 'u', '!u/new']);
});
