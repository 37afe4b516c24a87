import { expect, test } from 'vitest';
import { collectRefusals, refusedPortsIn } from '../../runner/sandbox/denials.ts';

test("an error message that comes in pieces is recognised, and one about the run's own folders is not", () => {
  const refusals = collectRefusals({ workspace: '/run/work', home: '/run/home', writable: false, readable: [] }, [], {
    ports: [],
    hosts: [],
  });
  const write = (stream, text) => refusals.output(stream, Buffer.from(text));
  for (const piece of ['touch: ', "cannot touch '/opt/cache'", ': Read-only', ' file system', '\n']) {
    write('stderr', piece);
    write('stdout', 'working\n');
  }
  write('stderr', "touch: cannot touch '/run/work/a': Read-only file system\n");

  expect(refusals.list()).toEqual([
    {
      setting: 'sandbox.write',
      value: '/opt/cache',
      message:
        'The sandbox refused a write to /opt/cache. To allow it, add that path to sandbox.write in tribunal.yaml.',
    },
  ]);
});

test.for([
  'psql: error: connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused',
  'Error: connect ECONNREFUSED ::1:5432',
  'Could not connect to Redis at 127.0.0.1:5432.',
])('the refused port is read from: %s', (line) => {
  expect(refusedPortsIn(line)).toEqual([5432]);
});

test.for([
  ['curl: (56) CONNECT tunnel failed, response 502', 1],
  ["ProxyError('Cannot connect to proxy.', OSError('Tunnel connection failed: 502 Bad Gateway'))", 1],
  ['Proxy response (502) !== 200 when HTTP Tunneling', 1],
  ['request to https://registry.npmjs.org/a failed, reason: Client network socket disconnected before secure TLS', 1],
  ['Error: Client network socket disconnected before secure TLS connection was established', 0],
  ['GET /health answered 502 Bad Gateway', 0],
] as const)('only a failed tunnel is explained as a host that this machine cannot reach: %s', ([line, count]) => {
  const paths = { workspace: '/run/work', home: '/run/home', writable: false, readable: [] };
  const refusals = collectRefusals(paths, [], { ports: [], hosts: [] });
  refusals.output('stderr', Buffer.from(`${line}\n`));
  expect(refusals.list().filter(({ message }) => message.includes('could not connect to it'))).toHaveLength(count);
});

test("a path of the user's own checkout is explained as lacking the work, and not as one to allow", () => {
  const paths = { workspace: '/run/work', home: '/run/home', writable: false, readable: [] };
  const clone = import.meta.dirname;
  const refusals = collectRefusals(paths, [], { ports: [], hosts: [] }, clone);
  for (const path of [clone, process.execPath])
    refusals.output('stderr', Buffer.from(`cd: ${path}: No such file or directory\n`));
  expect(refusals.list().map(({ message }) => message)).toEqual([
    expect.stringContaining('is in your own checkout and so lacks the work'),
    expect.stringContaining('To allow it, add that path to sandbox.read'),
  ]);
});
