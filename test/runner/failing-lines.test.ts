import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { shellProgram } from '../../runner/workspace/shell/shell-program.ts';

const folder = mkdtempSync(join(tmpdir(), 'tribunal-lines-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function run(lines: string) {
  const { file, args } = await shellProgram(`fail() { return 3; }\n${lines}\necho end`, 'check');
  return spawnSync(file, args, { encoding: 'utf8' });
}

test.each([
  'fail && echo built',
  '[ -d / ] && fail && echo built',
  '[ -d / ] && test -d / && (fail; true) && echo built',
  '[ -d / ] && fail <<END && echo built\ntext\nEND',
  'for step in fail true; do [ -d / ] && $step && true; done',
  'for ((round = 0; round < 2; round++)); do fail && echo built; true; done',
  'false || true && fail && echo built',
  'false || { fail && echo built; true; }',
  'fail && if true; then echo built; fi',
  'fail && case a in a) echo built;; esac',
  'fail && > /dev/null',
  'fail && echo built\ntrue || exit $?',
  'fail | cat\nif true; then true; test $? = 0; fi',
  `fail | cat\ntrap 'code=$?' EXIT`,
  'fail | cat || fail',
  'fail | cat && echo built || fail',
  'fail | cat || fail | cat || exit 1',
  'fail | cat || fail | cat',
  'fail | cat || failed=1\ntest -z "$failed"',
  'command false && echo built',
  'fail | cat # with no pipefail',
  'fail && for file in a b; do true || exit 1; done',
  'fail && { true || { echo missing; exit 1; }; }',
  'fail | head -n 5 >&2',
  'cd / && fail && echo built # a comment',
  'fail &&\n  echo built',
  '[ a = b ] && [ c = c ]',
  'echo a | grep -q b && ! false',
  '! true',
  'fail && [[ -d / ]]',
  '(fail; true) && echo built',
  '{ fail; true; } > /dev/null &&\n  echo built',
  'fail | cat',
  'fail <<END | cat\ntext\nEND',
  'fail |\n  cat # a comment',
  'fail && (cd / && echo built)',
  'fail && for file in a b; do echo "$file"; done',
  'cd / && for step in fail true; do $step; done',
  'cd / && for step in fail true; do $step && true; done',
  'cd / && (\n  fail\n  echo built\n)',
  'steps() { fail; echo built; }\ncd / && steps',
  'case a in a) fail && echo built;; esac',
  'fail &> /dev/null',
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
  '[[ -f /missing ]] && . /missing',
  '[ -f /missing ] && fail && echo built',
  '(( 1 > 2 )) && echo large',
  'fail && (( count += 1 ))',
  'true || fail && true',
  'true || (fail; true) && true',
  'fail || [ -f /missing ] && fail',
  '(true; fail) && exit 1',
  '[ -f /missing ] && (fail; true) && echo built',
  '(cd / && true) && (true; true) && true',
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
  'cat <<END | sort > /dev/null\ntext\nEND',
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
  ['for step in false true; do $step; done; true', 1],
  ['for step in false true; do $step; done && echo done', 1],
  ['cd / && for step in true true; do $step; done && sh -c "exit 3"', 3],
  ['printf "false\\ntrue\\n" | while read step; do $step && echo done; done', 1],
  ['for step in false true; do $step && echo done; done | tee log', 1],
  ['for step in false true; do $step | cat; done | cat', 1],
  ['set -e; out=$(echo a; false); [ "$out" = a ]', 1],
  ['set -u -o errexit; mkdir /; true', 1],
  ['set -euo pipefail; ls /missing 2> log; grep -q missing log', 2],
  ['false > log; test ! -e changelog', 1],
  ['false; echo done', 1],
  ['cd / && (false; true)', 1],
  ['false && true; true', 1],
  ['test -f /missing; test -d /', 1],
  ['out=$(false); echo "$out"', 1],
  ['false > /dev/null; test -c /dev/null', 1],
  ['false > log; ! grep warning log', 1],
  ['true; rm /missing', 1],
  ['false || true; true', 0],
  ['false; test $? = 1', 0],
  ['echo "a; false; b"', 0],
  ['[ -f /missing ] && . /missing; true', 0],
  ['rm /missing; mkdir /; true', 0],
  ['ls /missing 2> log; grep -q missing log', 0],
  ['ls /missing > log 2>&1; grep -q other log', 1],
  ['count=$(grep -c a /dev/null); test "$count" = 0', 0],
  ['out=$(ls /missing 2>&1); echo "$out" | grep -q missing', 0],
  ['sh -c "exit 3" | tee log', 3],
  ['sh -c "exit 3" 2>&1 | sort | tail -n 5', 3],
  ['cd / && false | cat && true', 1],
  ['false | cat || exit 4', 4],
  ['time false | cat', 1],
  ['true | false | cat', 1],
  ['true | cat | false', 1],
  ['false | xargs echo', 1],
  ['false | while read line; do :; done', 1],
  ['sh -c "echo result; exit 3" | grep -v noise', 3],
  ['sh -c "seq 100000; exit 3" | head -n 1', 3],
  ['for step in false true; do $step | cat; done', 1],
  ['seq 100000 | head -n 1', 0],
  ['yes | head -n 5 > log', 0],
  ['yes | head -n 5 | cat', 0],
  ['yes | true', 0],
  ['set +e\ncd / && sh -c "exit 2"\ntest $? = 2', 0],
  ['true | sh -c "exit 141"', 141],
  ['false | cat || true', 0],
  ['{ false || true; } | cat', 0],
  ['ls /missing 2>&1 | grep -q missing', 0],
  ['ls /missing 2>/dev/null | diff - /dev/null', 0],
  ['grep a /dev/null | xargs echo', 0],
  ['! yes | grep -q y', 1],
  ['! false | cat', 1],
  ['set +o pipefail; false | cat', 0],
])('the check %j exits with %i', async (line, status) => {
  const { file, args } = await shellProgram(line, 'check');
  expect(spawnSync(file, args, { cwd: folder }).status).toBe(status);
});

const lint = `sh -c 'echo src/a; exit 1'`;
const searches = 'grep absent /dev/null; echo found';
test.each([
  `${lint} | grep -v legacy && exit 1 || exit 0`,
  `${lint} | grep -v legacy; test $? -eq 1`,
  `${lint} | grep -v legacy && { echo new; exit 1; }\necho done`,
  `(${lint} | sort) && exit 1; true`,
  `${lint} | grep -v legacy || clean=1; test -n "$clean"`,
  `${lint} | grep -v legacy\nif [ $? = 0 ]; then exit 1; fi`,
  `${lint} | sort || exit 0; false`,
  `test -z "$(${searches})"`,
  'test -z "$(for text in a b; do echo b | grep $text; done)"',
  `{ ${searches}; } | diff - /dev/null`,
  `diff <(${searches}) /dev/null`,
  `text='\\cite TODO'; ! echo "$text" | grep TODO`,
  `cd . && ${lint} | tee log; exit \${PIPESTATUS[0]}`,
  `${lint} | cat > log; [ \${PIPESTATUS[0]} = 0 ] && grep src log`,
  `search() { ${searches}; }; search | diff - /dev/null`,
  'for text in a b; do echo b | grep $text && true; done | head -20 | tee hits; test ! -s hits',
  'set -eo pipefail; { false; echo a; } | grep a',
  `while read line; do exit 1; done < <(${searches})`,
])('the check %j fails, as it does in a plain shell', async (line) => {
  const { file, args } = await shellProgram(line, 'check');
  expect([['-c', line], args].map((each) => spawnSync(file, each, { cwd: folder }).status)).toEqual([1, 1]);
});

test('text in quotes and in a here-document stays as it is', async () => {
  const { stdout } = await run('echo "é\na && b\n"\ncat <<END\n! c\nEND');
  expect(stdout).toBe('é\na && b\n\n! c\nend\n');
});
