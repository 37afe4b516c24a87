import { storyTrailerToken } from '../schemas/runner/commit-style.ts';
import type { Change } from '../schemas/runner/target.ts';
import { gitFields, type Repository } from './git.ts';
import { revList } from './git-history.ts';

/** A rebase and an amend keep all of a commit's signature, and give it a new id and a new time of commit. */
const format = `--format=%H%x00%ct%x00%at %ae %s%x00%(trailers:key=${storyTrailerToken},separator=%x20)`;

interface Commit {
  id: string;
  time: number;
  signature: string;
  trailer: string;
}

/**
 * The target's commit that people made from a change by a squash, a rebase or an amend, whatever its files are. It is not
 * whole if they took the last commit without those before it, as a cherry-pick of the branch does.
 */
export async function rewrittenCopyOf(repository: Repository, { base, commit }: Change, tip: string) {
  const commitsUpTo = async (last: string) =>
    (await revList(repository, '--no-merges', '--no-commit-header', format, `${base}..${last}`)).map((line): Commit => {
      const [id = '', time, identity, trailer = ''] = line.split('\0');
      return { id, time: Number(time), signature: `${identity} ${trailer}`, trailer };
    });
  const [own, onTarget, [squash]] = await Promise.all([
    commitsUpTo(commit),
    commitsUpTo(tip),
    // Git's own message for a squash names its commits.
    revList(repository, `--grep=^commit ${commit}$`, `${base}..${tip}`),
  ]);
  const bySignature = new Map(onTarget.map((each) => [each.signature, each]));
  const copies = own.map(({ signature, time }) => {
    const copy = bySignature.get(signature);
    // An older one is a version that the work has since replaced.
    return copy && copy.time >= time ? copy.id : undefined;
  });
  const whole =
    squash ?? (copies.every(Boolean) ? copies[0] : await quotingSquashOf(repository, own, `${base}..${tip}`));
  const id = whole ?? copies[0];
  return id ? { id, isWhole: Boolean(whole) } : undefined;
}

/** GitHub's squash and an interactive rebase quote each commit's message. One with fewer trailers holds an earlier delivery. */
async function quotingSquashOf(repository: Repository, own: Commit[], range: string): Promise<string | undefined> {
  const last = own.find(({ trailer }) => trailer);
  if (!last) return undefined;
  const { trailer, time } = last;
  const filters = ['--no-merges', '--fixed-strings', `--grep=${trailer}`, `--since-as-filter=@${time}`];
  const messages = await gitFields(repository, [
    'log',
    '-z',
    '--no-show-signature',
    '--format=%H %B',
    ...filters,
    range,
    '--',
  ]);
  const needed = own.filter((each) => each.trailer === trailer).length;
  return messages.findLast((message) => message.split(trailer).length > needed)?.split(' ')[0];
}
