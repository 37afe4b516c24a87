import { type CompoundList, parse } from 'unbash';
import {
  bodiesOf,
  type Command,
  type Insertion,
  isNegated,
  programOf,
  simpleCommandOf,
  withInsertions,
} from './syntax.ts';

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
    const chain = lastChainOf(command);
    const last = chain.at(-1) ?? command;
    const required = requiredPartsOf(chain);
    // `-e` is off in a loop or a group before `&&`, so the chain is split after it.
    const groups = required.slice(0, -1).filter(hasBody);
    const [first] = required;
    // Behind a guard such as `[ -f x ] &&`, the rest becomes a group, which runs only if the guard holds.
    const [open, close] = first === chain[0] ? ['', ''] : ['{ ', '; }'];
    return [
      ...(first ? [[first.pos, open] satisfies Insertion] : []),
      ...[...groups, last].flatMap(bodiesOf).flatMap(exitsIn),
      ...groups.map(({ end }): Insertion => [end, `${exitOnFailure}; :`]),
      ...(first ? [[command.end, exitOnFailure + close] satisfies Insertion] : []),
    ];
  });
}

const hasBody = (command: Command) => bodiesOf(command).length > 0;

/** The commands of a line after its last `||`. The failure of any before that is allowed. */
const lastChainOf = (command: Command): readonly Command[] =>
  command.type === 'AndOr' ? command.commands.slice(command.operators.lastIndexOf('||') + 1) : [command];

/** The part of `a && b && c` whose failure `-e` would ignore, though it must count. There is none if the line only branches. */
function requiredPartsOf(chain: readonly Command[]): readonly Command[] {
  const last = chain.at(-1);
  if (!last || chain.length === 1) return chain.filter(isNegated);
  if (!isNegated(last) && onlyBranches(lastInGroup(last))) return [];
  const afterGuards = isCondition(last) ? chain : chain.slice(chain.findIndex((part) => !isCondition(part)));
  return afterGuards.length > 1 ? afterGuards : [];
}

function onlyBranches(command: Command | undefined): boolean {
  if (command?.type === 'ArithmeticCommand') return true;
  const simple = simpleCommandOf(command);
  return simple?.name
    ? jumps.has(simple.name.value)
    : (simple?.prefix.some(({ type }) => type === 'Assignment') ?? false);
}

/** The command that ends a group, as `b` does in `(cd a && b)`. Any other command stands for itself, as does `a || exit`. */
function lastInGroup(command: Command | undefined): Command | undefined {
  switch (command?.type) {
    case 'Subshell':
    case 'BraceGroup':
      return lastInGroup(command.body.commands.at(-1)?.command);
    case 'AndOr':
      return command.operators.includes('||') ? command : lastInGroup(command.commands.at(-1));
    case 'Redirected':
      return lastInGroup(command.command);
    default:
      return command;
  }
}

const isCondition = (command: Command) =>
  isNegated(command) ||
  ['TestCommand', 'ArithmeticCommand'].includes(command.type) ||
  conditions.has(programOf(command) ?? '');
