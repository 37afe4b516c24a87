import { expect, test } from 'vitest';
import { headlineOf } from '../../shared/story/headline.ts';
import { giveTurn } from '../../shared/story/landing/queue.ts';
import { recordTarget } from '../../shared/story/landing/target.ts';
import { launchable } from '../../shared/story/launch.ts';
import { acceptAttempt, acceptStory } from '../../shared/story/people/accept.ts';
import { cancelStory } from '../../shared/story/people/cancel.ts';
import { dropProof } from '../../shared/story/people/drop-proof.ts';
import { requestLanding, requestUpdate } from '../../shared/story/people/land.ts';
import { rejectStory } from '../../shared/story/people/reject.ts';
import { tell } from '../../shared/story/people/tell.ts';
import { updateStory } from '../../shared/story/people/update.ts';
import { receiptOf } from '../../shared/story/views/receipt.ts';
import { receiptMarkdown } from '../../shared/text/receipt-markdown.ts';
import { given } from './given.ts';
import { assessing, finding, met } from './proof-results.ts';
import { built, commitOf, failed, verdict } from './results.ts';

const check = (outcome: string) => ({ run: 'unit', outcome, output: '', seconds: 1 });
const conflict = { kind: 'conflict', message: 'It conflicts.' };

/** A story on main, with the verbs of landing. */
function onMain(fields: object = {}) {
  const it = given({ checks: ['unit'], ...fields });
  const { story } = it;
  story.source.baseBranch = 'main';
  let moves = 0;
  const tip = () => commitOf(`main ${moves}`);
  const seen = (rest: object) => ({
    commit: it.attempt().work.commit,
    tip: tip(),
    behind: false,
    conflicts: [],
    ...rest,
  });
  const takeTurn = () => it.settle(giveTurn(story, story.queuePlace.ticket));
  return Object.assign(it, {
    seen,
    takeTurn,
    land: (commit?: string) => it.settle(requestLanding(story, { commit }, 'bob')),
    findsBehind(task) {
      moves += 1;
      it.run(task, { report: '', target: seen({ behind: true }) });
    },
    /** Ends the run of the current attempt, with work on the target's tip. */
    onTip(gate: object = {}, work: object = {}) {
      const result = built(it.attempt().id);
      it.run(it.attempt(), {
        ...result,
        work: { ...result.work, base: tip(), ...work },
        gate: { faults: [], checks: [check('passed')], ...gate },
      });
    },
    conflicts() {
      const merge = {
        target: 'main',
        conflicts: [{ path: 'a', storyOnly: [], targetOnly: [] }],
        messages: ['Rename it'],
      };
      this.onTip({ faults: [conflict] }, { merge });
    },
    pushes: () =>
      it.run(it.attempt().landing, {
        report: '',
        target: seen({ merged: { commit: it.attempt().work.commit, isVerifiedTree: true } }),
      }),
  });
}

/** Delivered, asked to land, and in its turn. */
function landing(fields?: object) {
  const it = onMain(fields);
  it.deliver();
  it.land();
  it.takeTurn();
  return it;
}

test('32: a story on a tag or a commit is neither updated nor landed', () => {
  const it = given({ policy: { land: 'auto' } });
  expect(it.start(it.approve().delivery).unlessBehind).toBeUndefined();
  it.run(it.attempt().delivery);
  expect(it.story.landing).toBeUndefined();
  for (const request of [requestLanding, requestUpdate])
    expect(() => request(it.story, {}, 'bob')).toThrow('no target');
});

test('33: work is updated once before a delivery, and a clean update keeps its approval with no agent', () => {
  const it = onMain();
  it.findsBehind(it.approve().delivery);
  expect(headlineOf(it.story).kind).toBe('not_verified');
  expect(it.start(it.attempt())).toMatchObject({ kind: 'update', parent: undefined });
  it.onTip();
  expect(it.attempt()).toMatchObject({ state: 'COMPLETED', position: { fixesLeft: 3 } });
  expect([it.attempt().panel, headlineOf(it.story).kind]).toEqual([undefined, 'verified']);
  expect(it.start(it.attempt().delivery).unlessBehind).toBeUndefined();
});

