import type { Engine } from '../shared/engine/engine.ts';
import { noticeSender, notifyByWebhook } from '../shared/engine/notices.ts';
import { catchUpMinutes, githubChannels, openGithub } from '../shared/github/github.ts';
import type { Config } from '../shared/schemas/config/config.ts';

/** Connects GitHub and the `notify` webhook, if they are configured. Their secrets come from the environment. */
export function connectIntegrations(config: Config, environment: NodeJS.ProcessEnv, onError: (error: unknown) => void) {
  const variables = () => environment;
  const notify = config.notify && notifyByWebhook(config.notify, variables);
  const github = config.github && openGithub({ config: config.github, variables });
  // A command without GitHub in its config must still leave the notification pending for a command that has it.
  const toGithub = github?.notificationSenders ?? githubChannels.map((each) => ({ ...each, announce: async () => {} }));
  const stopping = new AbortController();
  let catchUpTimer: NodeJS.Timeout | undefined;
  const pending = new Set<Promise<unknown>>();

  function track(work: Promise<unknown>): void {
    const forget = () => pending.delete(work);
    pending.add(work);
    work.then(forget, forget);
  }

  async function catchUp(engine: Engine): Promise<void> {
    const repositories = [config.defaults.repository ?? []].flat();
    await github?.catchUp({ engine, notify, onError, repositories, signal: stopping.signal }).catch(onError);
  }

  return {
    github,
    catchUp,

    /** With no server running, nothing else has read what people did on the story's pull request. */
    catchUpOn: async (engine: Engine, storyId: string) =>
      github?.catchUpOn({ engine, notify, onError, repositories: [] }, storyId).catch(onError),

    /** A server catches up as it starts, since it has missed all that happened while it was not running. */
    keepCatchingUp(engine: Engine): void {
      if (!github) return;
      track(catchUp(engine));
      catchUpTimer = setInterval(() => track(catchUp(engine)), catchUpMinutes * 60_000);
    },

    /** Tells GitHub of a decision at once, since its merge queue would go on with a story that was cancelled. */
    async announce(engine: Engine, storyId: string): Promise<boolean> {
      if (!github) return false;
      return engine.announce(storyId).then(
        () => true,
        (error) => {
          onError(error);
          return false;
        },
      );
    },

    notificationSenders: notify ? [...toGithub, noticeSender('webhook', notify)] : toGithub,
    webhook: (engine: Engine) => github?.webhook({ engine, notify, onError, track }),

    /** Waits for webhooks that are being handled, then sends the followed stories' pending notifications. */
    async finish(engine: Engine, storyIds: string[] = []): Promise<void> {
      clearInterval(catchUpTimer);
      stopping.abort();
      await Promise.allSettled(pending);
      for (const storyId of storyIds) await engine.announce(storyId).catch(onError);
    },
  };
}
