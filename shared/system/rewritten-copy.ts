import { storyTrailerToken } from '../schemas/runner/commit-style.ts';
import type { Change } from '../schemas/runner/target.ts';
import { gitFields, type Repository } from './git.ts';

/** A commit of the target that people made from a change. It is not whole if they took only some of its commits. */
export interface Copy {
  id: string;
  isWhole: boolean;
}

interface Commit {
  id: string;
  time: number;
  /** A rebase and an amend keep all of this, and give a commit a new id and a new time. */
  signature: string;
  subject: string;
  trailer: string;
  message: string;
}

/** Finds a squash, a rebase or an amend of a change on the target by its commits' messages, whatever its files are. */
export async function rewrittenCopyOf(repository: Repository, change: Change, tip: string): Promise<Copy | undefined> {
  const [own, onTarget] = await Promise.all([
    commitsBetween(repository, change.base, change.commit),
    commitsBetween(repository, change.base, tip),
  ]);
  const bySignature = new Map(onTarget.map((each) => [each.signature, each]));
  const copies = own.map(({ signature, time }) => {
    const copy = bySignature.get(signature);
    // An older one is a version that the work has since replaced.
    return copy && copy.time >= time ? copy : undefined;
  });
  const trailer = own.find((each) => each.trailer)?.trailer;
  const whole =
    // Git's own message for a squash names its commits.
    onTarget.find(({ message }) => message.includes(`\ncommit ${change.commit}\n`)) ??
    (copies.every(Boolean) ? copies[0] : onTarget.findLast((each) => quotesAll(each, own, trailer)));
  const copy = whole ?? copies[0] ?? onTarget.find(({ message }) => trailer && message.includes(trailer));
  return copy && { id: copy.id, isWhole: copy === whole };
}

/** GitHub's squash and an interactive rebase quote each commit's message. One with fewer trailers holds an earlier delivery. */
function quotesAll({ time, subject, message }: Commit, own: Commit[], trailer: string | undefined): boolean {
  if ((own[0]?.time ?? 0) > time) return false;
  const quoted = trailer ? message.split(trailer).length - 1 : 0;
  if (trailer) return quoted > 0 && quoted >= own.filter((each) => each.trailer === trailer).length;
  if (own.length === 1) return subject.startsWith(`${own[0]?.subject} (#`);
  const lines = new Set(message.split(/\r?\n/));
  return own.every((each) => lines.has(`* ${each.subject}`));
}

/** Newest first, and without merges. */
async function commitsBetween(repository: Repository, base: string, tip: string): Promise<Commit[]> {
  const format = `--format=%H%n%ct%n%at %ae%n%s%n%(trailers:key=${storyTrailerToken},separator=%x20)%n%B`;
  const args = ['log', '-z', '--no-merges', '--no-show-signature', format, `${base}..${tip}`, '--'];
  return (await gitFields(repository, args)).map((entry) => {
    const [id = '', time, author, subject = '', trailer = '', ...lines] = entry.split('\n');
    const signature = `${author} ${subject} ${trailer}`;
    return { id, time: Number(time), signature, subject, trailer, message: lines.join('\n') };
  });
}
