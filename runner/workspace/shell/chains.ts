import type { AndOr } from 'unbash';
import { type Command, isNegated, isSearch, programOf, simpleCommandOf } from './syntax.ts';

/** Commands that ask a question, so that a "no" at the start of a line can mean "skip the rest". */
const conditions = new Set(['[', 'test', 'type', 'which', 'hash', 'grep']);
/** Commands that choose what happens next, so that a line which ends in one is a branch. */
const jumps = new Set(['exit', 'return', 'break', 'continue', 'false']);

/** The runs of commands between a line's `||` operators. */
function chainsOf({ commands, operators }: AndOr): Command[][] {
  const starts = [0, ...operators.flatMap((operator, index) => (operator === '||' ? index + 1 : []))];
  return starts.map((start, index) => commands.slice(start, starts[index + 1]));
}

/** The commands of a line after its last `||`. The failure of any before that is allowed. */
export const lastChainOf = (command: Command): readonly Command[] =>
  (command.type === 'AndOr' && chainsOf(command).at(-1)) || [command];

/** The part of `a && b && c` whose failure `-e` would ignore, though it must count. There is none if the line only branches. */
export function requiredPartsOf(chain: readonly Command[]): readonly Command[] {
  const last = chain.at(-1);
  if (!last || chain.length === 1) return chain.filter(isNegated);
  if (!isNegated(last) && onlyBranches(lastInGroup(last))) return [];
  const afterGuards = isCondition(last) ? chain : chain.slice(chain.findIndex((part) => !isCondition(part)));
  return afterGuards.length > 1 ? afterGuards : [];
}

/** The parts of a line whose failure fails the script, or calls its handler. That of any other only chooses what runs next. */
export function decisivePartsOf(command: Command): readonly Command[] {
  const chain = lastChainOf(command);
  const own = [...new Set([...requiredPartsOf(chain), ...chain.slice(-1)])];
  const tries = command.type === 'AndOr' ? chainsOf(command).slice(0, -1) : [];
  if (tries.length === 1 && alwaysFails(lastInGroup(chain[0]))) return [...tries.flat(), ...own];
  const ends = [...tries.map((each) => each.at(-1)), ...chain].map(lastInGroup);
  const branches = ends.some((end, index) => (index < tries.length ? onlyBranches(end) : skipsTheRest(end)));
  // In `a | tee log || die`, the fallback can only be meant for `a`. After a search, it is for finding nothing.
  const pipes = tries.flat().filter((part) => part.type === 'Pipeline' && !isSearch(part));
  return branches ? own : [...pipes, ...own];
}

const skipsTheRest = (command: Command | undefined) => jumps.has(programOf(command) ?? '') && !alwaysFails(command);

function alwaysFails(command: Command | undefined): boolean {
  const name = programOf(command);
  return name === 'false' || (name === 'exit' && simpleCommandOf(command)?.args[0]?.text !== '0');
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
  conditions.has(programOf(command) ?? '') ||
  (programOf(command) === 'command' && /^-p?[vV]/.test(simpleCommandOf(command)?.args[0]?.text ?? ''));
