import type { LastingProof } from '../schemas/runner/proof.ts';
import { currentAttempt, descendantsOf, isVerified, lineageOf } from './lookup.ts';
import type { Attempt, KeptProof, Position, Story, Terms } from './state.ts';

/**
 * The proofs that an attempt's gate runs (rule 31): all that its position's earlier reviews left, and those of the
 * criteria of the verified work that it holds.
 */
export function proofsOf(story: Story, attempt: Attempt, terms: Terms): LastingProof[] {
  const own = attempt.previous ? lineageOf(attempt.previous) : [];
  const held = verifiedWorkIn(attempt).map(currentAttempt).flatMap(lineageOf);
  const keptBy = (attempts: Attempt[]) => attempts.flatMap(({ keptProofs = [] }) => keptProofs);
  const waived = new Set([...own, ...held].flatMap(({ waivedProofs = [] }) => waivedProofs));
  const applying = [...keptBy(own), ...keptBy(held).filter(({ of }) => of === 'criterion')].filter(
    (proof) => !waived.has(proof) && applies(story, proof, terms),
  );
  const seen = new Set<number>();
  return applying.filter(({ number }) => !seen.has(number) && seen.add(number)).map(proofView);
}

/** The verified positions that an attempt builds on: its subtasks, the siblings that it depends on, and their subtasks. */
function verifiedWorkIn(attempt: Attempt): Position[] {
  const siblings = new Set(attempt.position.dependsOn);
  for (const { dependsOn } of siblings) for (const sibling of dependsOn) siblings.add(sibling);
  const below = [attempt, ...[...siblings].map(currentAttempt)].flatMap(descendantsOf);
  return [...siblings, ...below].filter(isVerified);
}

function applies(story: Story, { number, claim, isOfStoryCriterion }: KeptProof, terms: Terms): boolean {
  if (isDropped(number, terms)) return false;
  // The spec still holds once it has gained text, or criteria have taken its place.
  const isOfKeptSpec = terms.spec.includes(claim) && story.revisions.some(({ spec }) => spec === claim);
  return !isOfStoryCriterion || isOfKeptSpec || storyCriteriaIn(story, terms).includes(claim);
}

/** The repository's criteria are the same for every story, so with no others only the spec says what is asked. */
export const isSpecACriterion = ({ repositoryTerms }: Story, { acceptanceCriteria }: Terms): boolean =>
  acceptanceCriteria.every((criterion) => repositoryTerms.criteria?.includes(criterion));

export const storyCriteriaIn = (story: Story, terms: Terms): string[] =>
  isSpecACriterion(story, terms) ? [terms.spec, ...terms.acceptanceCriteria] : terms.acceptanceCriteria;

export const isDropped = (number: number, { droppedProofs = [] }: Terms): boolean =>
  droppedProofs.some((dropped) => dropped.number === number);

const proofView = ({ number, script, of, claim }: KeptProof): LastingProof => ({ number, script, of, claim });

export function findProof({ proofs }: Story, number: number): LastingProof | undefined {
  const proof = proofs.find((each) => each.number === number);
  return proof && proofView(proof);
}

/** The proofs that an attempt's gate ran, each with what came of it. */
export function proofResultsOf(story: Story, { gate }: Attempt) {
  return (gate?.proofs ?? []).flatMap((result) => {
    const proof = findProof(story, result.number);
    return proof ? { ...proof, ...result } : [];
  });
}

export const failedProofsOf = (story: Story, attempt: Attempt) =>
  proofResultsOf(story, attempt).filter(({ outcome }) => outcome === 'failed');

export function droppedProofsIn(story: Story, { droppedProofs = [] }: Terms) {
  return droppedProofs.flatMap((dropped) => {
    const proof = findProof(story, dropped.number);
    return proof ? { ...proof, ...dropped } : [];
  });
}
