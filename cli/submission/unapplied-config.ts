import { commitOf } from '../../local/git.ts';
import { configInClone } from '../../local/repositories.ts';
import { localPathOf } from '../../local/repository-identity.ts';
import type { Client } from '../../shared/client/client.ts';
import { isClosed } from '../../shared/schemas/api/story-status.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { type Config, isNegatedGlob } from '../../shared/schemas/config/config.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { joinChecks, resolveCheck } from '../../shared/schemas/story/policy.ts';
import type { Flags } from '../flags.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { printStderr } from '../terminal/output.ts';
import { terminalSafe } from '../terminal/text.ts';
import { type StoryHostSetup, submissionOf } from './story-config.ts';

/**
 * A story's config is read again only for what it allows. A person who names one with --config expects all that it asks
 * for to apply, so it is refused if the story lacks any. A config that is merely found may have changed for other stories.
 */
export async function checkConfigApplies(
  client: Client,
  story: StoryView,
  hostSetup: StoryHostSetup | undefined,
  flags: Flags,
): Promise<void> {
  if (!hostSetup || story.isPlan || isClosed(story)) return;
  const { evaluators, ...lacked } = termsLackedBy(story, await submissionOf(client, story.id), hostSetup.config);
  const followed = flags.config || lacked.editable.length === 0 ? [] : await gateTermsOfTarget(story);
  const editable = lacked.editable.filter((item) => !followed.includes(item));
  const quote = (item: string) => terminalSafe(JSON.stringify(item));
  const lacking = [...editable.map(quote), ...evaluators.map((name) => `the evaluator ${quote(name)}`)];
  if (lacking.length === 0) return;
  const edit = nextCommand(flags, 'edit', `${story.id} FILE`);
  const cause = `config asks for ${lacking.join(', ')}, which story ${story.id} was submitted without.`;
  const keptPanel = evaluators.length > 0 && 'A story keeps its panel, so submit a new one';
  if (flags.config && !hostSetup.isOfFormat1) {
    const advice = keptPanel ? `${keptPanel}, or leave out --config.` : `Add that first: ${edit}`;
    throw new Refusal('conflict', `The ${cause} ${advice}`);
  }
  const advice = keptPanel
    ? `${keptPanel} to have all of that.`
    : `It gains only the checks and protections that are committed to its target. To add others: ${edit}`;
  printStderr(`warning: the ${cause} ${advice}`);
}

/** The checks and protections that are committed to the story's target, which its gate gains with its next update. */
async function gateTermsOfTarget({ repository, target }: StoryView): Promise<string[]> {
  const folder = localPathOf(repository);
  const tip = folder && target && (await commitOf(folder, `refs/heads/${target.branch}`));
  const committed = tip ? await configInClone(folder, tip).catch(() => undefined) : undefined;
  const { checks = [], protect = [] } = committed?.config.defaults ?? {};
  return [...checks.map((check) => resolveCheck(check).run), ...protect];
}

/** What the config asks for that the story neither has nor has waived. An edit can add checks, criteria and protections. */
export function termsLackedBy(
  story: StoryView,
  { submitted, repositoryTerms }: Awaited<ReturnType<typeof submissionOf>>,
  { defaults }: Config,
) {
  const without = (asked: string[] = [], ...known: (string[] | undefined)[]) =>
    asked.filter((item) => !known.some((list) => list?.includes(item)));
  const ofStory = joinChecks([story.repositoryChecks, story.ownChecks]);
  const addedChecks = joinChecks([ofStory, defaults.checks ?? []]).slice(ofStory.length);
  const protections = defaults.protect?.filter((glob) => !isNegatedGlob(glob));
  return {
    editable: [
      ...addedChecks.map(({ run }) => run),
      ...without(defaults.acceptanceCriteria, story.acceptanceCriteria),
      ...without(protections, repositoryTerms.protect, submitted.protect, story.protect),
    ],
    evaluators: without(defaults.policy?.evaluators, repositoryTerms.evaluators, story.policy.evaluators),
  };
}
