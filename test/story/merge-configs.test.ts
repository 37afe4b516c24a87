import { expect, test } from 'vitest';
import { allowancesOf } from '../../shared/schemas/config/allowances.ts';
import { Config, configLayerOf, type Defaults } from '../../shared/schemas/config/config.ts';
import { withDefaults, withRoleInstructions } from '../../shared/story/merge-configs.ts';
import { globMatcher } from '../../shared/system/globs.ts';
import { given } from './given.ts';

const layer = (defaults: Defaults, isPreferred = false) => ({ defaults, instructions: {}, isPreferred });

test('the story wins, then a preferred config, then the committed one, then any other', () => {
  const { fields } = withDefaults(
    { policy: { budgetUsd: 1 } },
    {
      committed: layer({ setup: 'committed', project: 'committed', base: 'old', repository: '/elsewhere' }),
      others: [
        layer({ project: 'other', priority: 'low', policy: { maxRuns: 3 } }),
        layer({ setup: 'preferred', policy: { budgetUsd: 2, maxRuns: 2 } }, true),
      ],
    },
  );
  expect(fields).toEqual({
    setup: 'preferred',
    project: 'committed',
    priority: 'low',
    policy: { budgetUsd: 1, maxRuns: 2, retry: {} },
  });
});

test("the committed config's instructions come without its ladder", () => {
  const committed = Config.parse({ roles: { builder: { instructions: 'Theirs.', ladder: [{ agent: 'codex' }] } } });
  const host = Config.parse({ roles: { builder: { instructions: 'Ours.', ladder: [{ model: 'small' }] } } });

  expect(
    withRoleInstructions(host, { committed: configLayerOf(committed), others: [configLayerOf(host)] }).roles,
  ).toEqual({
    builder: { instructions: 'Theirs.', ladder: [{ model: 'small' }] },
  });
});

test("lists add up without repeats, and what only the submitter's config lowers is the story's own", () => {
  const committed = { checks: ['a'], protect: ['src', '!src/free'], allowSecrets: ['fixtures'] };
  const chosen = {
    checks: ['a', 'b'],
    protect: [...committed.protect, 'docs', '!ci'],
    allowSecrets: ['fixtures', 'x'],
  };
  const { fields, repositoryTerms } = withDefaults(
    { checks: ['c'], protect: ['own'] },
    { committed: layer(committed), others: [layer(chosen, true)] },
  );

  expect(repositoryTerms).toMatchObject({
    checks: [{ run: 'a' }, { run: 'b' }],
    protect: ['src', '!src/free', 'docs'],
    allowSecrets: ['fixtures'],
  });
  expect(fields).toMatchObject({ checks: ['c'], protect: ['!ci', 'own'], allowSecrets: ['x'] });
});

test.for([
  [['a', '!a/x', 'a/x/y'], ['!a/x']],
  [['a', '!a/x'], ['a']],
  [[], ['a', '!a/x', 'a/x/y']],
])('a file stays protected when %j is merged with %j', ([committed, chosen]) => {
  const { fields, repositoryTerms } = withDefaults(
    {},
    { committed: layer({ protect: committed }), others: [layer({ protect: chosen }, true)] },
  );
  expect(globMatcher([...repositoryTerms.protect, ...(fields.protect ?? [])])('a/x/y')).toBe(true);
});

test('a story of format 1 keeps its globs at the root, and a newer one does not', () => {
  const { story, start, attempt } = given({ protect: ['*.lock', 'spec/*'] });
  expect(start(attempt()).gate.protect).toEqual(['/*.lock', 'spec/*']);
  story.allowances = allowancesOf(Config.parse({}), true);
  expect(start(attempt()).gate.protect).toEqual(['*.lock', 'spec/*']);
});
