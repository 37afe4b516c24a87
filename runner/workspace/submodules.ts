import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { limits } from '../../shared/schemas/limits.ts';
import { GitError, git, gitFields, unlessGitFails } from '../../shared/system/git.ts';
import type { RunContext } from '../context/run-context.ts';
import { fetchCommit } from '../git/fetch.ts';
import { initGitDirectory } from '../git/git-directory.ts';
import { gitInLocalRemote, isLocal, type Remote } from '../git/remote.ts';
import { submodulesIn } from '../git/tree.ts';
import { openTrustedRepo, type TrustedRepo } from '../git/trusted-repo.ts';
import { addGitDirectory, type Checkout, checkoutAt, writeWorkspaceFiles } from './checkout.ts';
import { runScript } from './run-script.ts';

/** Checks out submodules recursively. One that cannot be fetched stays empty. */
export async function addSubmodules(context: RunContext, parent: Checkout): Promise<void> {
  if (!existsSync(join(parent.workspace, '.gitmodules'))) return;
  const declared = await declaredSubmodules(parent.repo, parent.commit);
  for (const [path, commit] of await submodulesIn(parent.repo, parent.commit)) {
    if (!declared.get(path)?.isWanted) continue;
    const request = { tree: parent.commit, path, commit, from: 'anywhere' } as const;
    const { submodule, fault } = await fetchSubmodule(context, parent, request);
    if (!submodule) {
      context.log(`The submodule ${path} stays empty: ${fault}\n`);
      continue;
    }
    await writeWorkspaceFiles(submodule);
    await addGitDirectory(submodule);
    await addSubmodules(context, submodule);
    parent.submodules.set(path, submodule);
  }
}

interface SubmoduleDeclaration {
  url: string;
  /** False if `.gitmodules` sets `update = none`. */
  isWanted: boolean;
}

/** What the `.gitmodules` of a commit or a tree says, by path. */
export async function declaredSubmodules(repo: TrustedRepo, tree: string): Promise<Map<string, SubmoduleDeclaration>> {
  const args = ['config', '-z', '--blob', `${tree}:.gitmodules`, '--get-regexp', '^submodule\\.'];
  const fields = await gitFields(repo, args, { allowsExitCode1: true });
  const settings = new Map(fields.map((field) => field.split('\n', 2) as [string, string]));
  const declared = new Map<string, SubmoduleDeclaration>();
  for (const [key, path] of settings) {
    const setting = (name: string) => settings.get(key.replace(/path$/, name));
    const url = setting('url');
    if (key.endsWith('.path') && url) declared.set(path, { url, isWanted: setting('update') !== 'none' });
  }
  return declared;
}

interface SubmoduleRequest {
  /** The commit or tree whose `.gitmodules` gives the address. */
  tree: string;
  path: string;
  commit: string;
  /** The user's own copy needs no network, but it also has commits that were never pushed. */
  from: 'anywhere' | 'own remote';
}

type SubmoduleResult = { submodule: Checkout; fault?: undefined } | { submodule?: undefined; fault: string };

/**
 * Fetches a submodule's commit without checking it out. The user's credentials are used only for URLs that the story's
 * base declares. A builder may have chosen any other URL, so that is fetched in the sandbox.
 */
