import { basename } from 'node:path';
import * as z from 'zod';
import { commandOfAction } from './action-commands.ts';
import {
  asFlatArray,
  type CiJob,
  type CiStep,
  jobsOfFile,
  LenientMapping,
  readMapping,
  ScalarAsText,
  Variables,
} from './ci-job.ts';
import { conditionMayHold, type ExpressionContexts, expandExpressions, unknownValue } from './expressions.ts';
import type { RepositoryFiles } from './repository-files.ts';

const lenientObject = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.preprocess(
    (value) => ({
      ...Object.fromEntries(Object.keys(shape).map((key) => [key, null])),
      ...LenientMapping.parse(value),
    }),
    z.object(shape),
  );

const WorkflowDefaults = lenientObject({ run: Variables });
const commonStepFields = {
  if: ScalarAsText,
  uses: ScalarAsText,
  with: Variables,
  env: Variables,
  'continue-on-error': ScalarAsText,
};
const StepEntry = lenientObject({
  ...commonStepFields,
  run: ScalarAsText,
  shell: ScalarAsText,
  'working-directory': ScalarAsText,
});
const ServiceEntry = lenientObject({ image: ScalarAsText, env: Variables, ports: z.unknown() });
const JobEntry = lenientObject({
  ...commonStepFields,
  'runs-on': z.unknown(),
  container: z.unknown(),
  defaults: WorkflowDefaults,
  strategy: lenientObject({ matrix: z.unknown() }),
  services: LenientMapping,
  steps: z.unknown(),
});
const Workflow = lenientObject({ on: z.unknown(), env: Variables, defaults: WorkflowDefaults, jobs: LenientMapping });

/** Workflows and actions can call each other in a circle. */
const maxWorkflowCallDepth = 4;

const pullRequestContexts = {
  github: { event_name: 'pull_request', ref: 'refs/pull/1/merge', actor: 'someone', workspace: '.' },
  runner: { os: 'Linux', arch: 'X64' },
};

const windowsOrMacosPattern = /windows|macos|\bwin\b|darwin/i;
/** Secrets that only raise a rate limit, reach a cache or upload a report. */
const optionalSecretPattern = /GITHUB_TOKEN|GH_TOKEN|TURBO|NX_|CODECOV|COVERALLS|DEVELOCITY|GRADLE_|CACHE|DD_|DATADOG/i;
const matrixVersionKeyPattern = /^(node|python|ruby|go|php)([-_]?version)?$/i;

/** A matrix key whose values are different work. For any other key, one value is enough. */
const matrixTaskKeyPattern =
  /^(task|script|command|cmd|check|suite|package|module|project|workspace|dir|directory|folder)s?$/i;

/** The jobs that run for a pull request, or for a push to a branch where no workflow names pull requests. */
export function gitHubJobs(files: RepositoryFiles): CiJob[] {
  const paths = files.find('.github/workflows/*.{yml,yaml}');
  // The first job that runs a command is named as its source, so the main workflow goes first.
  const isMain = (path: string) => Number(/^(ci|tests?|main|build)\./i.test(basename(path)));
  paths.sort((a, b) => isMain(b) - isMain(a));

  const jobsOn = (event: string) =>
    paths.flatMap((file) =>
      jobsOfFile(files, file, (content) => {
        const { on } = Workflow.parse(content);
        const filters = LenientMapping.parse(LenientMapping.parse(on)[event]);
        const isTriggered = asFlatArray(on).includes(event) || event in LenientMapping.parse(on);
        const filtersBy = (kind: string) => kind in filters || `${kind}-ignore` in filters;
        const isForTags = filtersBy('tags') && !filtersBy('branches');
        const isForCode = !filters.types || asFlatArray(filters.types).includes('synchronize');
        return isTriggered && isForCode && !isForTags ? workflowJobs(files, file, content, {}, 0) : [];
      }),
    );
  const jobs = jobsOn('pull_request');
  return jobs.some(({ steps }) => steps.length > 0) ? jobs : jobsOn('push');
}

