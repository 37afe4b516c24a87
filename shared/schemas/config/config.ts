import * as z from 'zod';
import { limits } from '../limits.ts';
import { CheckList, RoleName, StoryFields, StoryFile, shortText, text } from '../story/story-file.ts';
import { AcpAgentEntry } from './acp-agent.ts';
import { type Agent, agentKinds, CommandAgent, Effort, KnownAgent, Price } from './agent.ts';
import { AwsConfig } from './aws.ts';
import { BranchPattern, CommitConfig, CommitConventions } from './commits.ts';
import { GithubConfig } from './github.ts';
import { NotifyConfig, VariableName } from './notify.ts';
import { SandboxConfig } from './sandbox.ts';

const RungEntry = z.strictObject({
  agent: shortText.optional(),
  model: shortText.optional(),
  effort: Effort.optional().describe(
    "How hard the model thinks. Default: high for evaluators and arbiters, and else the agent's own.",
  ),
});
export type RungEntry = z.infer<typeof RungEntry>;

const RoleEntry = z.strictObject({
  instructions: text.optional().describe("Added to the role's prompt. For a new evaluator, its whole job."),
  ladder: z.array(RungEntry).min(1).optional().describe('Each retry and each fix attempt climbs one rung.'),
});

const CopiedPath = text
  .transform((path) => path.replace(/^(\.\/)+/, ''))
  .refine(
    (path) => !path.startsWith('~') && path.split('/').every((part) => !/^(|\.|\.\.|\.git)$/i.test(part)),
    "expected a file inside the repository, as a path from the repository's root, such as .env",
  );

/** A config whose agents need not be defined, as in a committed one, which each user completes. */
export const ConfigFields = z.strictObject({
  $schema: z.string().optional().describe('For editors.'),
  defaults: StoryFields.omit({ key: true, after: true, skipChecks: true, uncommitted: true, autoClose: true })
    // Only a submission refuses checks that expect to share a shell, so that a story under way can still read its config.
    .extend({ checks: CheckList.describe("Each must exit 0. They are added to a story's own.") })
    .partial()
    .default({})
    .describe("Fields for every story that does not set them. Checks and globs are added to a story's own."),
  agent: shortText.optional().describe('For every role whose ladder names none. Default: the one that is installed.'),
  agents: z
    .record(
      shortText,
      z.union(
        [AcpAgentEntry, CommandAgent, KnownAgent],
        'expected { command }, { kind: acp, command } or { kind, path, baseUrl, bedrock }',
      ),
    )
    .default({}),
  roles: z.record(RoleName, RoleEntry).default({}).describe('A new name is a new evaluator.'),
  prices: z.record(shortText, Price).default({}).describe('By model, in place of the built-in prices.'),
  env: z.array(VariableName).default([]).describe('Variables that agents, setup and checks get.'),
  setupEnv: z.array(VariableName).default([]).describe('Secrets that only setup gets, such as a registry token.'),
  copy: z
    .array(CopiedPath)
    .max(50)
    .default([])
    .describe('Ignored files to copy into workspaces. They are never committed, and their values are secrets.'),
  sandbox: SandboxConfig.prefault({}),
  branch: BranchPattern.optional(),
  commit: CommitConfig.optional().describe('How delivered commits look.'),
  maxConcurrentRuns: z.int().min(1).max(1000).default(4),
  cacheGb: z
    .number()
    .min(0)
    .default(10)
    .describe('The most that caches take on this machine. The least recently used go first.'),
  notify: NotifyConfig.optional(),
  github: GithubConfig.optional().describe('Turns on pull requests, status comments and the webhook. {} is enough.'),
  aws: AwsConfig.prefault({}),
});

export const Config = configOver();
export type Config = z.output<typeof ConfigFields> & {
  /** The personal config, whose agents and allowances are already merged into this one. */
  personal?: Config;
};
export type ConfigFile = z.input<typeof ConfigFields>;
export type ConfigSchema = z.ZodType<Config>;

