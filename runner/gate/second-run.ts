import type { Gate, GateFault } from '../../shared/schemas/runner/work.ts';
import type { CommitCheckResults } from './checks.ts';
import { withCheckNote } from './outcomes.ts';

interface Explanation {
  /** How the second run differed from the first, as a sentence about a check that failed in it. */
  cause: string;
  /** What the builder should do about it. */
  advice: string;
  /** For each check, whether the base fails it too in such a run, which makes it a waiver and not a fault. */
  excused?: boolean[];
}

/** Adds to a gate that passed whatever failed when its checks ran a second time, more as they would in a clone. */
export function withSecondRun(gate: Gate, second: CommitCheckResults, { cause, advice, excused }: Explanation): Gate {
  const stopped = second.setupFault ?? second.serviceFault;
  const faults: GateFault[] = stopped ? [{ kind: 'setup', message: `${stopped}\n${cause} ${advice}` }] : [];
  const checks = gate.checks.map((first, index) => {
    const again = second.runs[index];
    if (!again?.fault) return first;
    if (excused?.[index])
      return {
        ...withCheckNote(first, `${cause} The base has the same rewrites, and fails it too.`),
        failsInClone: true,
      };
    faults.push({ kind: 'check', message: `The check ${again.fault}: ${first.run}\n${cause} ${advice}` });
    return { ...again.result, run: first.run, notes: [cause] };
  });
  return { ...gate, faults, checks };
}