function workflowJobs(
  files: RepositoryFiles,
  file: string,
  content: unknown,
  given: Variables,
  depth: number,
): CiJob[] {
  const workflow = Workflow.parse(content);
  const inputs = workflowInputsOf(LenientMapping.parse(LenientMapping.parse(workflow.on).workflow_call).inputs, given);

  return Object.entries(workflow.jobs).flatMap(([name, entry]) => {
    const job = JobEntry.parse(entry);
    const isLinux = (matrix: unknown) =>
      !windowsOrMacosPattern.test(expandExpressions(JSON.stringify([job['runs-on'], job.with]), { matrix, inputs }));

    return matrixCombinations(job.strategy.matrix, isLinux).flatMap((matrix): CiJob[] => {
      const outer = { ...pullRequestContexts, inputs, matrix };
      const workflowEnv = expandVariables(workflow.env, outer);
      const jobEnv = expandVariables(job.env, { ...outer, env: workflowEnv });
      const contexts = { ...outer, env: { ...workflowEnv, ...jobEnv } };
      const leftOut = (reason: string) => [{ file, name, steps: [], containers: [], reason }];

      if (!conditionMayHold(job.if, contexts)) return [];
      if (!isLinux(matrix)) return leftOut('does not run on Linux');
      if (expandExpressions(job['continue-on-error'] ?? '', contexts) === 'true') return leftOut('may fail in CI');
      if (job.uses) {
        if (!job.uses.startsWith('./') || depth >= maxWorkflowCallDepth)
          return leftOut('calls a workflow that is not here');
        const called = job.uses.slice(2);
        const passed = expandVariables(job.with, contexts);
        return jobsOfFile(files, called, (content) => workflowJobs(files, called, content, passed, depth + 1));
      }
      const containers = Object.entries(job.services).map(([host, entry]) => {
        const { image, env, ports } = ServiceEntry.parse(entry);
        return {
          image: expandExpressions(image ?? ScalarAsText.parse(entry) ?? '', contexts),
          env: expandVariables(env, contexts),
          port: expandExpressions(ScalarAsText.parse(asFlatArray(ports)[0]) ?? '', contexts).match(
            /(\d+):\d+(\/tcp)?$/,
          )?.[1],
          host: job.container ? host : undefined,
        };
      });
      const defaults = { ...workflow.defaults.run, ...job.defaults.run };
      const steps = stepsOf(files, job.steps, contexts, defaults, depth);
      return [{ file, name, steps, containers, reason: needsSecret(jobEnv) }];
    });
  });
}

function stepsOf(
  files: RepositoryFiles,
  entries: unknown,
  outer: ExpressionContexts,
  defaults: Variables,
  depth: number,
): CiStep[] {
  return asFlatArray(entries).flatMap((entry): CiStep[] => {
    const step = StepEntry.parse(entry);
    const ownEnv = expandVariables(step.env, outer);
    const env = { ...Variables.parse(outer.env), ...ownEnv };
    const contexts = { ...outer, env };
    if (!conditionMayHold(step.if, contexts)) return [];
    const given = expandVariables(step.with, contexts);
    const mayFail = expandExpressions(step['continue-on-error'] ?? '', contexts) === 'true';
    const reason = mayFail ? 'may fail in CI' : needsSecret(ownEnv);

    if (step.uses?.startsWith('./') && depth < maxWorkflowCallDepth) {
      const action = readMapping(files.inside(step.uses), 'action.yml', 'action.yaml') ?? {};
      const github = { ...pullRequestContexts.github, action_path: step.uses };
      const inner = { ...contexts, github, inputs: workflowInputsOf(action.inputs, given) };
      const steps = stepsOf(files, LenientMapping.parse(action.runs).steps, inner, {}, depth + 1);
      return steps.map((each) => ({ ...each, reason: each.reason ?? reason }));
    }
    if (step.uses) return commandOfAction(step.uses, given, files).map((each) => ({ env, reason, ...each }));

    const shell = expandExpressions(step.shell ?? defaults.shell ?? 'bash -e {0}', contexts);
    return [
      {
        script: expandExpressions(step.run ?? '', contexts),
        folder: expandExpressions(step['working-directory'] ?? defaults['working-directory'] ?? '', contexts),
        env,
        hasPipefail: shell === 'bash' || shell.includes('pipefail'),
        reason: /^(ba)?sh\b/.test(shell) ? reason : 'is not a shell script',
      },
    ];
  });
}

