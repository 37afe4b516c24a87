import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderLessonList } from '../../cli/terminal/lessons.ts';
import { newMachine, onTerminal, preload, scripted } from './machine.ts';

const proposals = [
  ['defaults.checks', 'test -f README.md'],
  ['defaults.protect', 'docs/**'],
  ['roles.builder.instructions', 'Round down.'],
  ['defaults.setup', 'echo ready'],
  ['env', 'DATABASE_URL'],
  ['defaults.checks', 'true'],
].map(([setting, lesson]) => ({ tool: 'propose_lesson', setting, lesson, evidence: 'Attempt 1.' }));

test('lessons that the config lacks are listed, and are chosen by id, on a terminal or all at once', async () => {
  const machine = newMachine({
    'tribunal.yaml': '# Ours\ndefaults:\n  checks:\n    - "true" # Fast\n',
    'src/a.js': '',
  });
  const { id } = await machine.json(['run', machine.story({ 'retro work 1': { calls: proposals } }), ...scripted]);
  await machine.tribunal(['accept', id]);
  expect((await machine.tribunal(['lessons'])).stdout).toMatch(/1 unfinished retro .*tribunal lessons --run-retros/);
  expect(await machine.json(['lessons', '--run-retros'])).toMatchObject({ lessons: { length: 5 }, pendingRetros: [] });
  const cwd = join(machine.project, 'src');
  const { lessons } = await machine.json(['lessons'], { cwd });
  expect(lessons.map(({ lesson }: any) => lesson)).toEqual(proposals.slice(0, 5).map(({ lesson }) => lesson));

  const refused = await Promise.all(
    ['nope', lessons[4].id].map((other) => machine.tribunal(['lessons', '--apply', lessons[0].id, other])),
  );
  expect([...refused.map(({ exitCode }) => exitCode), machine.git('status', '--porcelain')]).toEqual([2, 2, '']);

  await machine.tribunal(['lessons', '--apply', lessons[0].id], { cwd });
  const node = [...onTerminal(100, 40), ...preload('process.stdin.isTTY = true')];
  await machine.tribunal(['lessons', '--apply'], { node, input: 'n\ny\n' });
  expect(machine.read('tribunal.yaml')).toBe(
    '# Ours\ndefaults:\n  checks:\n    - "true" # Fast\n    - test -f README.md\nroles:\n  builder:\n    instructions: Round down.\n',
  );
  expect(await machine.json(['lessons', '--apply'])).toMatchObject({
    applied: [{ lesson: 'docs/**' }, { lesson: 'echo ready' }],
    lessons: [{ setting: 'env', obstacle: expect.any(String) }],
  });
});

test('a list that leaves out older stories says so, even if it is empty', () => {
  const lesson = { id: 'a', setting: 'defaults.checks', lesson: 'make', evidence: 'One.', storyId: 'b', stories: 1 };
  for (const lessons of [[], [lesson]]) {
    const list = { lessons, more: false, pendingRetros: [], countedSince: '2027-01-06T09:30:08.640Z' };
    expect(renderLessonList(list, {})).toContain('submitted since 2027-01-06 09:30 UTC');
  }
});
