import { type CompoundList, parse } from 'unbash';
import { lastChainOf, requiredPartsOf } from './chains.ts';
import { hasBody, type Insertion, isNegated, strictBodiesOf, unreadCommandsOf, withInsertions } from './syntax.ts';

/** This is a command of its own, since `|| exit` would turn `-e` off inside the line's loops, groups and functions. */
const exitOnFailure = '; _line_status=$?; [ $_line_status = 0 ] || exit $_line_status';

/** `sh -e` goes on after `a && b` whose `a` failed, and after a failed `! a`. This makes such a line end the script. */
export const exitOnFailingLines = (script: string): string => withInsertions(script, exitsIn(script, parse(script)));

function exitsIn(script: string, { commands }: Pick<CompoundList, 'commands'>): Insertion[] {
  const unread = new Set(unreadCommandsOf(script, commands));
  // An added command would replace the exit code that the script reads next, unless it is inside a pipe.
  const lines = commands.filter(
    ({ command, background }) =>
      unread.has(command) || (!background && command.type === 'Pipeline' && !isNegated(command)),
  );
  return lines.flatMap(({ command }): Insertion[] => {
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
      ...[...groups, last].flatMap(strictBodiesOf).flatMap((body) => exitsIn(script, body)),
      ...groups.map(({ end }): Insertion => [end, `${exitOnFailure}; :`]),
      ...(first ? [[command.end, exitOnFailure + close] satisfies Insertion] : []),
    ];
  });
}
