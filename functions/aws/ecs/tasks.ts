import { DescribeTasksCommand, ECSClient, paginateListTasks, StopTaskCommand, type Task } from '@aws-sdk/client-ecs';
import { clientOptions, variable } from '../lambda/environment.ts';

/** ListTasks and DescribeTasks share the account's 100 reads at once and 20 a second, and each takes 100 tasks. */
const maxTasksPerRead = 100;

const ecs = new ECSClient({ ...clientOptions, maxAttempts: 5 });
export const clusterArn = () => variable('clusterArn');
export const taskArnOf = (id: string) => `${clusterArn().replace(':cluster/', ':task/')}/${id}`;

export async function stopTasks(tasks: string[], reason: string): Promise<void> {
  await Promise.all(tasks.map((task) => ecs.send(new StopTaskCommand({ cluster: clusterArn(), task, reason }))));
}

/** The tasks of one run, or of the whole cluster, that have neither stopped nor been asked to. */
export async function listTasks(startedBy?: string): Promise<string[]> {
  const pages = await Array.fromAsync(paginateListTasks({ client: ecs }, { cluster: clusterArn(), startedBy }));
  return pages.flatMap(({ taskArns = [] }) => taskArns);
}

/** Leaves out the tasks that ECS does not know, and those of another cluster, which a restored table may name. */
export async function describeTasks(arns: string[]): Promise<Task[]> {
  const own = [...new Set(arns)].filter((arn) => arn.startsWith(taskArnOf('')));
  const batches = Map.groupBy(own, (_, index) => Math.floor(index / maxTasksPerRead)).values();
  const answers = await Promise.all(
    batches.map((tasks) => ecs.send(new DescribeTasksCommand({ cluster: clusterArn(), tasks }))),
  );
  return answers.flatMap(({ tasks = [] }) => tasks);
}
