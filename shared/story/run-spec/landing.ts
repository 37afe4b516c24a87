import type { CommitInput, GateSpec, RunSpec } from '../../schemas/runner/run-spec.ts';
import type { WorkOnTarget } from '../../schemas/runner/target.ts';
import { commitMessage } from '../../text/commit-message.ts';
import { unlandedEarlier } from '../after/earlier-stories.ts';
import { basesOnTarget, existingWorkOf, targetOf, workOnTarget } from '../landing/target.ts';
import { expectDefined, intendedBranchOf, isRoot, lineageOf, mergeToFix } from '../lookup.ts';
import type { Attempt, Story } from '../state.ts';
import { commitSpecOf } from './commit.ts';
import { inputOf, workOf } from './inputs.ts';

export function updateSpec(story: Story, attempt: Attempt, gate: GateSpec): RunSpec {
  const updated = expectDefined(attempt.previous, 'attempt to update');
  const sealed = workOf(updated);
  const target = expectDefined(targetOf(story), 'target');
  const work = workOnTarget(story, updated);
  const isDelivered = story.delivered?.attempt === updated;
  const isApproved = updated.decision?.approved;
  // After an edit of the gate, a later attempt holds the delivered commit.
  const isOnBranch = isDelivered || sealed.commit === story.delivered?.delivery.commit;
  // History that people have seen, or made, is only added to. Rejected commits are never published.
  const isKept = isOnBranch || (isApproved && sealed.commit === story.from);
  const parent = isKept ? work.commit : story.delivered && sealed.parent;
  const subject = parent ? `Merge ${story.branch} into ${target}` : attempt.position.name;
  return {
    kind: 'update',
    target,
    work,
    input: inputOf(sealed),
    existing: existingInput(story, work),
    parent,
    isDelivered,
    leftOut: isApproved ? undefined : sealed.leftOut,
    adopted: story.from,
    message: commitMessage({ ...commitSpecOf(story, attempt), subject }),
    identities: story.commitStyle,
    gate,
  };
}

function existingInput(story: Story, { existing }: WorkOnTarget): CommitInput | undefined {
  const work = existing && existingWorkOf(story);
  return work && inputOf(work);
}

export function landSpec(story: Story, attempt: Attempt): RunSpec {
  const work = workOnTarget(story, attempt);
  return {
    kind: 'land',
    bases: basesOnTarget(story, attempt),
    target: expectDefined(targetOf(story), 'target'),
    work,
    input: inputOf(workOf(attempt)),
    existing: existingInput(story, work),
    branch: story.branch,
    pullRequest: story.delivered?.delivery.pullRequest ?? undefined,
    wasQueued: attempt.landing?.runs.at(-2)?.end?.failure?.isQueued,
  };
}

/** The part of a gate that is about the target. */
export function targetFieldsOfGate(story: Story, attempt: Attempt): Partial<GateSpec> {
  const isExistingWork = story.from && (attempt.work ? attempt.work.commit === story.from : attempt.number === 1);
  // With no target, no update tests the merge of a fix.
  const isFixWithoutTarget = story.from && isRoot(attempt) && !targetOf(story);
  const mergesInto = (isExistingWork || isFixWithoutTarget) && intendedBranchOf(story);
  // A second update does not settle the conflicts of the first.
  const lineage = lineageOf(attempt);
  const sinceApproval = lineage.slice(lineage.findLastIndex((each) => each !== attempt && each.decision?.approved) + 1);
  const conflicts = [...new Set(sinceApproval.map(mergeToFix))].flatMap((merge) => merge?.conflicts ?? []);
  return { ...(mergesInto && { mergesInto }), ...(conflicts.length > 0 && { conflicts }) };
}

/** Work is updated once before each delivery, so a target that keeps moving cannot keep it from being delivered. */
export function targetToCheck(story: Story, attempt: Attempt) {
  // On the target's tip, the work would lose what it builds on.
  const target = unlandedEarlier(story).length === 0 ? targetOf(story) : undefined;
  return target && !story.isUpdated && !attempt.wasDelivered
    ? { target, work: workOnTarget(story, attempt) }
    : undefined;
}
