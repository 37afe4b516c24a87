import { expect, test } from 'vitest';
import { Checks } from '../../shared/schemas/story/story-file.ts';

test.each([
  'cd web',
  'cd "my app" && source .venv/bin/activate',
  '. venv/bin/activate',
  'export FULL=1 PATH="$PWD/bin:$PATH"',
  'FULL=1',
  'set -euo pipefail',
  'nvm use',
])('%j is refused before another check, and taken as the last', (run) => {
  const lists = [[run, 'npm test'], [{ run }, 'npm test'], [run]];
  expect(lists.map((checks) => Checks.safeParse(checks).success)).toEqual([false, false, true]);
});

test.each([
  'cd web && npm test',
  'cd web\nnpm test',
  'cd web || exit 1',
  'FULL=1 npm test',
  'export FULL=1; npm test',
  'out=$(npm test)',
  'out="$(npm test)"',
  'source scripts/test.sh',
  'setup-and-test',
])('%j is a check', (run) => {
  expect(Checks.safeParse([run, 'npm run lint']).success).toBe(true);
});
