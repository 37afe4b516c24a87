import { joinChecks, runsAll } from '../schemas/story/policy.ts';
import type { StoryFile } from '../schemas/story/story-file.ts';
import { ownTermsIn } from './planned-subtasks.ts';
import type { Position, Story } from './state.ts';
import { isSameData } from './terms.ts';

const requirementsIn = ({ checks = [], acceptanceCriteria = [], evaluators = [] }: Position['own']): unknown[] => [
  ...checks.map(({ run }) => ({ run })),
  ...acceptanceCriteria.map((criterion) => ({ criterion })),
  ...evaluators.map((evaluator) => ({ evaluator })),
];

/**
 * The fields in which a repeated submission asks for something that the story has never had. The story's lists may be
 * longer, since the configs add to them, and what an edit took from them is a waiver.
 */
export function lackedRequirements({ revisions, repositoryTerms, policy }: Story, given: StoryFile): string[] {
  const lacks = (wanted: unknown[] = [], present: unknown[]) =>
    wanted.some((item) => !present.some((other) => isSameData(item, other)));
  const ofRevisions = (list: 'acceptanceCriteria' | 'protect' | 'services') =>
    revisions.flatMap<unknown>((terms) => terms[list] ?? []);
  const everRun = joinChecks([repositoryTerms.checks, ...revisions.map(({ checks }) => checks)]);
  const ofWholeWork = [{ checks: repositoryTerms.checks, evaluators: policy.evaluators }, ...revisions];
  const ofAnyTask = [...ofWholeWork, ...revisions.flatMap(({ tasks }) => ownTermsIn(tasks))].flatMap(requirementsIn);
  return [
    ...(['acceptanceCriteria', 'protect', 'services'] as const).filter((list) => lacks(given[list], ofRevisions(list))),
    ...(runsAll(everRun, given.checks ?? []) ? [] : ['checks']),
    ...(lacks(given.policy?.evaluators, policy.evaluators) ? ['policy.evaluators'] : []),
    ...(lacks(ownTermsIn(given.tasks).flatMap(requirementsIn), ofAnyTask) ? ['tasks'] : []),
  ];
}