test("33: an update's gate runs each criterion's proof, and one that was dropped no longer shows its criterion", () => {
  const it = onMain({ acceptanceCriteria: ['One', 'Two'] });
  it.run(it.toArbiter(), assessing(true, met('one'), met('two')));
  it.settle(dropProof(it.story, { proof: 1 }, 'bob'));
  it.findsBehind(it.attempt().delivery);
  expect(it.start(it.attempt()).gate.proofs).toMatchObject([{ script: 'two' }]);
  it.onTip();
  const { headline, attempts } = receiptOf(it.story);
  expect([headline.kind, ...attempts[1].criteria.map(({ basis }) => basis)]).toEqual(['waived', 'reading', 'run']);
});

test("33: an update of approved work runs no new tests on the base, and its receipt keeps the review's facts", () => {
  const it = onMain({ policy: { evaluators: ['correctness'] } });
  const newTests = { files: ['a.test.js'], onBase: 'failed' };
  it.run(it.attempt(), { ...built('one'), gate: { faults: [], checks: [check('passed')], newTests } });
  it.run(it.attempt().panel[0], finding('false'));
  it.run(
    it.attempt().arbiter,
    verdict(true, { criteria: [met()], rulings: [{ finding: 'correctness-1', upheld: false, reason: 'No.' }] }),
  );
  it.findsBehind(it.attempt().delivery);
  expect(it.start(it.attempt()).gate.skipsNewTests).toBe(true);
  it.onTip();
  const receipt = receiptOf(it.story);
  expect(receipt.attempts[1].gate.newTests).toEqual(newTests);
  expect(receiptMarkdown(receipt)).toMatch(/Smaller panel.*Dismissed despite a failing proof/s);
});

test('33: a check that never ran is not excused', () => {
  const it = landing();
  it.findsBehind(it.attempt().landing);
  it.onTip({ checks: [check('not_run')] });
  expect(it.attempt().decision).toBeUndefined();
});

test('33: the fix of a conflict starts on the new tip, is told of the other side, and is reviewed in full', () => {
  const it = landing();
  it.findsBehind(it.attempt().landing);
  it.conflicts();
  const update = it.attempt().previous;
  expect(() => acceptAttempt(it.story, update, {}, 'bob')).toThrow('can never be accepted');
  const merge = { conflicts: ['a'], messages: ['Rename it'] };
  expect(it.start(it.attempt())).toMatchObject({
    baseInputs: [{ commit: update.work.base }],
    delivered: { mergesBase: true },
    agent: { job: { merge } },
  });
  it.onTip();
  expect(it.start(it.attempt().panel[0])).toMatchObject({ base: update.work.base, agent: { job: { merge } } });
});

test('33: an edit of the spec during an update brings a builder and a review, and ends the request to land', () => {
  const it = landing();
  it.findsBehind(it.attempt().landing);
  it.settle(updateStory(it.story, { spec: 'More.' }, 'bob'));
  expect(it.start(it.attempt()).kind).toBe('build');
  it.onTip();
  expect([it.story.status, it.story.landing]).toEqual(['VALIDATING', undefined]);
});

test('34: after an edit of the spec during an update, the earlier approval does not let a person land', () => {
  const it = landing();
  const { commit } = it.attempt().work;
  it.findsBehind(it.attempt().landing);
  it.settle(updateStory(it.story, { spec: 'More.' }, 'bob'));
  expect(() => requestLanding(it.story, { commit }, 'ann')).toThrow('once it is verified');
});

