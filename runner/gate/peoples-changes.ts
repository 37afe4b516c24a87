import type { PastDelivery } from '../../shared/schemas/runner/run-spec.ts';
import type { Change } from '../../shared/schemas/runner/target.ts';
import type { Work } from '../../shared/schemas/runner/work.ts';
import { git } from '../../shared/system/git.ts';
import { changedPaths, mergeBase } from '../../shared/system/git-history.ts';
import { mergeWithTarget } from '../../shared/system/merge-with-target.ts';
import type { RunApi } from '../api/run-api.ts';
import { fetchInputs } from '../git/bundle.ts';
import { changesIn, type DiffRange } from '../git/changes.ts';
import { repeatableCommit } from '../git/commit.ts';
import { toBytePath, withBytePaths } from '../git/paths.ts';
import { type TreeEntry, withIndexOf, writeTreeWith } from '../git/tree.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import type { PeoplesChanges } from './candidate.ts';

/** Finds what people did to the branch after each of its deliveries. Returns nothing if they never touched it. */
export async function findPeoplesChanges(
  repo: TrustedRepo,
  api: RunApi,
  work: Pick<Work, 'commit' | 'base' | 'parent' | 'isMerge'>,
  pastDeliveries: PastDelivery[],
): Promise<PeoplesChanges | undefined> {
  const deliveries = pastDeliveries.map(({ input, ...rest }) => ({ ...rest, commit: input.commit }));
  const spans: DiffRange[] = [];
  const versions = new Map<string, TreeEntry | undefined>();
  for (const [index, delivered] of deliveries.entries()) {
    const next = deliveries[index + 1] ?? work;
    const tip = next.parent ?? next.base;
    if ([tip, next.commit].includes(delivered.commit)) continue;
    // People may have rewritten the branch since, and then only these deliveries' bundles hold the two commits.
    for (const { input } of pastDeliveries.slice(index, index + 2))
      if (!(await hasCommit(repo, input.commit))) await fetchInputs(repo, api, [input]);
    spans.push([delivered.commit, tip]);
    // People may have undone a merge of the target, which is no change to the target's files.
    const base = next.isMerge ? delivered.base : next.base;
    const branch = { commit: tip, base: (await mergeBase(repo, tip, base)) ?? base };
    const found = await versionsOnBase(repo, delivered.commit, branch, deliveries.slice(0, index + 1), work.base);
    for (const [path, entry] of found) versions.set(path, entry);
  }
  if (spans.length === 0) return undefined;
  const entries = [...versions.values()].flatMap((entry) => entry ?? []);
  const tree = await withIndexOf(repo, work.base, (indexed) => writeTreeWith(indexed, entries));
  const parents = [...new Set([work.base, work.parent ?? work.base])];
  return {
    spans,
    delivered: await pathsChangedBy(repo, deliveries),
    onBase: await repeatableCommit(repo, { tree, parents, message: "Apply people's changes" }),
  };
}

/**
 * What each file that people changed since `delivered` is once the branch is merged with `base`, by byte path. A file
 * has no entry if it is then the same as in `base`, or if it conflicts.
 */
async function versionsOnBase(
  repo: TrustedRepo,
  delivered: string,
  branch: Change,
  deliveries: Change[],
  base: string,
): Promise<Map<string, TreeEntry | undefined>> {
  const entriesIn = async (span: DiffRange) =>
    new Map((await changesIn(repo, span, ['--no-renames'], withBytePaths)).map(({ path, after }) => [path, after]));
  const paths = new Set((await entriesIn([delivered, branch.commit])).keys());
  const { tree, conflicts } =
    branch.base === base
      ? { tree: branch.commit, conflicts: [] }
      : await mergeWithTarget(repo, { ...branch, deliveries }, base);
  // The merge carries a change along when the target renames its file.
  for (const { from, path } of await changesIn(repo, [branch.base, base], [], withBytePaths))
    if (from && paths.has(from)) paths.add(path);
  const merged = await entriesIn([base, tree]);
  for (const path of conflicts) merged.delete(toBytePath(path));
  return new Map([...paths].map((path) => [path, merged.get(path)]));
}

/** What a merge changes is the target's, and a bundle that was not needed above may be missing. */
async function pathsChangedBy(repo: TrustedRepo, deliveries: (Omit<PastDelivery, 'input'> & Change)[]) {
  const paths = new Set<string>();
  for (const [index, { commit, base, parent = base, isMerge }] of deliveries.entries()) {
    if ((isMerge && index > 0) || !(await hasCommit(repo, commit))) continue;
    for (const path of await changedPaths(repo, index === 0 ? base : parent, commit)) paths.add(path);
  }
  return paths;
}

const hasCommit = async (repo: TrustedRepo, commit: string): Promise<boolean> =>
  Boolean(await git(repo, ['rev-parse', '--quiet', '--verify', `${commit}^{commit}`], { allowsExitCode1: true }));
