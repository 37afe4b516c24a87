import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shellProgram } from '../../runner/workspace/shell.ts';

async function run(lines: string) {
  const { file, args } = await shellProgram(`fail() { return 3; }\n${lines}\necho end`);
  return spawnSync(file, args, { encoding: 'utf8' });
}

test.each([
  'fail && echo built',
  'cd / && fail && echo built # a comment',
  'fail &&\n  echo built',
  '[ a = b ] && [ c = c ]',
  'echo a | grep -q b && ! false',
  '! true',
  'fail && (cd / && echo built)',
  'fail && for file in a b; do echo "$file"; done',
  'cd / && for step in fail true; do $step; done',
  'cd / && for step in fail true; do $step && true; done',
  'cd / && (\n  fail\n  echo built\n)',
  'steps() { fail; echo built; }\ncd / && steps',
  'case a in a) fail && echo built;; esac',
  'fail &> /dev/null',
  'value=$(fail; echo built)',
  'if [[ -n a ]]; then exit 1; fi',
  'if [ a == a ]; then exit 1; fi',
  'for file in a b; do fail && echo "$file"; done',
  'if true; then\n  fail && echo built\nfi > /dev/null',
  '(fail && echo built; true)',
  'fail <<END && echo built\ntext\nEND',
])('the line %j fails the script', async (line) => {
  const { status, stdout } = await run(line);
  expect(status).toBeGreaterThan(0);
  expect(stdout).toBe('');
});

test.each([
  '[ -f /missing ] && . /missing',
  'command -v missing && missing',
  'fail && exit 1',
  'fail && { echo unexpected; exit 1; }',
  'fail && found=1',
  'fail && echo built || true',
  'for try in 1 2; do fail && break; done',
  'if fail && true; then exit 1; fi',
  '! fail',
  `test "$(echo 'a\\nb' | wc -l)" -eq 2`,
  'test "$(echo -n abc | wc -c)" -eq 3',
  'test "$(echo -e abc)" = abc',
  'cd /dev && source null',
  'alias succeed=true\nsucceed',
  'fail && true &',
])('the line %j lets the script go on', async (line) => {
  expect(await run(line)).toMatchObject({ status: 0, stdout: 'end\n' });
});

test.each([
  ['for step in false true; do $step; done', 1],
  ['cd / && for step in false true; do (cd / && $step); done > /dev/null', 1],
  ['(cd / && for step in false true; do $step && true; done)', 1],
  ['printf "false\\ntrue\\n" | while read step; do $step; done', 1],
  ['printf "true\\ntrue\\n" | while read step; do $step; done', 0],
  ['for step in true true; do $step; done', 0],
  ['for step in false true; do $step && break; sleep 0; done', 0],
  ['for file in /missing /; do [ -e $file ] && ls $file; done', 0],
  ['for step in false false; do $step; [ $? = 1 ] || exit 1; done', 0],
  ['for step in false true; do $step; done; true', 0],
  ['false; echo done', 0],
])('the check %j exits with %i', async (line, status) => {
  const { file, args } = await shellProgram(line, { isCheck: true });
  expect(spawnSync(file, args).status).toBe(status);
});

test('text in quotes and in a here-document stays as it is', async () => {
  const { stdout } = await run('echo "é\na && b\n"\ncat <<END\n! c\nEND');
  expect(stdout).toBe('é\na && b\n\n! c\nend\n');
});
