import type { AttemptReceipt, Receipt } from '../schemas/api/receipt.ts';
import { limits } from '../schemas/limits.ts';
import { defaultEvaluators } from '../schemas/runner/role-kind.ts';
import { costText } from './cost.ts';
import { count, formatBytes, shortCommit } from './format.ts';
import { criteriaBasisText, isDismissedDespiteProof } from './proofs.ts';
import { workingTreeText } from './working-tree.ts';

/** One sentence at the top of a receipt. It begins with `lead`, which is emphasized. */
export interface ReceiptFact {
  lead: string;
  text: string;
  /** Whether it is a reason to trust the headline less. */
  isCaveat: boolean;
}

/** Makes a name or an id, and a person's words, safe where the text is shown. */
export interface Quoting {
  code(name: string): string;
  words(text: string): string;
}

const fact = (lead: string, text: string): ReceiptFact => ({ lead, text, isCaveat: false });
const caveat = (lead: string, text: string): ReceiptFact => ({ lead, text, isCaveat: true });

/** The root's last approved attempt or, if nothing is approved, its last rejected one. */
export const ownAttemptOf = ({ attempts }: Receipt): AttemptReceipt | undefined =>
  attempts.findLast(({ depth, state }) => depth === 0 && state === 'COMPLETED') ??
  attempts.findLast(({ depth, decision }) => depth === 0 && decision);

/** An update has no review of its own, and carries over that of an earlier attempt. */
const reviewedAttemptOf = (receipt: Receipt): AttemptReceipt | undefined =>
  receipt.attempts.findLast(
    ({ depth, state, decision }) => depth === 0 && state === 'COMPLETED' && decision?.by !== 'gate',
  ) ?? ownAttemptOf(receipt);

export const rejectionOf = ({ rejections }: Receipt, { taskId }: AttemptReceipt) =>
  rejections.find((rejection) => rejection.taskId === taskId);

/** How many of an attempt's checks and proofs passed only on a retry. */
export const flakyCountOf = ({ gate }: AttemptReceipt): number =>
  [...(gate?.checks ?? []), ...(gate?.proofs ?? [])].filter(({ outcome }) => outcome === 'flaky').length;

/** Such as "rejected by the arbiter". */
export function attemptOutcome({ decision, state }: AttemptReceipt, { words }: Quoting): string {
  if (!decision) return state === 'CANCELLED' ? 'cancelled' : `not decided, ${state}`;
  if (!decision.verified) return 'approved with no verdict';
  if (decision.approved && decision.by === 'gate') return 'approved as a clean update of approved work';
  const decider = { arbitration: 'the arbiter', gate: 'the gate', person: words(decision.person ?? 'a person') };
  return `${decision.approved ? 'approved' : 'rejected'} by ${decider[decision.by]}`;
}

/** The facts that the Markdown receipt and the dashboard both show under the headline. */
export function receiptFacts(receipt: Receipt, quoting: Quoting): ReceiptFact[] {
  const { storyId, commit, base, workingTree, reusedReview, delivery, attempts, waivers, runs } = receipt;
  const { code } = quoting;
  const own = ownAttemptOf(receipt);
  const facts = [
    fact(
      'Commit:',
      commit
        ? `${code(commit)} on ${code(shortCommit(base))}. This receipt covers no later commit.`
        : 'none is approved.',
    ),
    workingTree && fact('Working tree:', workingTreeText(workingTree, code)),
    reusedReview && fact('Reused:', `attempt 1 has the verdicts of story ${code(reusedReview)}.`),
    own && fact('Verdict:', `attempt ${own.attempt} was ${attemptOutcome(own, quoting)}.`),
    delivery &&
      delivery.commit !== commit &&
      caveat('Not delivered yet:', `the last delivery was ${code(delivery.commit)}.`),
    ...branchFacts(receipt, quoting),
    waivers.length > 0 ? caveat('Waivers:', `${waivers.length}.`) : fact('Waivers:', 'none.'),
    ...reviewFacts(receipt, quoting),
    fact(
      'Story:',
      `${code(storyId)}, ${count(attempts.length, 'attempt')}, ${count(runs, 'run')}, ${costText(receipt)}.`,
    ),
  ];
  return facts.flatMap((each) => each || []);
}

