import type { Waiver } from '../../schemas/api/views.ts';
import { isNegatedGlob } from '../../schemas/config/config.ts';
import { shortCommit } from '../../text/format.ts';
import { withdrawnWorkIn } from '../after/withdrawn-work.ts';
import { intendedBranchOf, rootAttempt } from '../lookup.ts';
import type { Attempt, Story } from '../state.ts';
import { checksOf, isSameData, termsOf } from '../terms.ts';

type MergeWaiver = Pick<Waiver, 'kind' | 'message'>;

/** The ways in which what reached the target differs from what was verified (rule 36). */
export const waiversOfMerge = (story: Story, attempt: Attempt): MergeWaiver[] => [
  ...waiversOfEarlyMerge(story, attempt),
  ...waiversOfUntestedMerge(story, attempt),
  ...waiversOfPartialCopy(story, attempt),
  ...waiversOfWithdrawnEarlierWork(story, attempt),
];

/** An edit during an update may ask more of the gate. A merge by hand then ends the story at a commit from before that. */
function waiversOfEarlyMerge(story: Story, attempt: Attempt): MergeWaiver[] {
  if (!story.landed || attempt !== story.delivered?.attempt || attempt === rootAttempt(story)) return [];
  const waiver = (kind: Waiver['kind'], what: string): MergeWaiver => {
    const message = `The work was merged by hand before a gate had applied ${what}`;
    return { kind, message };
  };
  const known = [...checksOf(story, attempt), ...(attempt.gate?.checks ?? [])].map(({ run }) => run);
  const { setup, services } = termsOf(story, attempt);
  const isPreparedAlike = isSameData([setup, services], [story.terms.setup, story.terms.services]);
  return [
    ...(isPreparedAlike ? [] : [waiver('check', 'the edited setup or services.')]),
    ...checksOf(story, attempt, story.terms)
      .filter(({ run }) => !known.includes(run))
      .map(({ run }) => waiver('check', `the added check: ${run}`)),
    ...story.terms.protect
      .filter((glob) => !isNegatedGlob(glob) && !termsOf(story, attempt).protect.includes(glob))
      .map((glob) => waiver('protection', `the added protection of ${glob}.`)),
  ];
}

/** What reached the target was never tested if a person or the git host merged other files with the verified ones. */
function waiversOfUntestedMerge({ landed, delivered, source }: Story, attempt: Attempt): MergeWaiver[] {
  if (!landed || attempt !== delivered?.attempt) return [];
  const lost = `${source.baseBranch} no longer has ${shortCommit(landed.commit)}, at which the work landed. No gate has tested what took its place.`;
  if (landed.isLost) return [{ kind: 'merge', message: lost }];
  if (landed.isVerifiedTree) return [];
  const how = landed.isByHand ? 'by hand' : 'by the git host';
  const message = `The work was merged ${how} into ${landed.branch ?? source.baseBranch} at ${shortCommit(landed.commit)}, whose files are not the ones that passed the gate.`;
  return [{ kind: 'merge', message }];
}

/** While the story is open, landing it still brings the rest. */
function waiversOfPartialCopy(story: Story, attempt: Attempt): MergeWaiver[] {
  const { status, landed, targetSeen } = story;
  if (status !== 'DONE' || landed || !targetSeen?.partialCopy || targetSeen.commit !== attempt.work?.commit) return [];
  const message = `${shortCommit(targetSeen.partialCopy)} on ${intendedBranchOf(story)} has only part of this story's commits, and not the work that was accepted.`;
  return [{ kind: 'merge', message }];
}

/** A merge by hand brings along the work that the story started from. One that was only sent back may yet land first. */
function waiversOfWithdrawnEarlierWork(story: Story, attempt: Attempt): MergeWaiver[] {
  const isMergedAsItIs = story.landed?.isVerifiedTree && attempt === story.delivered?.attempt;
  return withdrawnWorkIn(story, attempt).flatMap(({ id, name, isCancelled }): MergeWaiver[] => {
    const work = `the work of "${name}" (${id})`;
    if (isCancelled) return [{ kind: 'cancelled', message: `The commit also holds ${work}, which was cancelled.` }];
    const message = `The merge into ${story.source.baseBranch} also brought ${work}, which was sent back.`;
    return isMergedAsItIs ? [{ kind: 'merge', message }] : [];
  });
}
