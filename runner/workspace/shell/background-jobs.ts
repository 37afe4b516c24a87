import { parse, type Statement } from 'unbash';
import { programOf, simpleCommandOf, statementsIn } from './syntax.ts';

/** Commands after which a job in the background has still done nothing for the script. */
const idlePrograms = new Set(['sleep', 'echo', 'disown']);
/** Commands that show that the script itself sees its jobs to their end. */
const endingPrograms = new Set(['wait', 'kill', 'pkill', 'trap']);

/** Whether `setup` starts a job and leaves it running, for the sake of checks that will not find it. */
export function leavesJobRunning(script: string): boolean {
  const statements = statementsIn(parse(script).commands);
  return statements.some(({ background }) => background) && !statements.some(runsOneOf(endingPrograms));
}

/** Whether a check never learns a job's result: it ends by starting one, or with a bare `wait`, which always exits 0. */
export function endsWithJob(script: string): boolean {
  const statements = statementsIn(parse(script).commands);
  const lastJob = statements.findLast(({ background }) => background);
  if (!lastJob) return false;
  const isIdle = runsOneOf(idlePrograms);
  const later = statements.filter((each) => each.pos >= lastJob.end && !isIdle(each));
  const last = simpleCommandOf(later.at(-1)?.command);
  const endsWithBareWait = programOf(last) === 'wait' && last?.args.length === 0;
  return later.length === 0 || (endsWithBareWait && !later.slice(0, -1).some(runsOneOf(endingPrograms)));
}

const runsOneOf = (programs: Set<string>) => (statement: Statement) => programs.has(programOf(statement.command) ?? '');
