import { git, type Repository, unlessGitFails } from './git.ts';
import { containsCommit, revList } from './git-history.ts';

interface Move {
  id: string;
  reason: string;
}

/** The commit itself after a fast-forward, or else the merge that brought it into the target. */
export async function arrivalOf(repository: Repository, commit: string, tip: string, target?: string): Promise<string> {
  const descendants = new Set(await revList(repository, '--ancestry-path', `${commit}..${tip}`));
  const line = (await firstParentLine(repository, commit, tip)).filter(({ id }) => descendants.has(id));
  const first = line.at(-1);
  if (first && (first.parents[0] !== commit || mergesAllItsParents(first))) return first.id;

  if (!target || !first) return commit;

  // People often add a commit to the work, or merge the target into it, and then fast-forward the target. The target was
  // then never at the commit.
  const moves = await movesOf(repository, target);
  const arrival = await arrivalAmong(repository, moves, commit, descendants);
  if (arrival?.id === commit) return commit;
  const formerTips = new Set(moves.map(({ id }) => id));
  const mergeOfTarget = line.find(
    ({ parents: [, merged], subject }) =>
      merged && !descendants.has(merged) && (formerTips.has(merged) || namesMergeOf(target, subject)),
  );
  return mergeOfTarget?.id ?? (arrival && !followsRemote(target, arrival.reason) ? arrival.id : commit);
}

/** Where a clone's own branch last gained a commit that it holds, unless it does not know or got it by a pull. */
export async function lastArrivalOf(repository: Repository, commit: string, tip: string, target: string) {
  const descendants = new Set(await revList(repository, '--ancestry-path', `${commit}..${tip}`));
  const arrival = await arrivalAmong(repository, await movesOf(repository, target), commit, descendants);
  return arrival && !followsRemote(target, arrival.reason) ? arrival.id : undefined;
}

/** The move since which the branch has held the commit. A later commit that was amended or reset away held it too. */
async function arrivalAmong(repository: Repository, moves: Move[], commit: string, descendants: Set<string>) {
  let arrival: Move | undefined;
  for (const move of moves) {
    if (move.id === commit || descendants.has(move.id)) arrival = move;
    else if (!(await containsCommit(repository, move.id, commit))) return arrival;
  }
  return undefined;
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

/** Where a branch has been, newest first. Only a person's own clone keeps this record. */
async function movesOf(repository: Repository, branch: string): Promise<Move[]> {
  const args = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H %gs', `refs/heads/${branch}`, '--'];
  const log = (await unlessGitFails(git(repository, args))) ?? '';
  return [...log.matchAll(/^(\w+) (.*)$/gm)].map(([, id = '', reason = '']) => ({ id, reason }));
}

/** A pull passes over commits at which the remote branch may have been, so it does not show how the work arrived. */
function followsRemote(branch: string, reason: string): boolean {
  const [command = '', ...words] = reason.split(':')[0]?.split(' ') ?? [];
  const [, pulled = branch] = words.filter((word) => !/^[-(]/.test(word));
  if (command === 'pull' || command === 'fetch') return pulled === branch;
  return new RegExp(`@\\{u|(?<!refs/heads)/${RegExp.escape(branch)}(:|$)`).test(reason);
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
