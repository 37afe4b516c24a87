import { hash } from 'node:crypto';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Source } from '../../shared/schemas/runner/run-spec.ts';
import { git, gitStream, type Repository, unlessGitFails } from '../../shared/system/git.ts';
import { containsCommit, mergeBase } from '../../shared/system/git-history.ts';
import { readIfExists } from '../workspace/folders.ts';
import { updateCache } from './cache.ts';
import { storyTagsFolder } from './cache-repair.ts';
import { fetchRef } from './fetch.ts';
import { explainIfGone } from './gone.ts';
import { gitWithRemote } from './remote.ts';
import { loadRefs } from './shared-history.ts';
import type { TrustedRepo } from './trusted-repo.ts';

/** Object ids, by the full name of the ref. */
type Refs = Record<string, string>;

/** Scripts and tools assume these branches. Others may be other stories' or people's work, so they must be named. */
const longLivedBranches = ['HEAD', 'main', 'master', 'trunk', 'develop', 'dev', 'next', 'stable'];

const remoteBranchPattern = 'origin/[A-Za-z0-9_./-]*[A-Za-z0-9_]';

/** A tag such as `v2` or `app-1.4.0`. Scripts look for these even where the base does not reach them. */
const releaseTagPattern = /\/v\d+$|\d\.\d/;

/**
 * The refs that a workspace's `.git` gets: the tags of releases and those that the story's base reaches, the target's
 * branch at that base, and the branches that scripts compare with, as they were when the base left them. Their objects
 * are in `repo.borrowed`. After an update, `workBase` is a later commit of the target, and all of these
 * follow it.
 */
export async function cloneRefs(
  repo: TrustedRepo,
  { base, baseBranch }: Source,
  checks: string[] = [],
  workBase = base,
): Promise<Refs> {
  const isUpdated = baseBranch && workBase !== base && (await containsCommit(repo, workBase, base));
  const tip = isUpdated ? workBase : base;
  const named = branchesNamedIn(checks.join('\n'));
  const refs = repo.hasOneCommit() ? {} : await refsOfStory(repo, tip, named, baseBranch);
  if (!baseBranch) return refs;
  if (refs['refs/remotes/origin/HEAD'] === base) refs['refs/remotes/origin/HEAD'] = tip;
  refs[`refs/remotes/origin/${baseBranch}`] = tip;
  // The workspace's own branch is named "work".
  if (baseBranch.split('/')[0] !== 'work') refs[`refs/heads/${baseBranch}`] = tip;
  return refs;
}

/** A story's first run on each commit of the target asks the remote, and its later runs read that answer from the cache. */
async function refsOfStory(repo: TrustedRepo, tip: string, named: string[], target?: string): Promise<Refs> {
  const folder = dirname(repo.borrowed);
  const suffix = named.length > 0 ? `-${hash('sha1', named.join())}` : '';
  const name = repo.storyId && join(storyTagsFolder, `${repo.storyId}-${tip}${suffix}`);
  const readSaved = (): Refs | undefined => {
    const text = name && readIfExists(join(folder, name));
    if (text === undefined) return undefined;
    return Object.fromEntries(text.matchAll(/^(\w+) (.+)$/gm).map(([, object = '', ref = '']) => [ref, object]));
  };
  return (
    readSaved() ??
    updateCache(folder, repo.base, repo.signal, async (cached) => {
      const refs =
        readSaved() ?? (await loadRefs(repo, cached, tip, named, () => fetchRefs(cached, repo, tip, named, target)));
      if (name) {
        const lines = Object.entries(refs).map(([ref, object]) => `${object} ${ref}\n`);
        writeFileSync(join(folder, 'tmp_tags'), lines.join(''), { flush: true });
        mkdirSync(join(folder, storyTagsFolder), { recursive: true });
        renameSync(join(folder, 'tmp_tags'), join(folder, name));
      }
      return refs;
    })
  );
}

