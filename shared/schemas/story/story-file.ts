import * as z from 'zod';
import { limits } from '../limits.ts';
import { isEvaluatorRole } from '../runner/role-kind.ts';
import { isStoryId, isTaskId } from './ids.ts';
import { sharedShellFaults } from './shell-state.ts';
import { siblingSubtaskFaults } from './subtask-dependencies.ts';

export const text = z.string().trim().min(1, 'must not be empty');
export const shortText = text.max(200, 'must be at most 200 characters');

export const RoleName = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, 'expected up to 32 lower-case letters, digits and hyphens');

const Evaluators = z
  .array(RoleName.refine(isEvaluatorRole, 'is a role of its own, not an evaluator'))
  .max(16)
  .refine((names) => new Set(names).size === names.length, 'names an evaluator twice');

const minutes = z
  .number()
  .positive()
  .max(24 * 60);

const CheckOptions = z.strictObject({
  run: text,
  retries: z.int().min(0).max(10).optional().describe('A pass on a retry is shown as flaky. Default: 0.'),
  timeoutMinutes: minutes.optional().describe('Default: 20.'),
});

export const CheckEntry = z.union([text, CheckOptions], 'expected a command, or { run, retries, timeoutMinutes }');
export type CheckEntry = z.infer<typeof CheckEntry>;

export const Service = z.strictObject({
  run: text.describe('Starts the program, and stays in the foreground.'),
  ready: text.describe('Retried until it exits 0.'),
  timeoutMinutes: minutes.optional().describe(`The time to become ready. Default: ${limits.serviceMinutes}.`),
});
export type Service = z.infer<typeof Service>;
export const Services = z.array(Service).max(10);

export const Criteria = z.array(text).max(100);

/** The repository's criteria hold for every story, after its own. */
export const withRepositoryCriteria = (own: string[] = [], ofRepository: string[] = []): string[] => [
  ...own,
  ...ofRepository.filter((criterion) => !own.includes(criterion)),
];

export const CheckList = z.array(CheckEntry).max(50);
export const Checks = CheckList.superRefine((checks, context) => {
  const commands = checks.map((check) => (typeof check === 'string' ? check : check.run));
  for (const { index, message } of sharedShellFaults(commands))
    context.addIssue({ code: 'custom', path: [index], message });
});

/** Globs, or the commands of checks. */
export const TextList = z.array(text);

export const Subtask = z
  .strictObject({
    name: shortText.describe('Unique among its siblings.'),
    instructions: text,
    acceptanceCriteria: Criteria.optional().describe("Default: the story's."),
    checks: Checks.optional().describe("Default: the story's. An empty list means none."),
    evaluators: Evaluators.optional().describe("Default: the story's."),
    dependsOn: z.array(shortText).optional().describe('Siblings, by name.'),
    get tasks() {
      return z.array(Subtask).max(limits.subtasks, `a task may have at most ${limits.subtasks} subtasks`).optional();
    },
  })
  .meta({ id: 'Subtask' });
export type Subtask = z.infer<typeof Subtask>;

export const Priority = z.enum(['low', 'normal', 'high']);
export type Priority = z.infer<typeof Priority>;

const PolicyEntry = z
  .strictObject({
    maxFixAttempts: z.int().min(0).max(20).describe('For each position. Default: 3.'),
    evaluators: Evaluators.describe('With none there is no panel or arbiter, and a person decides.'),
    onMissingVerdict: z.enum(['hold', 'approve']).describe('Default: hold.'),
    land: z.enum(['ask', 'auto']).describe('With auto, a verified story with no waiver lands by itself. Default: ask.'),
    retry: z
      .strictObject({
        maxAttempts: z.int().min(1).max(20).describe('Counts the first run. Default: 3.'),
        backoff: z.enum(['exponential', 'linear', 'fixed']).describe('Default: exponential.'),
        delaySeconds: z.number().min(0).max(3600).describe('Default: 5.'),
      })
      .partial(),
    timeoutMinutes: minutes.describe("The agent's time in one run. Default: 60."),
    budgetUsd: z.number().positive().describe('As agents report it. Default: 25.'),
    maxRuns: z.int().min(1).describe('Default: 200, or 25 for each position in the file if that is more.'),
  })
  .partial();

const StoryKey = shortText
  .refine((key) => !isStoryId(key) && !isTaskId(key), 'must not have the form of an id')
  .refine((key) => key !== '.' && key !== '..', 'must not be "." or "..", which a URL cannot hold');
const GitRevision = shortText.refine((name) => !name.startsWith('-'), 'expected a branch, tag or commit');

