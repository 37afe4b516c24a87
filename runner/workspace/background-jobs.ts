import { parse, type Statement } from 'unbash';
import { bodiesOf, programOf } from './failing-lines.ts';

/** Commands after which a job in the background has still done nothing for the script. */
const idlePrograms = new Set(['sleep', 'echo', 'disown']);
/** Commands that show that the script itself sees its jobs to their end. */
const endingPrograms = new Set(['wait', 'kill', 'pkill', 'trap']);

/** Whether `setup` starts a job and leaves it running, for the sake of checks that will not find it. */
export function leavesJobRunning(script: string): boolean {
  const statements = statementsIn(parse(script).commands);
  return statements.some(({ background }) => background) && !statements.some(runsOneOf(endingPrograms));
}

/** Whether a check ends by starting a job, whose result it then never learns. */
export function endsWithJob(script: string): boolean {
  const isIdle = runsOneOf(idlePrograms);
  const statements = statementsIn(parse(script).commands);
  const lastJob = statements.findLast(({ background }) => background);
  return lastJob !== undefined && statements.every((each) => each.pos < lastJob.end || isIdle(each));
}

const runsOneOf = (programs: Set<string>) => (statement: Statement) => programs.has(programOf(statement.command) ?? '');

/** Every command at any depth. Each part of `a && b` counts as one too. */
function statementsIn(statements: readonly Statement[]): Statement[] {
  return statements.flatMap((statement) => {
    const { command } = statement;
    if (command.type !== 'AndOr')
      return [statement, ...bodiesOf(command).flatMap((body) => statementsIn(body.commands))];
    const parts = command.commands.map((part) => ({ ...statement, pos: part.pos, command: part }));
    return statementsIn(parts);
  });
}
