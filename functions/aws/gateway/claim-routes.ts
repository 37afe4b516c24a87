import { Hono } from 'hono';
import * as z from 'zod';
import type { Context } from '../../../shared/engine/context.ts';
import type { Engine } from '../../../shared/engine/engine.ts';
import { expectLaunchToken } from '../../../shared/engine/runner-api.ts';
import { Refusal } from '../../../shared/schemas/refusal.ts';
import { signedClaimPath } from '../../../shared/schemas/runner/launch.ts';
import { Claim } from '../../../shared/schemas/runner/run-spec.ts';
import { readBody } from '../../../shared/server/body.ts';
import { limitClaimSize } from '../../../shared/server/run-routes.ts';
import { type RunRow, readRun, updateRunRow } from '../dynamodb/run-rows.ts';
import { describeTasks, taskArnOf } from '../ecs/tasks.ts';
import { signingTaskId } from './callers.ts';
import { expectFormerRun, inFormerNames } from './former-runners.ts';

const SignedClaim = Claim.extend({ runId: z.string() });

/** DescribeTasks shows the launch token, so a claim must also be signed by a task that was started for that run. */
export function claimRoutes({ runs }: Engine, context: Context) {
  return new Hono()
    .post(signedClaimPath, limitClaimSize, async (c) => {
      const taskArn = taskArnOf(signingTaskId(c));
      const { runId, ...claim } = await readBody(c, SignedClaim);
      await expectLaunchToken(context, runId, claim.token);
      const row = await readRun(runId);
      await expectTaskOfRun(taskArn, runId, row);
      const claimedRun = await runs.claim(runId, claim);
      // ListTasks leaves out a task that is being stopped, so only the row shows that its runner may still be saving.
      if (!row.tasks?.has(taskArn)) await updateRunRow(runId, { tasks: new Set([taskArn]) });
      return c.json(claimedRun);
    })
    .post('/runs/:run/claim', limitClaimSize, async (c) => {
      const [runId, claim] = [c.req.param('run'), await readBody(c, Claim)];
      await expectLaunchToken(context, runId, claim.token);
      await expectFormerRun(context, runId);
      return c.json(inFormerNames(await runs.claim(runId, claim)));
    });
}

/** ECS allows few reads, and a standby polls each second. So it is asked once, and only about an unrecorded task. */
async function expectTaskOfRun(taskArn: string, runId: string, row: RunRow): Promise<void> {
  const { tasks = [], standby, recalled, confirmed } = row;
  if ([...tasks, standby, confirmed].includes(taskArn)) return;
  if (recalled === taskArn) throw new Refusal('conflict', 'Another run needs the capacity of this standby.');
  const [task] = await describeTasks([taskArn]);
  if (!task) throw new Refusal('too_early', `ECS does not show the task ${taskArn} yet.`);
  if (task.startedBy !== runId) throw new Refusal('forbidden', `That task was not started for run ${runId}.`);
  await updateRunRow(runId, { confirmed: taskArn });
}
