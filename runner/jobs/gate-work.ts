import type { RunSpec } from '../../shared/schemas/runner/run-spec.ts';
import type { Gate, GateFault, Work } from '../../shared/schemas/runner/work.ts';
import { containsCommit } from '../../shared/system/git-history.ts';
import { shortCommit } from '../../shared/text/format.ts';
import type { JobContext } from '../context/run-context.ts';
import { unappliedFolderConfigs } from '../gate/folder-configs.ts';
import { runGate } from '../gate/gate.ts';
import { protectedByPeople, unmatchedProtections } from '../gate/inspection/protected-paths.ts';
import { followLaterConfigs, recordFollowed } from '../gate/later-config.ts';
import { notRun, withCheckNote } from '../gate/outcomes.ts';
import { findPeoplesChanges } from '../gate/peoples-changes.ts';
import { fetchInputs } from '../git/bundle.ts';
import { treeOf } from '../git/commit.ts';
import { droppedSides } from '../git/conflict-sides.ts';
import { unresolvedIn } from '../git/inherited-conflicts.ts';
import { commitOfMerge } from '../git/merge-target.ts';
import { listTree } from '../git/tree.ts';
import type { TrustedRepo } from '../git/trusted-repo.ts';
import { uploadWork } from './upload-work.ts';

type GateRunSpec = Extract<RunSpec, { kind: 'gate' }>;

type GateOptions = Pick<GateRunSpec, 'gate' | 'adopted'>;

/** Runs the gate and records its result. It uses only the stored work, so a later run finds the same faults. */
export async function gateWork(run: JobContext, repo: TrustedRepo, work: Work, options: GateOptions): Promise<void> {
  const { mergesInto } = options.gate;
  const gate = await gateOf(run, repo, work, options);
  const isBehind = mergesInto && !(await containsCommit(repo, work.commit, repo.base));
  run.record({ gate: isBehind ? await withGateOfMerge(run, repo, work, gate, mergesInto, options) : gate });
}

async function gateOf(run: JobContext, repo: TrustedRepo, work: Work, { gate, adopted }: GateOptions): Promise<Gate> {
  const { commit, base, parent = base, leftOut = [] } = work;
  if (work.merge?.conflicts.length) {
    for (const { message } of leftOut) run.log(`\n${message}\n`);
    return {
      faults: leftOut,
      checks: gate.checks.map(({ run }) => ({ run, ...notRun })),
    };
  }
  const byPeople = await findPeoplesChanges(repo, run.api, work, gate.deliveries ?? []);
  // What a merge changes in the branch includes the target's own changes, so it is inspected from the base.
  const since = work.isMerge ? (byPeople?.onBase ?? base) : parent;
  const { gateSpec, faults, laterReview } = await followLaterConfigs(repo, { base, byPeople }, gate);
  recordFollowed(run, gate, gateSpec);
  const baseFiles = await listTree(repo, base, []);
  const candidate = { commit, base, baseFiles, leftOut, adopted, parent: since, byPeople };
  const result = await runGate(run, repo, candidate, gateSpec);
  const protectedPaths = await protectedByPeople(repo, candidate, gateSpec);
  const unmatched = unmatchedProtections(candidate, gateSpec);
  const folderConfigs = await unappliedFolderConfigs(repo, candidate, gateSpec);
  const dropped = await droppedSides(repo, commit, gate.conflicts ?? []);
  const inherited = [...(gate.inheritedConflicts ?? []), ...(work.inheritedConflicts ?? [])];
  const unresolvedPaths = (await unresolvedIn(repo, commit, inherited)).filter((path) =>
    dropped.every((side) => side.path !== path),
  );
  return {
    ...result,
    faults: [...faults, ...result.faults],
    ...(dropped.length > 0 && { droppedSides: dropped }),
    ...(unresolvedPaths.length > 0 && { unresolvedPaths }),
    ...(protectedPaths.length > 0 && { protectedByPeople: protectedPaths }),
    ...(unmatched.length > 0 && { unmatchedProtections: unmatched }),
    ...(folderConfigs.length > 0 && { folderConfigs }),
    ...(laterReview && { laterReview }),
  };
}

/** Existing work must also pass once it is merged with its target. If only that merge fails, it becomes the work to fix. */
async function withGateOfMerge(
  run: JobContext,
  repo: TrustedRepo,
  work: Work,
  own: Gate,
  target: string,
  options: GateOptions,
): Promise<Gate> {
  const place = `${target} at ${shortCommit(repo.base)}`;
  const merged = await commitOfMerge(
    repo,
    { ...work, deliveries: [] },
    {
      target,
      tip: repo.base,
      parent: work.commit === options.adopted ? work.commit : work.parent,
      message: `Merge ${place}`,
    },
  );
  if (own.faults.length > 0 || (merged.tree === (await treeOf(repo, repo.base)) && !merged.leftOut))
    return { ...own, faults: [...withAdviceToMerge(own, target), ...(merged.leftOut ?? [])] };

  run.log(`\nRunning the gate on the merge with ${place}.\n`);
  const gate = await gateOf(run, repo, merged, options);
  if (gate.faults.length === 0) {
    const note = `It also passes on the merge with ${place}.`;
    return { ...own, folderConfigs: gate.folderConfigs, checks: own.checks.map((check) => withCheckNote(check, note)) };
  }
  await uploadWork(run, repo, merged);
  const preface = merged.leftOut ? '' : `The work passes alone, but not once it is merged with ${place}. `;
  return { ...gate, faults: gate.faults.map((fault) => ({ ...fault, message: preface + fault.message })) };
}

/** The target may have gained a check and its script, or a repair, since the work left it. */
function withAdviceToMerge({ faults, checks }: Gate, target: string): GateFault[] {
  if (!checks.some(({ onBase }) => onBase === 'failed')) return faults;
  const message = `The base here is the commit at which the work left ${target}, which has moved since. If ${target} passes these checks, the work needs a merge with it, from which a fix attempt starts.`;
  return [...faults, { kind: 'check', message }];
}

/** Runs the gate, with no agent, on work that an earlier run finished. */
export async function rerunGate(run: JobContext, repo: TrustedRepo, runSpec: GateRunSpec): Promise<void> {
  await fetchInputs(repo, run.api, [runSpec.input]);
  await gateWork(run, repo, runSpec.work, runSpec);
}
