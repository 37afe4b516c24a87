import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { compareInClone } from '../../local/compare-in-clone.ts';
import { droppedSides } from '../../runner/git/conflict-sides.ts';
import { inheritedConflictsIn, unresolvedIn } from '../../runner/git/inherited-conflicts.ts';
import { merge as mergeAll } from '../../runner/git/merge.ts';
import { commitOfMerge } from '../../runner/git/merge-target.ts';
import { compareWithTarget } from '../../shared/system/compare-with-target.ts';
import { git, gitEnvironment } from '../scenarios/repository.ts';

const lines = (changes: Record<number, string> = {}) =>
  Array.from({ length: 12 }, (_, index) => `${changes[index] ?? `line ${index}`}\n`).join('');

function newRepository() {
  const folder = mkdtempSync(join(tmpdir(), 'tribunal-merge-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const run = (...args: string[]) => git(folder, ...args);
  /** Null deletes a file. */
  function commitOn(parent: string | undefined, files: Record<string, string | null>): string {
    if (parent) run('switch', '--quiet', '--detach', parent);
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      text === null ? rmSync(join(folder, path)) : writeFileSync(join(folder, path), text);
    }
    run('add', '--all');
    run('commit', '--allow-empty', '--message', `On ${parent}, ${Math.random()}`);
    return run('rev-parse', 'HEAD');
  }
  let authorTime = 1_700_000_000;
  function commitAs(message: string, parent: string, files: Record<string, string>): string {
    commitOn(parent, files);
    // Commits with one author, second and message count as copies of each other.
    run('commit', '--amend', `--date=${authorTime++} +0000`, '-m', message);
    return run('rev-parse', 'HEAD');
  }
  run('init');
  const base = commitOn(undefined, { 'a.txt': lines(), 'b.txt': lines() });
  const settings = ['user.name=Test', 'user.email=test@example.com'];
  const repo = { settings, cwd: join(folder, '.git'), env: { ...gitEnvironment, GIT_DIR: join(folder, '.git') } };
  const merge = (work, tip: string) =>
    commitOfMerge(repo, { base, deliveries: [], ...work }, { target: 'main', tip, message: 'Merge' });
  return {
    run,
    repo,
    base,
    commitOn,
    commitAs,
    merge,
    read: (commit: string, path: string) => `${run('show', `${commit}:${path}`)}\n`,
  };
}

test("an update keeps the target's work, and does not bring back what the target has removed", async () => {
  const { base: root, commitOn, merge, read, run } = newRepository();
  const base = commitOn(root, { 'secret.txt': 'Removed later.\n' });
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  const tip = commitOn(root, { 'a.txt': lines({ 11: 'main' }) });
  const merged = await merge({ base, commit }, tip);
  expect(read(merged.commit, 'a.txt')).toBe(lines({ 0: 'story', 11: 'main' }));
  expect(run('ls-tree', '--name-only', merged.commit)).toBe('a.txt\nb.txt');
});

test('a change that people merged into the branch, and that the target then reverted, stays reverted', async () => {
  const { base, commitOn, merge, read, run } = newRepository();
  const change = commitOn(base, { 'b.txt': lines({ 5: 'main' }) });
  commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  run('merge', '--no-edit', change);
  const commit = run('rev-parse', 'HEAD');
  expect(read((await merge({ commit }, commitOn(change, { 'b.txt': lines() }))).commit, 'b.txt')).toBe(lines());
});

test.each(['a merge', 'a squash'])('a later delivery merges cleanly and whole after %s of the first', async (how) => {
  const { repo, base, commitOn, merge, read, run } = newRepository();
  const files = { 'a.txt': lines({ 0: 'first' }), 'b.txt': lines({ 0: 'first' }), 'extra.txt': 'Taken back later.\n' };
  const first = commitOn(base, files);
  const commit = commitOn(first, { 'a.txt': lines({ 0: 'second' }), 'extra.txt': null });
  const held = how === 'a merge' ? first : commitOn(base, files);
  const tip = commitOn(held, { 'a.txt': lines({ 0: 'first', 11: 'main' }) });
  const work = { base, commit, deliveries: [{ base, commit: first }] };

  expect(await compareWithTarget(repo, work, tip)).toMatchObject({ behind: true, conflicts: [] });
  const merged = await merge(work, tip);
  expect(read(merged.commit, 'a.txt')).toBe(lines({ 0: 'second', 11: 'main' }));
  expect(read(merged.commit, 'b.txt')).toBe(lines({ 0: 'first' }));
  expect(run('ls-tree', '--name-only', merged.commit)).toBe('a.txt\nb.txt');
});

test('the target keeps a file that it shares with a first delivery, and a later change to shared lines is a conflict', async () => {
  const { repo, base, commitOn, merge, read } = newRepository();
  const shared = { 'a.txt': lines({ 0: 'first' }), 'extra.txt': 'Taken back later.\n' };
  const first = commitOn(base, { ...shared, 'b.txt': lines({ 0: 'first' }) });
  const tip = commitOn(base, shared);
  const workWith = (files) => ({ base, commit: commitOn(first, files), deliveries: [{ base, commit: first }] });

  expect(read((await merge(workWith({ 'extra.txt': null }), tip)).commit, 'extra.txt')).toBe(shared['extra.txt']);
  expect((await compareWithTarget(repo, workWith({ 'a.txt': lines({ 0: 'second' }) }), tip)).conflicts).toEqual([
    'a.txt',
  ]);
});

test('work that was squashed and then reverted has not reached the target', async () => {
  const { repo, base, commitOn } = newRepository();
  const files = { 'a.txt': lines({ 0: 'story' }) };
  const work = { base, commit: commitOn(base, files), deliveries: [] };
  const squash = commitOn(base, files);
  expect((await compareWithTarget(repo, work, squash)).merged).toEqual({ commit: squash, isVerifiedTree: true });
  const seen = await compareWithTarget(repo, work, commitOn(squash, { 'a.txt': lines() }));
  expect([seen.behind, seen.merged]).toEqual([true, undefined]);
});

test('work that was squashed has reached the target, though a file that it added has moved since', async () => {
  const { repo, base, commitOn } = newRepository();
  const edit = { 'a.txt': lines({ 0: 'story' }) };
  const files = { ...edit, 'new.txt': 'New.\n' };
  const work = { base, commit: commitOn(base, files), deliveries: [] };
  const squash = commitOn(base, files);
  const moved = commitOn(squash, { 'new.txt': null, 'moved.txt': 'New.\n' });
  expect((await compareWithTarget(repo, work, moved)).merged).toEqual({ commit: squash, isVerifiedTree: true });
  expect((await compareWithTarget(repo, work, commitOn(base, edit))).behind).toBe(true);
});

test('a file that the target reverted, and then changed, does not lose the work in an update', async () => {
  const { repo, base, commitOn, merge, read } = newRepository();
  const files = { 'a.txt': lines({ 0: 'story' }), 'b.txt': lines({ 0: 'story' }) };
  const first = commitOn(base, files);
  const squash = commitOn(base, files);
  const reverted = commitOn(squash, { 'a.txt': lines(), 'b.txt': lines() });
  const sameLine = { 'a.txt': lines({ 0: 'main' }) };
  const work = { base, commit: first, deliveries: [] };
  expect((await compareWithTarget(repo, work, commitOn(reverted, sameLine))).conflicts).toEqual(['a.txt']);
  expect((await compareWithTarget(repo, work, commitOn(squash, sameLine))).merged.commit).toBe(squash);

  const commit = commitOn(first, { 'a.txt': lines({ 0: 'story', 5: 'second' }) });
  const otherLine = commitOn(reverted, { 'a.txt': lines({ 11: 'main' }) });
  const merged = await merge({ commit, deliveries: [{ base, commit: first }] }, otherLine);
  expect(read(merged.commit, 'a.txt')).toBe(lines({ 0: 'story', 5: 'second', 11: 'main' }));
});

test('a resolution that keeps only one side is found, by hunk, by file and by deletion', async () => {
  const { repo, base, commitOn, merge } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }), 'b.txt': lines({ 0: 'story' }) });
  const tip = commitOn(base, { 'a.txt': lines({ 0: 'target', 11: 'main' }), 'b.txt': null });
  const merged = await merge({ commit }, tip);
  const dropped = async (files) =>
    (await droppedSides(repo, commitOn(merged.commit, files), merged.merge.conflicts)).map(
      ({ path, side }) => `${path} ${side}`,
    );

  expect(await dropped({ 'a.txt': lines({ 0: 'story', 11: 'main' }), 'b.txt': null })).toEqual([
    'a.txt target',
    'b.txt story',
  ]);
  expect(await dropped({ 'a.txt': lines({ 0: 'story' }) })).toEqual(['a.txt target', 'b.txt target']);
  for (const [kept, lost] of [
    ['story', 'target'],
    ['target', 'story'],
  ])
    expect(await dropped({ 'a.txt': lines({ 0: `  ${kept}`, 5: 'edited' }), 'b.txt': 'Edited.\n' })).toEqual([
      `a.txt ${lost}`,
      'b.txt target',
    ]);
  expect(await dropped({ 'a.txt': lines({ 0: 'story\ntarget' }) })).toEqual(['b.txt target']);
  expect(await dropped({ 'a.txt': lines({ 0: 'both', 11: 'main' }) })).toEqual(['b.txt target']);
});

