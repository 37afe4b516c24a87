import type { AttemptReceipt, Receipt } from '../../schemas/api/receipt.ts';
import { resolveCheck } from '../../schemas/story/policy.ts';
import { afterView } from '../after/earlier-stories.ts';
import { headlineOf } from '../headline.ts';
import { branchChangesOf } from '../landing/target.ts';
import { lineageOf, reviewersOf, rootAttempt } from '../lookup.ts';
import { reusedReviewOf } from '../past-review.ts';
import { expectNotPlan } from '../plan/planned-story.ts';
import type { Attempt, Position, Run, Story } from '../state.ts';
import { gateOf } from '../terms.ts';
import { attemptForReceipt, waiversOf } from '../waivers.ts';
import { noteViews } from './note-view.ts';
import { costOf, costView, decisionView, reviewView } from './task-view.ts';

export function receiptOf(story: Story): Receipt {
  expectNotPlan(story);
  const root = rootAttempt(story).position;
  const attempts = attemptsUnder(root);
  const verified = attemptForReceipt(story);
  const approved = root.attempts.findLast(({ state }) => state === 'COMPLETED');
  return {
    storyId: story.id,
    name: story.file.name,
    status: story.status,
    headline: headlineOf(story),
    issue: story.file.issue ?? null,
    base: (lineageOf(verified).some(({ update }) => update) && verified.work?.base) || story.source.base,
    commit: approved?.work?.commit ?? null,
    after: story.after.length > 0 ? afterView(story) : undefined,
    unsignedCommit: approved?.work?.unsigned?.commit,
    workingTree: story.snapshot?.workingTree,
    reusedReview: reusedReviewOf(story),
    unusedEvaluators: story.unusedEvaluators,
    testedWith: testedWith(story, approved),
    delivery: story.delivered?.delivery ?? null,
    target: story.source.baseBranch,
    branchChanges: branchChangesOf(story),
    landed: story.landed,
    runs: story.spent.runs,
    ...costView(story.spent),
    attempts: attempts.map((attempt) => attemptReceipt(story, attempt)),
    decisions: story.decided.map(decisionView),
    rejections: root.attempts.flatMap(({ id, reopened }) =>
      reopened ? [{ taskId: id, person: reopened.person, reason: reopened.reason }] : [],
    ),
    notes: story.notes.length > 0 ? noteViews(story) : undefined,
    waivers: waiversOf(story),
  };
}

/** The gate's result names the checks, since format 1 ran fewer than today's rules would. */
function testedWith(story: Story, approved: Attempt | undefined): Receipt['testedWith'] {
  if (!approved?.work || !approved.gate) return null;
  const { setup = null, services = [], checks } = approved.gate.commands ?? gateOf(story, approved);
  const ran = approved.gate.checks.map(
    ({ run }, index) => [checks[index], ...checks].find((check) => check?.run === run) ?? resolveCheck(run),
  );
  return { base: approved.work.base, setup, services, checks: ran };
}

function attemptsUnder({ attempts }: Position): Attempt[] {
  return attempts.flatMap((attempt) => [attempt, ...attempt.subtasks.flatMap(attemptsUnder)]);
}

function attemptReceipt(story: Story, attempt: Attempt): AttemptReceipt {
  const { id, position, number, state, lastWork } = attempt;
  const runs = [attempt, ...reviewersOf(attempt)].flatMap((task) => task.runs);
  const agents = new Map<string, AttemptReceipt['agents'][number]>();
  for (const { task, rung, claim, end } of runs) {
    if (!rung || !claim) continue;
    const entry = { role: task.role, agent: rung.agent.name, model: end?.model ?? null, effort: end?.effort };
    agents.set(JSON.stringify(entry), entry);
  }
  return {
    taskId: id,
    name: position.name,
    position: position.number,
    depth: position.depth,
    attempt: number,
    state,
    commit: lastWork?.commit ?? null,
    ...reviewView(story, attempt),
    agents: [...agents.values()],
    failovers: failoversOf(runs),
    ...costOf(runs),
  };
}

function failoversOf(runs: Run[]): AttemptReceipt['failovers'] {
  const all = runs.flatMap(({ task: { role }, failover, claim }) =>
    failover && claim ? { role, from: failover.from, to: failover.to } : [],
  );
  return all.length > 0 ? [...new Map(all.map((each) => [JSON.stringify(each), each])).values()] : undefined;
}
