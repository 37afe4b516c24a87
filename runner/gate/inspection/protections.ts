import { basename } from 'node:path';
import { isConfigFileName } from '../../../shared/schemas/config/file-name.ts';
import type { GateSpec } from '../../../shared/schemas/runner/run-spec.ts';
import { globMatcher, lastMatchingProtection } from '../../../shared/system/globs.ts';

/** A CI service runs these with the repository's secrets as soon as the branch is pushed. */
const ciFiles = [
  '.github/workflows/**',
  '.github/actions/**',
  '.gitea/workflows/**',
  '.forgejo/workflows/**',
  '.gitlab-ci.yml',
  '.circleci/**',
  '.buildkite/**',
  '.woodpecker/**',
  '.woodpecker.yml',
  '.drone.yml',
  '.travis.yml',
  'azure-pipelines.yml',
  'bitbucket-pipelines.yml',
  'Jenkinsfile',
];

const isCiFile = globMatcher(ciFiles);
/** A config counts at any depth, since a command that is run in a folder reads the one that is there. */
export const isAlwaysProtected = (path: string) => isCiFile(path) || isConfigFileName(basename(path));

/** Gives the glob that decides whether a path is protected. */
export type GlobOf = (path: string) => string | undefined;

export function isProtected(globOf: GlobOf, path: string): boolean {
  const glob = globOf(path);
  return glob === undefined ? isAlwaysProtected(path) : !glob.startsWith('!');
}

/**
 * Applies the repository's globs and then `own`, the story's. What a later config has come to protect is protected too,
 * and what it has stopped protecting stays so.
 */
export function globsApplied(gateSpec: GateSpec, own = ownGlobsOf(gateSpec)): GlobOf {
  const { repositoryProtect, laterProtect = [] } = gateSpec;
  const asSubmitted = lastMatchingProtection([...repositoryProtect, ...own]);
  const changes = laterProtect.map(({ before, after }) => ({
    before: lastMatchingProtection(before),
    after: lastMatchingProtection(after),
    withOwn: lastMatchingProtection([...after, ...own]),
  }));
  return (path) => {
    const gain = changes.find(({ before, after }) => isProtected(after, path) && !isProtected(before, path));
    return gain ? gain.withOwn(path) : asSubmitted(path);
  };
}

export const ownGlobsOf = ({ protect, repositoryProtect }: GateSpec): string[] =>
  protect.slice(repositoryProtect.length);

/** The repository's globs as one list for people and agents to read. Those of later configs come last, and lift nothing. */
export const repositoryGlobsOf = ({ repositoryProtect, laterProtect = [] }: GateSpec): string[] =>
  laterProtect.reduce((globs, { after }) => {
    const wasProtected = globMatcher(globs);
    const later = after.filter((glob) => !glob.startsWith('!') || !wasProtected(glob.slice(1)));
    return [...globs.filter((glob) => !later.includes(glob)), ...later];
  }, repositoryProtect);
