import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../shared/client/client.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { resolveCheck } from '../../shared/schemas/story/policy.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import type { ChosenConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { submissionOf } from './story-config.ts';
import { termsLackedBy } from './unapplied-config.ts';

/**
 * Refuses a draft that asks for more than the story with its key, whose result would pass for the draft's. The draft
 * may repeat that story as it was submitted, or as it has been edited since.
 */
export async function assertRepeats(
  client: Client,
  draft: StoryFile,
  story: StoryView,
  { chosen, flags }: { chosen: ChosenConfig; flags: Flags },
): Promise<void> {
  const { submitted } = await submissionOf(client, story.id);
  const { spec, acceptanceCriteria, checks, ownChecks, protect, setup, services, plannedTasks, policy } = story;
  const original = { ...submitted, policy };
  const terms = { spec, acceptanceCriteria, protect, services, setup: setup ?? undefined, tasks: plannedTasks };
  const unmet = unmetFields(draft, { ...original, ...terms, checks: [...checks, ...ownChecks] });
  const differing = unmetFields(draft, original).length === 0 ? [] : unmet;
  if (flags.config) {
    const { editable, evaluators } = await termsLackedBy(client, story, chosen.config);
    if (editable.length > 0) differing.push('the checks, criteria or protections of --config');
    if (evaluators.length > 0) differing.push('the evaluators of --config');
  }
  if (differing.length === 0) return;
  throw new Refusal(
    'conflict',
    `The key "${story.key}" is story ${story.id}, which differs in: ${differing.join(', ')}. Choose another key, or change that story: ${nextCommand(flags, 'edit', `${story.id} FILE`)}`,
  );
}

/** The stored story's lists may be longer than the draft's, since the configs add to them. */
function unmetFields(draft: StoryFile, stored: StoryFile): string[] {
  const lacks = (wanted: unknown[] = [], present: unknown[] = []) =>
    wanted.some((item) => !present.some((other) => isDeepStrictEqual(item, other)));
  const commandsOf = ({ checks }: StoryFile) => checks?.map((check) => resolveCheck(check).run);
  return [
    ...(['spec', 'setup', 'tasks', 'base', 'from', 'after'] as const).filter(
      (field) => draft[field] !== undefined && !isDeepStrictEqual(draft[field], stored[field]),
    ),
    ...(['acceptanceCriteria', 'protect', 'services'] as const).filter((list) => lacks(draft[list], stored[list])),
    ...(lacks(commandsOf(draft), commandsOf(stored)) ? ['checks'] : []),
    ...(lacks(draft.policy?.evaluators, stored.policy?.evaluators) ? ['policy.evaluators'] : []),
  ];
}
