import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { isAbsolute, join, resolve } from 'node:path';
import { type ReadGitObject, readCommittedConfig } from '../shared/engine/committed-config.ts';
import type { CommittedConfig, PinnedRevisions, Repositories, RevisionsToPin } from '../shared/engine/ports.ts';
import {
  branchesInRefs,
  branchesTimeoutMs,
  findWorkInRefs,
  otherRefsAmong,
  pinToRefs,
  type RemoteRefs,
} from '../shared/engine/remote-refs.ts';
import type { Github } from '../shared/github/github.ts';
import { ConfigFields, type ConfigSchema } from '../shared/schemas/config/config.ts';
import { configNameAmong, configPlaces } from '../shared/schemas/config/file-name.ts';
import { Refusal } from '../shared/schemas/refusal.ts';
import { gitCredentialSettings } from '../shared/schemas/runner/git-token.ts';
import { isRepositoryUrl } from '../shared/schemas/story/repository-url.ts';
import { parseFile } from '../shared/yaml/parse-file.ts';
import { branchesOfClone, compareInClone } from './compare-in-clone.ts';
import { findLandingInClone } from './find-landing.ts';
import { findWorkInClone } from './find-work.ts';
import { commitOf, git, gitBytes, gitOrEmpty } from './git.ts';
import { localPathOf } from './repository-identity.ts';

/** This is long because a git server without partial clones sends the whole commit. */
const fetchTimeoutMs = 10 * 60_000;

/** Reads repositories with this machine's git, using GitHub's token or else the user's own credentials. */
export const gitRepositories = (github?: Github): Repositories => ({
  async pin(wanted) {
    const { repository } = wanted;
    if (!isRepositoryUrl(repository)) return pinLocalRevisions(wanted);
    return pinToRefs(wanted, await listRefs(repository, github));
  },

  async findWork(source, work) {
    const { repository } = source;
    const path = localPathOf(repository);
    if (path) return findWorkInClone(path, source, work);
    const readCommit = (id: string) => withRemoteObjects(repository, id, github, (read) => read('commit', id));
    return findWorkInRefs(source, work, await listRefs(repository, github), readCommit);
  },

  async branches(repository) {
    const path = localPathOf(repository);
    return path ? branchesOfClone(path) : branchesInRefs(await listRefs(repository, github, branchesTimeoutMs));
  },

  async compare(repository, ...compared) {
    const path = localPathOf(repository);
    return path ? compareInClone(path, ...compared) : undefined;
  },

  async findLanding(repository, ...landing) {
    const path = localPathOf(repository);
    return path ? findLandingInClone(path, ...landing) : undefined;
  },

  async snapshot(repository, isDelivered) {
    const { snapshotWorkingTree } = await import('./working-tree.ts');
    const folder = localPathOf(repository) ?? repository;
    const { uncommittedPaths: _paths, ...snapshot } = await snapshotWorkingTree(folder, isDelivered);
    return snapshot;
  },

  async treeOf(repository, commit) {
    const path = localPathOf(repository);
    return path && (await gitOrEmpty(path, 'rev-parse', '--verify', `${commit}^{tree}`))[0];
  },

  async uncommittedConfig(repository) {
    const folder = localPathOf(repository);
    const path = folder && (configFileIn(folder) ?? (await untrackedConfigOfMainWorktree(folder)));
    return path ? parseFile(ConfigFields, readFileSync(path), path) : undefined;
  },

  async configAt(repository, commit, folder) {
    const path = localPathOf(repository);
    if (path) return configInClone(path, commit, folder);
    return configInRemote(repository, commit, folder, github);
  },
});

const unreadableRepositoryMessage = (repository: string) => (stderr: string) =>
  `The repository ${repository} cannot be read. ${stderr}`;

const gitTokenArguments = (url: string, token?: string): string[] =>
  token && url.startsWith('http')
    ? gitCredentialSettings(new URL(url).origin).flatMap((setting) => ['-c', setting])
    : [];

/** A new worktree gets no untracked files, so it lacks a config that `init` wrote and nobody has committed. */
async function untrackedConfigOfMainWorktree(folder: string): Promise<string | undefined> {
  const [firstLine] = await gitOrEmpty(folder, 'worktree', 'list', '--porcelain');
  const main = firstLine?.match(/^worktree (.+)/)?.[1];
  const path = main && existsSync(main) ? configFileIn(main) : undefined;
  if (!main || !path) return undefined;
  const [committed] = await gitOrEmpty(main, 'ls-tree', '--name-only', 'HEAD', '--', path);
  return committed ? undefined : path;
}

/** The path of a folder's config, under any of its names. */
export function configFileIn(folder: string): string | undefined {
  for (const place of configPlaces.map((each) => join(folder, each))) {
    if (!statSync(resolve(place), { throwIfNoEntry: false })?.isDirectory()) continue;
    const name = configNameAmong(readdirSync(place), resolve(place));
    if (name) return join(place, name);
  }
  return undefined;
}

/** Reads the config from a folder of a commit in a local repository. */
export function configInClone(
  path: string,
  commit: string,
  folder?: string,
  schema?: ConfigSchema,
): Promise<CommittedConfig | undefined> {
  const read = (type: string, id: string) =>
    gitBytes(['-C', path, 'cat-file', type, id], unreadableRepositoryMessage(path));
  return readCommittedConfig(read, path, commit, folder, schema);
}

