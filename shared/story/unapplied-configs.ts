import type { Waiver } from '../schemas/api/views.ts';
import type { AskedReview, FolderConfig } from '../schemas/runner/work.ts';
import type { Attempt, Story } from './state.ts';
import { termsOf } from './terms.ts';

type WaiverOfConfig = Pick<Waiver, 'kind' | 'message'>;

/** Waivers for what the committed configs ask for and the story lacks. The gate finds those configs. */
export function unappliedConfigs(story: Story, attempt: Attempt): WaiverOfConfig[] {
  const { laterReview = {}, folderConfigs = [] } = attempt.gate ?? {};
  return [
    ...lackedByReview(story, attempt, laterReview, "the repository's config has since gained"),
    ...folderConfigs.flatMap((config) => [
      ...lackedByGate(config),
      ...lackedByReview(story, attempt, config, `the config in ${config.folder} has`),
    ]),
  ];
}

/** Reviewers judge the story's terms, which no other config changes. An edit can add such a criterion. */
function lackedByReview(story: Story, attempt: Attempt, asked: AskedReview, source: string): WaiverOfConfig[] {
  const { acceptanceCriteria } = termsOf(story, attempt);
  const panel = story.policy.evaluators;
  const evaluators = asked.evaluators?.filter((name) => !panel.includes(name)) ?? [];
  const roles = [...panel, 'arbiter'].filter(
    (role) => !(story.roles[role]?.instructions ?? '').includes(asked.instructions?.[role]?.trim() ?? ''),
  );
  const ofPanel = (what: string, names: string[]): WaiverOfConfig[] =>
    names.length > 0 ? [{ kind: 'evaluator', message: `${what} that ${source}: ${names.join(', ')}.` }] : [];
  return [
    ...(asked.criteria ?? [])
      .filter((criterion) => !acceptanceCriteria.includes(criterion))
      .map((criterion): WaiverOfConfig => {
        return { kind: 'criterion', message: `The work was not judged on a criterion that ${source}: ${criterion}` };
      }),
    ...ofPanel('The panel lacked evaluators', evaluators),
    ...ofPanel('These reviewers lacked the instructions', roles),
  ];
}

function lackedByGate({ folder, isInvalid, checks = [], protectedFiles }: FolderConfig): WaiverOfConfig[] {
  if (isInvalid) return [{ kind: 'check', message: `The work changed ${folder}, whose config is invalid.` }];
  const waivers = checks.map((run): WaiverOfConfig => {
    return {
      kind: 'check',
      message: `The work changed ${folder}, and a check of the config there did not run: ${run}`,
    };
  });
  const message = `The work changed files that the config in ${folder} protects: ${protectedFiles}.`;
  return protectedFiles ? [...waivers, { kind: 'protection', message }] : waivers;
}
