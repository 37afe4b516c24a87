import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../shared/client/client.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import type { ChosenConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { submissionOf } from './story-config.ts';
import { termsLackedBy } from './unapplied-config.ts';

/**
 * Refuses a draft for other work than the story with its key, whose result would pass for the draft's. The draft may
 * repeat that story as it was submitted, or as it has been edited since. The engine refuses stricter terms in the draft.
 */
export async function assertRepeats(
  client: Client,
  draft: StoryFile,
  story: StoryView,
  { chosen, flags }: { chosen: ChosenConfig; flags: Flags },
): Promise<void> {
  const submission = await submissionOf(client, story.id);
  const { submitted } = submission;
  const edited = { ...submitted, spec: story.spec, setup: story.setup ?? undefined, tasks: story.plannedTasks };
  const differing = differingFields(draft, submitted).length === 0 ? [] : differingFields(draft, edited);
  // A config that is merely found may have changed for other stories, so it counts only while this one waits to be accepted.
  if (flags.config || story.awaitsAcceptance) {
    const { editable, evaluators } = termsLackedBy(story, submission, chosen.config);
    const config = flags.config ? '--config' : 'the config';
    if (editable.length > 0) differing.push(`the checks, criteria or protections of ${config}`);
    if (evaluators.length > 0) differing.push(`the evaluators of ${config}`);
  }
  if (differing.length === 0) return;
  throw new Refusal(
    'conflict',
    `The key "${story.key}" is story ${story.id}, which differs in: ${differing.join(', ')}. Choose another key, or change that story: ${nextCommand(flags, 'edit', `${story.id} FILE`)}`,
  );
}

const differingFields = (draft: StoryFile, stored: StoryFile): string[] =>
  (['spec', 'setup', 'tasks', 'base', 'from', 'after'] as const).filter(
    (field) => draft[field] !== undefined && !isDeepStrictEqual(draft[field], stored[field]),
  );
