import type { Context } from 'hono';
import type { Engine } from '../engine/engine.ts';
import { Changes, ChangesQuery } from '../schemas/api/changes.ts';
import {
  Acceptance,
  Answer,
  BundleQuery,
  Cancellation,
  LogQuery,
  NoteRequest,
  Rejection,
  Retry,
} from '../schemas/api/requests.ts';
import { LogPage, TaskDetail } from '../schemas/api/views.ts';
import { type ApiApp, fileContent, jsonContent, pathIdOrKey, routesUnder } from './openapi.ts';

const { get, action } = routesUnder('/api/tasks/{id}', "A task's id.");

export function addTaskRoutes(app: ApiApp, engine: Engine): void {
  const actions = (c: Context) => engine.as(c.get('person')).task(pathIdOrKey(c));

  app.openapi(get('', "Read a task, with its attempt's review.", jsonContent(TaskDetail)), async (c) =>
    c.json(await engine.task(pathIdOrKey(c)), 200),
  );
  app.openapi(get('/logs', "Read a page of a run's log.", jsonContent(LogPage), LogQuery), async (c) =>
    c.json(await engine.log(pathIdOrKey(c), c.req.valid('query')), 200),
  );
  app.openapi(
    get('/diff', "Read an attempt's diff from its position's base. It may redirect.", fileContent('text/plain')),
    (c) => engine.work(pathIdOrKey(c), 'diff'),
  );
  app.openapi(
    get('/changes', "Read an attempt's changes, file by file. It may redirect.", jsonContent(Changes), ChangesQuery),
    // The stored JSON is passed on unread, so the compiler cannot check it.
    (c) => engine.changes(pathIdOrKey(c), c.req.valid('query')) as never,
  );
  app.openapi(
    get(
      '/patch',
      "Download a patch that git applies on the attempt's base. It may redirect.",
      fileContent('application/octet-stream'),
      ChangesQuery,
    ),
    (c) => engine.patch(pathIdOrKey(c), c.req.valid('query')),
  );
  app.openapi(
    get(
      '/bundle',
      "Download an attempt's commit as a git bundle on the story's base and the task's earlierBundles. It may redirect.",
      fileContent('application/octet-stream'),
      BundleQuery,
    ),
    (c) => engine.work(pathIdOrKey(c), 'bundle', c.req.valid('query').earlier),
  );
  app.openapi(
    action('post', '/accept', 'Approve a READY attempt, even one that was rejected.', Acceptance),
    async (c) => c.json(await actions(c).accept(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/reject', 'Reject an undecided READY attempt.', Rejection), async (c) =>
    c.json(await actions(c).reject(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/answer', "Answer a task's question.", Answer), async (c) =>
    c.json(await actions(c).answer(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/tell', "Give a note to a task's builder and reviewers.", NoteRequest), async (c) =>
    c.json(await actions(c).tell(c.req.valid('json')), 200),
  );
  app.openapi(
    action('post', '/retry', 'Reset the retries, fix attempts or budget that stopped a task.', Retry),
    async (c) => c.json(await actions(c).retry(c.req.valid('json')), 200),
  );
  app.openapi(
    action(
      'post',
      '/cancel',
      'Cancel an attempt with its subtree and reviewers. Cancelling the root cancels the story.',
      Cancellation,
    ),
    async (c) => c.json(await actions(c).cancel(c.req.valid('json')), 200),
  );
}
