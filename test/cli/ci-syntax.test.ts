import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { setupCommand } from '../../cli/init/proposal.ts';
import { propose } from '../../cli/init/propose.ts';
import { newMachine } from './machine.ts';

const [gitHub, gitLab, circle] = ['.github/workflows/ci.yml', '.gitlab-ci.yml', '.circleci/config.yml'];

function proposed(file: string, content: string | object) {
  const proposal = propose(newMachine({ [file]: typeof content === 'string' ? content : stringify(content) }).project);
  return { ...proposal, setup: setupCommand(proposal), checks: proposal.checks.map(({ run }) => run) };
}

const workflow = (step: object, fields = {}, on: unknown = 'pull_request') => ({
  on,
  jobs: { unit: { 'runs-on': 'ubuntu-latest', steps: [step], ...fields } },
});

const pipeline = 'test 1 = 2 | cat';

test.for<[string, string, object, number]>([
  ["GitHub's default shell", gitHub, workflow({ run: pipeline }), 0],
  ['GitHub with "shell: bash"', gitHub, workflow({ run: pipeline, shell: 'bash' }), 1],
  ['a script that reads PIPESTATUS', gitHub, workflow({ run: `${pipeline}\nexit \${PIPESTATUS[0]}` }), 1],
  ['a script that sets pipefail', gitHub, workflow({ run: `set -euo pipefail\n${pipeline}` }), 1],
  ['GitLab', gitLab, { unit: { script: [pipeline] } }, 1],
  ['CircleCI', circle, { jobs: { unit: { steps: [{ run: pipeline }] } } }, 1],
])('a pipeline whose first command fails exits as it does in %s', ([, file, content, code]) => {
  const { checks } = proposed(file, content);

  expect(checks.map((check) => spawnSync('sh', ['-c', check]).status)).toEqual([code]);
});

test("an entry of a GitHub matrix's include that extends a combination is no combination of its own", () => {
  const matrix = { task: ['lint'], node: [24], include: [{ node: 24, coverage: true }, { task: 'test' }] };
  const content = workflow({ run: `npm run \${{ matrix.task }}` }, { strategy: { matrix } });

  expect(proposed(gitHub, content)).toMatchObject({ checks: ['npm run lint', 'npm run test'], leftOut: [] });
});

test.for<[object, string[]]>([
  [{ tags: ['v*'], 'branches-ignore': ['wip'] }, ['npm test']],
  [{ 'tags-ignore': ['v*'] }, []],
])('a GitHub workflow on pushes with the filters %j is read only if it runs for a branch', ([push, checks]) => {
  expect(proposed(gitHub, workflow({ run: 'npm test' }, {}, { push })).checks).toEqual(checks);
});

test("GitLab's header, references, rules and long forms of variables and services are understood", () => {
  const { setup, checks, services } = proposed(
    gitLab,
    `spec: { inputs: {} }
---
variables: { MODE: { value: fast, description: How to test }, DB_HOST: pg }
.node: { script: [npm ci], loop: !reference [.node, loop] }
unit:
  rules: [{ if: $CI_COMMIT_TAG, when: never }, { if: $CI_PIPELINE_SOURCE == "merge_request_event" }]
  services: [{ name: "postgres:16", alias: "db,pg", variables: { POSTGRES_DB: shop } }]
  script: [!reference [.node, script], !reference [.node, loop], npm test]
tagged: { rules: [{ if: $CI_COMMIT_TAG }], script: [npm run build:tag] }
weekly: { rules: [{ if: $CI_PIPELINE_SOURCE == "schedule" }, { when: manual }], script: [npm run test:slow] }`,
  );
  const variables = 'MODE=fast DB_HOST=127.0.0.1';

  expect([setup, checks]).toEqual([`${variables} npm ci`, [`${variables} npm test`]]);
  expect(services).toMatchObject([{ run: expect.stringContaining('"shop"') }]);
});

test("CircleCI's own commands and executors are followed, and a step that is no check is not taken", () => {
  const steps = [
    'prepare',
    { run: { command: 'npm run test-server', background: true } },
    { run: { command: 'npm run test-report', when: 'on_fail' } },
    { run: 'npm test' },
  ];
  const { setup, checks, services } = proposed(circle, {
    commands: { prepare: { steps: ['checkout', 'prepare', { run: 'npm ci' }] } },
    executors: { machine: { docker: [{ image: 'cimg/node' }, { image: 'redis' }] }, apple: { macos: { xcode: 16 } } },
    jobs: { unit: { executor: 'machine', steps }, other: { executor: 'apple', steps: [{ run: 'swift test' }] } },
  });

  expect([setup, checks, services.length]).toEqual(['npm ci', ['npm test'], 1]);
});

test('of a matrix of versions, the newest stable one is taken', () => {
  const matrix = { 'node-version': ['0.8', '9.11', '22.x', '25-nightly'] };
  const content = workflow({ run: `npm run test:\${{ matrix.node-version }}` }, { strategy: { matrix } });

  expect(proposed(gitHub, content).checks).toEqual(['npm run test:22.x']);
});