test("a resolution that brings back lines which the target deleted drops the target's side, whatever else it edits", async () => {
  const { repo, base, commitOn, merge } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 3: 'line 3\nstory' }) });
  const merged = await merge({ commit }, commitOn(base, { 'a.txt': lines().replace('line 3\n', '') }));
  const dropped = (changes) =>
    droppedSides(
      repo,
      commitOn(merged.commit, { 'a.txt': lines({ ...changes, 9: 'edited' }) }),
      merged.merge.conflicts,
    );
  expect(await dropped({ 3: 'line 3\nstory' })).toEqual([{ path: 'a.txt', side: 'target' }]);
  expect(await dropped({ 3: '' })).toEqual([{ path: 'a.txt', side: 'story' }]);
  expect(await dropped({ 3: 'story' })).toEqual([]);
});

test("a resolution that keeps the story's lines drops nothing of a target that added only some of the same", async () => {
  const { repo, base, commitOn, merge } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'import x\nimport y', 11: 'story' }) });
  const merged = await merge({ commit }, commitOn(base, { 'a.txt': lines({ 0: 'import x', 11: 'target' }) }));
  const fix = commitOn(merged.commit, { 'a.txt': lines({ 0: 'import x\nimport y', 11: 'both' }) });
  expect(await droppedSides(repo, fix, merged.merge.conflicts)).toEqual([]);
});