const configInRemote = (url: string, commit: string, folder?: string, github?: Github) =>
  withRemoteObjects(url, commit, github, (read) => readCommittedConfig(read, url, commit, folder));

/** Fetches the commit with no history and no files. Git then fetches each file that is read. */
async function withRemoteObjects<Result>(
  url: string,
  commit: string,
  github: Github | undefined,
  use: (read: ReadGitObject) => Promise<Result>,
) {
  const token = (await github?.provide(url))?.gitToken;
  const clone = await mkdtemp(join(tmpdir(), 'tribunal-config-'));
  const inClone = (...args: string[]) =>
    gitBytes(
      [...gitTokenArguments(url, token), '--git-dir', clone, ...args],
      unreadableRepositoryMessage(url),
      token,
      fetchTimeoutMs,
    );
  const fetch = (...args: string[]) => inClone('fetch', '--no-auto-maintenance', '--filter=blob:none', ...args);
  try {
    await inClone('init', '--bare', '--template=', `--object-format=${commit.length === 64 ? 'sha256' : 'sha1'}`);
    await inClone('remote', 'add', '--', 'origin', url);
    // An old server serves only the commits that its refs name, and a plain web server only whole histories.
    await fetch('--depth=1', '--no-tags', 'origin', commit).catch((error: Error) => {
      if (!/unadvertised object|dumb http/.test(error.message)) throw error;
      return fetch('--tags', 'origin');
    });
    return await use((type, id) => inClone('cat-file', type, id));
  } finally {
    await rm(clone, { recursive: true, force: true });
  }
}

async function listRefs(url: string, github?: Github, timeoutMs?: number): Promise<RemoteRefs> {
  const token = (await github?.provide(url))?.gitToken;
  const lines = await git(
    [...gitTokenArguments(url, token), 'ls-remote', '--symref', '--', url],
    unreadableRepositoryMessage(url),
    token,
    timeoutMs,
  );
  const refs: RemoteRefs = { commits: new Map() };
  for (const [value = '', name = ''] of lines.map((line) => line.split('\t'))) {
    if (!value.startsWith('ref: ')) refs.commits.set(name.replace(/\^\{\}$/, ''), value);
    else if (name === 'HEAD') refs.head = value.slice('ref: '.length);
  }
  return refs;
}

/** Git takes a tag before a branch of the same name, and a story would then be about an older commit than its branch's. */
async function preferBranch(path: string, name?: string): Promise<string | undefined> {
  const ref = `refs/heads/${name}`;
  return name && (await gitOrEmpty(path, 'show-ref', '--verify', ref))[0] ? ref : name;
}

async function pinLocalRevisions({ repository: path, ...wanted }: RevisionsToPin): Promise<PinnedRevisions> {
  if (!isAbsolute(path)) throw new Refusal('invalid', `repository: expected a URL or an absolute path, not "${path}".`);
  if (!existsSync(path)) throw new Refusal('invalid', `The repository ${path} does not exist.`);

  const [isBare, gitFolder = path] = await git(
    ['-C', path, 'rev-parse', '--is-bare-repository', '--absolute-git-dir'],
    (stderr) =>
      stderr.includes('not a git repository')
        ? `${path} is not a git repository.`
        : unreadableRepositoryMessage(path)(stderr),
  );
  const [base, from] = await Promise.all([wanted.base, wanted.from].map((name) => preferBranch(path, name)));
  const requireCommit = async (name: string, refusal: string) => {
    const commit = await commitOf(path, name);
    if (!commit) throw new Refusal('invalid', refusal);
    return commit;
  };
  const unknown = (field: string, name: string) => `${field}: ${path} has no branch, tag or commit "${name}".`;
  const revParse = (...args: string[]) => gitOrEmpty(path, 'rev-parse', ...args);
  const fullNameOf = async (name: string) => {
    const resolve = async (each: string) => (await revParse('--symbolic-full-name', each))[0];
    // A clone has most of its branches only under `origin/`.
    return (await resolve(name)) ?? resolve(`origin/${name}`);
  };
  const refBehind = (name?: string) => name && fullNameOf(name.replace(/(?:[~^]|@\{).*/, ''));

  const [baseCommit, fromCommit, [top], ref, branches, ...named] = await Promise.all([
    requireCommit(
      base ?? 'HEAD',
      base ? unknown('base', base) : `The repository ${path} has no commits. Make a first commit to build on.`,
    ),
    from && requireCommit(from, unknown('from', from)),
    isBare === 'true' ? [] : revParse('--show-toplevel'),
    fullNameOf(base ?? 'HEAD'),
    gitOrEmpty(path, 'for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads'),
    refBehind(base),
    refBehind(from),
  ]);
  const baseBranch = ref?.match(/^refs\/heads\/(.+)/)?.[1];
  const remoteBranch = ref?.match(/^refs\/remotes\/(.+)/)?.[1];
  return {
    source: {
      repository: top ?? gitFolder,
      base: baseCommit,
      baseBranch,
      remoteBranch,
      otherRefs: otherRefsAmong(...named),
    },
    from: fromCommit,
    branches,
  };
}
