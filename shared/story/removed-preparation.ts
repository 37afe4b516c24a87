import { runsSetup } from './setup-script.ts';
import type { Attempt, Story, Terms } from './state.ts';
import { isSameData, termsOf } from './terms.ts';

/**
 * The checks that this attempt's commit failed, and passes now that an edit has only taken away setup or services.
 * Tests often skip themselves without those. A check that failed on the base too was not failing because of the work.
 */
export function checksPassedByRemoval(story: Story, attempt: Attempt): string[] {
  const { previous, work, gate } = attempt;
  if (!previous || !work || work.commit !== previous.work?.commit) return [];
  if (!onlyRemovesOwn(story, termsOf(story, previous), termsOf(story, attempt))) return [];
  const passed = gate?.checks.filter(({ outcome }) => outcome === 'passed' || outcome === 'flaky') ?? [];
  return (previous.gate?.checks ?? [])
    .filter(({ run, onBase }) => onBase === 'passed' && passed.some((check) => check.run === run))
    .map(({ run }) => run);
}

/** Removing the repository's setup or services is a waiver in any case, so only the story's own count here. */
function onlyRemovesOwn({ repositoryTerms }: Story, before: Terms, after: Terms): boolean {
  const beyond = ({ services = [] }: Terms, others: Terms['services'] = []) =>
    services.filter((service) => !others.some((other) => isSameData(service, other)));
  const addsSetup = after.setup !== undefined && !runsSetup(before.setup, after.setup);
  if (addsSetup || beyond(after, before.services).length > 0) return false;
  const lostServices = beyond(before, [...(after.services ?? []), ...(repositoryTerms.services ?? [])]);
  return lostServices.length > 0 || ![after.setup, repositoryTerms.setup].includes(before.setup);
}