async function fetchRefs(
  cached: Repository,
  repo: TrustedRepo,
  targetTip: string,
  named: string[],
  target?: string,
): Promise<Refs> {
  const { remote } = repo;
  const patterns = ['HEAD', 'refs/heads/*', 'refs/remotes/origin/*', 'refs/tags/*'];
  const listRefs = gitWithRemote(cached, remote, ['ls-remote', '--', remote.url, ...patterns]);
  const lines = [...(await explainIfGone(remote, listRefs)).matchAll(/^(\w+)\t(.+)$/gm)];
  // An annotated tag has a second line, which ends in "^{}" and gives what the tag points at.
  const listed = new Map(lines.map(([, object = '', name = '']) => [name, object]));
  const objects = new Set(listed.values());
  const onTarget = await ancestorsAmong(repo, targetTip, objects);
  const tags = [...listed].filter(
    ([name, object]) =>
      /^refs\/tags\/[^^]+$/.test(name) &&
      (releaseTagPattern.test(name) || onTarget.has(listed.get(`${name}^{}`) ?? object)),
  );

  const tips = branchTipsIn(listed);
  if (target) tips.delete(target);
  const wanted = new Set([...longLivedBranches, ...named]);
  if (tips.keys().some((name) => !wanted.has(name)))
    for (const name of await branchesNamedByFiles(repo, targetTip)) wanted.add(name);
  const branches = [...tips].filter(([name]) => wanted.has(name));
  // These are fetched for this run alone, so no workspace can read them.
  const moved = new Set(branches.map(([, tip]) => tip)).difference(onTarget);
  if (moved.size > 0) await unlessGitFails(fetchRef(repo, remote, [...moved]));

  const refs: Refs = Object.fromEntries(tags);
  for (const [name, tip] of branches) {
    const fork = moved.has(tip) ? await unlessGitFails(mergeBase(repo, targetTip, tip)) : tip;
    if (fork) refs[`refs/remotes/origin/${name}`] = fork;
  }
  const input = Object.values(refs)
    .map((object) => `${object}\n`)
    .join('');
  const missing = (await git(cached, ['cat-file', '--batch-check'], { input })).match(/^\w+(?= missing$)/gm);
  // An old server sends only what its refs name. The target's tip brings each commit at which a branch left it.
  if (missing) await fetchRef(cached, remote, [...new Set(missing.map((id) => (objects.has(id) ? id : targetTip)))]);
  return refs;
}

/** The tips by their branches' names. A local repository's own `origin` refs are listed later, so they win. */
function branchTipsIn(listed: Map<string, string>): Map<string, string> {
  const tips = new Map<string, string>();
  for (const [ref, tip] of listed) {
    const name = ref === 'HEAD' ? ref : /^refs\/(?:heads|remotes\/origin)\/(.+)/.exec(ref)?.[1];
    if (name) tips.set(name, tip);
  }
  return tips;
}

/** The branches that a text names as `origin/NAME`, also in a range such as `origin/NAME...HEAD`. */
function branchesNamedIn(text: string): string[] {
  const refs = text.replaceAll('..', ' ').match(new RegExp(remoteBranchPattern, 'g')) ?? [];
  return [...new Set(refs.map((ref) => ref.slice('origin/'.length)))].sort();
}

async function branchesNamedByFiles(repo: TrustedRepo, commit: string): Promise<string[]> {
  const search = ['grep', '-IohE', remoteBranchPattern, commit, '--', ':!*.md'];
  return branchesNamedIn((await unlessGitFails(git(repo, search))) ?? '');
}

/** Walks the history once, however many candidates there are. */
async function ancestorsAmong(repository: Repository, commit: string, candidates: Set<string>): Promise<Set<string>> {
  const found = new Set<string>();
  let rest = '';
  for await (const chunk of gitStream(repository, ['rev-list', commit])) {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (candidates.has(line)) found.add(line);
    if (found.size === candidates.size) break;
  }
  return found;
}
