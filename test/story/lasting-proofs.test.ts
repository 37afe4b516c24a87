import { describe, expect, test } from 'vitest';
import { headlineOf } from '../../shared/story/headline.ts';
import { holdsOf } from '../../shared/story/holds.ts';
import { acceptAttempt } from '../../shared/story/people/accept.ts';
import { cancelAttempt } from '../../shared/story/people/cancel.ts';
import { dropProof } from '../../shared/story/people/drop-proof.ts';
import { rejectAttempt, rejectStory } from '../../shared/story/people/reject.ts';
import { updateStory } from '../../shared/story/people/update.ts';
import { gateOf } from '../../shared/story/terms.ts';
import { waiversOf } from '../../shared/story/waivers.ts';
import { given, subtask } from './given.ts';
import { assessing, failingProofs, finding, met, replayOf, uphold } from './proof-results.ts';
import { verdict } from './results.ts';

type Given = ReturnType<typeof given>;

const scriptsAtGate = (it: Given, name = 'root') =>
  (gateOf(it.story, it.attempt(name)).proofs ?? []).map(({ script }) => script);
const upholdProof = (it: Given, proof: string, name = 'root') =>
  it.run(it.toArbiter(name, { correctness: finding(proof) }), uphold('correctness-1'));
const prove = (it: Given, name: string, ...proofs: string[]) =>
  it.run(it.toArbiter(name), assessing(true, ...proofs.map(met)));

function sendBack(it: Given) {
  it.run(it.attempt().delivery!);
  it.settle(rejectStory(it.story, { reason: 'More.' }, 'ann'));
}

describe("rule 31: a finding's proof lasts", () => {
  test('a fix attempt that still fails it is rejected with no panel, and the next gets the script and its output', () => {
    const it = given();
    upholdProof(it, 'test -f a');
    const fix = it.attempt();
    expect(it.start(fix).gate.proofs).toEqual([
      { number: 1, script: 'test -f a', of: 'finding', claim: 'It is wrong' },
    ]);
    it.run(fix, failingProofs('fix', 1));
    expect([fix.decision!.by, fix.panel]).toEqual(['gate', undefined]);
    const { proofs, rejection } = it.job(it.attempt());
    expect(proofs).toMatchObject([{ script: 'test -f a' }]);
    expect(rejection).toContain('$ test -f a\nStill wrong.');
  });

  test('each proof of merged findings lasts, and equal scripts run once', () => {
    const it = given();
    const panel = { correctness: finding('first'), security: finding('second'), quality: finding('first') };
    it.run(it.toArbiter('root', panel), uphold('correctness-1', ['security-1', 'quality-1']));
    expect(scriptsAtGate(it)).toEqual(['first', 'second']);
  });

  test.each([
    [
      'was dismissed',
      finding('a'),
      verdict(false, { rulings: [{ finding: 'correctness-1', upheld: false, reason: 'No.' }] }),
    ],
    ['passed', { ...finding('a'), replays: [replayOf('a', 'passed')] }, uphold('correctness-1')],
    [
      'cannot run',
      { ...finding('a'), replays: [{ proof: 'a', problem: 'No such program.' }] },
      uphold('correctness-1'),
    ],
  ])('one that %s does not', (_, found, ruling) => {
    const it = given();
    it.run(it.toArbiter('root', { correctness: found }), ruling);
    expect([it.attempt().number, scriptsAtGate(it)]).toEqual([2, []]);
  });

  test('one that no arbiter saw does not', () => {
    const it = given();
    it.toArbiter('root', { correctness: finding('a') });
    it.settle(rejectAttempt(it.story, it.attempt(), { reason: 'No.' }, 'ann'));
    expect([it.attempt().number, scriptsAtGate(it)]).toEqual([2, []]);
  });

  test('one of an advisory finding that an approval let stand does not', () => {
    const it = given();
    const findings = [{ severity: 'advisory', title: 'Slow', evidence: 'See.', proof: 'a' }];
    const arbiter = it.toArbiter('root', { quality: { ...finding('a'), ...verdict(true, { findings }) } });
    it.run(
      arbiter,
      verdict(true, { criteria: [met()], rulings: [{ finding: 'quality-1', upheld: true, reason: 'Yes.' }] }),
    );
    sendBack(it);
    expect(scriptsAtGate(it)).toEqual([]);
  });

  test("it outlasts an approval, and is not a parent's", () => {
    const it = given({ tasks: [subtask('part')] });
    upholdProof(it, 'of the part', 'part');
    it.approve('part');
    upholdProof(it, 'of the root');
    it.approve();
    sendBack(it);
    expect(scriptsAtGate(it)).toEqual(['of the root']);
  });

  test.each([
    ['the arbiter', () => {}],
    ['the gate', (it: Given) => it.run(it.attempt(), failingProofs('fix', 1))],
  ])('it ends when a person accepts a commit that %s rejected for it', (_, next) => {
    const it = given();
    upholdProof(it, 'a');
    next(it);
    it.settle(acceptAttempt(it.story, it.attempt().previous!, {}, 'ann'));
    sendBack(it);
    expect(scriptsAtGate(it)).toEqual([]);
  });
});