test('an earlier delivery follows a file that the target has renamed, and one that the target squashed first stays', async () => {
  const { base, commitOn, merge, read } = newRepository();
  const first = commitOn(base, { 'a.txt': lines({ 0: 'first' }) });
  const work = {
    commit: commitOn(first, { 'a.txt': lines({ 0: 'first', 6: 'second' }) }),
    deliveries: [{ base, commit: first }],
  };
  const renamed = commitOn(base, { 'a.txt': null, 'c.txt': lines() });
  expect(read((await merge(work, renamed)).commit, 'c.txt')).toBe(lines({ 0: 'first', 6: 'second' }));

  const squash = commitOn(base, { 'a.txt': lines({ 0: 'first' }) });
  const edited = commitOn(squash, { 'a.txt': null, 'c.txt': lines({ 0: 'main' }) });
  expect(read((await merge(work, edited)).commit, 'c.txt')).toBe(lines({ 0: 'main', 6: 'second' }));
});

test('work conflicts with a target that moved its file and then put another in its place', async () => {
  const { repo, base, commitOn } = newRepository();
  const work = { base, commit: commitOn(base, { 'a.txt': lines({ 0: 'story' }) }), deliveries: [] };
  const tip = commitOn(commitOn(base, { 'a.txt': null, 'c.txt': lines() }), { 'a.txt': 'See c.txt.\n' });
  expect(await compareWithTarget(repo, work, tip)).toEqual({
    commit: work.commit,
    tip,
    behind: true,
    conflicts: ['a.txt'],
  });
});

test('a command that merges the work together with another branch is not a fast-forward to the work', async () => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  run('branch', 'story', commit);
  run('branch', 'other', commitOn(base, { 'b.txt': lines({ 0: 'other' }) }));
  run('switch', '--force-create', 'trunk', base);
  run('merge', '--no-edit', 'story', 'other');
  const tip = run('rev-parse', 'HEAD');
  const seen = await compareWithTarget(repo, { base, commit, target: 'trunk', deliveries: [] }, tip);
  expect(seen.merged).toEqual({ commit: tip, isVerifiedTree: false });
});

