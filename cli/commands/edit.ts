import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { StoryUpdate } from '../../shared/schemas/api/requests.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Refusal } from '../../shared/schemas/refusal.ts';
import { type Check, resolveCheck, resolvePolicy, runsAll } from '../../shared/schemas/story/policy.ts';
import { StoryFields, type StoryFile, withRepositoryCriteria } from '../../shared/schemas/story/story-file.ts';
import { resolveRepositoryPath } from '../files/paths.ts';
import { readYamlFile } from '../files/read-file.ts';
import type { Flags } from '../flags.ts';
import { repositoryFor } from '../submission/repository.ts';
import { submissionOf } from '../submission/story-config.ts';
import { warnOfUnmatchedGlobs } from '../submission/unmatched-globs.ts';
import { printStderr } from '../terminal/output.ts';
import { recordDecision } from './decide.ts';

/** A story file in which every field is optional. `setup: null` removes the setup. */
const EditFile = StoryFields.partial().extend({ setup: StoryUpdate.shape.setup });

interface EditFlags extends Flags {
  reason?: string;
  revision?: number;
}

export async function edit(name: string, path: string, { reason, revision, ...flags }: EditFlags): Promise<void> {
  const file = resolveRepositoryPath(dirname(path), await readYamlFile(EditFile, path));
  const { spec, acceptanceCriteria, setup, services, checks, skipChecks, protect, allowSecrets, tasks, ...others } =
    file;
  const { repository: named, $schema: _schema, ...fixed } = others;
  const terms = { spec, acceptanceCriteria, setup, services, checks, skipChecks, protect, allowSecrets, tasks };
  const repository = named && (await repositoryFor(named, flags));

  await recordDecision(
    name,
    flags,
    (before, after) => editOutcome(name, before, after),
    async (client, story) => {
      const { submitted, repositoryTerms } = await submissionOf(client, story.id);
      terms.acceptanceCriteria &&= withRepositoryCriteria(terms.acceptanceCriteria, repositoryTerms.criteria);
      const changed = changedFields(fixed, submitted, story);
      if (changed.length > 0) {
        const advice = `Only ${Object.keys(terms).join(', ')} and repository can. For anything else, submit a new story.`;
        throw new Refusal('invalid', `${path}: ${changed.join(', ')} cannot be edited. ${advice}`);
      }
      const isMoved = repository !== undefined && repository !== story.repository;
      const listed = checks?.map(resolveCheck);
      const required = listed ? requiredButNotListed(story, listed, skipChecks) : '';
      if (
        !isMoved &&
        isPartOf({ ...terms, checks: undefined }, { ...story, tasks: story.plannedTasks }) &&
        !(listed && changesChecks(story, listed))
      )
        throw new Refusal('conflict', `${path} changes nothing in ${story.id}. ${required}`.trim());
      if (required) printStderr(`Note: ${required}`);
      const edited = await client.update(story.id, {
        ...terms,
        repository: isMoved ? repository : undefined,
        revision: revision ?? story.revision,
        ...(reason && { status: 'NEEDS_FIX', reason }),
      });
      if (protect) await warnOfUnmatchedGlobs(edited);
      return edited;
    },
  );
}

function editOutcome(name: string, before: StoryView, after: StoryView): string {
  const isSameWork =
    before.spec === after.spec && isDeepStrictEqual(before.acceptanceCriteria, after.acceptanceCriteria);
  const wasBuilding = before.tasks.some(({ role, state }) => role === 'builder' && state === 'RUNNING');
  const stopped = ' Running builders are being stopped, and go on from their files under the new terms.';
  const cancelledIn = ({ tasks }: StoryView) =>
    new Set(tasks.filter(({ role, state }) => role === 'builder' && state === 'CANCELLED').map((task) => task.name));
  const removed = [...cancelledIn(after).difference(cancelledIn(before))];
  const removal =
    removed.length > 0 && !isDeepStrictEqual(before.plannedTasks, after.plannedTasks)
      ? ` It removes the subtasks that it does not list: ${removed.join(', ')}.`
      : '';
  return `Edited ${name}.${wasBuilding && !isSameWork ? stopped : ''}${removal}`;
}

function changesChecks({ checks, repositoryChecks, skipChecks }: StoryView, listed: Check[]): boolean {
  const isNew = (check: Check) =>
    !skipChecks.includes(check.run) && !checks.some((old) => isDeepStrictEqual(old, check));
  const isDropped = ({ run }: Check) => !repositoryChecks.includes(run) && !listed.some((check) => check.run === run);
  const toRun = listed.filter(({ run }) => !skipChecks.includes(run));
  return listed.some(isNew) || checks.some(isDropped) || !runsAll(checks, toRun);
}

/** A person who leaves the repository's checks off their list may expect them to stop running. */
function requiredButNotListed(story: StoryView, listed: Check[], skipChecks = story.skipChecks): string {
  const left = story.repositoryChecks.filter(
    (run) => !skipChecks.includes(run) && !listed.some((check) => check.run === run),
  );
  if (left.length === 0) return '';
  return `The repository's checks still run. To skip them, which counts as a waiver, write: skipChecks: ${JSON.stringify(left)}`;
}

/** A field is unchanged if it is as it was submitted, or equals the default that the story got. */
function changedFields(fields: Partial<StoryFile>, submitted: StoryFile, story: StoryView): string[] {
  const spelledOut = {
    ...story,
    policy: resolvePolicy(submitted),
    base: story.baseBranch,
    deliver: submitted.deliver ?? true,
  };
  const was = (known: object, field: string) => (known as Record<string, unknown>)[field];
  return Object.entries(fields)
    .filter(([field, value]) => {
      const before = was(submitted, field);
      if (field === 'policy') return !isPartOf(value, spelledOut.policy);
      return !isDeepStrictEqual(value, before ?? was(spelledOut, field));
    })
    .map(([field]) => field);
}

/** Whether `whole` already has every value that `part` gives. Lists are compared whole. */
function isPartOf(part: unknown, whole: unknown): boolean {
  if (part === undefined) return true;
  if (!(part instanceof Object && whole instanceof Object) || Array.isArray(part))
    return isDeepStrictEqual(part, whole);
  return Object.entries(part).every(([key, value]) => isPartOf(value, (whole as Record<string, unknown>)[key]));
}