/** The schema of a config that may name the personal config's agents, and takes its limits as defaults. */
export function configOver(personal?: Config) {
  const { maxConcurrentRuns, cacheGb } = ConfigFields.shape;
  const fields = personal
    ? ConfigFields.extend({
        maxConcurrentRuns: maxConcurrentRuns.unwrap().default(personal.maxConcurrentRuns),
        cacheGb: cacheGb.unwrap().default(personal.cacheGb),
      })
    : ConfigFields;
  return fields.superRefine((config, context) => refuseUnknownAgents(config, personal, context));
}

function refuseUnknownAgents(config: Config, personal: Config | undefined, context: z.RefinementCtx): void {
  const mentions: [PropertyKey[], string | undefined][] = [[['agent'], config.agent]];
  for (const name of Object.keys(config.agents)) mentions.push([['agents', name], name]);
  for (const [role, { ladder = [] }] of Object.entries(config.roles)) {
    for (const [index, { agent }] of ladder.entries())
      mentions.push([['roles', role, 'ladder', index, 'agent'], agent]);
  }
  for (const [path, name] of mentions) {
    if (name === undefined || findAgent({ agents: { ...personal?.agents, ...config.agents } }, name)) continue;
    const message = `"${name}" is not ${agentKinds.join(', ')}, or an entry of agents with a kind or a command`;
    context.addIssue({ code: 'custom', path, message });
  }
}

export function findAgent({ agents }: Pick<Config, 'agents'>, name: string): Agent | undefined {
  const entry = (Object.hasOwn(agents, name) && agents[name]) || {};
  if ('command' in entry) return { name, kind: 'command', ...entry };
  const kind = entry.kind ?? agentKinds.find((known) => known === name);
  return kind && { ...entry, name, kind };
}

export type Defaults = Config['defaults'];

/** The part of a config that says what to check and how to name the work. It grants no access, so a repository or a client may supply it. */
const LayerFields = z.strictObject({
  defaults: ConfigFields.shape.defaults,
  instructions: z.record(RoleName, text).default({}).describe('By role.'),
  branch: BranchPattern.optional(),
  commit: CommitConventions.optional(),
  isPreferred: z.boolean().default(false).describe("Whether it wins over the repository's committed config."),
});
export const ConfigLayer = LayerFields.extend({
  personal: LayerFields.optional().describe('The same of the personal config, which every other config wins over.'),
});
export type ConfigLayer = z.output<typeof ConfigLayer>;

/** A story as the API takes it, from a client that may have a config of its own. */
export const StorySubmission = StoryFile.safeExtend({
  config: ConfigLayer.optional().describe("What the submitter's config says to check."),
  requestId: z
    .uuid()
    .optional()
    .describe('For a story with no key: a repeat of this request finds the story that the first one stored.'),
}).meta({ id: 'StorySubmission' });
export type StorySubmission = z.input<typeof StorySubmission>;

export const StoryBatch = z.strictObject({
  stories: z
    .array(StorySubmission)
    .min(1)
    .max(limits.batchStories, `at most ${limits.batchStories} stories may be submitted together`),
});

export function configLayerOf({ defaults, roles, branch, commit, personal }: Config, isPreferred = false): ConfigLayer {
  const entries = Object.entries(roles).flatMap(([role, { instructions }]) =>
    instructions ? [[role, instructions]] : [],
  );
  const { sign: _sign, ...conventions } = commit ?? {};
  const naming = { ...(branch && { branch }), ...(commit && { commit: conventions }) };
  return {
    defaults,
    instructions: Object.fromEntries(entries),
    ...naming,
    isPreferred,
    ...(personal && { personal: configLayerOf(personal) }),
  };
}

/**
 * The safe part of a config that the work under review may have written: added checks and protections. `withSetup`
 * includes its setup and services, for checks that would otherwise have none.
 */
export function untrustedDefaultsOf({ defaults }: Pick<Config, 'defaults'>, withSetup: boolean): Defaults {
  const { checks, protect, setup, services } = defaults;
  const preparation = withSetup && { ...(setup && { setup }), ...(services && { services }) };
  return { checks, protect: protect?.filter((glob) => !isNegatedGlob(glob)), ...preparation };
}

export const isNegatedGlob = (glob: string): boolean => glob.startsWith('!');