/** What happened to a story's branch after the delivery (rule 36). */
function branchFacts({ target = 'its target', after = [], branchChanges, landed }: Receipt, { code }: Quoting) {
  const added = branchChanges?.addedCommits.map((commit) => code(shortCommit(commit))) ?? [];
  const unlanded = after.filter(({ state, droppedBy }) => state !== 'landed' && !droppedBy).map(({ id }) => code(id));
  const verified = landed?.isVerifiedTree ? ', which has exactly the verified files.' : '.';
  const files = landed?.isLost ? ', which has since lost that commit.' : verified;
  return [
    unlanded.length > 0 &&
      !landed &&
      caveat(
        'Comes after',
        `${unlanded.join(', ')}, whose work is in this branch too and has its own receipt. Land that first.`,
      ),
    branchChanges?.isRewritten && caveat('The branch was rewritten,', 'and no longer holds the verified commit.'),
    added.length > 0 && caveat('Added to the branch, and not verified:', `${added.join(', ')}.`),
    landed &&
      fact(
        landed.isByHand ? 'Merged by hand:' : 'Landed:',
        `${code(landed.commit)} on ${code(landed.branch ?? target)}${files}`,
      ),
    landed?.isVerifiedTree === false && caveat('Its files are not the verified ones,', 'and no gate has run on them.'),
  ];
}

/** How far the reviews of the approved work, at every depth, can be relied on. */
function reviewFacts(receipt: Receipt, quoting: Quoting) {
  const { commit, attempts, notes = [] } = receipt;
  const reviewed = reviewedAttemptOf(receipt);
  const approved = attempts.filter(({ state }) => state === 'COMPLETED');
  const unreviewed = notes.filter(({ wasReviewed }) => !wasReviewed).length;
  const bases = criteriaBasisText(ownAttemptOf(receipt)?.criteria ?? []);
  const disputed = [...(reviewed ? [reviewed] : []), ...approved.filter(({ depth }) => depth > 0)]
    .flatMap(({ findings }) => findings)
    .filter(isDismissedDespiteProof).length;
  const flakes = approved.reduce((sum, attempt) => sum + flakyCountOf(attempt), 0);
  const changedByPeople = approved.flatMap(({ gate }) => gate?.protectedByPeople ?? []);
  const cuts = approved.flatMap(({ cutDiffBytes }) => cutDiffBytes || []);
  return [
    commit && unreviewed > 0 && caveat('Not reviewed against:', `${count(unreviewed, 'note')}.`),
    reviewed && smallerPanelFact(reviewed),
    reviewed && unusedEvaluatorsFact(receipt, quoting),
    reviewed && changedChecksFact(reviewed, quoting),
    caveatOfNames('Protected files that people changed on the branch:', changedByPeople, quoting),
    caveatOfNames('Protections that match no file:', ownAttemptOf(receipt)?.gate?.unmatchedProtections, quoting),
    bases && fact('Criteria:', `${bases}.`),
    disputed > 0 && caveat('Dismissed despite a failing proof:', `${count(disputed, 'finding')}.`),
    flakes > 0 && caveat('Flaky:', `${count(flakes, 'check')} passed only on a retry.`),
    cuts.length > 0 &&
      caveat(
        "Part of the diff was not in the reviewers' prompts:",
        `up to ${formatBytes(Math.max(...cuts))} was cut, in ${count(cuts.length, 'approved review')}. They could open the rest, and may not have.`,
      ),
  ];
}

function changedChecksFact({ changedChecks }: AttemptReceipt, { code }: Quoting): ReceiptFact | undefined {
  if (!changedChecks) return undefined;
  const { paths, total } = changedChecks;
  const more = total > paths.length ? ` and ${total - paths.length} more` : '';
  return fact(
    'Tests and check scripts that the work changed:',
    `${paths.map((path) => code(path)).join(', ')}${more}.`,
  );
}

/** A caveat that names the first of some paths or globs, if there are any. */
function caveatOfNames(lead: string, all: string[] | undefined, { code }: Quoting): ReceiptFact | undefined {
  const names = [...new Set(all)];
  if (names.length === 0) return undefined;
  const named = names.slice(0, limits.exemptionsNamed).map((name) => code(name));
  const more = names.length > named.length ? ' and more' : '';
  return caveat(lead, `${named.join(', ')}${more}.`);
}

function unusedEvaluatorsFact({ unusedEvaluators }: Receipt, { code }: Quoting): ReceiptFact | undefined {
  const names = unusedEvaluators?.map((name) => code(name)).join(', ');
  return names ? fact('Not on the panel:', `${names}, whose instructions in the config no reviewer got.`) : undefined;
}

function smallerPanelFact({ verdicts }: AttemptReceipt): ReceiptFact | undefined {
  const panel = verdicts.map(({ evaluator }) => evaluator);
  const absent = defaultEvaluators.filter((name) => !panel.includes(name));
  if (panel.length === 0 || absent.length === 0) return undefined;
  return fact('Smaller panel:', `reviewed for ${panel.join(', ')}, and not for ${absent.join(', ')}.`);
}
