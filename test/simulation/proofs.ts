// Rules 30 and 31, worked out from what each proof really does on each commit.
import { hash } from 'node:crypto';
import type { GateSpec } from '../../shared/schemas/runner/run-spec.ts';
import { current, isVerified, termsOf } from './ledger.ts';
import { isWithin } from './terms.ts';
import type { World } from './world.ts';

const scripts = ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => `sh ${name}`);
const brokenScript = 'no-such-program';

/** A proof always does the same on the same files. In a world with no rejections, every one passes. */
function fails({ facts, scenario }: World, script: string, commit: string): boolean {
  const [byte] = hash('sha1', `${script} ${facts.commits.get(commit).tree}`, 'buffer');
  return scenario.agents.rejects > 0 && byte < 32;
}

/** The script that a reviewer attaches, if any: one that does what `wanted` says, or now and then any other. */
export function chooseProof(world: World, commit: string, wanted: 'passed' | 'failed', mayErr = true) {
  const { dice } = world;
  if (dice.percent(40)) return undefined;
  if (mayErr && dice.percent(20)) return dice.pick([...scripts, brokenScript]);
  return dice.pick(scripts.filter((script) => fails(world, script, commit) === (wanted === 'failed')));
}

const replayOf = (world: World, proof: string, commit: string) =>
  proof === brokenScript
    ? undefined
    : { onChange: fails(world, proof, commit) ? 'failed' : 'passed', onBase: 'failed', output: '' };

/** What the runner sends for a report. */
export function replaysFor(world: World, report: string, commit: string) {
  const given = new Set([...report.matchAll(/"proof":"([^"]+)"/g)].map(([, proof]) => proof));
  return [...given].map((proof) =>
    proof === brokenScript ? { proof, problem: 'It cannot run.' } : { proof, replay: replayOf(world, proof, commit) },
  );
}

/** An approval's criteria with a proof that does not pass, if there is such a proof. */
export function withUnsoundProof(world: World, criteria: object[], commit: string) {
  const proof = world.dice.pick([brokenScript, ...scripts.filter((script) => fails(world, script, commit))]);
  return criteria.with(world.dice.below(criteria.length), { status: 'met', evidence: 'Seen.', proof });
}

/** The proofs' part of a gate's result. */
export function runProofs(world: World, commit: string, { proofs }: GateSpec, holdsSecret: boolean) {
  const storyId = world.facts.commits.get(commit).taskId.split('-')[0];
  return proofs?.map(({ number, script }) => {
    world.facts.proofScripts.set(`${storyId} ${number}`, script);
    const outcome = holdsSecret ? 'not_run' : fails(world, script, commit) ? 'failed' : 'passed';
    return { number, outcome, output: '', seconds: 1 };
  });
}

const scriptOf = ({ facts }: World, ledger, { number }) => facts.proofScripts.get(`${ledger.id} ${number}`);

const lineage = (attempt) => (attempt ? [...lineage(attempt.fixes ?? attempt.overrides), attempt] : []);

/** The findings of a rejection that the arbiter did not dismiss. */
function standingFindings({ decision, panel }) {
  if (decision?.by !== 'arbitration' || decision.approved) return [];
  return panel.flatMap(({ role, verdict }) =>
    (verdict.findings ?? []).filter(({ severity }, index) => {
      const id = `${role}-${index + 1}`;
      const ruling = decision.rulings?.find(({ finding, duplicates = [] }) => [finding, ...duplicates].includes(id));
      return ruling?.upheld ?? severity === 'blocking';
    }),
  );
}

const criteriaIn = ({ required, spec }) => (required.criterion.length > 0 ? required.criterion : [spec]);

/** The scripts that bore out an arbiter on criteria that have not changed since. */
function criterionProofs(world: World, ledger, { decision, revision, commit, position }): string[] {
  return (decision?.criteria ?? []).flatMap(({ proof, status }, index) => {
    const isShown = proof && replayOf(world, proof, commit)?.onChange === { met: 'passed', unmet: 'failed' }[status];
    const keepsSpec = revision.required.criterion.length === 0 && termsOf(ledger).spec.includes(revision.spec);
    const isCurrent =
      position.hasOwnCriteria || keepsSpec || criteriaIn(termsOf(ledger)).includes(criteriaIn(revision)[index]);
    return isShown && isCurrent ? proof : [];
  });
}

/** Checks that a gate ran each proof that lasts, and no other. */
export function checkProofsAtGate(world: World, ledger, task, gate): void {
  const { check, facts } = world;
  const dependencies = new Set(task.position.dependsOn);
  for (const { dependsOn } of dependencies) for (const each of dependsOn) dependencies.add(each);
  const authors = [...facts.commits.get(task.commit).holds].map((commit) => facts.commits.get(commit).taskId);
  const held = [...new Set(authors.map((id) => ledger.tasks.get(id).position))]
    .filter((position) => position !== task.position && isVerified(position))
    .filter((position) => [task.position, ...dependencies].some((top) => isWithin(position, top)))
    .flatMap((position) => lineage(current(position)));
  const own = lineage(task.fixes);

  const dropped = termsOf(ledger).dropped.map((drop) => scriptOf(world, ledger, drop));
  const lasting = [
    ...own.flatMap((earlier) =>
      standingFindings(earlier)
        .map(({ proof }) => proof)
        .filter((proof) => proof && replayOf(world, proof, earlier.commit)?.onChange === 'failed'),
    ),
    ...[...own, ...held].flatMap((earlier) => criterionProofs(world, ledger, earlier)),
  ].filter((script) => !dropped.includes(script));
  const accepted = [...own, ...held].filter(({ decision }) => decision?.by === 'person' && decision.approved);
  const wasAccepted = (script: string) => accepted.some(({ commit }) => fails(world, script, commit));

  const ran = (gate.proofs ?? []).map((result) => scriptOf(world, ledger, result));
  check(
    lasting.every((script) => ran.includes(script) || wasAccepted(script)),
    'A gate runs every proof that lasts, unless a person dropped it or accepted work that fails it.',
  );
  check(
    ran.every((script) => lasting.includes(script)),
    'No gate runs a proof that was dismissed, dropped or outdated, or that showed nothing.',
  );
}

export function checkReplays({ world, check, task }, { verdict: { findings = [], criteria = [] } }): void {
  const isTrue = ({ proof, replay }) =>
    replay?.onChange === (proof && replayOf(world, proof, task.attempt.commit))?.onChange;
  check([...findings, ...criteria].every(isTrue), "What is recorded of a proof is the runner's replay.");
}

export function checkFindingsOfFix({ check }: World, { fixes }, { findings }): void {
  if (fixes?.decision.by !== 'arbitration' || fixes.decision.approved) return;
  const merged = (fixes.decision.rulings ?? []).flatMap(({ duplicates = [] }) => duplicates);
  const given = findings.flatMap((finding) => [finding, ...(finding.duplicates ?? [])]).map(({ proof }) => proof);
  check(
    !findings.some(({ id }) => merged.includes(id)) &&
      standingFindings(fixes).every(({ proof }) => !proof || given.includes(proof)),
    'A fix attempt gets each defect once, with every proof.',
  );
}
