import { storyTrailerToken } from '../schemas/runner/commit-style.ts';
import type { Change } from '../schemas/runner/target.ts';
import { gitFields, type Repository } from './git.ts';
import { changedPaths } from './git-history.ts';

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
  /** The name and the address, of which GitHub may replace one. */
  author: Set<string>;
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
  const whole =
    // Git's own message for a squash names its commits.
    onTarget.find(({ message }) => message.includes(`\ncommit ${change.commit}\n`)) ??
    (copies.every(Boolean) ? copies[0] : await quotingSquashAmong(repository, onTarget, own, change));
  const copy =
    whole ?? copies[0] ?? onTarget.find(({ message }) => own[0]?.trailer && message.includes(own[0].trailer));
  return copy && { id: copy.id, isWhole: copy === whole };
}

/** GitHub's squash and an interactive rebase quote each commit's message. */
async function quotingSquashAmong(repository: Repository, onTarget: Commit[], own: Commit[], change: Change) {
  const [last] = own;
  const squash = last && onTarget.findLast((each) => each.time >= last.time && quotesAll(each, own, last));
  if (!squash || last.trailer) return squash;
  // With no trailer, other work may have the same subjects by chance.
  const [byChange, bySquash] = await Promise.all([
    changedPaths(repository, change.base, change.commit),
    changedPaths(repository, `${squash.id}^`, squash.id),
  ]);
  const isSameAuthor = own.some(({ author }) => !author.isDisjointFrom(squash.author));
  return isSameAuthor && !new Set(byChange).isDisjointFrom(new Set(bySquash)) ? squash : undefined;
}

/** A story's commits may share a subject, and a squash that has it, or the trailer, fewer times holds an earlier delivery. */
function quotesAll({ subject, message }: Commit, own: Commit[], last: Commit): boolean {
  const tagged = last.trailer ? own.filter(({ trailer }) => trailer === last.trailer).length : 0;
  if (tagged > 0 && message.split(last.trailer).length <= tagged) return false;
  if (own.length === 1) return Boolean(last.trailer) || subject.startsWith(`${last.subject} (#`);
  const quoted = Map.groupBy(message.split('\n'), (line) => line.trim().replace(/^\* /, ''));
  return [...Map.groupBy(own, (each) => each.subject)].every(
    ([line, { length }]) => (quoted.get(line)?.length ?? 0) >= length,
  );
}

/** Newest first, and without merges. */
async function commitsBetween(repository: Repository, base: string, tip: string): Promise<Commit[]> {
  const format = `--format=%H%n%ct%n%at%n%an%n%ae%n%s%n%(trailers:key=${storyTrailerToken},separator=%x20)%n%B`;
  const args = ['log', '-z', '--no-merges', '--no-show-signature', format, `${base}..${tip}`, '--'];
  return (await gitFields(repository, args)).map((entry) => {
    const [id = '', time, date, name = '', email = '', subject = '', trailer = '', ...lines] = entry.split('\n');
    const signature = `${date} ${email} ${subject} ${trailer}`;
    return {
      id,
      time: Number(time),
      signature,
      author: new Set([name, email]),
      subject,
      trailer,
      message: lines.join('\n'),
    };
  });
}
