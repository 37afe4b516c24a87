import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { shellProgram } from '../../runner/workspace/shell/shell-program.ts';

const lint = `sh -c 'echo finding; exit 1'`;
const statusTests = ['test $? = 0', 'test $? = 1', 'test $PIPESTATUS = 0'];
const simple = fc.constantFrom(
  ...statusTests,
  'true',
  'false',
  'echo text',
  lint,
  'grep absent /dev/null',
  '[ -d / ]',
  '[ -f / ]',
);
const jump = fc.constantFrom('exit 0', 'exit 1', '{ echo why; exit 1; }', 'found=1', 'test -z "$found"');
const filter = fc.constantFrom('sort', 'grep -v legacy', 'grep .', 'diff - /dev/null', 'head -n 9', '(exit 141)');

const { script } = fc.letrec((tie) => ({
  nested: fc
    .tuple(
      fc.constantFrom(
        (body) => `( ${body} )`,
        (body) => `{ ${body}; }`,
        (body) => `for step in a b; do ${body}; done`,
        (body) => `if ${body}; then exit 1; fi`,
        (body) => `if true; then ${body}; fi`,
        (body) => `test -z "$( ${body} )"`,
        (body) => `{ steps() { ${body}; }; steps | diff - /dev/null; }`,
        (body) => `{ { ${body}; } | head -n 9 | tee hits; test ! -s hits; }`,
        (body) => `diff <( ${body} ) /dev/null`,
      ),
      tie('list'),
    )
    .map(([wrap, body]) => wrap(body)),
  command: fc.oneof({ maxDepth: 2 }, simple, tie('nested')),
  pipe: fc
    .tuple(fc.constantFrom('', '', '', '! '), tie('command'), fc.array(filter, { maxLength: 2 }))
    .map(([prefix, first, filters]) => prefix + [first, ...filters].join(' | ')),
  line: fc
    .tuple(
      tie('pipe'),
      fc.array(fc.tuple(fc.constantFrom(' && ', ' || '), fc.oneof(tie('pipe'), jump)), { maxLength: 2 }),
    )
    .map(([first, rest]) => first + rest.flat().join('')),
  list: fc.array(tie('line'), { minLength: 1, maxLength: 2 }).map((lines) => lines.join('; ')),
  script: fc
    .tuple(fc.array(tie('line'), { minLength: 1, maxLength: 3 }), fc.constantFrom('; ', '\n'))
    .map(([lines, separator]) => lines.join(separator)),
}));

test('a check that fails in a plain shell fails in the gate', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'tribunal-shell-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const property = fc.asyncProperty(script, async (text) => {
    const { file, args } = await shellProgram(text, 'check');
    const inGate = spawnSync(file, args, { cwd, encoding: 'utf8' });
    expect(inGate.stderr).not.toContain('syntax error');
    if (inGate.status === 0) expect(spawnSync(file, ['-c', text], { cwd }).status).toBe(0);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
