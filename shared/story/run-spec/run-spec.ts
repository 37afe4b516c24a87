import type { AgentSpec, GateSpec, RunSpec } from '../../schemas/runner/run-spec.ts';
import { stackedBases } from '../after/earlier-stories.ts';
import { adoptedCommit } from '../ladder.ts';
import { deliveriesOf } from '../landing/target.ts';
import { expectDefined, isRoot, lineageOf } from '../lookup.ts';
import { commitsToSign } from '../signing.ts';
import type { Attempt, Run, Story } from '../state.ts';
import { gateOf, hasSameGate, termsOf } from '../terms.ts';
import { commitSpecOf } from './commit.ts';
import { baseInputs, inputOf, sealedCommits, snapshotInputs, workInputs, workOf, workSoFar } from './inputs.ts';
import { jobFor, rejectedWorkToCompare, rejectedWorkWithoutSecret } from './job.ts';
import { landSpec, targetFieldsOfGate, targetToCheck, updateSpec } from './landing.ts';
import { pullRequestOf } from './pull-request.ts';

export function runSpecFor(story: Story, run: Run): RunSpec {
  const { task } = run;
  const { base } = story.source;
  if (story.plan) return { kind: 'review', agent: agentSpec(story, run), base, input: { commit: base } };
  if (task.kind === 'builder') return buildSpec(story, run, task);
  if (task.kind === 'delivery') return deliverySpec(story, run, task.attempt);
  if (task.kind === 'landing') return landSpec(story, task.attempt);

  const work = workOf(task.attempt);
  const rejected = rejectedWorkToCompare(task.attempt);
  return {
    kind: 'review',
    agent: agentSpec(story, run),
    base: work.base,
    input: inputOf(work),
    rejected: rejected && inputOf(rejected),
  };
}

function deliverySpec(story: Story, run: Run, attempt: Attempt): RunSpec {
  const work = workOf(attempt);
  const commits = commitsToSign(story, run);
  if (commits.length > 0)
    return { kind: 'sign', input: inputOf(work), commits, committer: story.commitStyle?.committer };
  const sealed = sealedCommits(story, attempt.position);
  const { branch, delivered } = story;
  const earlier = delivered?.attempt === attempt ? undefined : delivered?.delivery;
  const wasOnBranch = [earlier?.commit, work.parent].includes(work.commit);
  return {
    kind: 'deliver',
    input: inputOf(work),
    sealed,
    stackedBases: stackedBases(story),
    branch,
    wasOnBranch,
    madeOn: earlier && work.parent,
    createsBranch: !delivered,
    unlessBehind: targetToCheck(story, attempt),
    pullRequest: pullRequestOf(story),
  };
}

function buildSpec(story: Story, run: Run, attempt: Attempt): RunSpec {
  const gate = {
    ...gateOf(story, attempt),
    ...targetFieldsOfGate(story, attempt),
    inheritedConflicts: attempt.position.inheritedConflicts,
    ...knownOnBase(story, attempt),
    ...pastDeliveries(attempt),
    ...(story.snapshot && { snapshot: snapshotInputs(story) }),
    ...(isConfigCleared(story, attempt) && { isConfigCleared: true }),
  };
  const commit = adoptedCommit(story, attempt);
  if (commit) return { kind: 'adopt', commit, gate };
  if (attempt.update && !run.rung && !attempt.builtUnder)
    return updateSpec(story, attempt, { ...gate, skipsNewTests: attempt.previous?.decision?.approved });

  if (!run.rung) {
    const work = workOf(attempt);
    return { kind: 'gate', work, input: inputOf(work), adopted: story.from, gate };
  }
  const delivered = isRoot(attempt) && story.delivered ? inputOf(workOf(story.delivered.attempt)) : undefined;
  const rejected = rejectedWorkWithoutSecret(attempt);
  return {
    kind: 'build',
    agent: agentSpec(story, run),
    gate,
    baseInputs: baseInputs(story, attempt.position),
    // The branch's tip replaces the delivered commit, since people may have added to it or amended it.
    inputs: workInputs(attempt).filter((input) => input.commit !== delivered?.commit),
    delivered: delivered && {
      branch: story.branch,
      input: delivered,
      madeOn: commitThatWorkBuildsOn(attempt, delivered.commit),
      mergesBase: workSoFar(attempt)?.base !== story.delivered?.attempt.work?.base,
      deliveries: deliveriesOf(attempt),
    },
    rejected: rejected && { input: inputOf(rejected), base: rejected.base },
    adopted: story.from,
    commitSpec: commitSpecOf(story, attempt),
  };
}

function pastDeliveries(attempt: Attempt): Pick<GateSpec, 'deliveries'> {
  const deliveries = lineageOf(attempt).flatMap(({ wasDelivered, work }) =>
    wasDelivered && work ? { input: inputOf(work), base: work.base, parent: work.parent, isMerge: work.isMerge } : [],
  );
  return deliveries.length > 0 ? { deliveries } : {};
}

/** A result on the base holds while the gate and the allowances are those that it was found with. */
function knownOnBase(story: Story, attempt: Attempt): Pick<GateSpec, 'knownOnBase'> {
  const { previous } = attempt;
  if (!previous?.work || previous.runs.at(-1)?.claim?.allowances !== story.allowances) return {};
  if (!hasSameGate(story, previous, termsOf(story, previous), termsOf(story, attempt))) return {};
  const checks = (previous.gate?.checks ?? []).flatMap(({ run, onBase }) => (onBase ? [{ run, onBase }] : []));
  return checks.length > 0 ? { knownOnBase: { base: previous.work.base, checks } } : {};
}

/** A hold that blames the config may be wrong. A person says so by retrying with nothing changed. */
const isConfigCleared = ({ terms, allowances }: Story, { position }: Attempt): boolean =>
  position.attempts.some(({ runs }) =>
    runs.some(
      ({ claim, end }) => end?.failure?.blamesConfig && claim?.terms === terms && claim.allowances === allowances,
    ),
  );

/** Work that is the delivered commit or the base adds nothing to the branch, so it is its own starting point. */
function commitThatWorkBuildsOn(attempt: Attempt, delivered: string): string | undefined {
  const work = workSoFar(attempt);
  return work && ([delivered, work.base].includes(work.commit) ? work.commit : work.parent);
}

function agentSpec(story: Story, { task, rung, budgetUsd: share }: Run): AgentSpec {
  // A run that was launched in format 1 has no share.
  const budgetUsd = task.kind === 'retro' ? undefined : (share ?? Math.max(0, story.allowed.usd - story.spent.usd));
  const isReviewer = task.kind === 'evaluator' || task.kind === 'arbiter';
  const { agent, model, effort } = expectDefined(rung, `agent for ${task.id}`);
  return {
    agent,
    model,
    effort,
    job: { ...jobFor(story, task), model, effort: effort ?? (isReviewer ? 'high' : undefined), budgetUsd },
    instructions: story.roles[task.role]?.instructions,
    timeoutMinutes: story.policy.timeoutMinutes,
    budgetUsd,
  };
}
