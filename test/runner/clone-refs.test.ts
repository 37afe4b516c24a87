import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cloneRefs } from '../../runner/git/clone-refs.ts';
import { fetchCommit } from '../../runner/git/fetch.ts';
import { openTrustedRepo } from '../../runner/git/trusted-repo.ts';
import { git } from '../../shared/system/git.ts';
import { type Stage, stage } from './stage.ts';

async function refsOf({ root, source, runEnvironment }: Stage, storyId: string, checks?: string[]) {
  const { signal } = new AbortController();
  const location = { folder: join(root, randomUUID()), cache: runEnvironment.folders.cache, storyId, signal };
  const repo = await openTrustedRepo(location, { url: source.repository }, source.base);
  return { repo, refs: await cloneRefs(repo, source, checks) };
}

test.each(['', 'file://'])(
  'a story of "%sPATH" gets its target, and the tags that its base reaches',
  async (scheme) => {
    const story = await stage('git commit -q --allow-empty -m First; git tag light; git tag -am One v1');
    const later = story.sh(
      'git commit -q --allow-empty -m Later; git tag -am Two backup; git branch tribunal/x; git rev-parse backup',
    );
    Object.assign(story.source, { repository: scheme + story.repository, baseBranch: 'trunk' });
    const { repo, refs } = await refsOf(story, 'first');
    expect(refs).toEqual({
      'refs/tags/light': story.sh('git rev-parse light'),
      'refs/tags/v1': story.sh('git rev-parse v1'),
      'refs/heads/trunk': story.source.base,
      'refs/remotes/origin/HEAD': story.source.base,
      'refs/remotes/origin/trunk': story.source.base,
    });
    expect(await git(repo, ['cat-file', '-t', refs['refs/tags/v1']])).toBe('tag');
    await expect(git(repo, ['cat-file', '-t', later])).rejects.toThrow();
  },
);

test('a story gets the long-lived branches as its base left them, under the names that a clone gives them', async () => {
  const story = await stage(
    'git commit -q --allow-empty -m First; git branch develop; git update-ref refs/remotes/origin/stable HEAD; git commit -q --allow-empty -m Second',
  );
  story.sh('git branch main $(git commit-tree -p develop -m Later HEAD^{tree}); git update-ref refs/pull/1/HEAD HEAD');
  story.sh('git branch tribunal/another-story');
  const first = story.sh('git rev-parse develop');
  expect((await refsOf(story, 'first')).refs).toEqual({
    'refs/remotes/origin/HEAD': story.source.base,
    'refs/remotes/origin/trunk': story.source.base,
    'refs/remotes/origin/develop': first,
    'refs/remotes/origin/main': first,
    'refs/remotes/origin/stable': first,
  });
});

test('a story gets the tags of releases that its base does not reach', async () => {
  const story = await stage();
  story.sh('git tag -am Fix app-1.3 $(git commit-tree -p HEAD -m Fix HEAD^{tree})');
  const { repo, refs } = await refsOf(story, 'first');
  expect(await git(repo, ['log', '-1', '--format=%s', refs['refs/tags/app-1.3']])).toBe('Fix');
});

test("a story gets the branches that the repository's scripts and its own checks name", async () => {
  const story = await stage("mkdir scripts; echo 'git diff origin/release/2.x...HEAD' > scripts/lint");
  story.sh(
    'git branch release/2.x $(git commit-tree -p HEAD -m Later HEAD^{tree}); git branch staging; git branch other',
  );
  const { refs } = await refsOf(story, 'first', ['git diff --name-only origin/staging | xargs -r lint']);
  expect(refs).toEqual({
    'refs/remotes/origin/HEAD': story.source.base,
    'refs/remotes/origin/trunk': story.source.base,
    'refs/remotes/origin/release/2.x': story.source.base,
    'refs/remotes/origin/staging': story.source.base,
  });
});

const branches = ['refs/remotes/origin/HEAD', 'refs/remotes/origin/trunk'];

test('each story sees the tags of its own start, and asks the remote once', async () => {
  const story = await stage('git commit -q --allow-empty -m First; git tag -am One v1');
  const names = async (storyId: string) => Object.keys((await refsOf(story, storyId)).refs);
  expect(await names('first')).toEqual(['refs/tags/v1', ...branches]);
  story.sh('git tag -d v1; git tag -am Two v2');
  expect(await names('second')).toEqual(['refs/tags/v2', ...branches]);
  story.sh('rm -rf .git');
  expect(await names('first')).toEqual(['refs/tags/v1', ...branches]);
});

test('after an update, a story gets the tags that the target has gained', async () => {
  const story = await stage('git commit -q --allow-empty -m First; git tag v1.0');
  story.source.baseBranch = 'trunk';
  const { repo, refs } = await refsOf(story, 'first');
  const tip = story.sh('git commit -q --allow-empty -m Later; git tag v1.1; git tag -am Live live; git rev-parse HEAD');
  await fetchCommit(repo, repo.remote, tip);
  expect(await cloneRefs(repo, story.source, [], tip)).toEqual({
    'refs/tags/v1.0': story.sh('git rev-parse v1.0'),
    'refs/tags/v1.1': tip,
    'refs/tags/live': story.sh('git rev-parse live'),
    'refs/heads/trunk': tip,
    'refs/remotes/origin/HEAD': tip,
    'refs/remotes/origin/trunk': tip,
  });
  expect((await refsOf(story, 'first')).refs).toEqual(refs);
});

test('after an update, a story gets the branches that the target has come to name, as its new tip left them', async () => {
  const story = await stage();
  story.source.baseBranch = 'trunk';
  const { repo } = await refsOf(story, 'first');
  const released = story.sh('echo origin/live > check.js; git add -A; git commit -qm Check; git rev-parse HEAD');
  story.sh('git branch live $(git commit-tree -p HEAD -m Hotfix HEAD^{tree})');
  const tip = story.sh('git commit -q --allow-empty -m Later; git rev-parse HEAD');
  await fetchCommit(repo, repo.remote, tip);
  expect(await cloneRefs(repo, story.source, [], tip)).toMatchObject({ 'refs/remotes/origin/live': released });
});

test('thousands of annotated tags come in one pack', async () => {
  const story = await stage();
  story.sh(
    `for n in $(seq 5000); do printf 'tag v%s\\nfrom ${story.source.base}\\ntagger U <u@example.com> 1 +0000\\ndata 0\\n' $n; done | git fast-import --quiet`,
  );
  expect(Object.keys((await refsOf(story, 'first')).refs)).toHaveLength(5000 + branches.length);
  expect(story.sh('ls "$ROOT"/cache/repositories/*/objects/pack/*.pack | wc -l')).toBe('2');
});

test('the worktrees of a repository share one cache', async () => {
  const story = await stage();
  const { repo } = await refsOf(story, 'first');
  story.sh('git worktree add -q ../other');
  story.source.repository = join(story.root, 'other');
  expect((await refsOf(story, 'second')).repo.borrowed).toBe(repo.borrowed);
});

test("a story's tags are fetched again if the cache lost their objects", async () => {
  const story = await stage('git commit -q --allow-empty -m First; git tag -am One v1');
  await refsOf(story, 'first');
  story.sh('rm "$ROOT"/cache/repositories/*/objects/pack/*');
  const { repo, refs } = await refsOf(story, 'first');
  expect(await git(repo, ['cat-file', '-t', refs['refs/tags/v1']])).toBe('tag');
});
