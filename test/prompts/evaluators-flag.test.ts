import { mkdtempDisposableSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { draftStory } from '../../cli/submission/draft.ts';
import { withDefaults } from '../../shared/story/merge-configs.ts';
import { receiptOf } from '../../shared/story/views/receipt.ts';
import { receiptMarkdown } from '../../shared/text/receipt-markdown.ts';
import { given, subtask } from '../story/given.ts';

test("--evaluators replaces the panel at every depth, and keeps the rest of the policy and a person's decisions", async () => {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'tribunal-story-'));
  const path = join(folder.path, 'story.json');
  const tasks = [
    subtask('a', { tasks: [subtask('b', { evaluators: ['quality'] }), subtask('c', { evaluators: [] })] }),
  ];
  writeFileSync(
    path,
    JSON.stringify({ name: 'root', spec: 'S', policy: { budgetUsd: 3, evaluators: ['quality'] }, tasks }),
  );
  const draft = await draftStory(path, { sandbox: true, evaluators: 'correctness, security' });
  expect(draft.policy).toEqual({ budgetUsd: 3, evaluators: ['correctness', 'security'] });
  expect(draft.tasks).toEqual([subtask('a', { tasks: [subtask('b'), subtask('c', { evaluators: [] })] })]);
});

test.each([
  ['correctnes', 'There is no evaluator "correctnes"'],
  ['security,security', 'names an evaluator twice'],
  ['arbiter', 'not an evaluator'],
  ['security,', 'lower-case letters'],
])('--evaluators %s is refused', async (evaluators, message) => {
  await expect(draftStory(undefined, { sandbox: true, spec: 'S', evaluators }).then(given)).rejects.toThrow(message);
});

test("a smaller panel is told so and shown in the receipt, and is a waiver only if the repository's config asks for more", () => {
  const it = given({ policy: { evaluators: ['correctness'] } });
  const arbiter = it.toArbiter();
  expect(it.job(arbiter.attempt.panel![0]!).panel).toEqual(['correctness']);
  it.run(arbiter);
  expect(receiptMarkdown(receiptOf(it.story))).toMatch(
    /^# Verified.*for correctness, and not for requirements, security, quality/s,
  );

  const committed = {
    defaults: { policy: { evaluators: ['correctness', 'security'] } },
    instructions: {},
    isPreferred: false,
  };
  it.story.repositoryTerms = withDefaults({}, { committed, others: [] }).repositoryTerms;
  expect(receiptOf(it.story)).toMatchObject({
    headline: { kind: 'waived' },
    waivers: [{ kind: 'evaluator', person: 'ann', message: expect.stringContaining('off the panel: security.') }],
  });
});

test('the receipt names a role whose instructions no reviewer got, as when its name is misspelt', () => {
  const names = ['securty', 'listed', 'builder', 'planner', 'quality'];
  const roles = Object.fromEntries(names.map((name) => [name, { instructions: 'Look.' }]));
  const it = given({ policy: { evaluators: ['security', 'listed'] } }, { roles });
  it.approve();
  expect(receiptMarkdown(receiptOf(it.story))).toContain('**Not on the panel:** `securty`, whose');
});
