import type { EvaluatorStats, RejectionReason, Totals } from '../schemas/api/stats.ts';
import { formatCount, formatDuration } from './format.ts';

export const rejectionReasonTexts: Record<RejectionReason, string> = {
  review: 'The arbiter rejected it',
  person: 'A person sent it back',
  ci: 'CI failed on the delivery',
  check: 'A check failed',
  proof: 'A proof failed',
  setup: 'Setup failed',
  no_change: 'It changed nothing',
  conflict: 'It had a conflict',
  secret: 'It held a secret',
  protected: 'It changed a protected file',
  undeliverable: 'It could not be delivered',
  unportable: 'It had a path that would not work elsewhere',
};

export const outcomesText = ({ stories, open, done, landed, cancelled }: Totals): string =>
  `${formatCount(stories)}: ${formatCount(open)} open, ${formatCount(done)} done (${formatCount(landed)} landed), ${formatCount(cancelled)} cancelled`;

export const firstTimeText = ({ approvedFirstTime: approved, judged }: Totals): string =>
  judged === 0 ? '-' : `${Math.round((100 * approved) / judged)}% (${formatCount(approved)} of ${formatCount(judged)})`;

export const timeToApprovalText = ({ medianMsToApproval }: Totals): string =>
  medianMsToApproval === null ? '-' : formatDuration(medianMsToApproval);

/** A range, if some findings are from a version that did not record duplicates. */
export const upheldAloneText = ({ upheldAlone, maybeAlone }: EvaluatorStats): string =>
  formatCount(upheldAlone) + (maybeAlone > 0 ? ` to ${formatCount(upheldAlone + maybeAlone)}` : '');

/** Says which stories `lessons` left out. */
export const countedSinceText = (time: string): string =>
  `Only the stories submitted since ${time.slice(0, 10)} ${time.slice(11, 16)} UTC are counted. "tribunal show" has the lessons of an older one.`;
