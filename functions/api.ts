import { handle, type LambdaEvent } from '@hono/aws-lambda';
import { openContext } from '../shared/engine/context.ts';
import { engineOn } from '../shared/engine/engine.ts';
import { createApp } from '../shared/server/app.ts';
import { addDoctorRoute } from '../shared/server/doctor-route.ts';
import { standbys } from './aws/ecs/warm-start.ts';
import { signingPerson } from './aws/gateway/callers.ts';
import { claimRoutes } from './aws/gateway/claim-routes.ts';
import { github, notifyAll } from './aws/integrations.ts';
import { lambdaHandler, logger } from './aws/lambda/handler.ts';
import { awsPorts } from './aws/ports.ts';
import { fitLargeResponses } from './aws/s3/large-responses.ts';
import { checkUp } from './doctor/check-up.ts';

const context = openContext({ ...awsPorts, standbys });
const engine = engineOn(context);

const onError = (error: unknown) => logger.error('A request failed.', { error });

const app = createApp({
  engine,
  identify: signingPerson,
  claimRoutes: claimRoutes(engine, context),
  onError,
  aroundApi: fitLargeResponses,
  githubWebhook: github?.webhook({ engine, notify: notifyAll, onError }),
});
addDoctorRoute(app, (request, person) => checkUp(context, request, person));

const handleRequest = handle(app);

export const handler = lambdaHandler((event: LambdaEvent) => handleRequest(event));