/** One combination of the matrix on Linux for each task that it names, with the newest stable toolchain where there is a choice. */
function matrixCombinations(matrix: unknown, isLinux: (matrix: unknown) => boolean): unknown[] {
  if (typeof matrix === 'string') return [unknownValue];
  const { include, exclude, ...axes } = LenientMapping.parse(matrix);
  const [included, excluded] = [asFlatArray(include), asFlatArray(exclude)].map((list) =>
    list.map((each) => LenientMapping.parse(each)),
  );
  const agrees = (entry: ExpressionContexts, combination: ExpressionContexts) =>
    Object.keys(axes).every(
      (key) => !(key in entry) || JSON.stringify(entry[key]) === JSON.stringify(combination[key]),
    );

  const product = Object.entries(axes)
    .reduce<ExpressionContexts[]>(
      (all, [key, values]) =>
        all.flatMap((each) => asFlatArray(values).map((value) => ({ ...each, [key]: value }))).slice(0, 1024),
      [{}],
    )
    .filter((each) => !excluded?.some((entry) => agrees(entry, each)))
    .map(
      (each): ExpressionContexts => Object.assign({}, each, ...(included ?? []).filter((entry) => agrees(entry, each))),
    );
  const added = (included ?? []).filter((entry) => !product.some((each) => agrees(entry, each)));
  const all = included?.length && Object.keys(axes).length === 0 ? included : [...product, ...added];

  const rank = (each: ExpressionContexts) => {
    const text = JSON.stringify(each);
    const isUnusual =
      /nightly|beta|-dev\b|head|pypy|jruby|lowest|minim|aarch64|\barm|i686|musl|"experimental":true/i.test(text);
    const isMain = /\bstable\b|"(lint|analysis)":(true|"lint")/.test(text);
    return 2 * Number(isUnusual) - Number(isMain);
  };
  // Old versions often need steps of their own, such as older packages.
  const versionIn = (each: ExpressionContexts) =>
    Object.entries(each)
      .flatMap(([key, value]) => (matrixVersionKeyPattern.test(key) && String(value).match(/^\d[\d.]*/)) || [])
      .join();
  const usable = all
    .filter(isLinux)
    .sort((a, b) => rank(a) - rank(b) || versionIn(b).localeCompare(versionIn(a), 'en', { numeric: true }));
  const byTask = Map.groupBy(usable, (each) =>
    JSON.stringify(Object.entries(each).filter(([key]) => matrixTaskKeyPattern.test(key))),
  );
  return usable.length > 0 ? [...byTask.values()].map(([first]) => first) : all.slice(0, 1);
}

function workflowInputsOf(declared: unknown, given: Variables): ExpressionContexts {
  return Object.fromEntries(
    Object.entries(LenientMapping.parse(declared)).map(([name, input]) => {
      const { type, default: fallback } = LenientMapping.parse(input);
      const value = given[name] ?? ScalarAsText.parse(fallback);
      return [name, type === 'boolean' ? value === 'true' : value];
    }),
  );
}

const expandVariables = (values: Variables, contexts: ExpressionContexts): Variables =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expandExpressions(value, contexts)]));

const needsSecret = (env: Variables) =>
  Object.entries(env).some(([name, value]) => /\bsecrets\./.test(value) && !optionalSecretPattern.test(name + value))
    ? 'needs a secret'
    : undefined;
