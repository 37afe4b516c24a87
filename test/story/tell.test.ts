import { describe, expect, test } from 'vitest';
import { finishRun, recordBuild } from '../../shared/story/finish.ts';
import { headlineOf } from '../../shared/story/headline.ts';
import { holdsOf } from '../../shared/story/holds.ts';
import { giveTurn } from '../../shared/story/landing/queue.ts';
import { recordTarget } from '../../shared/story/landing/target.ts';
import { shouldStop } from '../../shared/story/launch.ts';
import { acceptAttempt, acceptStory } from '../../shared/story/people/accept.ts';
import { answerQuestion } from '../../shared/story/people/answer.ts';
import { cancelAttempt, cancelStory } from '../../shared/story/people/cancel.ts';
import { requestLanding, requestUpdate } from '../../shared/story/people/land.ts';
import { rejectAttempt, rejectStory } from '../../shared/story/people/reject.ts';
import { addNote, tell } from '../../shared/story/people/tell.ts';
import { receiptOf } from '../../shared/story/views/receipt.ts';
import { storyView } from '../../shared/story/views/story-view.ts';
import { noteOutcome } from '../../shared/text/notes.ts';
import { receiptMarkdown } from '../../shared/text/receipt-markdown.ts';
import { given, subtask, types } from './given.ts';
import { built, commitOf, failed, paused } from './results.ts';

const text = 'Use the helper.';

function steered(fields: object = {}) {
  const it = given({ ...fields, policy: { evaluators: ['quality'], ...fields.policy } });
  it.story.source.baseBranch = 'main';
  return Object.assign(it, {
    tell: (request: object = {}, task = it.attempt()) => it.settle(tell(it.story, task, { text, ...request }, 'bob')),
    effects: () => it.story.notes.at(-1).effects.map(({ kind }) => kind),
    stopped: () => [...it.story.openRuns].filter(shouldStop).map(({ task }) => task.id),
    /** Starts a task's next run, and returns the notes that its agent is given. */
    heard: (task = it.attempt()) => it.start(task).agent.job.answers.map(({ answer }) => answer),
  });
}

describe('a note while a builder works', () => {
  test('one that comes before the start reaches the builder, every reviewer and the receipt', () => {
    const it = steered();
    it.tell();
    expect(it.heard()).toEqual([text]);
    it.run(it.attempt());
    expect(it.heard(it.attempt().panel[0])).toEqual([text]);
    expect(it.heard(it.toArbiter())).toEqual([text]);
    expect(it.attempt().runs).toHaveLength(1);
    it.run(it.attempt().arbiter);
    expect(receiptOf(it.story).notes).toMatchObject([{ person: 'bob', text, taskId: null, wasReviewed: true }]);
    expect(receiptMarkdown(receiptOf(it.story))).toContain('## Notes\n\nFrom bob:\n\n> Use the helper.');
  });

  test('a running builder finishes, skips its gate, and goes on from its files before any review', () => {
    const it = steered();
    const root = it.attempt();
    it.start(root);
    it.tell();
    expect([it.effects(), it.stopped()]).toEqual([['after_run'], []]);
    it.write(recordBuild(it.story, root.runs[0], built('first')));
    expect(it.stopped()).toEqual([root.id]);
    it.run(root, built('first'));
    expect([root.state, root.panel]).toEqual(['QUEUED', undefined]);
    expect(it.start(root)).toMatchObject({
      inputs: [{ commit: commitOf('first') }],
      agent: { job: { answers: [{ answer: text }], lastRun: { workKept: true } } },
    });
  });

  test.each(['interrupted', 'lost', 'crash'])(
    'with now, a builder that ends as %s uses up no retry or rung',
    (kind) => {
      const it = steered({ policy: { retry: { maxAttempts: 1 } } });
      const root = it.attempt();
      for (const note of ['One.', 'Two.']) {
        it.start(root);
        it.tell({ text: note, now: true });
        expect(it.stopped()).toEqual([root.id]);
        it.run(root, failed(kind, { work: built(note).work }));
        expect(root).toMatchObject({ state: 'QUEUED', wait: undefined, failures: 0, rung: 0 });
      }
      expect(it.start(root).inputs).toMatchObject([{ commit: commitOf('Two.') }]);
    },
  );

  test('during the gate it stops the gate, and the earlier build no longer counts as finished', () => {
    const it = steered();
    const root = it.attempt();
    it.start(root);
    it.write(recordBuild(it.story, root.runs[0], built('first')));
    it.tell();
    expect(it.stopped()).toEqual([root.id]);
    it.run(root, failed('interrupted'));
    it.run(root, failed('lost'));
    expect(it.start(root).kind).toBe('build');
  });
});

