import { hostConfigForRepository } from '../../local/host-config.ts';
import type { StoryView } from '../../shared/schemas/api/views.ts';
import type { Agent } from '../../shared/schemas/config/agent.ts';
import { type ConfigLayer, configLayerOf } from '../../shared/schemas/config/config.ts';
import { ignoreNotFound, Refusal } from '../../shared/schemas/refusal.ts';
import { fixedAgentRoles } from '../../shared/schemas/runner/role-kind.ts';
import { openPointsHeading } from '../../shared/schemas/story/proposal.ts';
import type { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { type Connection, connect } from '../connection.ts';
import type { ChosenConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { assertReady, chooseAgent, noAgentMessage, rungsOf } from '../machine/agents.ts';
import { assertSandboxInstalled } from '../machine/sandbox.ts';
import { nextCommand } from '../terminal/next-command.ts';
import { printStderr } from '../terminal/output.ts';
import { assertRepeats } from './repeated-key.ts';
import { repositoryFor, warnOfExcludedWork } from './repository.ts';
import { submissionOf } from './story-config.ts';
import { warnOfUnmatchedGlobs } from './unmatched-globs.ts';

export interface Submission {
  draft: StoryFile;
  /** Stories that are submitted with it, all or none. */
  others?: StoryFile[];
  /** The story files that the drafts were read from. */
  files?: string[];
  chosen: ChosenConfig;
  flags: Flags;
  /** Whether this command will run the agents, which must then be ready before anything is stored. */
  runsAgents: boolean;
}

/** Submits the stories, then calls `next` while the connection is open. */
export async function submitAndThen(
  { draft, others = [], files, chosen, flags, runsAgents }: Submission,
  next: (connection: Connection, story: StoryView, ...others: StoryView[]) => Promise<void>,
): Promise<void> {
  const { repositoryNamedBy, locate, open } = prepareSubmission({ chosen, flags, runsAgents }, fixedAgentRoles);
  const [first, rest] = await Promise.all([locate(draft), Promise.all(others.map(locate))]);
  await using connection = await open();
  const { client } = connection;
  const drafts = [draft, ...others];
  // Several stories are stored all or none, so their keys are also checked beforehand.
  for (const each of others.length > 0 ? drafts : []) {
    const stored = each.key && (await client.story(each.key).catch(ignoreNotFound));
    if (stored) await assertRepeats(client, stored, { chosen, flags });
  }
  const submitted =
    rest.length > 0 ? (await client.submitAll([first, ...rest])).stories : [await client.findOrSubmit(first)];
  const warned = new Set<string>();
  for (const [index, { story, isNew }] of submitted.entries()) {
    const given = drafts[index] ?? draft;
    if (isNew) {
      const ofConfig = chosen.config.defaults.protect && (await submissionOf(client, story.id)).repositoryTerms.protect;
      await warnOfUnmatchedGlobs(story, ofConfig);
    }
    if (!isNew) {
      await assertRepeats(client, story, { chosen, flags });
      if (runsAgents && story.active && flags.sandbox && !flags.url) assertSandboxInstalled();
      const edit = nextCommand(flags, 'edit', `${story.id} FILE`);
      printStderr(
        `Note: the key "${story.key}" is story ${story.id}, which continues unchanged. To change it: ${edit}`,
      );
    } else if (!warned.has(story.repository) && !story.workingTree) {
      warned.add(story.repository);
      await warnOfExcludedWork(repositoryNamedBy(given), story, flags, files);
    }
  }
  for (const { story } of submitted.filter(({ story }) => story.spec.includes(openPointsHeading)))
    printStderr(`Note: the spec of story ${story.id} has open points, so it is built on the planner's assumptions.`);
  await next(connection, ...(submitted.map(({ story }) => story) as [StoryView, ...StoryView[]]));
}

/** What a new story and a new plan both need: a repository, the config to send, and a host with agents for `roles`. */
export function prepareSubmission({ chosen, flags, runsAgents }: Omit<Submission, 'draft'>, roles: readonly string[]) {
  const config = flags.url ? chosen.config : chooseAgent(chosen.config, flags);
  const repositoryNamedBy = (given?: { repository?: string }) => given?.repository ?? config.defaults.repository;
  const assertAgentsReady = (agents: Agent[]) => {
    assertReady(agents);
    if (flags.sandbox) assertSandboxInstalled();
  };
  return {
    repositoryNamedBy,
    locate: async <Given extends { repository?: string }>(given: Given) => ({
      ...given,
      repository: await repositoryFor(repositoryNamedBy(given), flags),
      config: flags.url ? await localConfigForDeployment(chosen, repositoryNamedBy(given)) : undefined,
    }),
    open(): Promise<Connection> {
      // The engine would refuse this too, but cannot say what each agent lacks on this machine.
      if (!flags.url && rungsOf(config, roles).some(({ agent }) => !agent))
        throw new Refusal('invalid', noAgentMessage(config));
      return connect(flags, { config, origin: chosen.origin, ...(runsAgents && { assertAgentsReady }) });
    },
  };
}

/** A deployment reads the committed config itself, so only the user's local config is sent. */
async function localConfigForDeployment(
  { config, origin }: ChosenConfig,
  named: string | undefined,
): Promise<ConfigLayer> {
  const { isPreferred } = await hostConfigForRepository({ config, origin, isSandboxed: true }, named ?? '.');
  return configLayerOf(config, isPreferred);
}
