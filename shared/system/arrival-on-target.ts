import { git, type Repository, unlessGitFails } from './git.ts';
import { revList } from './git-history.ts';

/** The commit itself after a fast-forward, or else the merge that brought it into the target. */
export async function arrivalOf(repository: Repository, commit: string, tip: string, target?: string): Promise<string> {
  const descendants = new Set(await revList(repository, '--ancestry-path', `${commit}..${tip}`));
  const line = (await firstParentLine(repository, commit, tip)).filter(({ id }) => descendants.has(id));
  const first = line.at(-1);
  if (first && (first.parents[0] !== commit || mergesAllItsParents(first))) return first.id;

  // People often merge the target into the work, and then fast-forward the target. It was then never at the commit.
  const merges = line.filter(({ parents: [, merged] }) => merged && !descendants.has(merged));
  if (!target || merges.length === 0) return commit;
  const formerTips = await tipsSince(repository, target, commit);
  const mergeOfTarget = merges.find(
    ({ parents: [, merged = ''], subject }) => formerTips.has(merged) || namesMergeOf(target, subject),
  );
  return mergeOfTarget?.id ?? commit;
}

/** Newest first. */
async function firstParentLine(repository: Repository, commit: string, tip: string) {
  const format = ['--no-commit-header', '--format=%H %P%x00%s'];
  return (await revList(repository, '--first-parent', ...format, `${commit}..${tip}`)).map((line) => {
    const [ids = '', subject = ''] = line.split('\0');
    const [id = '', ...parents] = ids.split(' ');
    return { id, parents, subject };
  });
}

/** Where a branch has been since it was last at the commit, if ever. Only a person's own clone keeps this record. */
async function tipsSince(repository: Repository, branch: string, commit: string): Promise<Set<string>> {
  const log = await unlessGitFails(git(repository, ['rev-list', '--walk-reflogs', `refs/heads/${branch}`, '--']));
  return new Set(log?.split(commit)[0]?.split('\n'));
}

/** Whether this is the subject that git and GitHub give to a merge of the branch into another. */
function namesMergeOf(branch: string, subject: string): boolean {
  const [, merged, into] = subject.match(/^Merge (?:remote-tracking )?branch '(\S+)'(?: of \S+)? into (\S+)$/) ?? [];
  return into !== branch && `/${merged}`.endsWith(`/${branch}`);
}

/** When one command merges several branches, git leaves out a tip that the first of them holds, and names them all. */
const mergesAllItsParents = ({ parents, subject }: { parents: string[]; subject: string }): boolean =>
  /^Merge (remote-tracking )?branches /.test(subject) &&
  subject.split(' into ')[0]?.match(/'\S+'/g)?.length === parents.length;
