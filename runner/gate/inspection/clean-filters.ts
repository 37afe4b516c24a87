import { basename } from 'node:path';
import type { GateFault } from '../../../shared/schemas/runner/work.ts';
import { git, gitFields, gitStream } from '../../../shared/system/git.ts';
import { shortCommit } from '../../../shared/text/format.ts';
import { redactionMark } from '../../../shared/text/sanitize.ts';
import { changesIn } from '../../git/changes.ts';
import { fetchCommit } from '../../git/fetch.ts';
import { fromBytePath, nulSeparatedInput, toBytePath, withBytePaths } from '../../git/paths.ts';
import { isRegularFile, listTree, type TreeEntry, withIndexOf, writeTreeWith } from '../../git/tree.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { readHead } from '../../log/read-head.ts';
import type { Candidate } from '../candidate.ts';
import { isStoredAsItIsByLfs } from './lfs-pointers.ts';
import { rewriteHistoryAdvice } from './secret-scan.ts';

/** A file that has a `filter` attribute. Its path is a byte path. */
interface FilteredFile extends TreeEntry {
  filter: string;
}

/** `check-attr` prints these when no filter is named. */
const valuesOfNoFilter = ['unspecified', 'unset', 'set'];

export const gitCryptHeader = '\0GITCRYPT\0';
const isGitCrypt = (filter: string) => filter.startsWith('git-crypt');

/** Git never filters this file. */
const isAttributesFile = (path: string) => basename(path) === '.gitattributes';

/** Refuses new content under a clean filter. Tribunal runs no filter, so it would push the content unencrypted. */
export async function gitFilterFaults(
  repo: TrustedRepo,
  { commit, base, parent, adopted }: Candidate,
): Promise<GateFault[]> {
  let files: FilteredFile[] = [];
  for (const file of await changedUnderFilter(repo, parent, commit, [commit, parent, base]))
    if (file.filter !== 'lfs' || !(await isStoredAsItIsByLfs(repo, file.object))) files.push(file);
  for (const source of new Set([parent, base, adopted])) {
    if (!source || files.length === 0) continue;
    if (source === adopted && source !== commit) await fetchCommit(repo, repo.remote, source);
    const stored = await storedUnderFilter(repo, source, files);
    const rest: FilteredFile[] = [];
    for (const file of files) {
      const isStored = stored.has(`${file.filter} ${file.object}`);
      if (!isStored || (source === adopted && (await isPlainForGitCrypt(repo, file)))) rest.push(file);
    }
    files = rest;
  }
  return files.map(({ path, filter }) => ({
    kind: 'undeliverable',
    message: `${fromBytePath(path)} needs git's "${fromBytePath(filter)}" filter, which Tribunal does not run, so it would be pushed unencrypted or unfiltered. Undo the change, and leave that file to a person who has the filter set up.`,
  }));
}

/** Finds unencrypted git-crypt files in existing work's history. `plainFiles` maps a path to a commit that has one. */
export async function plainHistoryFaults(
  repo: TrustedRepo,
  { commit, base }: Candidate,
  plainFiles: Map<string, string>,
): Promise<GateFault[]> {
  const paths = [...plainFiles.keys()].filter((path) => !isAttributesFile(path)).map(toBytePath);
  const filters = await gitFiltersOf(repo, [commit, base], paths);
  return [...filters]
    .filter(([, filter]) => isGitCrypt(filter))
    .map(([path]) => fromBytePath(path))
    .map((path) => ({
      kind: 'undeliverable',
      message: `Commit ${shortCommit(plainFiles.get(path) ?? commit)} holds ${path} unencrypted, and would be pushed with the work. ${rewriteHistoryAdvice}`,
    }));
}

/** The commit's tree with a note in place of each filtered file that has new content, for a diff that is stored. */
export async function withoutFilteredContent(repo: TrustedRepo, base: string, commit: string): Promise<string> {
  // LFS keeps nothing secret.
  const changed = (await changedUnderFilter(repo, base, commit, [commit, base])).filter(
    ({ filter }) => filter !== 'lfs',
  );
  if (changed.length === 0) return commit;
  const stored = await storedUnderFilter(repo, base, changed);
  const input = `${redactionMark} This file is under a git filter, so its content is not shown.\n`;
  const note = await git(repo, ['hash-object', '-w', '--stdin'], { input });
  const entries = changed
    .filter(({ filter, object }) => !stored.has(`${filter} ${object}`))
    .map((file) => ({ ...file, object: note }));
  return withIndexOf(repo, commit, (indexed) => writeTreeWith(indexed, entries));
}

/** The changed regular files that have a filter in any of the commits `rulesOf`. */
async function changedUnderFilter(
  repo: TrustedRepo,
  from: string,
  to: string,
  rulesOf: string[],
): Promise<FilteredFile[]> {
  const files = (await changesIn(repo, [from, to], ['--no-renames'], withBytePaths))
    .map(({ after }) => after)
    .filter(({ path, mode }) => isRegularFile(mode) && !isAttributesFile(path));
  const paths = files.map(({ path }) => path);
  const filters = await gitFiltersOf(repo, rulesOf, paths);
  return files.flatMap((file) => {
    const filter = filters.get(file.path);
    return filter ? [{ ...file, filter }] : [];
  });
}

/** Those contents of the files that the commit already holds under a filter, each as "FILTER OBJECT". */
async function storedUnderFilter(repo: TrustedRepo, commit: string, files: FilteredFile[]): Promise<Set<string>> {
  const wanted = new Set(files.map(({ object }) => object));
  const entries = (await listTree(repo, commit, [], withBytePaths)).filter(({ object }) => wanted.has(object));
  const objects = new Map(entries.map(({ path, object }) => [path, object]));
  const filters = await gitFiltersOf(repo, [commit], [...objects.keys()]);
  return new Set([...filters].map(([path, filter]) => `${filter} ${objects.get(path)}`));
}

/** People may commit without the filter too. Only git-crypt's output can be distinguished from plain content. */
async function isPlainForGitCrypt(repo: TrustedRepo, { filter, object }: FilteredFile): Promise<boolean> {
  if (!isGitCrypt(filter)) return false;
  const { text } = await readHead(gitStream(repo, ['cat-file', 'blob', object]), gitCryptHeader.length);
  return text !== '' && text !== gitCryptHeader;
}

/** The filter of each path that has one, by the first of the commits whose `.gitattributes` give it one. */
async function gitFiltersOf(repo: TrustedRepo, commits: string[], paths: string[]): Promise<Map<string, string>> {
  const filters = new Map<string, string>();
  if (paths.length === 0) return filters;
  const attributesFiles = [...new Set(commits), '--', ':(glob)**/.gitattributes'];
  const search = ['grep', '--text', '-hoE', 'filter=[^[:space:]]+', ...attributesFiles];
  const named = await git(repo, search, { allowsExitCode1: true });
  // Most repositories name no filter, so no index need be built.
  if (!named) return filters;

  const call = nulSeparatedInput(paths);
  for (const commit of new Set(commits)) {
    const fields = await withIndexOf(repo, commit, (indexed) =>
      gitFields(indexed, ['check-attr', '--cached', '-z', '--stdin', 'filter'], call),
    );
    for (const [index, path] of paths.entries()) {
      // Each result has three fields: the path, the attribute and its value.
      const filter = fields[3 * index + 2];
      if (filter && !valuesOfNoFilter.includes(filter) && !filters.has(path)) filters.set(path, filter);
    }
  }
  return filters;
}
