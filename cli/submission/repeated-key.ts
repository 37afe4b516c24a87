import type { Client } from '../../shared/client/client.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import type { ChosenConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { submissionOf } from './story-config.ts';
import { termsLackedBy } from './unapplied-config.ts';

/** Refuses to repeat a story that lacks what the config asks for. The engine refuses a draft that differs from it. */
export async function assertRepeats(
  client: Client,
  story: StoryView,
  { chosen, flags }: { chosen: ChosenConfig; flags: Flags },
): Promise<void> {
  // A config that is merely found may have changed for other stories, so it counts only while this one waits to be accepted.
  if (!flags.config && !story.awaitsAcceptance) return;
  const { editable, evaluators } = termsLackedBy(story, await submissionOf(client, story.id), chosen.config);
  const config = flags.config ? '--config' : 'the config';
  const differing = [
    ...(editable.length > 0 ? [`the checks, criteria or protections of ${config}`] : []),
    ...(evaluators.length > 0 ? [`the evaluators of ${config}`] : []),
  ];
  if (differing.length === 0) return;
  throw new Refusal(
    'conflict',
    `The key "${story.key}" is story ${story.id}, which differs in: ${differing.join(', ')}. Choose another key, or change that story: ${nextCommand(flags, 'edit', `${story.id} FILE`)}`,
  );
}
