import type { ScheduledEvent } from 'aws-lambda';
import { openContext } from '../shared/engine/context.ts';
import { engineOn } from '../shared/engine/engine.ts';
import { sweep } from '../shared/engine/sweep.ts';
import { catchUpMinutes } from '../shared/github/github.ts';
import { publishMetrics } from './aws/cloudwatch/metrics.ts';
import { backfillStories } from './aws/dynamodb/backfill.ts';
import { github, notifyAll } from './aws/integrations.ts';
import { config } from './aws/lambda/environment.ts';
import { lambdaHandler, logger } from './aws/lambda/handler.ts';
import { awsPorts } from './aws/ports.ts';
import { expireFiles } from './aws/s3/expiry.ts';

const context = openContext(awsPorts);
const engine = engineOn(context);

const onError = (error: unknown) => logger.error('The catch-up with GitHub failed.', { error });
const repositories = [config.defaults.repository ?? [], config.aws.repositories ?? []].flat();

function publishSlotsInUse(slots: number): void {
  if (slots > 0) publishMetrics([['SlotsInUse', slots]]);
}

export const handler = lambdaHandler(async ({ time }: ScheduledEvent) => {
  const isDue = new Date(time).getUTCMinutes() % catchUpMinutes === 0;
  const caughtUp = isDue && github?.catchUp({ engine, notify: notifyAll, onError, repositories }).catch(onError);
  await sweep(context, publishSlotsInUse)
    .finally(() => expireFiles(context))
    .finally(() => backfillStories(context.now()))
    .finally(() => caughtUp);
});