describe("rule 31: a criterion's proof lasts", () => {
  test('in the gates of dependent siblings and of every ancestor, but not of other siblings', () => {
    const parts = [subtask('a'), subtask('b', { dependsOn: ['a'] }), subtask('c', { dependsOn: ['b'] }), subtask('d')];
    const it = given({ tasks: [subtask('group', { tasks: parts })] });
    prove(it, 'a', 'of a');
    prove(it, 'b', 'of b');
    expect([scriptsAtGate(it, 'c').sort(), scriptsAtGate(it, 'd')]).toEqual([['of a', 'of b'], []]);
    for (const name of ['c', 'd', 'group']) it.approve(name);
    expect(scriptsAtGate(it)).toEqual(['of a', 'of b']);
  });

  test('but not when its subtask is cancelled', () => {
    const it = given({ tasks: [subtask('part')] });
    it.run(it.toArbiter('part'), assessing(false, met('of the part')));
    expect(scriptsAtGate(it, 'part')).toEqual(['of the part']);
    it.settle(cancelAttempt(it.story, it.attempt('part'), 'ann'));
    expect(scriptsAtGate(it)).toEqual([]);
  });

  test('when it shows that the criterion is unmet, but not when that is left to another part', () => {
    const it = given({ acceptanceCriteria: ['One', 'Two'], tasks: [subtask('part')] });
    const criteria = [
      { ...met('one'), status: 'unmet' },
      { ...met('two'), status: 'elsewhere' },
    ];
    it.run(it.toArbiter('part'), assessing(false, ...criteria));
    expect(scriptsAtGate(it, 'part')).toEqual(['one']);
  });

  test("after a person's rejection, until its criterion changes", () => {
    const it = given({ acceptanceCriteria: ['One', 'Two'] });
    prove(it, 'root', 'one', 'two');
    sendBack(it);
    expect(scriptsAtGate(it)).toEqual(['one', 'two']);
    it.settle(updateStory(it.story, { acceptanceCriteria: ['Two', 'One, reworded'] }, 'ann'));
    expect(scriptsAtGate(it)).toEqual(['two']);
  });

  test('an edit of the spec ends it only where the spec is the criterion', () => {
    const it = given({ tasks: [subtask('own', { acceptanceCriteria: ['Its own'] }), subtask('other')] });
    prove(it, 'own', 'of its own');
    prove(it, 'other', 'of the spec');
    it.settle(updateStory(it.story, { spec: 'Another spec.' }, 'ann'));
    expect(scriptsAtGate(it)).toEqual(['of its own']);
  });

  test('of the spec, also once the spec has gained text and the story has criteria', () => {
    const it = given();
    prove(it, 'root', 'of the spec');
    sendBack(it);
    it.settle(updateStory(it.story, { spec: `${it.story.terms.spec} And more.`, acceptanceCriteria: ['One'] }, 'ann'));
    expect(scriptsAtGate(it)).toEqual(['of the spec']);
  });
});

describe('rule 31: a person can drop a proof', () => {
  function heldOnProof() {
    const it = given({ policy: { maxFixAttempts: 1 } });
    upholdProof(it, 'wrong');
    it.run(it.attempt(), failingProofs('fix', 1));
    return it;
  }

  test('the hold suggests it, the same commit goes through the gate with no builder, and the receipt has a waiver', () => {
    const it = heldOnProof();
    const { commit } = it.attempt().work!;
    expect(holdsOf(it.story)[0]!.commands).toContain('tribunal drop-proof aaaaaaaaaaaa 1');

    it.settle(dropProof(it.story, { proof: 1, reason: 'It tests the old flag' }, 'bob'));
    const { kind, work, gate } = it.start(it.attempt());
    expect([kind, work.commit, gate.proofs]).toEqual(['gate', commit, undefined]);
    it.run(it.attempt());
    expect(it.job(it.attempt().panel![0]!).droppedProofs).toMatchObject([
      { script: 'wrong', reason: 'It tests the old flag' },
    ]);
    it.approve();
    expect(headlineOf(it.story).text).toBe('Approved with 1 waiver');
    expect(waiversOf(it.story)).toMatchObject([
      {
        kind: 'proof',
        person: 'bob',
        message: 'bob dropped proof 1, of the finding: It is wrong (It tests the old flag)',
      },
    ]);
  });

  test('a gate that was running with it runs again without it', () => {
    const it = given();
    upholdProof(it, 'wrong');
    const fix = it.attempt();
    it.start(fix);
    it.settle(dropProof(it.story, { proof: 1 }, 'bob'));
    it.run(fix, failingProofs('fix', 1));
    expect([fix.state, fix.decision, it.start(fix).gate.proofs]).toEqual(['QUEUED', undefined, undefined]);
  });

  test('it stays dropped after an edit, and when a reviewer gives the same script again', () => {
    const it = given();
    upholdProof(it, 'wrong');
    it.settle(dropProof(it.story, { proof: 1 }, 'bob'));
    it.settle(updateStory(it.story, { checks: ['true'] }, 'ann'));
    upholdProof(it, 'wrong');
    expect([it.attempt().number, scriptsAtGate(it)]).toEqual([3, []]);
  });

  test('a proof that does not exist, or is dropped already, is refused', () => {
    const it = heldOnProof();
    expect(() => dropProof(it.story, { proof: 2 }, 'bob')).toThrow('has no proof 2');
    it.settle(dropProof(it.story, { proof: 1 }, 'bob'));
    expect(() => dropProof(it.story, { proof: 1 }, 'bob')).toThrow('already dropped');
  });
});
