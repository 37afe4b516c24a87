import type { NotificationSender } from '../engine/ports.ts';
import type { Channel } from '../schemas/api/notification.ts';
import type { RunEnvironment } from '../schemas/runner/run-spec.ts';
import { apiUrlOf, type CatchUpOptions, type GithubServer, locateRepository, type WebhookOptions } from './server.ts';
import { signIn } from './sign-in.ts';

const commentChannel: Channel = { name: 'github', notificationKinds: ['moved'] };
const statusChannel: Channel = { name: 'github-status', notificationKinds: ['verdict'] };
export const githubChannels = [commentChannel, statusChannel];

export const catchUpMinutes = 5;

export type Github = ReturnType<typeof openGithub>;

/** A host's GitHub integration. Octokit is loaded on first use, to keep start-up fast. */
export function openGithub(server: GithubServer) {
  const session = async () => (await import('./session.ts')).openSession(server);
  return {
    /** Returns the credentials to fetch a repository or deliver to it, or none if it is not on this GitHub server. */
    async provide(repository: string, delivers = false): Promise<Pick<RunEnvironment, 'gitToken' | 'github'>> {
      const repo = locateRepository(server.config, repository);
      if (!repo) return {};
      const { token: gitToken } = await signIn(server, repo, delivers ? 'deliver' : 'fetch');
      return delivers ? { gitToken, github: { apiUrl: apiUrlOf(server.config), ...repo } } : { gitToken };
    },

    /** One keeps a status comment on a story's issue, and the other a status on its commits. */
    notificationSenders: [
      {
        ...commentChannel,
        announce: async (story) => (await import('./status-comment.ts')).updateStatusComment(await session(), story),
      },
      {
        ...statusChannel,
        async announce(story, notifications) {
          const verdicts = notifications.flatMap((each) => (each.kind === 'verdict' ? each.verdict : []));
          await (await import('./commit-status.ts')).publishVerdicts(await session(), story, verdicts);
        },
      },
    ] satisfies NotificationSender[],

    /** A host calls this every `catchUpMinutes`. */
    catchUp: async (options: CatchUpOptions) => (await import('./catch-up/catch-up.ts')).catchUp(server, options),

    catchUpOn: async (options: CatchUpOptions, storyId: string) =>
      (await import('./catch-up/catch-up.ts')).catchUpOnOne(server, options, storyId),

    webhook: (options: WebhookOptions) => async (request: Request) =>
      (await import('./webhook.ts')).receiveWebhook(server, options, request),
  };
}
