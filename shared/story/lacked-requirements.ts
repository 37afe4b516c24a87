import { resolveCheck } from '../schemas/story/policy.ts';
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
  const commands = [...repositoryTerms.checks, ...revisions.flatMap(({ checks }) => checks)].map(({ run }) => run);
  const wantedCommands = given.checks?.map((check) => resolveCheck(check).run);
  return [
    ...(['acceptanceCriteria', 'protect', 'services'] as const).filter((list) => lacks(given[list], ofRevisions(list))),
    ...(lacks(wantedCommands, commands) ? ['checks'] : []),
    ...(lacks(given.policy?.evaluators, policy.evaluators) ? ['policy.evaluators'] : []),
  ];
}