describe('a note about finished work', () => {
  test.each([
    ['the panel runs', (it) => it.start(it.attempt().panel[0])],
    ['the arbiter runs', (it) => it.start(it.toArbiter())],
    ['the verdict is in, but not yet the decision', (it) => it.finish(it.toArbiter())],
  ])('while %s, the work goes back and no fix attempt is used up', (_, reach) => {
    const it = steered({ policy: { maxFixAttempts: 0 } });
    const first = it.attempt();
    it.run(first, built('work'));
    reach(it);
    it.tell();
    for (const run of it.story.openRuns) it.settle(finishRun(it.story, run, failed('interrupted'), 0));
    expect([first.decision.approved, it.attempt().number, it.holds()]).toEqual([false, 2, []]);
    expect(it.heard()).toEqual([text]);
    // The files may meet the note already.
    it.run(it.attempt(), built('work'));
    expect(it.deliver().decision.approved).toBe(true);
  });

  test('the hold at the fix limit offers it, and it clears that hold', () => {
    const it = steered({ policy: { maxFixAttempts: 0 } });
    const { id } = it.reject();
    expect(holdsOf(it.story)[0].commands).toContain(`tribunal tell ${id} "..."`);
    it.tell();
    expect([it.holds(), it.heard()]).toEqual([[], [text]]);
  });

  test('it leaves a question, a failure and a spent budget held', () => {
    const ask = paused('work', { tool: 'ask_user', question: 'Which?' });
    for (const [result, kind] of [
      [ask, 'question'],
      [failed('login'), 'failed'],
      [built('work'), 'budget'],
    ]) {
      const it = steered({ policy: { maxRuns: 1 } });
      it.run(it.attempt(), result);
      it.tell();
      expect(it.holds()).toEqual([kind]);
    }
  });

  test('a story that waits for acceptance is sent back', () => {
    const it = steered();
    it.deliver();
    it.tell();
    expect([headlineOf(it.story).text, it.effects(), it.heard()]).toEqual(['Sent back', ['sent_back'], [text]]);
  });

  test('during the delivery it waits for the push, and the story can neither be accepted nor land', () => {
    const it = steered({ policy: { land: 'auto' } });
    const { delivery } = it.approve();
    it.start(delivery);
    it.tell();
    expect([it.effects(), it.stopped(), headlineOf(it.story).text]).toEqual([['after_delivery'], [], 'Sent back']);
    it.finish(delivery);
    expect(() => acceptStory(it.story, {}, 'ann')).toThrow('is not yet');
    expect(() => requestLanding(it.story, {}, 'ann')).toThrow('once it is verified');
    it.settle();
    expect([it.story.landing, it.heard()]).toEqual([undefined, [text]]);
  });

  test('a story leaves the landing queue, unless it is being pushed', () => {
    const [waiting, pushing] = [steered(), steered()];
    for (const it of [waiting, pushing]) {
      it.deliver();
      it.settle(requestLanding(it.story, {}, 'ann'));
    }
    const before = storyView(waiting.story, 0);
    waiting.tell();
    expect([waiting.story.landing, waiting.story.queuePlace]).toEqual([undefined, undefined]);
    expect(noteOutcome(before, storyView(waiting.story, 0), false).at(-1)).toContain('left the landing queue');

    pushing.settle(giveTurn(pushing.story, pushing.story.queuePlace.ticket));
    pushing.start(pushing.attempt().landing);
    expect(() => pushing.tell()).toThrow('is being pushed');
  });

  test('an update gets a builder, carries no approval over, and a merge of the old work does not close the story', () => {
    const it = steered();
    const { commit } = it.deliver().work;
    it.settle(requestUpdate(it.story, {}, 'ann'));
    it.start(it.attempt());
    it.tell();
    it.run(it.attempt(), built('merged'));
    expect(it.heard()).toEqual([text]);
    it.run(it.attempt());
    const merged = { commit, tip: commit, behind: false, conflicts: [], merged: { commit, isVerifiedTree: true } };
    it.settle(recordTarget(it.story, merged));
    expect(it.story.status).toBe('VALIDATING');
  });

  test('a person may still accept the earlier work, and the receipt says that no arbiter had the note', () => {
    const it = steered();
    const rejected = it.reject();
    it.tell();
    it.settle(acceptAttempt(it.story, rejected, {}, 'ann'));
    it.run(it.attempt().delivery);
    expect(storyView(it.story, 0).awaitsAcceptance).toBe(true);
    expect(receiptMarkdown(receiptOf(it.story))).toContain('**Not reviewed against:** 1 note.');
  });
});

