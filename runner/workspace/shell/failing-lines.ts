import { type CompoundList, parse } from 'unbash';
import { bodiesOf, type Command, type Insertion, isNegated, programOf, withInsertions } from './syntax.ts';

/** Commands that ask a question, so that a "no" at the start of a line can mean "skip the rest". */
const conditions = new Set(['[', 'test', 'command', 'type', 'which', 'hash', 'grep']);
/** Commands that choose what happens next, so that a line which ends in one is a branch. */
const jumps = new Set(['exit', 'return', 'break', 'continue', 'false']);

/** This is a command of its own, since `|| exit` would turn `-e` off inside the line's loops, groups and functions. */
const exitOnFailure = '; _line_status=$?; [ $_line_status = 0 ] || exit $_line_status';

/** `sh -e` goes on after `a && b` whose `a` failed, and after a failed `! a`. This makes such a line end the script. */
export const exitOnFailingLines = (script: string): string => withInsertions(script, exitsIn(parse(script)));

function exitsIn({ commands }: Pick<CompoundList, 'commands'>): Insertion[] {
  return commands.flatMap(({ command, background }): Insertion[] => {
    if (background) return [];
    const parts = command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : [command];
    const [first = command, last = command] = [parts[0], parts.at(-1)];
    const mustSucceed = isIgnoredFailure(command);
    // `-e` is off in a loop or a group before `&&`, so the chain is split after it.
    const groups = mustSucceed && !isCondition(first) ? parts.slice(0, -1).filter(hasBody) : [];
    return [
      ...[...groups, last].flatMap(bodiesOf).flatMap(exitsIn),
      ...groups.map(({ end }): Insertion => [end, `${exitOnFailure}; :`]),
      ...(mustSucceed ? [[command.end, exitOnFailure] satisfies Insertion] : []),
    ];
  });
}

const hasBody = (command: Command) => bodiesOf(command).length > 0;

function isIgnoredFailure(command: Command): boolean {
  if (command.type !== 'AndOr') return isNegated(command);
  const [first, last] = [command.commands[0], command.commands.at(-1)];
  if (!first || !last || command.operators.includes('||')) return false;
  if (isCondition(last)) return true;
  const lastName = programOf(lastInGroup(last));
  return !isCondition(first) && lastName !== undefined && !jumps.has(lastName);
}

/** The command that ends a group, as `b` does in `(cd a && b)`. Any other command stands for itself. */
function lastInGroup(command: Command | undefined): Command | undefined {
  switch (command?.type) {
    case 'Subshell':
    case 'BraceGroup':
    case 'For':
    case 'While':
      return lastInGroup(command.body.commands.at(-1)?.command);
    case 'AndOr':
      return lastInGroup(command.commands.at(-1));
    case 'Redirected':
      return lastInGroup(command.command);
    default:
      return command;
  }
}

const isCondition = (command: Command) =>
  isNegated(command) || command.type === 'TestCommand' || conditions.has(programOf(command) ?? '');
