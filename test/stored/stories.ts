import { assessing, failingProofs, finding, met, uphold } from '../story/proof-results.ts';
import { built, commitOf, failed, paused, reportOf, succeed, verdict } from '../story/results.ts';

const part = (name: string, dependsOn?: string[]) => ({ name, instructions: 'Do a part.', dependsOn });
const question = { tool: 'ask_user', question: 'Which way? ¿Por dónde? 🧭' };
const lesson = { tool: 'propose_lesson', lesson: 'Test more.', setting: 'defaults.checks', evidence: 'It failed.' };
const checkFault = { kind: 'check', message: 'A check failed.' };
const allowances = { env: ['NAME'], setupEnv: [], sandbox: { read: [], write: [], network: [] }, isSandboxed: true };
const seen = (seed: string, rest: object) => ({
  report: '',
  target: { commit: commitOf(seed), tip: commitOf('tip'), behind: false, conflicts: [], ...rest },
});
const noFixes = { policy: { maxFixAttempts: 0 } };

/**
 * The stories of the fixture, by key. `runs` has the results that are not plain successes, by a run's id less its
 * story's, and null for a run that never ends. `person` is what a person does, each time that the story comes to rest.
 */
export const stories = {
  done: {
    file: { tasks: [part('first'), part('second', ['first'])], tags: ['old'], project: 'fixture', checks: ['true'] },
    runs: {
      '1-1_1': built('failing', { faults: [checkFault] }),
      '2-1-arbiter_1': verdict(false),
      '0-1-delivery_1': failed('diverged'),
      '0-2-retro_1': reportOf(lesson),
    },
    person: [({ story }) => story.reject({ reason: 'Once more.', key: 'comment 1' }), ({ story }) => story.accept({})],
  },
  delivered: {
    runs: { '0-1_1': paused('asking', question, { tool: 'spawn_subtask', ...part('spawned') }) },
    person: [({ story }) => story.update({ spec: 'Edited.' }), ({ root }) => root.answer({ answer: 'That way.' })],
  },
  overridden: { file: noFixes, runs: { '0-1-arbiter_1': verdict(false) }, person: [({ root }) => root.accept({})] },
  regated: {
    file: { ...noFixes, checks: ['false'] },
    runs: { '0-1_1': built('failing', { faults: [checkFault] }) },
    person: [
      ({ engine }) => engine.configure('regated', { allowances }, 'someone'),
      ({ story }) => story.update({ skipChecks: ['false'], repository: '/moved' }),
    ],
  },
  dropped: {
    file: { policy: { maxFixAttempts: 1 } },
    runs: {
      '0-1-quality_1': finding('false'),
      '0-1-arbiter_1': uphold('quality-1'),
      '0-2_1': failingProofs('fix', 1),
      '0-3-arbiter_1': assessing(true, met('true')),
    },
    person: [({ story }) => story.dropProof({ proof: 1, reason: 'It can never pass.' })],
  },
  github: {
    person: [
      ({ story }) => story.closeIssue(),
      ({ story }) => story.reopenIssue(),
      ({ engine }) =>
        engine.as('someone', ['comment 1']).story('github').addNote({ origin: 'A comment.', text: 'More.' }),
      ({ story }) => story.failCi({ reason: 'CI failed.', log: 'An error.' }),
    ],
  },
  landed: {
    runs: {
      '0-1_1': built('work'),
      '0-1-landing_1': seen('work', { behind: true }),
      '0-2_1': built('update'),
      '0-2-landing_1': seen('update', { merged: { commit: commitOf('update'), isVerifiedTree: true } }),
    },
    person: [({ story }) => story.land({}), ({ engine }) => engine.refresh('landed')],
  },
  earlier: {},
  later: {
    file: { after: ['earlier'] },
    runs: { '0-2_1': built('alone') },
    person: [({ engine }) => engine.as('someone').story('earlier').cancel(), ({ story }) => story.retry({})],
  },
  steered: {
    file: { ...noFixes, tasks: [part('first'), part('second', ['first'])] },
    runs: { '1-1-arbiter_1': verdict(false), '1-2_1': failed('interrupted', { work: built('half').work }) },
    person: [
      ({ story }) => story.update({ tasks: [part('first'), part('third', ['first'])] }),
      ({ story }) => story.tell({ text: 'Try the other way.', key: 'hint' }),
    ],
  },
  overdue: {},
  cancelled: { file: { policy: { evaluators: [] } }, person: [({ story }) => story.cancel()] },
  question: { runs: { '0-1_1': paused('asking', question) } },
  fix_limit: { file: noFixes, runs: { '0-1-arbiter_1': verdict(false) } },
  no_verdict: { file: { policy: { retry: { maxAttempts: 1 } } }, runs: { '0-1-arbiter_1': reportOf() } },
  failed: { runs: { '0-1_1': failed('login'), '0-1_2': failed('login') }, person: [({ story }) => story.retry({})] },
  budget: { file: { policy: { maxRuns: 1 } }, person: [({ story }) => story.retry({})] },
  review: { file: { from: 'a'.repeat(40), deliver: false, policy: { evaluators: [] } } },
  running: { runs: { '0-1-quality_1': null } },
  // Last, since its agent is paused in every story from here on.
  waiting: { runs: { '0-1_1': failed('quota') } },
};

export const proposal = reportOf(question, {
  tool: 'propose_story',
  story: { name: 'planned', spec: 'Build it.', acceptanceCriteria: ['It is built.'] },
});

export const resultOf = (key: string, runSpec, runId: string) => {
  const { [runId.replace(/^\w+-/, '')]: result = succeed(runSpec, runId) } = stories[key].runs ?? {};
  return result;
};
