import { storyTrailerToken } from '../schemas/runner/commit-style.ts';
import type { Change } from '../schemas/runner/target.ts';
import type { Repository } from './git.ts';
import { revList } from './git-history.ts';

const trailerFormat = `%(trailers:key=${storyTrailerToken},separator=%x20)`;
/** A rebase and an amend keep all of a commit's signature, and give it a new id and a new time of commit. */
const format = `--format=%H %ct %at %ae %s ${trailerFormat}`;

/** The target's commit that people made from a change by a squash, a rebase or an amend, whatever its files are. */
export async function rewrittenCopyOf(repository: Repository, { base, commit }: Change, tip: string) {
  const commitsUpTo = async (last: string) =>
    (await revList(repository, '--no-merges', '--no-commit-header', format, `${base}..${last}`)).map((line) => {
      const [id = '', time, ...signature] = line.split(' ');
      return { id, time: Number(time), signature: signature.join(' ') };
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
  return squash ?? (copies.every(Boolean) ? copies[0] : await quotingSquashOf(repository, { base, commit }, tip));
}

/** GitHub's squash quotes each commit's message. The story's trailer tells which work it holds only if just one commit has it. */
async function quotingSquashOf(repository: Repository, { base, commit }: Change, tip: string) {
  const withTrailer = ['--no-merges', '--no-commit-header', `--grep=^${storyTrailerToken}: `];
  const own = await revList(repository, ...withTrailer, `--format=%ct ${trailerFormat}`, `${base}..${commit}`);
  const [, time, trailer] = (own.length === 1 && own[0]?.match(/^(\d+) (.+)/)) || [];
  if (!trailer) return undefined;
  const quoting = ['--no-merges', '--fixed-strings', `--grep=${trailer}`, `--since-as-filter=@${time}`];
  return (await revList(repository, ...quoting, `${base}..${tip}`)).at(-1);
}
