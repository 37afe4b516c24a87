export const holdKinds = [
  'question',
  'fix_limit',
  'no_verdict',
  'failed',
  'budget',
  'review',
  'after',
  'issue_closed',
] as const;
export type HoldKind = (typeof holdKinds)[number];
