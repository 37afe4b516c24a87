import type { StoryView, TaskDetail } from '../../shared/schemas/api/views.ts';
import type { Defaults } from '../../shared/schemas/config/config.ts';
import { parse } from '../../shared/schemas/refusal.ts';
import { defaultEvaluators } from '../../shared/schemas/runner/role-kind.ts';
import { joinChecks } from '../../shared/schemas/story/policy.ts';
import { type CheckEntry, evaluatorsIn, StoryFile, type Subtask } from '../../shared/schemas/story/story-file.ts';
import { exitCodes } from '../exit-codes.ts';
import { loadConfigAtBase } from '../files/config.ts';
import type { StoryFlags } from '../flags.ts';
import { reportOutcome, runUntilIdle } from '../follow/run-until-idle.ts';
import { draftStoryFrom, readStoryFile, refuseStoryFileAsSpec } from '../submission/draft.ts';
import { locateWork } from '../submission/reviewed-work.ts';
import { type Submission, submitAndThen } from '../submission/submit.ts';
import { rootAttemptOf } from '../tasks.ts';
import { paragraphs, printStderr } from '../terminal/output.ts';
import { renderReview } from '../terminal/review.ts';
import { renderReviewedWork } from '../terminal/story.ts';
import { sanitizeView } from '../terminal/text.ts';

export interface ReviewFlags extends StoryFlags {
  story?: string;
  fix?: boolean;
}

export async function review(branch: string | undefined, flags: ReviewFlags): Promise<void> {
  await submitAndThen(await reviewSubmission(branch, flags), async (connection, submitted) => {
    if (flags.fix && submitted.workingTree?.uncommittedFiles)
      printStderr(
        'Note: the result is delivered on a new local branch, with your uncommitted work. Your files stay as they are.',
      );
    const story = await runUntilIdle(connection, submitted, flags);
    const attempt = await connection.client.task(rootAttemptOf(story).id);
    const review = paragraphs(renderReviewedWork(sanitizeView(story)), renderReview(sanitizeView(attempt)));
    reportOutcome(connection, reviewResult(story, attempt), flags, { review });
    if (!story.active && attempt.decision?.approved === false) process.exitCode = exitCodes.rejected;
  });
}

/** The story that reviews a branch or, with none, the working tree. */
export async function reviewSubmission(branch: string | undefined, flags: ReviewFlags): Promise<Submission> {
  await refuseStoryFileAsSpec(flags.spec, 'with --story');
  const given = flags.story === undefined ? undefined : await readStoryFile(flags.story);
  const from = branch ?? (given?.uncommitted ? undefined : given?.from);
  const work = await locateWork(from, { repository: given?.repository, base: flags.base ?? given?.base }, flags);
  const givenSpec = flags.spec ?? given?.spec;
  const spec = givenSpec ?? work.spec;
  // A fix's commit has the story's name as its subject, so that name describes the work. With none, the spec gives it.
  const subject = givenSpec === undefined ? work.subject : undefined;
  const name = flags.name ?? given?.name ?? (flags.fix ? subject : `Review of ${work.title}`)?.slice(0, 200);
  // With a key, every later review would return the first one's verdict. Subtasks are dropped, as the work is done.
  const {
    key: _key,
    uncommitted: _uncommitted,
    autoClose: _autoClose,
    tasks,
    ...file
  } = draftStoryFrom(given, { ...flags, name, spec });
  const checks = joinChecks(checksOfAllSubtasks({ ...file, tasks }));
  const ofSubtasks = criteriaOfSubtasks(tasks);
  const own = file.acceptanceCriteria?.length ? file.acceptanceCriteria : [file.spec];
  const criteria = ofSubtasks.length > 0 && { acceptanceCriteria: [...own, ...ofSubtasks] };
  const chosen = await loadConfigAtBase(work.localBase, flags);
  const evaluators = widerPanel([file, chosen.config.defaults, chosen.config.personal?.defaults], tasks);
  const policy = evaluators && { policy: { ...file.policy, evaluators } };
  const draft = parse(
    StoryFile,
    { ...file, checks, ...criteria, ...policy, ...work.place, ...(!flags.fix && { autoClose: true }) },
    'The review',
  );
  return { draft, chosen, flags, runsAgents: true };
}

/** The story view, with the whole review of its last attempt. */
export function reviewResult(story: StoryView, { gate, verdicts, findings, criteria, decision }: TaskDetail) {
  return { ...story, gate, verdicts, findings, criteria, decision };
}

/** The work is reviewed whole, so its gate runs the checks of every subtask. */
const checksOfAllSubtasks = ({ checks = [], tasks = [] }: Pick<StoryFile, 'checks' | 'tasks'>): CheckEntry[][] => [
  checks,
  ...tasks.flatMap(checksOfAllSubtasks),
];

/** No subtask has a review of its own here, so the whole work is judged on their criteria too. */
const criteriaOfSubtasks = (tasks: Subtask[] = []): string[] =>
  tasks.flatMap(({ name, acceptanceCriteria = [], tasks }) => [
    ...acceptanceCriteria.map((criterion) => `In the part "${name}": ${criterion}`),
    ...criteriaOfSubtasks(tasks),
  ]);

/** The first panel that a layer names, with the subtasks' evaluators. Undefined if it has them all, or a person decides. */
function widerPanel(layers: (Defaults | undefined)[], tasks?: Subtask[]): string[] | undefined {
  const panel: readonly string[] = layers.map((layer) => layer?.policy?.evaluators).find(Boolean) ?? defaultEvaluators;
  const lacking = evaluatorsIn(tasks).filter((name) => !panel.includes(name));
  return panel.length > 0 && lacking.length > 0 ? [...new Set([...panel, ...lacking])] : undefined;
}