describe('who a note is for', () => {
  const tasks = [subtask('a'), subtask('b')];

  test("a task's note stops only its own builder, and the story's stops them all", () => {
    const it = steered({ tasks });
    const [a, b] = [it.attempt('a'), it.attempt('b')];
    for (const task of [a, b]) it.start(task);
    it.tell({ now: true }, a);
    expect(it.stopped()).toEqual([a.id]);
    it.tell({ now: true });
    expect(it.stopped()).toEqual([a.id, b.id]);
  });

  test('a verified subtask stays verified, and its parent acts on its note', () => {
    const it = steered({ tasks: [subtask('a')] });
    const a = it.approve('a');
    it.run(it.attempt());
    it.tell({}, a.arbiter);
    expect([a.state, headlineOf(it.story, a).text, it.attempt().number]).toEqual(['COMPLETED', 'Verified', 2]);
    expect(it.job(it.attempt()).answers).toEqual([
      { question: 'A note from bob, about the task "a":', answer: text, note: { person: 'bob', task: 'a' } },
    ]);
  });

  test('many subtasks in review all go back, in writes that each fit a transaction', () => {
    const names = Array.from({ length: 40 }, (_, index) => `part ${index}`);
    const it = steered({ tasks: names.map((name) => subtask(name)) });
    for (const name of names) it.run(it.attempt(name));
    expect(types(it.tell()).filter((type) => type === 'arbitration_decided')).toHaveLength(25);
    expect(names.map((name) => it.attempt(name).number)).toEqual(names.map(() => 2));
  });

  test.each([
    ['a note on existing work', { from: 'b'.repeat(40) }, (it) => it.tell()],
    ['a note on a plain review', { from: 'b'.repeat(40), autoClose: true }, (it) => it.tell()],
    ['a comment', {}, (it) => it.settle(addNote(it.story, { origin: 'A comment.', text }, 'bob'))],
  ])('%s starts no builder, and a verdict that missed it does not count', (_, fields, add) => {
    const it = steered(fields);
    const arbiter = it.toArbiter();
    it.start(arbiter);
    add(it);
    expect(it.stopped()).toEqual([arbiter.id]);
    it.run(arbiter);
    expect([it.attempt().decision, it.heard(arbiter)]).toEqual([undefined, [text]]);
    it.run(arbiter);
    // The evaluators had finished, which is a waiver unless the note is a mere comment.
    const headline = fields.from ? 'Approved with 1 waiver' : 'Verified';
    expect([it.attempt().number, headlineOf(it.story).text]).toEqual([1, headline]);
  });
});

describe('requests', () => {
  test('a repeat adds nothing, but with now it stops a builder that lacks the note', () => {
    const it = steered();
    it.start(it.attempt());
    it.tell();
    expect(it.tell()).toEqual([]);
    expect(types(it.tell({ now: true }))).toEqual(['run_stop_requested']);
    it.run(it.attempt(), failed('interrupted'));
    it.start(it.attempt());
    expect(it.tell({ now: true })).toEqual([]);
  });

  test('a key adds its note once, whatever came in between', () => {
    const it = steered();
    for (const request of [{ key: 'one' }, { text: 'Other.' }, { key: 'one' }]) it.tell(request);
    expect(it.story.notes.map((note) => note.text)).toEqual([text, 'Other.']);
  });

  test('a closed story, a cancelled task and too much text are refused', () => {
    const it = steered({ tasks: [subtask('a')] });
    expect(() => it.tell({ text: 'x'.repeat(300_000) })).toThrow('no room');
    it.settle(cancelAttempt(it.story, it.attempt('a'), 'ann'));
    expect(() => it.tell({}, it.attempt('a'))).toThrow('"a" was cancelled');
    it.settle(cancelStory(it.story, 'ann'));
    expect(() => it.tell()).toThrow('is CANCELLED');
  });

  test('an answer or a rejection that comes while the builder runs points to tell', () => {
    const it = steered();
    const root = it.attempt();
    it.start(root);
    expect(() => answerQuestion(root, { answer: text }, 'bob')).toThrow(`tribunal tell ${root.id} "..."`);
    expect(() => rejectAttempt(it.story, root, { reason: text }, 'bob')).toThrow(`tribunal tell ${root.id} "..."`);
    expect(() => rejectStory(it.story, { reason: text }, 'bob')).toThrow(`tribunal tell ${it.story.id} "..."`);
  });
});