test('stories that are compared at once each get the answer for their own base and tip', async () => {
  const { repo, base, commitOn } = newRepository();
  const first = commitOn(base, { 'a.txt': lines({ 1: 'main' }) });
  const second = commitOn(first, { 'b.txt': lines({ 1: 'main' }) });
  const workOn = (base: string, path: string) => ({
    base,
    commit: commitOn(base, { [path]: lines({ 1: 'story' }) }),
    deliveries: [],
  });
  const cases = [
    [workOn(first, 'a.txt'), second],
    [workOn(base, 'b.txt'), first],
    [workOn(base, 'b.txt'), second],
    [workOn(base, 'a.txt'), second],
  ] as const;

  const seen = await Promise.all(cases.map(([work, tip]) => compareInClone(repo.cwd, work, { tip })));
  expect(seen.map(({ conflicts }) => conflicts)).toEqual([[], [], ['b.txt'], ['a.txt']]);
});

test.each([
  ["in the target's reflog", 'Sync', true],
  ['by its subject', "Merge remote-tracking branch 'origin/trunk' into try", false],
])('a merge of the target into the work, then a fast-forward, is known %s', async (_, subject, hasReflog) => {
  const { repo, base, commitOn, run } = newRepository();
  const moved = commitOn(base, { 'b.txt': lines({ 0: 'main' }) });
  if (hasReflog) run('branch', 'trunk', moved);
  const work = { base, commit: commitOn(base, { 'a.txt': lines({ 0: 'story' }) }), target: 'trunk', deliveries: [] };
  commitOn(work.commit, { 'mine.txt': 'Mine.\n' });
  run('merge', '--message', subject, moved);
  const merge = run('rev-parse', 'HEAD');
  const tip = commitOn(merge, { 'later.txt': 'Later.\n' });
  run('branch', '--force', 'trunk', tip);
  expect((await compareWithTarget(repo, work, tip)).merged).toEqual({ commit: merge, isVerifiedTree: false });
});

test('a fast-forward to the work stays one when the target then merges an older branch', async () => {
  const { repo, base, commitOn, run } = newRepository();
  const other = commitOn(base, { 'b.txt': lines({ 0: 'other' }) });
  run('branch', 'trunk', other);
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  run('switch', '--force-create', 'trunk');
  run('merge', '--message', "Merge branch 'other' into trunk", other);
  const work = { base, commit, target: 'trunk', deliveries: [] };
  const seen = await compareWithTarget(repo, work, run('rev-parse', 'HEAD'));
  expect(seen.merged).toEqual({ commit, isVerifiedTree: true });
});

test("a fast-forward to a person's commit on the story's branch is known after that branch is deleted", async () => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  const added = commitOn(commit, { 'mine.txt': 'Mine.\n' });
  run('branch', 'tribunal/story', added);
  run('switch', '--force-create', 'trunk', base);
  run('merge', 'tribunal/story');
  run('branch', '--delete', 'tribunal/story');
  const work = { base, commit, target: 'trunk', deliveries: [] };
  expect((await compareWithTarget(repo, work, added)).merged).toEqual({ commit: added, isVerifiedTree: false });
});

test.each([
  ['a rebase', ['cherry-pick']],
  ['a squash', ['merge', '--squash']],
])('%s in which a person resolved a conflict has brought the work to the target', async (_, command) => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  commitOn(base, { 'a.txt': lines({ 0: 'main' }) });
  expect(() => run(...command, commit)).toThrow();
  writeFileSync(join(repo.cwd, '../a.txt'), lines({ 0: 'main and story' }));
  run('commit', '--all', '--no-edit', '--cleanup=strip');
  const tip = run('rev-parse', 'HEAD');
  const seen = await compareWithTarget(repo, { base, commit, deliveries: [] }, tip);
  expect(seen.merged).toEqual({ commit: tip, isVerifiedTree: false });
  const reverted = commitOn(tip, { 'a.txt': lines({ 0: 'main' }) });
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, reverted)).conflicts).toEqual(['a.txt']);
});

test('a resolution that keeps one side of a single hunk drops the other', async () => {
  const { repo, base, commitOn, merge } = newRepository();
  const side = (name: string) => commitOn(base, { 'a.txt': lines({ 0: `${name} first`, 11: `${name} last` }) });
  const merged = await merge({ commit: side('story') }, side('target'));
  const commit = commitOn(merged.commit, { 'a.txt': lines({ 0: 'story first\ntarget first', 11: 'story last' }) });
  expect(await droppedSides(repo, commit, merged.merge.conflicts)).toEqual([{ path: 'a.txt', side: 'target' }]);
});

