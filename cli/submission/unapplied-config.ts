import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { Config } from '../../shared/schemas/config/config.ts';
import { resolveCheck } from '../../shared/schemas/story/policy.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { printStderr } from '../terminal/output.ts';
import { terminalSafe } from '../terminal/text.ts';

/** A story's config is read again only for what it allows, but a person may expect its new checks to run too. */
export function warnOfUnappliedConfig(story: StoryView, { defaults }: Config, flags: Flags): void {
  const known = [...story.repositoryChecks, ...story.ownChecks.map(({ run }) => run), ...story.acceptanceCriteria];
  const asked = [
    ...(defaults.checks ?? []).map((check) => resolveCheck(check).run),
    ...(defaults.acceptanceCriteria ?? []),
  ];
  const lacking = asked.filter((item) => !known.includes(item)).map((item) => terminalSafe(JSON.stringify(item)));
  if (lacking.length === 0 || story.isPlan) return;
  printStderr(
    `warning: the config asks for ${lacking.join(', ')}, which story ${story.id} was submitted without. It gains only the checks that are committed to its target. To add others: ${nextCommand(flags, 'edit', `${story.id} FILE`)}`,
  );
}