export async function fetchSubmodule(
  context: RunContext,
  parent: Checkout,
  { tree, path, commit, from }: SubmoduleRequest,
): Promise<SubmoduleResult> {
  const { repo } = parent;
  const [declared, known, pins] = await Promise.all([
    declaredSubmodules(repo, tree),
    declaredSubmodules(repo, repo.base),
    submodulesIn(repo, repo.base),
  ]);
  const url = declared.get(path)?.url;
  if (!url) return { fault: '.gitmodules gives it no address.' };
  const faults: string[] = [];
  const tryRemote = async (remote: Remote, pin: string, cache = context.runEnvironment.folders.cache) => {
    const folder = join(context.folder, 'submodules', randomUUID());
    try {
      // Its base is the commit that the story's base pins, so the builder does not choose nested addresses either.
      const own = await openTrustedRepo(
        { folder: join(folder, 'repository'), cache, sharedCache: repo.sharedCache, signal: context.signal },
        remote,
        pin,
      );
      if (commit !== pin) await fetchCommit(own, remote, commit);
      return { ...checkoutAt(own, commit, folder, join(parent.workspace, path)), mount: parent.mount };
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      faults.push(error.message);
      return undefined;
    }
  };

  const remote = await submoduleRemoteAt(repo, url);
  // It may have been renamed since the base.
  const oldPath = [path, ...known.keys()].find((each) => known.get(each)?.url === url);
  const pin = oldPath && pins.get(oldPath);
  if (oldPath && pin) {
    const copy = join(repo.remote.url, oldPath);
    const hasCopy = from === 'anywhere' && isLocal(repo.remote.url) && existsSync(join(copy, '.git'));
    const copied = hasCopy ? await tryRemote({ url: copy }, pin) : undefined;
    if (copied && commit !== pin && !(await isOnOrigin(repo, copy, commit))) {
      const published = await fetchSubmodule(context, parent, { tree, path, commit, from: 'own remote' });
      return { submodule: { ...copied, isUnpublished: !published.submodule } };
    }
    const submodule = copied ?? (await tryRemote(remote, pin));
    if (submodule) return { submodule };
    // If the commit differs from the base's, the remote may have lost only the base's, so the download is tried.
    if (commit === pin) return { fault: faults.join('\n') };
  }
  const folder = join(context.folder, `download-${randomUUID()}`);
  const bundle = `${folder}.bundle`;
  const fault = await downloadSubmodule(context, folder, [remote.url, commit], bundle);
  const submodule = fault ? undefined : await tryRemote({ url: bundle }, commit, `${folder}-cache`);
  if (!submodule) return { fault: faults.join('\n') || `${fault}` };
  // The empty tree as its base makes every URL that this submodule declares untrusted.
  const base = await git(submodule.repo, ['mktree']);
  return { submodule: { ...submodule, repo: { ...submodule.repo, base, remote: { url: remote.url } } } };
}

/** Whether the user's copy of a submodule has seen this commit on its remote. That needs no network. */
async function isOnOrigin(repo: TrustedRepo, copy: string, commit: string): Promise<boolean> {
  const args = ['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/remotes/origin'];
  return Boolean(await unlessGitFails(gitInLocalRemote(repo, { url: copy }, args)));
}

/** The paths of the submodules, at any depth, that no other clone could check out. */
export const unpublishedSubmodulesOf = ({ submodules }: Checkout): string[] =>
  [...submodules].flatMap(([path, submodule]) =>
    submodule.isUnpublished ? path : unpublishedSubmodulesOf(submodule).map((inner) => `${path}/${inner}`),
  );

/** Allows only network protocols, since nobody else could fetch from a path on this machine. */
const submoduleDownloadScript = `
  GIT_PROTOCOL_FROM_USER=0 git fetch --quiet --no-tags --no-recurse-submodules -- "$1" "$2:refs/heads/wanted"
  git bundle create --quiet - refs/heads/wanted`;

/** Fetches inside the sandbox, into a bundle that only the runner can write. Returns an error message if it failed. */
async function downloadSubmodule(
  context: RunContext,
  folder: string,
  args: [url: string, commit: string],
  bundle: string,
) {
  const [workspace, home] = [join(folder, 'workspace'), join(folder, 'home')];
  await initGitDirectory(join(workspace, '.git'), args[1], context.signal);
  mkdirSync(home);
  await using sandbox = await (await context.sandboxes()).open({ workspace, home, writable: true, readable: [] });
  return await runScript(context, sandbox, {
    script: submoduleDownloadScript,
    args,
    timeoutMinutes: limits.setupMinutes,
    maxBytes: limits.bundleBytes,
    onStdout: (chunk) => appendFileSync(bundle, chunk),
  });
}

/** The remote that an address in a repository's `.gitmodules` means. */
async function submoduleRemoteAt(repo: TrustedRepo, url: string): Promise<Remote> {
  const { remote } = repo;
  if (!isLocal(remote.url))
    return { url: resolveSubmoduleUrl(remote.url, url), token: remote.token, isUntrusted: true };
  const origin = await gitInLocalRemote(repo, remote, ['config', 'remote.origin.url']).catch(() => remote.url);
  return { url: resolveSubmoduleUrl(origin, url) };
}

/** A relative address counts from the parent's, which may be a URL, a path or `host:path`. */
function resolveSubmoduleUrl(parent: string, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const [, host = '', path = ''] = parent.match(/^([a-z+]+:\/\/[^/]*|[^/:]+:)?(.*)$/s) ?? [];
  return host + posix.join(path, url);
}
