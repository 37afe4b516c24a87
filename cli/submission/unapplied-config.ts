import { isClosed } from '../../shared/schemas/api/story-status.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { Config } from '../../shared/schemas/config/config.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { resolveCheck } from '../../shared/schemas/story/policy.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { printStderr } from '../terminal/output.ts';
import { terminalSafe } from '../terminal/text.ts';
import type { StoryHostSetup } from './story-config.ts';

/**
 * A story's config is read again only for what it allows. A person who names one with --config expects its checks to
 * run too, so it is refused if the story lacks them. A config that is merely found may have changed for other stories.
 */
export function checkConfigApplies(story: StoryView, hostSetup: StoryHostSetup | undefined, flags: Flags): void {
  if (!hostSetup || story.isPlan || isClosed(story)) return;
  const lacking = termsLackedBy(story, hostSetup.config).map((item) => terminalSafe(JSON.stringify(item)));
  if (lacking.length === 0) return;
  const edit = nextCommand(flags, 'edit', `${story.id} FILE`);
  const cause = `config asks for ${lacking.join(', ')}, which story ${story.id} was submitted without.`;
  if (flags.config && !hostSetup.isOfFormat1) throw new Refusal('conflict', `The ${cause} Add that first: ${edit}`);
  printStderr(
    `warning: the ${cause} It gains only the checks that are committed to its target. To add others: ${edit}`,
  );
}

/** The commands of the config's checks, and its criteria, that the story does not have. */
export function termsLackedBy(story: StoryView, { defaults }: Config): string[] {
  const known = [...story.repositoryChecks, ...story.ownChecks.map(({ run }) => run), ...story.acceptanceCriteria];
  const asked = [
    ...(defaults.checks ?? []).map((check) => resolveCheck(check).run),
    ...(defaults.acceptanceCriteria ?? []),
  ];
  return asked.filter((item) => !known.includes(item));
}
