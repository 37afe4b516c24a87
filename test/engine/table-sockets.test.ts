import { expect, test } from 'vitest';
import { canRehearse } from '../aws/rehearsal/emulators.ts';
import { openDynamoDb } from './stores.ts';

/** The SDK's default. */
const sockets = 50;

test.skipIf(!canRehearse)(
  'no request to the table waits for a socket, which would use up its time to connect',
  async () => {
    const store = await openDynamoDb();
    const { documentClient } = await import('../../functions/aws/dynamodb/table.ts');
    const handler = documentClient.config.requestHandler as any;
    const handle = handler.handle.bind(handler);
    const seen = { underWay: 0, mostUnderWay: 0 };
    handler.handle = (...input: unknown[]) => {
      seen.mostUnderWay = Math.max(seen.mostUnderWay, ++seen.underWay);
      return handle(...input).finally(() => seen.underWay--);
    };

    const journals = await Promise.all(Array.from({ length: 4 * sockets }, (_, id) => store.read(String(id), 0)));
    expect(journals).toEqual(Array(4 * sockets).fill([]));
    expect(seen.mostUnderWay).toBe(sockets);
    expect(handler.httpHandlerConfigs().httpsAgent.maxSockets).toBe(sockets);
  },
);
