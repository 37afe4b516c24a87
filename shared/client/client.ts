import type { Changes } from '../schemas/api/changes.ts';
import type { Checkup, CheckupRequest } from '../schemas/api/doctor.ts';
import type { LandingOverview } from '../schemas/api/landing.ts';
import type { LessonPage, LessonsQuery } from '../schemas/api/lessons.ts';
import type { PlanAnswers, PlanRequest, PlanResult } from '../schemas/api/plans.ts';
import type { Receipt } from '../schemas/api/receipt.ts';
import type {
  Acceptance,
  Answer,
  Cancellation,
  Landing,
  LogQuery,
  NoteRequest,
  ProofDrop,
  Rejection,
  Retry,
  StoryFilter,
  StoryQuery,
  StoryUpdate,
} from '../schemas/api/requests.ts';
import type { LabelPage, LabelsQuery, SearchPage, SearchQuery } from '../schemas/api/search.ts';
import type { Stats, StatsQuery } from '../schemas/api/stats.ts';
import type { EventPage, LogPage, StoryPage, StoryView, SubmittedStories, TaskDetail } from '../schemas/api/views.ts';
import type { StorySubmission } from '../schemas/config/config.ts';
import { isTaskId } from '../schemas/story/ids.ts';
import { send, type Transport } from './send.ts';

export type Client = ReturnType<typeof createClient>;

/** The API's client. `story` is an id or a key, and `id` is a story's or a task's. Refusals are thrown. */
export function createClient(transport: Transport) {
  const get = (path: string) => send(transport, 'GET', path);
  const json = async <Body>(method: string, path: string, body?: object) =>
    (await (await send(transport, method, path, body)).json()) as Body;
  const text = async (path: string) => (await get(path)).text();
  const act = (id: string, action: string, body: object) =>
    json<StoryView>('POST', isTaskId(id) ? `${taskPath(id)}/${action}` : storyPath(id, `/${action}`), body);

  return {
    submit: (file: StorySubmission) => json<StoryView>('POST', '/api/stories', file),
    /** Like `submit`, but also says whether the story is new. It is not if its key was submitted before. */
    async findOrSubmit(file: StorySubmission) {
      const reply = await send(transport, 'POST', '/api/stories', file);
      return { story: (await reply.json()) as StoryView, isNew: reply.status === 201 };
    },
    submitAll: (stories: StorySubmission[]) => json<SubmittedStories>('POST', '/api/batches', { stories }),
    list: (filter: Partial<StoryFilter> = {}) => json<StoryPage>('GET', `/api/stories${query(filter)}`),
    search: (search: SearchQuery) => json<SearchPage>('GET', `/api/search${query(search)}`),
    labels: (page: LabelsQuery = {}) => json<LabelPage>('GET', `/api/labels${query(page)}`),
    landing: () => json<LandingOverview>('GET', '/api/landing'),
    lessons: (page: Pick<LessonsQuery, 'repository'> & Partial<LessonsQuery>) =>
      json<LessonPage>('GET', `/api/lessons${query(page)}`),
    stats: (period: StatsQuery = {}) => json<Stats>('GET', `/api/stats${query(period)}`),
    story: (story: string, options: StoryQuery = {}) => json<StoryView>('GET', storyPath(story, '', options)),
    update: (story: string, update: StoryUpdate) => json<StoryView>('PUT', storyPath(story), update),
    events: (story: string, after = 0) => json<EventPage>('GET', storyPath(story, '/events', { after })),
    receipt: (story: string) => json<Receipt>('GET', storyPath(story, '/receipt')),
    receiptMarkdown: (story: string) => text(storyPath(story, '/receipt', { format: 'markdown' })),
    prune: (story: string) => json<{ bytes: number }>('DELETE', storyPath(story, '/files')),

    /** Only a deployment answers this. */
    checkUp: (request: CheckupRequest) => json<Checkup>('POST', '/api/doctor', request),

    /** Starts a plan. Follow it as a story, and read `planResult` once it is DONE. */
    plan: (request: PlanRequest) => json<StoryView>('POST', '/api/plans', request),
    planResult: (plan: string) => json<PlanResult>('GET', planPath(plan)),
    /** Starts a new plan, which revises this one's story. */
    answerPlan: (plan: string, answers: PlanAnswers) => json<StoryView>('POST', `${planPath(plan)}/answers`, answers),

    task: (task: string) => json<TaskDetail>('GET', taskPath(task)),
    logs: (task: string, page: Partial<LogQuery> = {}) => json<LogPage>('GET', `${taskPath(task)}/logs${query(page)}`),
    diff: (task: string) => text(`${taskPath(task)}/diff`),
    /** `commit` is the one that the caller expects the attempt to have. */
    changes: (task: string, commit?: string) => json<Changes>('GET', `${taskPath(task)}/changes${query({ commit })}`),
    patch: (task: string, commit?: string) => get(`${taskPath(task)}/patch${query({ commit })}`),
    bundle: (task: string, earlier?: string) => get(`${taskPath(task)}/bundle${query({ earlier })}`),

    accept: (id: string, acceptance: Acceptance = {}) => act(id, 'accept', acceptance),
    reject: (id: string, rejection: Rejection) => act(id, 'reject', rejection),
    tell: (id: string, note: NoteRequest) => act(id, 'tell', note),
    retry: (id: string, retry: Retry = {}) => act(id, 'retry', retry),
    dropProof: (story: string, drop: ProofDrop) => json<StoryView>('POST', storyPath(story, '/drop-proof'), drop),
    updateBranch: (story: string, request: Landing = {}) =>
      json<StoryView>('POST', storyPath(story, '/update'), request),
    land: (story: string, request: Landing = {}) => json<StoryView>('POST', storyPath(story, '/land'), request),
    cancel: (id: string, request: Cancellation = {}) => act(id, 'cancel', request),
    answer: (task: string, answer: Answer) => json<StoryView>('POST', `${taskPath(task)}/answer`, answer),
  };
}

type Query = Record<string, string | number | boolean | undefined>;

/** API Gateway decodes paths, so a key that needs escaping goes in the query. */
function storyPath(story: string, rest = '', parameters: Query = {}): string {
  return /^[\w.~-]*$/.test(story)
    ? `/api/stories/${story}${rest}${query(parameters)}`
    : `/api/stories/-${rest}${query({ ...parameters, key: story })}`;
}

const planPath = (plan: string) => `/api/plans/${encodeURIComponent(plan)}`;
const taskPath = (task: string) => `/api/tasks/${encodeURIComponent(task)}`;

/** Encodes a space as `%20`, as an AWS signature does. Not every server reads `+` as a space. */
function query(parameters: Query): string {
  const given = Object.entries(parameters).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${encodeURIComponent(value)}`,
  );
  return given.length > 0 ? `?${given.join('&')}` : '';
}
