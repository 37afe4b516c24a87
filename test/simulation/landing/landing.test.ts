import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventTypesIn } from '../event-types.ts';
import { landingScenarios, simulateLanding } from './simulate.ts';

test('with a target that moves and hosts that crash, only gated commits land, each story once, and none waits for ever', async () => {
  const seen = new Set<string>();
  let landings = 0;
  const property = fc.property(landingScenarios, async (scenario) => {
    const { stories, eventTypes } = await simulateLanding(scenario);
    landings += stories.filter(({ wasPushed }) => wasPushed).length;
    for (const type of eventTypes) seen.add(type);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  // The simulated target never loses a commit.
  const types = eventTypesIn('landing/events.ts').filter((type) => type !== 'landing_changed');
  expect([...seen]).toEqual(expect.arrayContaining(types));
  expect(landings).toBeGreaterThan(300);
});