/** Every field of a story, before the tree is checked. The config's `defaults` take the same fields. */
export const StoryFields = z.strictObject({
  $schema: z.string().optional().describe('For editors.'),
  name: shortText,
  spec: text.describe('What to build.'),
  acceptanceCriteria: Criteria.optional().describe('With none, the spec is the criterion.'),
  key: StoryKey.optional().describe('The same key is the same story, and it works wherever an id does.'),
  repository: text
    .max(2000)
    .optional()
    .describe('A URL or, locally, a path from this file. Default: the current repository.'),
  base: GitRevision.optional().describe("Branch, tag or commit, pinned once. Default: the repository's HEAD."),
  from: GitRevision.optional().describe('Existing work, taken as attempt 1 with no builder run.'),
  uncommitted: z
    .boolean()
    .optional()
    .describe('With true and "from: HEAD", the work is the working tree, with its uncommitted and new files.'),
  autoClose: z
    .boolean()
    .optional()
    .describe('With true, the first decision on the whole work closes the story. Nothing is fixed or pushed.'),
  after: z
    .array(shortText.refine((name) => !isTaskId(name), "expected a story's id or key, not a task's id"))
    .max(20)
    .optional()
    .describe('Stories, by id or key, whose verified work this one starts from. It lands after them.'),
  deliver: z.boolean().optional().describe('With false, approved work is not pushed. Default: true.'),
  issue: z
    .url()
    .max(2000)
    .optional()
    .describe('The GitHub issue that gets a status comment, or the pull request whose head `from` is.'),
  untrusted: z
    .boolean()
    .optional()
    .describe("With true, its code gets none of the config's variables, copied files, paths or ports."),
  project: shortText.optional(),
  priority: Priority.optional(),
  tags: z.array(shortText).max(20).optional(),
  setup: text.optional().describe('Runs before a builder, and before the checks.'),
  services: Services.optional().describe(
    'Programs that stay up for the builder and the checks. They start after setup.',
  ),
  checks: Checks.optional().describe("Each must exit 0. They are added to the repository's."),
  skipChecks: TextList.optional().describe('The commands of checks to leave out. Each is a waiver.'),
  protect: TextList.optional().describe(
    'Globs that no attempt may change, added to the repository\'s. One like "*.lock" applies at any depth, and one that starts with "!" lifts a protection.',
  ),
  allowSecrets: TextList.optional().describe('Globs where text that only looks like a secret may be added.'),
  policy: PolicyEntry.optional(),
  tasks: Subtask.shape.tasks.describe('Subtasks of the root.'),
});

/** The checks across fields need only the lists to be well formed, so a fault elsewhere does not hide theirs. */
const hasReadableLists = ({ issues }: z.core.ParsePayload): boolean =>
  issues.every(({ code, path: [field] = [], continue: isMild }) =>
    field === undefined ? code !== 'invalid_type' : isMild || (field !== 'tasks' && field !== 'after'),
  );

function checkAcrossFields(
  { tasks = [], from, uncommitted, after = [] }: z.infer<typeof StoryFields>,
  context: z.RefinementCtx,
): void {
  const refuse = (path: PropertyKey[], message: string) => context.addIssue({ code: 'custom', path, message });
  const checkLevel = (siblings: Subtask[], path: PropertyKey[], depth: number): void => {
    if (siblings.length === 0) return;
    if (depth > limits.depth) {
      refuse(path, `subtasks may be nested at most ${limits.depth} deep`);
      return;
    }
    for (const { index, message } of siblingSubtaskFaults(siblings)) refuse([...path, index], message);
    for (const [index, { tasks = [] }] of siblings.entries()) checkLevel(tasks, [...path, index, 'tasks'], depth + 1);
  };

  checkLevel(tasks, ['tasks'], 1);
  if (countPositions(tasks) > limits.positions)
    refuse(['tasks'], `a story may have at most ${limits.positions} positions, counting the root`);
  if (from && tasks.length > 0) refuse(['from'], 'existing work is reviewed whole, so it cannot have tasks');
  if (uncommitted && from !== 'HEAD') refuse(['uncommitted'], 'it adds to HEAD, so it needs "from: HEAD"');
  if (from && after.length > 0)
    refuse(['from'], 'existing work has its own start, so it cannot come after other stories');
}

export const StoryFile = StoryFields.superRefine(checkAcrossFields, { when: hasReadableLists }).meta({
  id: 'StoryFile',
});
export type StoryFile = z.infer<typeof StoryFile>;

/** Counts a task's own position and those of all its subtasks. */
export function countPositions(subtasks: Subtask[] = []): number {
  return subtasks.reduce((count, { tasks }) => count + countPositions(tasks), 1);
}

/** The evaluators that subtasks name, at any depth. */
export function evaluatorsIn(subtasks: Subtask[] = []): string[] {
  return subtasks.flatMap(({ evaluators = [], tasks }) => [...evaluators, ...evaluatorsIn(tasks)]);
}