test('33: rejected work that is updated gets a review, and its reviewers no diff from the older base', () => {
  const it = onMain({ policy: { maxFixAttempts: 0 } });
  it.reject();
  it.settle(requestUpdate(it.story, {}, 'bob'));
  it.onTip();
  expect(it.start(it.attempt().panel[0]).rejected).toBeUndefined();
});

test('34: nothing is launched for a landing before its turn', () => {
  const it = onMain();
  it.deliver();
  it.land();
  expect(launchable(it.story)).toEqual([]);
  it.takeTurn();
  it.pushes();
  expect(it.story).toMatchObject({ status: 'DONE', queuePlace: undefined, landed: { isByHand: false } });
});

test('34: a run that did not read the commit back from the target has not landed it', () => {
  const it = landing();
  it.run(it.attempt().landing, { report: '', target: it.seen({}) });
  expect([it.story.landed, it.story.status]).toEqual([undefined, 'REVIEW_READY']);
});

test('34: a request to land is bound to a commit, and does not outlast a rejection', () => {
  const it = landing();
  const { commit } = it.attempt().work;
  it.settle(rejectStory(it.story, { reason: 'More.' }, 'bob'));
  it.deliver();
  expect([it.story.landing, it.attempt().landing]).toEqual([undefined, undefined]);
  expect(() => it.land(commit)).toThrow('You decided on');
});

test('34: a cancelled story does not land, and one that is being pushed cannot be cancelled', () => {
  const [queued, pushing] = [landing(), landing()];
  queued.settle(cancelStory(queued.story, 'bob'));
  expect([launchable(queued.story), queued.story.queuePlace]).toEqual([[], undefined]);
  pushing.start(pushing.attempt().landing);
  expect(() => cancelStory(pushing.story, 'bob')).toThrow('is being pushed');
  expect(() => rejectStory(pushing.story, { reason: 'No.' }, 'bob')).toThrow('is being pushed');
});

test('34: a target that never stops moving holds the story, which leaves the queue until it is asked again', () => {
  const it = landing();
  for (let round = 0; round < 10; round++) {
    it.findsBehind(it.attempt().landing);
    it.onTip();
    it.run(it.attempt().delivery);
  }
  it.findsBehind(it.attempt().landing);
  expect([it.holds(), it.story.queuePlace]).toEqual([['failed'], undefined]);
  it.land();
  it.takeTurn();
  it.findsBehind(it.attempt().landing);
  expect(it.start(it.attempt()).kind).toBe('update');
});

test('34: a story gives up its turn for its first fix, keeps it for its second, and is held at the fix limit', () => {
  const it = landing({ policy: { maxFixAttempts: 2 } });
  const hasPlace = [];
  for (let round = 0; round < 3; round++) {
    it.findsBehind(it.attempt().landing);
    it.conflicts();
    hasPlace.push(Boolean(it.story.queuePlace));
    if (round === 2) break;
    it.onTip();
    it.deliver();
    it.takeTurn();
  }
  expect([hasPlace, it.holds()]).toEqual([[false, true, false], ['fix_limit']]);
});

test('34: land: auto leaves a story with a waiver to a person', () => {
  const [clean, waived] = [{}, { skipChecks: ['unit'] }].map((fields) =>
    onMain({ ...fields, policy: { land: 'auto' } }),
  );
  for (const it of [clean, waived]) it.deliver();
  expect([Boolean(clean.story.landing), Boolean(waived.story.landing)]).toEqual([true, false]);
});

test('34: a story whose landing is held can still be accepted', () => {
  const it = landing();
  it.run(it.attempt().landing, failed('unusable'));
  it.settle(acceptStory(it.story, {}, 'bob'));
  expect([it.story.status, it.holds(), it.story.landed]).toEqual(['DONE', [], undefined]);
});

