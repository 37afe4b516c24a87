import type { Context } from 'hono';
import * as z from 'zod';
import type { Engine } from '../engine/engine.ts';
import { Receipt } from '../schemas/api/receipt.ts';
import {
  Acceptance,
  Cancellation,
  Landing,
  NoteRequest,
  ProofDrop,
  Rejection,
  Retry,
  StoryFilter,
  StoryQuery,
  StoryUpdate,
} from '../schemas/api/requests.ts';
import { EventPage, StoryPage, StoryView, SubmittedStories } from '../schemas/api/views.ts';
import { StoryBatch, StorySubmission } from '../schemas/config/config.ts';
import { parse, Refusal } from '../schemas/refusal.ts';
import { StoryFields } from '../schemas/story/story-file.ts';
import {
  type ApiApp,
  jsonContent,
  keepFirstQueryValues,
  pathIdOrKey,
  responsesWith,
  routesUnder,
  storyResponses,
  withJsonBody,
} from './openapi.ts';

const { route, get, action } = routesUnder('/api/stories/{id}', "A story's id or key, or - with the key as ?key=.");

export const batchPath = '/api/batches';

export function addStoryRoutes(app: ApiApp, engine: Engine): void {
  const actions = (c: Context) => engine.as(c.get('person')).story(pathIdOrKey(c));

  app.openapi(
    {
      method: 'post',
      path: '/api/stories',
      summary: 'Submit a story. Returns 201, or 200 with the story that already has this key.',
      ...withJsonBody(StorySubmission, {
        headers: z.object({ 'Idempotency-Key': z.string().optional().describe("The story's key.") }),
      }),
      responses: storyResponses,
    },
    async (c) => {
      const { config, ...body } = c.req.valid('json');
      const key = parse(StoryFields.shape.key, c.req.header('idempotency-key') ?? body.key, 'Idempotency-Key');
      if (body.key && body.key !== key)
        throw new Refusal('invalid', 'Idempotency-Key and "key" differ. Give one, or make them the same.');
      const { story, isNew } = await engine.submit({ ...body, key }, c.get('person'), config);
      return c.json(story, isNew ? 201 : 200);
    },
  );
  app.openapi(
    {
      method: 'post',
      path: batchPath,
      summary: 'Submit several stories, which may name each other in "after". All are stored, or none.',
      ...withJsonBody(StoryBatch, {}),
      responses: responsesWith(jsonContent(SubmittedStories)),
    },
    async (c) => c.json({ stories: await engine.submitAll(c.req.valid('json').stories, c.get('person')) }, 200),
  );
  app.openapi(
    {
      method: 'get',
      path: '/api/stories',
      summary: 'List stories, newest first.',
      middleware: keepFirstQueryValues,
      request: { query: StoryFilter },
      responses: responsesWith(jsonContent(StoryPage)),
    },
    async (c) => c.json(await engine.list(c.req.valid('query')), 200),
  );
  app.openapi(get('', 'Read a story.', jsonContent(StoryView), StoryQuery), async (c) => {
    if (c.req.valid('query').refresh !== false) await engine.refresh(pathIdOrKey(c));
    return c.json(await engine.story(pathIdOrKey(c)), 200);
  });
  app.openapi(
    action('post', '/update', "Merge the target's tip into the work, and run the gate.", Landing),
    async (c) => c.json(await actions(c).updateBranch(c.req.valid('json')), 200),
  );
  app.openapi(
    action('post', '/land', 'Accept a verified story, and queue it to land on its target.', Landing),
    async (c) => c.json(await actions(c).land(c.req.valid('json')), 200),
  );
  app.openapi(action('put', '', 'Edit a story, or set its status where the rules allow.', StoryUpdate), async (c) =>
    c.json(await actions(c).update(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/accept', 'Accept a delivered story.', Acceptance), async (c) =>
    c.json(await actions(c).accept(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/reject', 'Send a delivered story back for a fix.', Rejection), async (c) =>
    c.json(await actions(c).reject(c.req.valid('json')), 200),
  );
  app.openapi(
    action('post', '/retry', 'Reset the retries, fix attempts or budget that stopped a story.', Retry),
    async (c) => c.json(await actions(c).retry(c.req.valid('json')), 200),
  );
  app.openapi(
    action('post', '/drop-proof', 'Take a wrong or outdated proof out of later gates.', ProofDrop),
    async (c) => c.json(await actions(c).dropProof(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/tell', "Give a note to a story's builders and reviewers.", NoteRequest), async (c) =>
    c.json(await actions(c).tell(c.req.valid('json')), 200),
  );
  app.openapi(action('post', '/cancel', 'Cancel a story, and stop its runs.', Cancellation), async (c) =>
    c.json(await actions(c).cancel(c.req.valid('json')), 200),
  );
  app.openapi(
    get(
      '/events',
      "Read a story's timeline by cursor.",
      jsonContent(EventPage),
      z.object({ after: z.coerce.number().int().min(0).default(0).describe('The last seq that you have.') }),
    ),
    async (c) => c.json({ events: await engine.events(pathIdOrKey(c), c.req.valid('query').after) }, 200),
  );
  app.openapi(
    get(
      '/receipt',
      "Read a story's receipt.",
      { ...jsonContent(Receipt), 'text/markdown': { schema: z.string() } },
      z.object({ format: z.enum(['json', 'markdown']).default('json') }),
    ),
    async (c) => {
      await engine.refresh(pathIdOrKey(c));
      if (c.req.valid('query').format === 'json') return c.json(await engine.receipt(pathIdOrKey(c)), 200);
      return c.body(await engine.receiptMarkdown(pathIdOrKey(c)), 200, {
        'content-type': 'text/markdown; charset=utf-8',
      });
    },
  );
  app.openapi(
    {
      ...route('delete', '/files', "Remove a finished story's logs, diffs and bundles."),
      responses: responsesWith(jsonContent(z.object({ bytes: z.int().describe('How much was removed.') }))),
    },
    async (c) => c.json({ bytes: await engine.prune(pathIdOrKey(c)) }, 200),
  );
}
