import { joinChecks, runsAll } from '../schemas/story/policy.ts';
import type { StoryFile } from '../schemas/story/story-file.ts';
import type { Story } from './state.ts';
import { isSameData } from './terms.ts';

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
  return [
    ...(['acceptanceCriteria', 'protect', 'services'] as const).filter((list) => lacks(given[list], ofRevisions(list))),
    ...(runsAll(everRun, given.checks ?? []) ? [] : ['checks']),
    ...(lacks(given.policy?.evaluators, policy.evaluators) ? ['policy.evaluators'] : []),
  ];
}

/** The fields in which a repeated submission asks for other work than the story, as it was submitted or as it now is. */
export function otherWorkIn({ file, terms }: Story, given: StoryFile): string[] {
  const differing = (stored: StoryFile) =>
    (['spec', 'setup', 'tasks', 'base', 'from', 'after'] as const).filter(
      (field) => given[field] !== undefined && !isSameData(given[field], stored[field]),
    );
  return differing(file).length === 0
    ? []
    : differing({ ...file, spec: terms.spec, setup: terms.setup, tasks: terms.tasks });
}