test('a conflict among three commits is unresolved unless all three sides are kept', async () => {
  const { repo, base, commitOn } = newRepository();
  const withLines = (names: string) => ({
    'a.txt': lines({ 11: [...names].map((name) => `route ${name}`).join('\n') }),
  });
  const merged = await mergeAll(
    repo,
    [...'abc'].map((name) => commitOn(base, withLines(name))),
  );
  const conflicts = await inheritedConflictsIn(repo, merged.commit, merged.conflicts);
  for (const kept of ['a', 'b', 'c', 'ab', 'ac', 'bc', 'abc'])
    expect(await unresolvedIn(repo, commitOn(merged.commit, withLines(kept)), conflicts), kept).toEqual(
      kept === 'abc' ? [] : ['a.txt'],
    );
});

test.each(['a merge', 'a squash'])(
  "what a fix took out of a person's commit also leaves a target that has that commit by %s",
  async (how) => {
    const { base, commitOn, merge, read, run } = newRepository();
    const delivered = commitOn(base, { 'b.txt': lines({ 0: 'story' }) });
    const files = { 'a.txt': lines({ 0: 'debug' }), 'debug.txt': 'On.\n' };
    const byPerson = commitOn(delivered, files);
    const commit = commitOn(byPerson, { 'a.txt': lines(), 'debug.txt': null });
    const tip = how === 'a merge' ? byPerson : commitOn(base, { ...files, 'b.txt': lines({ 0: 'story' }) });
    const versions = [delivered, byPerson].map((commit) => ({ base, commit }));
    const merged = await merge({ commit, deliveries: versions.slice(0, 1), versions }, tip);
    expect([read(merged.commit, 'a.txt'), run('ls-tree', '--name-only', merged.commit)]).toEqual([
      lines(),
      'a.txt\nb.txt',
    ]);
  },
);

test('what a fix took out of existing work also leaves a target that has merged that work', async () => {
  const { base, commitOn, merge, read } = newRepository();
  const existing = { base, commit: commitOn(base, { 'a.txt': lines({ 0: 'unsafe' }), 'new.txt': 'New.\n' }) };
  const merged = await merge({ commit: commitOn(base, { 'new.txt': 'New.\n' }), existing }, existing.commit);
  expect(read(merged.commit, 'a.txt')).toBe(lines());
});

test.each([true, false])(
  "a change that the target reverted stays reverted in work on an earlier story's commit (squashed first: %s)",
  async (isSquashedFirst) => {
    const { base: root, commitOn, merge, read, run } = newRepository();
    const earlier = { 'earlier.txt': 'Earlier.\n' };
    const base = commitOn(root, earlier);
    const change = commitOn(root, { 'b.txt': lines({ 5: 'main' }), ...(isSquashedFirst && earlier) });
    commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
    run('merge', '--no-edit', change);
    const commit = run('rev-parse', 'HEAD');
    const merged = await merge({ base, commit }, commitOn(change, { 'b.txt': lines(), ...earlier }));
    expect(read(merged.commit, 'b.txt')).toBe(lines());
  },
);

test('a pull that passes over the work is taken for a fast-forward to it', async () => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  const later = commitOn(commit, { 'later.txt': 'Later.\n' });
  run('update-ref', 'refs/remotes/origin/trunk', later);
  run('switch', '--force-create', 'trunk', base);
  run('merge', 'origin/trunk');
  const seen = await compareWithTarget(repo, { base, commit, target: 'trunk', deliveries: [] }, later);
  expect(seen.merged).toEqual({ commit, isVerifiedTree: true });
});

test('an amend that drops one of its files has brought the work to the target', async () => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'story' }), 'stray.txt': 'Stray.\n' });
  run('rm', 'stray.txt');
  run('commit', '--amend', '--no-edit');
  const tip = run('rev-parse', 'HEAD');
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, tip)).merged).toEqual({
    commit: tip,
    isVerifiedTree: false,
  });
});

