import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openScriptedHost } from './scripted-host.ts';

const host = openScriptedHost({ script: () => new Promise(() => {}) });
const file = { name: 'root', spec: 'The spec.' };
let origin: string;

beforeAll(async () => {
  origin = await host.work();
});
afterAll(async () => {
  await host.close();
  rmSync(host.dataDir, { recursive: true });
});

async function call(method: string, path: string, body?: unknown, headers: object = {}) {
  const response = await fetch(origin + path, {
    method,
    headers: { authorization: `Bearer ${host.token}`, ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  return { status: response.status, type: response.headers.get('content-type'), body: (await response.json()) as any };
}

test('/api needs the token, and errors are problem documents', async () => {
  const answer = await call('GET', '/api/stories', undefined, { authorization: 'Bearer wrong' });
  expect(answer).toMatchObject({
    status: 401,
    type: 'application/problem+json',
    body: { status: 401, title: 'Unauthorized' },
  });
});

test("the server refuses other origins and other hosts' names", async () => {
  expect((await call('GET', '/api/stories', undefined, { origin: 'https://example.com' })).status).toBe(403);
  const headers = { host: 'example.com', authorization: `Bearer ${host.token}` };
  const status = await new Promise((resolve) =>
    request(`${origin}/api/stories`, { headers }, (response) => resolve(response.resume().statusCode)).end(),
  );
  expect(status).toBe(403);
});

test('Idempotency-Key is the key: the second submission returns the first story', async () => {
  const submit = () => call('POST', '/api/stories', file, { 'idempotency-key': 'blog-412' });
  const [first, second] = [await submit(), await submit()];
  expect([first.status, second.status, second.body.id]).toEqual([201, 200, first.body.id]);
  expect((await call('GET', '/api/stories/blog-412')).body.id).toBe(first.body.id);
});

test('a repeated key is refused with a check that its story lacks', async () => {
  const first = await call('POST', '/api/stories', { ...file, key: 'strict', checks: ['one'] });
  const second = await call('POST', '/api/stories', { ...file, key: 'strict', checks: ['one', 'two'] });
  expect([first.status, second.status]).toEqual([201, 409]);
  expect(second.body.detail).toContain('differs in: checks.');
});

test('a repeated key is refused with a check, criterion or evaluator of a subtask that its story lacks', async () => {
  const submit = (more: object) => {
    const tasks = [{ name: 'a', instructions: 'A.', checks: ['one'], ...more }];
    return call('POST', '/api/stories', { ...file, key: 'parts', checks: ['whole'], tasks });
  };
  expect([(await submit({})).status, (await submit({})).status]).toEqual([201, 200]);
  for (const more of [{ checks: ['two'] }, { acceptanceCriteria: ['It is fast.'] }, { evaluators: ['speed'] }])
    expect((await submit(more)).body.detail).toContain('differs in: tasks.');
});

const cycle = [
  { name: 'a', instructions: 'A.', dependsOn: ['b'] },
  { name: 'b', instructions: 'B.', dependsOn: ['a'] },
];

test.each([
  ['a missing field', { name: 'root' }, 400, 'spec: required'],
  ['an unknown key', { ...file, policy: { maxFixes: 1 } }, 400, 'policy.maxFixes: unknown key'],
  ['a wrong type', { ...file, checks: 'npm test' }, 400, 'checks: expected array'],
  ['a cycle', { ...file, tasks: cycle }, 400, 'a -> b -> a'],
  ['an evaluator with no job', { ...file, policy: { evaluators: ['speed'] } }, 400, 'roles.speed.instructions'],
  ['a login in the URL', { ...file, repository: 'https://me:token@example.com/a.git' }, 400, 'holds a login'],
  ['text that is not JSON', 'name: root', 400, 'not JSON'],
  [
    'endless nesting',
    `{"name":"a","spec":"a","tasks":[${'{"tasks":['.repeat(20_000)}${']}'.repeat(20_000)}]}`,
    400,
    'nested at most 5 deep',
  ],
  ['more than 256 KiB', { ...file, spec: 'x'.repeat(256 * 1024) }, 413, '256 KiB'],
])('a story with %s is refused, and nothing is stored', async (_, body, status, detail) => {
  const before = await host.client.list();
  expect(await call('POST', '/api/stories', body)).toMatchObject({
    status,
    body: { detail: expect.stringContaining(detail) },
  });
  expect((await host.client.list()).stories).toHaveLength(before.stories.length);
});

test('a repeated query parameter counts with its first value', async () => {
  expect((await call('GET', '/api/stories?status=DONE&status=unknown')).status).toBe(200);
  expect((await call('GET', '/api/stories?status=unknown&status=DONE')).status).toBe(400);
});

test('PUT sets a status only where the rules allow, and records who did it', async () => {
  const { id } = await host.client.submit(file);
  expect((await call('PUT', `/api/stories/${id}`, { status: 'DONE' })).status).toBe(409);
  expect((await call('PUT', `/api/stories/${id}`, { status: 'CANCELLED' })).body.status).toBe('CANCELLED');
  expect((await host.client.events(id)).events).toContainEqual(
    expect.objectContaining({ type: 'task_cancelled', person: expect.any(String) }),
  );
});

test("a run takes neither a wrong launch token nor the API's own token, and its secret's hash is not shown", async () => {
  const { id } = await host.client.submit(file);
  await expect.poll(async () => (await host.client.story(id)).tasks[0]!.runs[0]?.startedAt).toBeTruthy();
  const run = `/runs/${id}-0-1_1`;
  expect((await call('POST', `${run}/claim`, { token: 'guess', secretHash: '0'.repeat(64) })).status).toBe(401);
  expect((await call('POST', `${run}/result`, {})).status).toBe(401);
  expect(JSON.stringify(await host.client.events(id))).not.toContain('secretHash');
});

test('the OpenAPI document describes every route of /api', async () => {
  const { paths } = (await call('GET', '/api/openapi.json')).body;
  const described = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods as object).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const served = host.app.routes
    .filter(({ method, path }) => method !== 'ALL' && path.startsWith('/api/') && !path.endsWith('.json'))
    .map(({ method, path }) => `${method} ${path.replace(':id', '{id}')}`);
  expect(described.sort()).toEqual([...new Set(served)].sort());
});

test.each([
  ['POST', '/cancel'],
  ['POST', '/accept'],
  ['POST', '/retry'],
  ['PUT', ''],
  ['DELETE', '/files'],
])("%s /api/stories/{id}%s refuses a subtask's id, and leaves the story alone", async (method, action) => {
  const { body } = await call('POST', '/api/stories', { ...file, tasks: [{ name: 'a', instructions: 'b' }] });
  const answer = await call(method, `/api/stories/${body.id}-1-1${action}`, {});
  expect(answer).toMatchObject({ status: 400, body: { detail: expect.stringContaining('is a task') } });
  expect((await call('GET', `/api/stories/${body.id}`)).body.status).toBe('IN_PROGRESS');
});
