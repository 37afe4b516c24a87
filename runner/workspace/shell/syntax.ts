import type { CompoundList, Statement } from 'unbash';

export type Command = Statement['command'];

/** Text to put into a script, at an offset. */
export type Insertion = [offset: number, text: string];

export function withInsertions(script: string, insertions: Insertion[]): string {
  const sorted = insertions.toSorted(([first], [second]) => first - second);
  const parts = sorted.map(([offset, text], index) => script.slice(sorted[index - 1]?.[0] ?? 0, offset) + text);
  return parts.join('') + script.slice(sorted.at(-1)?.[0] ?? 0);
}

/** The simple command whose exit code counts. A group has none. */
export function simpleCommandOf(command: Command | undefined) {
  const last = command?.type === 'Pipeline' ? command.commands.at(-1) : command;
  return last?.type === 'Command' ? last : undefined;
}

/** The program whose exit code counts. An assignment or a group has none. */
export const programOf = (command: Command | undefined): string | undefined => simpleCommandOf(command)?.name?.value;

export const isNegated = (command: Command): boolean =>
  command.type === 'Pipeline' && command.prefixes.some(({ type }) => type === 'Negation');

/** Whether a command tests text for what it holds, as `grep` does. `grep -v` and a plain `jq` only pass text on. */
export function testsText(command: Command): boolean {
  const hasOption = (pattern: RegExp) => simpleCommandOf(command)?.args.some(({ text }) => pattern.test(text)) ?? false;
  const program = programOf(command) ?? '';
  if (program === 'jq') return hasOption(/^(-[a-zA-Z]*e[a-zA-Z]*|--exit-status)$/);
  if (isSearch(command)) return !hasOption(/^(-[a-zA-Z]*v[a-zA-Z]*|--invert-match)$/);
  return command.type === 'TestCommand' || ['[', 'test', 'diff', 'cmp'].includes(program);
}

/** Whether a command exits with 1 when it merely finds nothing. */
export function isSearch(command: Command): boolean {
  const program = programOf(command) ?? '';
  if (program === 'git') return simpleCommandOf(command)?.args[0]?.text === 'grep';
  return ['grep', 'egrep', 'fgrep', 'rg'].includes(program);
}

/** The lists of lines inside a command, apart from conditions and functions, whose failure the script may expect. */
export function bodiesOf(command: Command): CompoundList[] {
  switch (command.type) {
    case 'For':
    case 'ArithmeticFor':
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
    case 'Pipeline':
      return isNegated(command) || testsText(command) ? [] : command.commands.flatMap(bodiesOf);
    default:
      return [];
  }
}

export const hasBody = (command: Command): boolean => bodiesOf(command).length > 0;

/** A command's bodies, without those that begin by turning `-e` off. */
export const strictBodiesOf = (command: Command): CompoundList[] =>
  bodiesOf(command).filter(({ commands: [first] }) => {
    const simple = simpleCommandOf(first?.command);
    return simple?.name?.value !== 'set' || simple.args[0]?.text !== '+e';
  });

/** The commands that are not in the background, and whose exit codes the next command does not read. */
export const unreadCommandsOf = (script: string, statements: readonly Statement[]): Command[] =>
  statements.flatMap(({ command, background }, index) => {
    const next = statements[index + 1];
    return background || (next && readsLastStatus(script, next.command)) ? [] : [command];
  });

/** Only the part that runs first sees the exit code of the line before. In `a || exit $?`, it is that of `a`. */
function readsLastStatus(script: string, command: Command | undefined): boolean {
  if (command?.type === 'AndOr') return readsLastStatus(script, command.commands[0]);
  if (command?.type === 'If') return readsLastStatus(script, command.clause.commands[0]?.command);
  const start = command?.type === 'Case' ? command.word : command;
  if (!start || command?.type === 'Function') return false;
  const [body] = start.type === 'Word' ? [] : bodiesOf(start);
  if (body) return readsLastStatus(script, body.commands[0]?.command);
  return /\$\?|PIPESTATUS/.test(script.slice(start.pos, start.end).replace(/^trap .*/s, ''));
}

export const setsErrexit = (script: string): boolean => /\bset(\s+[-+\w]+)*\s+(-[a-zA-Z]*e|errexit)/.test(script);

/** Every command at any depth. Each part of `a && b` counts as one too. */
export function statementsIn(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((statement) => {
    const { command } = statement;
    if (command.type !== 'AndOr')
      return [statement, ...bodiesOf(command).flatMap((body) => statementsIn(body.commands))];
    const parts = command.commands.map((part) => ({ ...statement, pos: part.pos, command: part }));
    return statementsIn(parts);
  });
}
