import type { Config } from '../schemas/config/config.ts';
import { Refusal } from '../schemas/refusal.ts';
import { resolvePolicy } from '../schemas/story/policy.ts';
import { sharedShellFaults } from '../schemas/story/shell-state.ts';
import type { StoryFile } from '../schemas/story/story-file.ts';
import { branchNameOf, type Conventions, commitStyleOf } from './conventions.ts';
import type { StorySubmitted } from './events.ts';
import { initialState } from './evolve/initial-state.ts';
import { resolveRole, roleNamesOf, unusedEvaluatorsOf } from './roles.ts';
import { expectKnownChecks } from './terms.ts';

export type Submission = Omit<StorySubmitted, 'type' | 'policy' | 'roles' | 'branch' | 'commitStyle'>;

/** A story keeps its initial policy, roles and agents, even if the config changes. */
export function submitStory(submission: Submission, config: Config, conventions: Conventions = {}): StorySubmitted {
  const [fault] = sharedShellFaults(submission.repositoryTerms?.checks.map(({ run }) => run) ?? []);
  if (fault) throw new Refusal('invalid', `The config's defaults.checks: ${fault.message}.`);
  const file = withImpliedFields(submission.file);
  const policy = resolvePolicy(file);
  const roles = Object.fromEntries(roleNamesOf(file, config).map((name) => [name, resolveRole(config, name)]));
  const branch = branchNameOf(submission, conventions.branch);
  const commitStyle = commitStyleOf(submission, conventions);
  const event: StorySubmitted = { type: 'story_submitted', ...submission, file, policy, roles, branch, commitStyle };
  const unused = unusedEvaluatorsOf(config, Object.keys(roles));
  if (unused.length > 0) event.unusedEvaluators = unused;
  const story = initialState(event, 0);
  expectKnownChecks(story, story.terms);
  return event;
}

/** These win over any config: a review changes nothing, and uncommitted work lands only when a person says so. */
function withImpliedFields(file: StoryFile): StoryFile {
  if (file.autoClose) return { ...file, deliver: false, policy: { ...file.policy, maxFixAttempts: 0 } };
  return file.uncommitted ? { ...file, policy: { ...file.policy, land: 'ask' } } : file;
}