test('36: what an edit added to the gate during an update is a waiver if the earlier commit is merged by hand', () => {
  const it = landing();
  const seen = it.seen({ merged: { commit: it.attempt().work.commit, isVerifiedTree: true } });
  it.findsBehind(it.attempt().landing);
  it.settle(updateStory(it.story, { setup: 'make', checks: ['unit', 'lint'], protect: ['golden'] }, 'bob'));
  it.settle(recordTarget(it.story, seen));
  expect([it.story.status, headlineOf(it.story).text]).toEqual(['DONE', 'Approved with 3 waivers']);
  expect(receiptOf(it.story).waivers.map(({ message }) => message)).toEqual([
    'The work was merged by hand before a gate had applied the edited setup or services.',
    'The work was merged by hand before a gate had applied the added check: lint',
    'The work was merged by hand before a gate had applied the added protection of golden.',
  ]);
});

test.each([
  ['a note', (story) => tell(story, story.positions[0].attempts.at(-1), { text: 'More.' }, 'bob')],
  ['an edit', (story) => updateStory(story, { spec: 'The spec. And more.' }, 'bob')],
])('33: if %s comes as an update finds conflicts, the builder and each later gate know of them', (_, change) => {
  const it = landing();
  it.findsBehind(it.attempt().landing);
  it.start(it.attempt());
  it.settle(change(it.story));
  it.conflicts();
  const knowsConflicts = { gate: { conflicts: [{ path: 'a' }] }, agent: { job: { merge: { conflicts: ['a'] } } } };
  expect(it.start(it.attempt())).toMatchObject(knowsConflicts);
  it.reject();
  expect(it.start(it.attempt())).toMatchObject(knowsConflicts);
});

test('36: a merge by hand ends a story that is held in an update, but not one that was sent back', () => {
  const [held, sentBack] = [landing({ policy: { maxFixAttempts: 0 } }), landing()];
  const seen = held.seen({ merged: { commit: commitOf('squash'), isVerifiedTree: false } });
  held.findsBehind(held.attempt().landing);
  held.conflicts();
  sentBack.settle(rejectStory(sentBack.story, { reason: 'More.' }, 'bob'));
  for (const it of [held, sentBack]) it.settle(recordTarget(it.story, seen));
  expect([held.story.status, held.holds(), sentBack.story.status]).toEqual(['DONE', [], 'IN_PROGRESS']);
  expect(held.story.landed).toMatchObject({ isByHand: true, isVerifiedTree: false });
});

test.each([
  [true, 'Verified', []],
  [false, 'Approved with 1 waiver', ['merge']],
])('36: a merge by hand is a waiver unless it has the verified files (%s)', (isVerifiedTree, headline, kinds) => {
  const it = landing();
  it.settle(recordTarget(it.story, it.seen({ merged: { commit: commitOf('squash'), isVerifiedTree } })));
  expect([headlineOf(it.story).text, receiptOf(it.story).waivers.map(({ kind }) => kind)]).toEqual([headline, kinds]);
});

test('33: an update keeps the waiver for a conflict between subtasks, though its own gate cannot see that', () => {
  const it = onMain();
  it.run(it.attempt(), { ...built('one'), gate: { faults: [], checks: [check('passed')], unresolvedPaths: ['a'] } });
  it.findsBehind(it.approve().delivery);
  it.onTip();
  expect(receiptOf(it.story).waivers).toMatchObject([{ kind: 'conflict' }]);
});

test('33: the conflicts of an update that was never resolved outlast a second update', () => {
  const it = onMain({ policy: { maxFixAttempts: 1 } });
  it.findsBehind(it.approve().delivery);
  it.conflicts();
  it.onTip({ faults: [{ kind: 'check', message: 'It fails.' }] });
  it.settle(requestUpdate(it.story, {}, 'bob'));
  it.onTip(
    { faults: [{ kind: 'check', message: 'It fails.' }] },
    { merge: { target: 'main', conflicts: [], messages: [] } },
  );
  it.settle(tell(it.story, it.attempt(), { text: 'Mind the check.' }, 'bob'));
  expect(it.start(it.attempt()).gate.conflicts).toMatchObject([{ path: 'a' }]);
});
