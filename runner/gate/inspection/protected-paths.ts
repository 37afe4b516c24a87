import { limits } from '../../../shared/schemas/limits.ts';
import type { GateSpec } from '../../../shared/schemas/runner/run-spec.ts';
import type { Repository } from '../../../shared/system/git.ts';
import { unmatchedGlobs } from '../../../shared/system/globs.ts';
import { changesIn, type DiffRange, type FileChange } from '../../git/changes.ts';
import type { Candidate, Inspection } from '../candidate.ts';
import { linkedNamesIn } from './linked-names.ts';
import {
  type GlobOf,
  globsApplied,
  isAlwaysProtected,
  isProtected,
  ownGlobsOf,
  repositoryGlobsOf,
} from './protections.ts';

/** The first of a file's names that is protected. A lift of its own path, which comes first, holds for all of them. */
const protectedName = (globOf: GlobOf, names: string[]) =>
  globOf(names[0] ?? '')?.startsWith('!') ? undefined : names.find((name) => isProtected(globOf, name));

/** Whether a change to the path needs a waiver. That of a CI file does, even if the repository's config lifts its protection. */
const needsWaiver = (repositoryGlobOf: GlobOf, path: string) =>
  isAlwaysProtected(path) || isProtected(repositoryGlobOf, path);

/** Finds changes to protected paths, and those that a "!" glob exempts. `changes` are counted from the base. */
export async function inspectProtected(
  repository: Repository,
  { baseFiles, commit, byPeople }: Candidate,
  changes: FileChange[],
  gateSpec: GateSpec,
): Promise<Inspection> {
  const [globOf, repositoryGlobOf] = [globsApplied(gateSpec), globsApplied(gateSpec, [])];
  const { faults, exemptions }: Inspection = { faults: [], exemptions: [] };
  const sinceBase = changesByPath(changes);
  const byWork = byPeople ? await changedIn(repository, [byPeople.onBase, commit]) : sinceBase;
  for (const [path, status] of sinceBase) if (byPeople?.delivered.has(path)) byWork.set(path, status);
  const namesOf = await linkedNamesIn(repository, baseFiles);
  for (const [path, status] of byWork) {
    const names = namesOf(path);
    const name = protectedName(globOf, names);
    const lifted = names.find((each) => needsWaiver(repositoryGlobOf, each));
    if (name) {
      const through = name === path ? '' : ` (a symbolic link makes it ${name})`;
      const message = `${path} is protected${through}, but was ${status}. Undo that. If the change is needed, a person can lift the protection with "tribunal edit", by adding ${JSON.stringify(`!${path}`)} to the story's protect list.`;
      faults.push({ kind: 'protected', message });
    } else if (lifted) {
      const glob = globOf(path) ?? globOf(lifted) ?? `!${repositoryGlobOf(lifted)}`;
      exemptions.push({ kind: 'protection', path, glob });
    }
  }
  return { faults, exemptions };
}

/** The protected paths that differ from the base because people changed them on the delivered branch. They are no fault. */
export async function protectedByPeople(
  repository: Repository,
  { base, baseFiles, commit, byPeople }: Candidate,
  gateSpec: GateSpec,
): Promise<string[]> {
  if (!byPeople) return [];
  const globOf = globsApplied(gateSpec);
  const [namesOf, changed, sinceBase] = await Promise.all([
    linkedNamesIn(repository, baseFiles),
    changedIn(repository, [base, byPeople.onBase]),
    changedIn(repository, [base, commit]),
  ]);
  return [...changed.keys()]
    .filter((path) => sinceBase.has(path) && !byPeople.delivered.has(path) && protectedName(globOf, namesOf(path)))
    .slice(0, limits.exemptionsNamed + 1);
}

/** The protections that cover no file of the base, and so may be mistyped. They are no fault. */
export function unmatchedProtections({ baseFiles }: Candidate, gateSpec: GateSpec): string[] {
  const paths = baseFiles.map(({ path }) => path);
  const ofRepository = repositoryGlobsOf(gateSpec);
  const own = ownGlobsOf(gateSpec).filter((glob) => !ofRepository.includes(glob));
  return unmatchedGlobs(paths, own, ofRepository)
    .map(({ glob }) => glob)
    .slice(0, limits.exemptionsNamed + 1);
}

const changedIn = async (repository: Repository, span: DiffRange) => changesByPath(await changesIn(repository, span));

/** A rename is listed under both of its paths. */
const changesByPath = (changes: FileChange[]) =>
  new Map(changes.flatMap(({ path, from = path, status }) => [[from, status] as const, [path, status] as const]));
