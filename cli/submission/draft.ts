import { dirname } from 'node:path';
import { parse, Refusal } from '../../shared/schemas/refusal.ts';
import { StoryFile, type Subtask } from '../../shared/schemas/story/story-file.ts';
import { resolveRepositoryPath } from '../files/paths.ts';
import { readYamlFile } from '../files/read-file.ts';
import type { StoryFlags } from '../flags.ts';

export async function readStoryFile(path: string): Promise<StoryFile> {
  return resolveRepositoryPath(dirname(path), await readYamlFile(StoryFile, path));
}

/** Builds a story from a file, flags or both. Flags add to the file's criteria and checks, and replace other fields. */
export async function draftStory(path: string | undefined, flags: StoryFlags & { key?: string }): Promise<StoryFile> {
  await refuseStoryFileAsSpec(flags.spec, 'without --spec');
  return draftStoryFrom(path === undefined ? undefined : await readStoryFile(path), flags);
}

/** An agent would find that file and build from it, while its checks, criteria and protections were left out. */
export async function refuseStoryFileAsSpec(spec: string | undefined, howToGive: string): Promise<void> {
  const path = spec?.replace(/^@/, '');
  if (!path || !/\.(ya?ml|json)$/i.test(path) || !(await readStoryFile(path).catch(() => undefined))) return;
  throw new Refusal('invalid', `--spec takes text, and ${path} is a story file. Give it ${howToGive}.`);
}

export function draftStoryFrom(file: StoryFile | undefined, flags: StoryFlags & { key?: string }): StoryFile {
  const { spec = file?.spec, criterion, check, setup, base, key } = flags;
  if (spec === undefined) throw new Refusal('invalid', 'Say what the work must do: give a story file, or --spec TEXT.');
  const evaluators = flags.evaluators?.split(',').map((name) => name.trim());
  const given = Object.entries({
    name: flags.name ?? file?.name ?? storyNameFromSpec(spec),
    spec,
    acceptanceCriteria: criterion && [...(file?.acceptanceCriteria ?? []), ...criterion],
    checks: check && [...(file?.checks ?? []), ...check],
    setup,
    base,
    key,
    policy: evaluators && { ...file?.policy, evaluators },
    tasks: evaluators && file?.tasks?.map(withStoryPanel),
  }).filter(([, value]) => value !== undefined);
  return parse(StoryFile, { ...file, ...Object.fromEntries(given) }, 'The flags');
}

/** A subtask with no evaluators stays so, since that asks for a person's decision. */
function withStoryPanel({ evaluators, tasks, ...subtask }: Subtask): Subtask {
  return {
    ...subtask,
    ...(evaluators?.length === 0 && { evaluators }),
    ...(tasks && { tasks: tasks.map(withStoryPanel) }),
  };
}

/** The spec's first line, cut short between two words. */
function storyNameFromSpec(spec: string): string {
  const line = [...(spec.trim().split('\n')[0] ?? '')];
  const start = line.slice(0, 60).join('');
  return line.length <= 60 ? start : `${start.replace(/\s+\S*$/, '')}…`;
}
