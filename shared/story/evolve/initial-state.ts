import { TaskState } from '../../schemas/api/views.ts';
import { resolveCheck } from '../../schemas/story/policy.ts';
import type { StorySubmitted } from '../events.ts';
import type { Story } from '../state.ts';
import { servicesOrNone } from '../terms.ts';
import { addPosition, addSubtasks } from './task-tree.ts';

export function initialState(event: StorySubmitted, at: number): Story {
  const { storyId, file, policy, roles, allowances, source, from, branch, person } = event;
  const { name, spec, acceptanceCriteria = [], setup, tasks = [] } = file;
  const { checks = [], skipChecks = [], protect = [], allowSecrets = [] } = file;
  const gate = {
    setup,
    services: servicesOrNone(file.services),
    checks: checks.map(resolveCheck),
    skipChecks,
    protect,
    allowSecrets,
  };
  const terms = { spec, acceptanceCriteria, ...gate, tasks, revision: 1, person };
  const story: Story = {
    id: storyId,
    file,
    terms,
    revisions: [terms],
    repositoryTerms: event.repositoryTerms ?? { checks: [], protect: [], allowSecrets: [] },
    allowances,
    submitter: person,
    policy,
    roles,
    unusedEvaluators: event.unusedEvaluators,
    source,
    from,
    snapshot: event.snapshot,
    pastReview: event.pastReview,
    branch,
    branchNames: [branch],
    commitStyle: event.commitStyle,
    after: structuredClone(event.after ?? []),
    later: new Map(),
    plan: event.plan,
    isTrial: event.isTrial,
    status: 'IN_PROGRESS',
    positions: [],
    tasks: new Map(),
    inState: Object.fromEntries(TaskState.options.map((state) => [state, new Set()])) as Story['inState'],
    runs: new Map(),
    openRuns: new Set(),
    spent: { runs: 0, usd: 0, pricedRuns: 0, unpricedRuns: 0, estimatedRuns: 0 },
    tally: { agentMs: 0, rejections: {}, evaluators: new Map() },
    allowed: { runs: policy.maxRuns, usd: policy.budgetUsd },
    decided: [],
    answers: [],
    notes: [],
    proofs: [],
    usedKeys: new Set(),
    lessons: [],
    announcements: new Map(),
    events: 1,
    createdAt: at,
    updatedAt: at,
  };
  addSubtasks(story, addPosition(story, { name, own: {}, plannedBy: 'person' }), tasks, 'person');
  return story;
}
