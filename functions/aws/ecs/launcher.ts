import type { Task } from '@aws-sdk/client-ecs';
import type { Launcher, RunnerStatus } from '../../../shared/engine/ports.ts';
import type { Failure } from '../../../shared/schemas/runner/result.ts';
import { type RunRow, readRun, updateRunRow } from '../dynamodb/run-rows.ts';
import { startTask } from './start-task.ts';
import { stoppedTaskFailure } from './task-failures.ts';
import { describeTasks, listTasks, stopTasks } from './tasks.ts';

/** ECS is eventually consistent, and may take this long to show a task that it has started. */
const maxVisibilityLagMs = 5 * 60_000;
const lostFailure: Failure = { kind: 'lost', message: "The runner's container ended without a result." };

export const ecsLauncher: Launcher = {
  name: 'fargate',

  async launch(runId, token) {
    const started = await startTask(runId, token, 'run');
    if (!(started instanceof Set)) return started;
    if (started.size > 0) await updateRunRow(runId, { tasks: started });
    return undefined;
  },

  async stop({ id }) {
    const [tasks] = await Promise.all([listTasks(id), updateRunRow(id, { isStopAsked: true })]);
    await stopTasks(tasks, 'Its run is cancelled, outdated or overdue.');
  },

  async status({ id }) {
    const [row, listed] = await Promise.all([readRun(id), listTasks(id)]);
    const known = new Set([...(row.tasks ?? []), ...listed]);
    return statusOf({ ...row, tasks: known }, await describeTasks([...known]));
  },

  /** Lists the cluster once, so that 500 runs take ten reads of ECS. */
  async statuses(runs) {
    const [rows, listed] = await Promise.all([Promise.all(runs.map(({ id }) => readRun(id))), listTasks()]);
    const tasks = await describeTasks([...listed, ...rows.flatMap(({ tasks = [] }) => [...tasks])]);
    const byRun = Map.groupBy(tasks, ({ startedBy }) => startedBy);
    return runs.map(({ id }, index) => statusOf(rows[index] ?? {}, byRun.get(id) ?? []));
  },
};

const hasEnded = ({ lastStatus }: Task) => lastStatus === 'STOPPED' || lastStatus === 'DELETED';

function statusOf(row: RunRow, tasks: Task[]): RunnerStatus {
  if (!tasks.every(hasEnded)) return 'alive';
  const known = new Set([...(row.tasks ?? []), ...tasks.map(({ taskArn }) => taskArn)]).size;
  const unusedStandbys = tasks.filter((task) => task.group === 'standby' && !stoppedTaskFailure(task));
  if (unusedStandbys.length === known) return 'unknown';

  const mayLag = row.notedAt === undefined || Date.now() < row.notedAt + maxVisibilityLagMs;
  if (mayLag && tasks.length < known) return 'alive';
  // With no failure, the stopped tasks were duplicates, and a task that ECS does not show yet may have the run.
  return tasks.map(stoppedTaskFailure).find(Boolean) ?? (mayLag && !row.isStopAsked ? 'alive' : lostFailure);
}
