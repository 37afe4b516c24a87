import { type Pipeline, parse, type Redirection, type Statement } from 'unbash';
import { decisivePartsOf } from './chains.ts';
import {
  type Command,
  type Insertion,
  isNegated,
  isSearch,
  programOf,
  simpleCommandOf,
  strictBodiesOf,
  testsText,
  unreadCommandsOf,
  withInsertions,
} from './syntax.ts';

/** Exit code 141 means that the next command stopped reading, as in `yes | npm init`. The last command has no next one. */
const firstFailure =
  '_first_failure() { while [ $# -gt 1 ]; do case $1 in 0|141) shift;; *) break;; esac; done; return $1; }; ';

export const seesToPipes = (script: string): boolean => /\bset\s[^#;\n]*pipefail|PIPESTATUS/.test(script);

/**
 * Makes `npm test | tee log` fail when the tests do. This is not `pipefail`, which would fail a right check such as
 * `app --wrong | grep usage`, and could pass a wrong one such as `! app | grep -q error`. It needs bash.
 */
export function failOnFailingPipes(script: string): string {
  if (seesToPipes(script)) return script;
  const insertions = decisivePipesIn(script, parse(script).commands).flatMap(wrap);
  return insertions.length > 0 ? firstFailure + withInsertions(script, insertions) : script;
}

/** A script that branches on a pipe, or reads its `$?`, expects the last command's exit code. */
export function decisivePipesIn(script: string, statements: readonly Statement[]): Pipeline[] {
  return unreadCommandsOf(script, statements)
    .flatMap(decisivePartsOf)
    .flatMap((part) => [
      ...(part.type === 'Pipeline' && !isNegated(part) && !testsText(part) ? [part] : []),
      ...strictBodiesOf(part).flatMap((body) => decisivePipesIn(script, body.commands)),
    ]);
}

const staysInLog = (redirect: Redirection) =>
  redirect.type === 'Redirect' && redirect.operator === '>&' && ['1', '2'].includes(redirect.target?.value ?? '');

/** A `head` that shortens the log must let the program finish. Any other takes a sample, and may cut the program off. */
function logShortenerOf(pipe: Pipeline) {
  const last = simpleCommandOf(pipe);
  return last?.name?.value === 'head' && last.redirects.every(staysInLog) ? last : undefined;
}

/** The commands of a decisive pipe whose exit codes count. */
export function countedStagesOf(pipe: Pipeline): Command[] {
  const { commands } = pipe;
  const sample = commands.findLastIndex((each) => programOf(each) === 'head' && each !== logShortenerOf(pipe));
  return commands.filter((each, index) => index === commands.length - 1 || (index > sample && !isSearch(each)));
}

function wrap(pipe: Pipeline): Insertion[] {
  const counted = countedStagesOf(pipe);
  if (counted.length === 1) return [];
  const codes = pipe.commands.flatMap((each, index) => (counted.includes(each) ? `"\${PIPESTATUS[${index}]}"` : []));
  const head = logShortenerOf(pipe);
  const readRest: Insertion[] = head
    ? [
        [head.pos, '{ '],
        [head.end, ' && cat >/dev/null; }'],
      ]
    : [];
  return [[pipe.pos, '{ '], ...readRest, [pipe.end, `; _first_failure ${codes.join(' ')}; }`]];
}