test('with two merge bases, what the target has reverted stays reverted', async () => {
  const { base: root, commitOn, merge, read, run } = newRepository();
  const mergeOf = (one: string, other: string) => {
    run('switch', '--detach', one);
    run('merge', '--no-edit', other);
    return run('rev-parse', 'HEAD');
  };
  const colleague = commitOn(root, { 'b.txt': lines({ 0: 'colleague' }) });
  const main = commitOn(root, { 'main.txt': 'Main.\n' });
  const commit = mergeOf(commitOn(colleague, { 'a.txt': lines({ 0: 'story' }) }), main);
  const tip = commitOn(mergeOf(main, colleague), { 'b.txt': lines() });
  for (const base of [main, colleague])
    expect(read((await merge({ base, commit }, tip)).commit, 'b.txt')).toBe(lines());
});

test('what people did to a merged delivery on the target outlasts the next one', async () => {
  const { base, commitOn, merge, read, run } = newRepository();
  const first = commitOn(base, { 'a.txt': lines({ 0: 'good', 11: 'bad' }), 'old.txt': lines({ 0: 'old' }) });
  const teammate = commitOn(first, { 'b.txt': lines({ 0: 'teammate' }) });
  const tip = commitOn(teammate, {
    'a.txt': lines({ 0: 'good' }),
    'b.txt': lines(),
    'old.txt': null,
    'new.txt': lines({ 0: 'old' }),
  });
  for (const parent of [first, teammate]) {
    const commit = commitOn(parent, { 'old.txt': lines({ 0: 'fixed' }) });
    const { commit: merged } = await merge({ commit, deliveries: [{ base, commit: first }] }, tip);
    expect(run('ls-tree', '--name-only', merged)).toBe('a.txt\nb.txt\nnew.txt');
    expect(['a.txt', 'b.txt', 'new.txt'].map((path) => read(merged, path))).toEqual([
      lines({ 0: 'good' }),
      lines(),
      lines({ 0: 'fixed' }),
    ]);
  }
});

test('a version bump conflicts with a target that made the same one by chance, and then another', async () => {
  const { base, commitOn, merge } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'version 6' }), 'feature.txt': 'New.\n' });
  const tip = commitOn(commitOn(base, { 'a.txt': lines({ 0: 'version 6' }) }), { 'a.txt': lines({ 0: 'version 7' }) });
  expect((await merge({ commit }, tip)).merge.conflicts).toMatchObject([{ path: 'a.txt' }]);
});

test('an older version of an amended commit on the target does not count as the work', async () => {
  const { repo, base, commitOn } = newRepository();
  const older = commitOn(base, { 'a.txt': lines({ 0: 'story' }) });
  writeFileSync(join(repo.cwd, '../b.txt'), 'Added by the amend.\n');
  const options = { cwd: join(repo.cwd, '..'), env: { ...gitEnvironment, GIT_COMMITTER_DATE: '2090-01-01T00:00:00Z' } };
  execFileSync(
    'git',
    [...repo.settings.flatMap((each) => ['-c', each]), 'commit', '--all', '--amend', '--no-edit'],
    options,
  );
  const commit = git(repo.cwd, 'rev-parse', 'HEAD');
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, older)).merged).toBeUndefined();
});

test('a squash has brought the work to the target, though people have backed out part of it since', async () => {
  const { repo, base, commitOn, run } = newRepository();
  const commit = commitOn(base, { 'a.txt': lines({ 0: 'good', 11: 'bad' }) });
  run('switch', '--detach', base);
  run('merge', '--squash', commit);
  run('commit', '--no-edit');
  const squash = run('rev-parse', 'HEAD');
  const tip = commitOn(squash, { 'a.txt': lines({ 0: 'good' }) });
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, tip)).merged?.commit).toBe(squash);
});

test.each([
  [['Raise n'], 'Raise n (#1)', true],
  [['Raise n', 'Document n'], 'Feature (#1)\n\n* Raise n\n\n* Document n', true],
  [['Raise n', 'Document n'], 'Feature (#1)\n\n* Raise n\n\n* Other', false],
])("existing work of the commits %j is known in GitHub's squash %j: %s", async (subjects, message, isMerged) => {
  const { repo, base, commitAs } = newRepository();
  const commit = subjects.reduce(
    (parent, subject) => commitAs(subject, parent, { 'a.txt': lines({ 0: subject }) }),
    base,
  );
  const tip = commitAs(message, base, { 'a.txt': lines({ 0: 'resolved' }) });
  const { merged } = await compareWithTarget(repo, { base, commit, deliveries: [] }, tip);
  expect(merged).toEqual(isMerged ? { commit: tip, isVerifiedTree: false } : undefined);
});

