import { expect, test } from 'vitest';
import { endsWithJob, leavesJobRunning } from '../../runner/workspace/shell/background-jobs.ts';
import { stage } from './stage.ts';

test.each([
  // The script, whether it is refused as setup, and whether it is refused as a check.
  ['npm test &', true, true],
  ['npm ci && npm start &', true, true],
  ['npm ci && (npm start &) && sleep 2', true, true],
  ['nohup node server.js > log 2>&1 &\nsleep 2\necho started', true, true],
  ['node server.js & sleep 1 && npm test', true, false],
  ['(node server.js &) && npm test', true, false],
  ['a & b & wait', false, true],
  ['a & b; wait; echo ok', false, true],
  ['a > x & b > y & wait; diff x y', false, false],
  ['server & test; kill $!; wait', false, false],
  ['db & migrate && kill $!', false, false],
  ['a && b 2>&1 &> log', false, false],
  [`curl 'http://localhost/?a&b' # a & b`, false, false],
])('%j leaves a job of setup: %s, and ends a check with one: %s', (script, asSetup, asCheck) => {
  expect([leavesJobRunning(script), endsWithJob(script)]).toEqual([asSetup, asCheck]);
});

test('a check that ends in the background fails the gate, and such a setup fails the run', async () => {
  const story = await stage();
  const cause = expect.stringContaining('leaves a program running in the background');
  const { gate } = await story.build('echo > b', { checks: ['false &', 'sleep 5 & true'] });
  expect(gate.faults).toEqual([{ kind: 'check', message: cause }]);
  expect(JSON.stringify(await story.build('echo > c', { setup: 'sleep 5 &' }))).toEqual(cause);
});
