import { parse } from 'unbash';
import {
  type Command,
  type Insertion,
  isNegated,
  programOf,
  setsErrexit,
  simpleCommandOf,
  statementsIn,
  testsText,
  unreadCommandsOf,
  withInsertions,
} from './syntax.ts';

/** Commands that fail when there is nothing for them to do, and `read`, which fails on a last line with no line end. */
const housekeeping = new Set(['rm', 'rmdir', 'mkdir', 'kill', 'pkill', 'read']);

/**
 * On one line, people write `;` on purpose after a command that may fail: housekeeping, or one whose output they then
 * test, as in `app --wrong 2> log; grep usage log`. This lets the line go on after those, unless it has its own `set -e`.
 */
export function allowExpectedFailures(line: string): string {
  if (setsErrexit(line)) return line;
  const { commands } = parse(line);
  const tests = statementsIn(commands)
    .map(({ command }) => command)
    .filter((command) => testsText(command) && !isNegated(command));
  const isTestedLater = (command: Command) =>
    outputsOf(command).some((name) =>
      tests.some(({ pos, end }) => pos > command.end && wholeName(name).test(line.slice(pos, end))),
    );
  const insertions = unreadCommandsOf(line, commands).flatMap((command): Insertion[] => {
    const mayFail = housekeeping.has(programOf(command) ?? '') || isTestedLater(command);
    return mayFail && command !== commands.at(-1)?.command ? [[command.end, ' || :']] : [];
  });
  return withInsertions(line, insertions);
}

const wholeName = (name: string) =>
  new RegExp(`${name.startsWith('$') ? '' : '(?<![\\w.-])'}${RegExp.escape(name)}(?!\\w)`);

/** The files or variables that take a command's output, as a later command would name them. */
function outputsOf(command: Command): string[] {
  const simple = simpleCommandOf(command);
  if (!simple) return [];
  if (!simple.name)
    return simple.prefix.flatMap((each) => (each.type === 'Assignment' ? [`$${each.name}`, `\${${each.name}`] : []));
  return simple.redirects.flatMap((each) =>
    each.type === 'Redirect' && each.operator.endsWith('>') && each.target && each.target.value !== '/dev/null'
      ? [each.target.value]
      : [],
  );
}
