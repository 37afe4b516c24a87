import { type Pipeline, parse, type Redirection, type Statement } from 'unbash';
import { decisivePartsOf } from './chains.ts';
import {
  bodiesOf,
  type Insertion,
  isNegated,
  isSearch,
  programOf,
  simpleCommandOf,
  testsText,
  withInsertions,
} from './syntax.ts';

/** Exit code 141 means that the next command stopped reading, as in `yes | npm init`. */
const firstFailure = '_first_failure() { for _code; do case $_code in 0|141) ;; *) return $_code;; esac; done; }; ';

/**
 * Makes `npm test | tee log` fail when the tests do. This is not `pipefail`, which would fail a right check such as
 * `app --wrong | grep usage`, and could pass a wrong one such as `! app | grep -q error`. It needs bash.
 */
export function failOnFailingPipes(script: string): string {
  if (/\b(pipefail|PIPESTATUS)\b/.test(script)) return script;
  const insertions = decisivePipesIn(script, parse(script).commands).flatMap(wrap);
  return insertions.length > 0 ? firstFailure + withInsertions(script, insertions) : script;
}

/** A script that branches on a pipe, or reads its `$?`, expects the last command's exit code. */
function decisivePipesIn(script: string, statements: readonly Statement[]): Pipeline[] {
  return statements.flatMap(({ command, background }, index) => {
    const next = statements[index + 1];
    if (background || (next && script.slice(next.pos, next.end).includes('$?'))) return [];
    return decisivePartsOf(command).flatMap((part) => [
      ...(part.type === 'Pipeline' && !isNegated(part) && !testsText(part) ? [part] : []),
      ...bodiesOf(part).flatMap((body) => decisivePipesIn(script, body.commands)),
    ]);
  });
}

const staysInLog = (redirect: Redirection) =>
  redirect.type === 'Redirect' && redirect.operator === '>&' && ['1', '2'].includes(redirect.target?.value ?? '');

function wrap(pipe: Pipeline): Insertion[] {
  const { commands } = pipe;
  const last = simpleCommandOf(pipe);
  // A `head` that shortens the log must let the program finish. Any other takes a sample, and may cut the program off.
  const shortensLog = last?.name?.value === 'head' && last.redirects.every(staysInLog);
  const sample = commands.findLastIndex((each) => programOf(each) === 'head' && !(shortensLog && each === last));
  const codes = commands.flatMap((each, index) =>
    index === commands.length - 1 || (index > sample && !isSearch(each)) ? [`"\${PIPESTATUS[${index}]}"`] : [],
  );
  if (codes.length === 1) return [];
  const readRest: Insertion[] = shortensLog
    ? [
        [last.pos, '{ '],
        [last.end, ' && cat >/dev/null; }'],
      ]
    : [];
  return [[pipe.pos, '{ '], ...readRest, [pipe.end, `; _first_failure ${codes.join(' ')}; }`]];
}
