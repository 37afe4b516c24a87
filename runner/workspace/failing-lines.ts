import { type CompoundList, parse, type Statement } from 'unbash';

type Command = Statement['command'];

/** Commands that ask a question, so that a "no" at the start of a line can mean "skip the rest". */
const conditions = new Set(['[', 'test', 'command', 'type', 'which', 'hash', 'grep']);
/** Commands that choose what happens next, so that a line which ends in one is a branch. */
const jumps = new Set(['exit', 'return', 'break', 'continue', 'false']);

/** This is a command of its own, since `|| exit` would turn `-e` off inside the line's loops, groups and functions. */
const exitOnFailure = '; _line_status=$?; [ $_line_status = 0 ] || exit $_line_status';

/** `sh -e` goes on after `a && b` whose `a` failed, and after a failed `! a`. This makes such a line end the script. */
export function exitOnFailingLines(script: string): string {
  const ends = ignoredFailuresIn(parse(script));
  return [0, ...ends].map((start, index) => script.slice(start, ends[index])).join(exitOnFailure);
}

/** Whether a line ends with a loop whose earlier rounds could fail unseen. One that reads `$?` sees to that itself. */
export function endsWithLoop(line: string): boolean {
  const isLoop = (command: Command | undefined): boolean => {
    if (command?.type === 'AndOr' || command?.type === 'Pipeline') return isLoop(command.commands.at(-1));
    if (command?.type === 'Redirected') return isLoop(command.command);
    if (command?.type === 'Subshell') return isLoop(command.body.commands.at(-1)?.command);
    return command?.type === 'For' || command?.type === 'While';
  };
  return !line.includes('$?') && isLoop(parse(line).commands.at(-1)?.command);
}

/** Where each such line ends. */
function ignoredFailuresIn({ commands }: Pick<CompoundList, 'commands'>): number[] {
  return commands.flatMap(({ command, background }) => {
    if (background) return [];
    const isChain = command.type === 'AndOr' && !command.operators.includes('||');
    const last = isChain ? (command.commands.at(-1) ?? command) : command;
    return [...bodiesOf(last).flatMap(ignoredFailuresIn), ...(isIgnoredFailure(command) ? [command.end] : [])];
  });
}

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

const isNegated = (command: Command) =>
  command.type === 'Pipeline' && command.prefixes.some(({ type }) => type === 'Negation');

const isCondition = (command: Command) => isNegated(command) || conditions.has(programOf(command) ?? '');

/** The program whose exit code counts. An assignment or a group has none. */
export function programOf(command: Command | undefined): string | undefined {
  if (command?.type === 'Pipeline') return programOf(command.commands.at(-1));
  return command?.type === 'Command' ? command.name?.value : undefined;
}

/** The lists of lines inside a command, apart from conditions and functions, whose failure the script may expect. */
export function bodiesOf(command: Command): CompoundList[] {
  switch (command.type) {
    case 'For':
    case 'While':
    case 'Subshell':
    case 'BraceGroup':
      return [command.body];
    case 'If':
      return [command.then, ...command.elif.map(({ then }) => then), ...(command.else ? [command.else] : [])];
    case 'Case':
      return command.items.map(({ body }) => body);
    case 'Redirected':
      return bodiesOf(command.command);
    default:
      return [];
  }
}