test.each([
  ['.gitattributes', 'notes.md merge=union\n', []],
  ['.gitattributes', '*.md merge=union\nnotes.md merge=text\n', ['docs/notes.md']],
  ['docs/.gitattributes', '/*.md text merge=union\r\n', []],
  ['.gitattributes', '/notes.md merge=union\n# docs/* merge=union\n', ['docs/notes.md']],
])('%s with %j leaves the conflicts %j', async (path, text, conflicts) => {
  const { repo, base: root, commitOn } = newRepository();
  const base = commitOn(root, { [path]: text, 'docs/notes.md': 'First.\n' });
  const [commit, tip] = ['Story', 'Main'].map((line) => commitOn(base, { 'docs/notes.md': `First.\n${line}\n` }));
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, tip)).conflicts).toEqual(conflicts);
});

test.each([
  ["another story's commit below the work", ['A\n\nTribunal-Story: a', 'Mine'], 'A (#1)\n\nTribunal-Story: a'],
  [
    'an earlier delivery and its update',
    ['A\n\nTribunal-Story: a', 'A\n\nTribunal-Story: a'],
    'A (#1)\n\n* A\n\nTribunal-Story: a\n\n* Merge a into main\n\nTribunal-Story: a',
  ],
  [
    'an earlier delivery, with its title repeated',
    ['A\n\nTribunal-Story: a', 'A\n\nTribunal-Story: a'],
    'A\n\n* A\n\nTribunal-Story: a',
  ],
  ['other files under the same subject', ['Add tests'], 'Add tests (#12)'],
])('a squash of %s is not the merge of the work', async (_, messages, message) => {
  const { repo, base, commitAs } = newRepository();
  const commit = messages.reduce((parent, each, index) => commitAs(each, parent, { [`${index}.txt`]: each }), base);
  const tip = commitAs(message, base, { 'other.txt': '' });
  expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, tip)).merged).toBeUndefined();
});

test('the fix of work that the clone lacks is merged by a squash of it, and not by a commit that brings more', async () => {
  const { repo, base, commitOn } = newRepository();
  const fixed = { 'new.txt': 'Fixed.\n' };
  const work = { base, commit: commitOn(base, fixed), deliveries: [], existing: { base, commit: '1'.repeat(40) } };
  const moved = commitOn(base, { 'other.txt': '' });
  const [squash, unfixed] = [commitOn(moved, fixed), commitOn(moved, { ...fixed, 'debug.txt': '' })];
  expect((await compareWithTarget(repo, work, squash)).merged).toEqual({ commit: squash, isVerifiedTree: false });
  expect((await compareWithTarget(repo, work, unfixed)).merged).toBeUndefined();
});

test('merge=union does not bring back a line that a side removed', async () => {
  const { repo, base: root, commitOn } = newRepository();
  const base = commitOn(root, { '.gitattributes': 'list merge=union\n', list: 'a\nb\n' });
  const [removing, adding] = ['a\n', 'a\nb\nc\n'].map((list) => commitOn(base, { list }));
  for (const [commit, tip] of [
    [removing, adding],
    [adding, removing],
  ])
    expect((await compareWithTarget(repo, { base, commit, deliveries: [] }, tip)).conflicts).toEqual(['list']);
});

test('a new file in a folder that the target split is a conflict', async () => {
  const { base: root, commitOn, merge } = newRepository();
  const [one, two] = [lines({ 0: 'one' }), 'Another text.\n'];
  const base = commitOn(root, { 'tests/one': one, 'tests/two': two });
  const commit = commitOn(base, { 'tests/new': '' });
  const tip = commitOn(base, { 'tests/one': null, 'tests/two': null, 'unit/one': one, 'e2e/two': two });
  expect((await merge({ base, commit }, tip)).merge.conflicts).toMatchObject([{ path: 'tests' }]);
});

test('a squash that puts a new file into the folder that the target moved is a merge', async () => {
  const { repo, base: root, commitOn } = newRepository();
  const base = commitOn(root, { 'src/old': lines({ 0: 'old' }) });
  const commit = commitOn(base, { 'src/new': 'New.\n' });
  const moved = commitOn(base, { 'src/old': null, 'lib/old': lines({ 0: 'old' }) });
  const tip = commitOn(moved, { 'lib/new': 'New.\n' });
  const { merged } = await compareWithTarget(repo, { base, commit, deliveries: [] }, tip);
  expect(merged).toEqual({ commit: tip, isVerifiedTree: false });
});
