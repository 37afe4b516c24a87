import type {
  Acceptance,
  Answer,
  Cancellation,
  CiFailure,
  Landing,
  Note,
  NoteRequest,
  ProofDrop,
  Rejection,
  Retry,
  StoryUpdate,
} from '../schemas/api/requests.ts';
import { Refusal } from '../schemas/refusal.ts';
import { expectNoCredentials } from '../schemas/story/repository-url.ts';
import { hasProgressToTell } from '../story/after/later-stories.ts';
import { failCi } from '../story/ci-failure.ts';
import type { Event } from '../story/events.ts';
import { isAtFixLimit } from '../story/holds.ts';
import { lastLandingRun } from '../story/landing/turn.ts';
import { findTask, rootAttempt } from '../story/lookup.ts';
import { acceptAttempt, acceptStory } from '../story/people/accept.ts';
import { answerQuestion } from '../story/people/answer.ts';
import { cancelAttempt, cancelStory } from '../story/people/cancel.ts';
import { dropProof } from '../story/people/drop-proof.ts';
import { clearIssueHold, closeIssue } from '../story/people/issue.ts';
import { requestLanding, requestUpdate } from '../story/people/land.ts';
import { once } from '../story/people/once.ts';
import { rejectAttempt, rejectStory } from '../story/people/reject.ts';
import { deliverAgain, retry } from '../story/people/retry.ts';
import { addNote, tell } from '../story/people/tell.ts';
import { updateStory } from '../story/people/update.ts';
import type { Story, Task } from '../story/state.ts';
import { awaitsAcceptance, isDelivered } from '../story/status.ts';
import { storyView } from '../story/views/story-view.ts';
import { findApprovedWork } from './approved-work.ts';
import type { Context } from './context.ts';
import { tellLaterStories } from './linked-stories.ts';
import { refreshEarlier } from './refresh-linked.ts';
import { refreshLanding, refreshTarget } from './refresh-target.ts';
import { checkOnRunner } from './runners.ts';
import { withResolvedStoryId, withWholeStory } from './story-id.ts';

/** Returns a person's actions. Each records who did it, and returns the updated story. With `keys`, a repeated request acts only once. */
export function actAs(context: Context, person: string, keys: string[] = []) {
  const { journal, repositories, now } = context;
  async function step(storyId: string, decide: (story: Story) => Event[]) {
    const viewOf = (story: Story) => storyView(story, now());
    const { view, hasProgress } = await journal.step(
      storyId,
      (story) => once(story, keys, () => decide(story)),
      (story) => ({ view: viewOf(story), hasProgress: hasProgressToTell(story) }),
    );
    if (!hasProgress) return view;
    // No worker may be running to tell the later stories. The decision stands if this fails, and a sweep tells them.
    return tellLaterStories(context, storyId)
      .then(() => journal.read(storyId, viewOf))
      .catch(() => view);
  }
  const onStory = (name: string, decide: (story: Story) => Event[]) =>
    withWholeStory(name, (storyId) => step(storyId, decide));
  /** For a decision that stops a landing. Its runner may have died before or after the push, so the target is read first. */
  const afterCheckingLanding = (name: string, decide: (story: Story) => Event[], resolve = withWholeStory) =>
    resolve(name, async (storyId) => {
      const runId = await journal.read(storyId, (story) => lastLandingRun(story)?.id);
      if (runId) await checkOnRunner(context, runId).then(() => refreshTarget(context, storyId));
      return step(storyId, decide);
    });
  const onTask = (id: string, decide: (story: Story, task: Task) => Event[]) =>
    withResolvedStoryId(id, (storyId) => step(storyId, (story) => decide(story, findTask(story, id))));

  /** What has become of the delivered work of a story that waits for acceptance. */
  async function findDelivered(storyId: string) {
    const delivered = await journal.read(storyId, (story) => isDelivered(story) && story.delivered);
    return delivered ? findApprovedWork(context, storyId) : undefined;
  }

  async function expectStillDelivered(storyId: string): Promise<void> {
    const found = await findDelivered(storyId);
    if (found === 'missing') {
      throw new Refusal(
        'conflict',
        `The branch of story ${storyId} was deleted, and its work was not merged. "tribunal retry ${storyId}" pushes it again, and "tribunal cancel ${storyId}" gives it up.`,
      );
    }
    if (found === 'rewritten') {
      throw new Refusal(
        'conflict',
        `The branch of story ${storyId} was amended, rebased or reset, and no longer holds the verified commit. "tribunal reject ${storyId} --reason TEXT" goes on from the branch as it is, and verifies the result. To drop the change instead, delete the branch, and "tribunal retry ${storyId}" pushes the verified commit again.`,
      );
    }
  }

  /** Resolves a repository's new address, which must be allowed and hold the story's base. */
  async function resolveRepository(storyId: string, repository: string): Promise<string> {
    expectNoCredentials(repository);
    const base = await journal.read(storyId, ({ source }) => source.base);
    return (await repositories.pin({ repository, base })).source.repository;
  }

  return {
    story: (name: string) => ({
      accept: (acceptance: Acceptance) =>
        withWholeStory(name, async (storyId) => {
          // The person merges the work next, so the result must say if the target has moved.
          await Promise.all([expectStillDelivered(storyId), refreshTarget(context, storyId)]);
          return step(storyId, (story) => acceptStory(story, acceptance, person));
        }),
      /** Accepts work that the git host reports as merged, whose branch may already be deleted. */
      acceptMerged: (acceptance: Acceptance) => onStory(name, (story) => acceptStory(story, acceptance, person)),
      reject: (rejection: Rejection) => afterCheckingLanding(name, (story) => rejectStory(story, rejection, person)),
      retry: (request: Retry) =>
        withWholeStory(name, async (storyId) => {
          await refreshEarlier(context, storyId);
          const isLost = (await findDelivered(storyId)) === 'missing';
          return step(storyId, (story) =>
            isLost && awaitsAcceptance(story)
              ? deliverAgain(story, request, person)
              : retry(story, undefined, request, person),
          );
        }),
      dropProof: (drop: ProofDrop) => onStory(name, (story) => dropProof(story, drop, person)),
      cancel: (request?: Cancellation) => afterCheckingLanding(name, (story) => cancelStory(story, person, request)),
      updateBranch: (request: Landing) =>
        withWholeStory(name, async (storyId) => {
          await refreshEarlier(context, storyId);
          await refreshLanding(context, storyId);
          const seen = await refreshTarget(context, storyId);
          return step(storyId, (story) => requestUpdate(story, request, person, seen));
        }),
      land: (request: Landing) =>
        withWholeStory(name, async (storyId) => {
          await refreshEarlier(context, storyId);
          await refreshLanding(context, storyId);
          const isStuck = await journal.read(storyId, (story) => isAtFixLimit(rootAttempt(story)));
          const seen = isStuck ? await refreshTarget(context, storyId) : undefined;
          return step(storyId, (story) => requestLanding(story, request, person, seen));
        }),
      failCi: (failure: CiFailure) => onStory(name, (story) => failCi(story, failure, person)),
      tell: (note: NoteRequest) => afterCheckingLanding(name, (story) => tell(story, rootAttempt(story), note, person)),
      addNote: (note: Note) => onStory(name, (story) => addNote(story, note, person)),
      closeIssue: () => onStory(name, (story) => closeIssue(story, person)),
      reopenIssue: () => onStory(name, (story) => clearIssueHold(story, person)),
      /** Only uses up the keys, so that a request that was refused is not taken when it comes again. */
      decline: () => onStory(name, () => []),
      update: (update: StoryUpdate) =>
        withWholeStory(name, async (storyId) => {
          if (update.status === 'DONE') await expectStillDelivered(storyId);
          const repository = update.repository && (await resolveRepository(storyId, update.repository));
          return step(storyId, (story) => updateStory(story, { ...update, repository }, person));
        }),
    }),
    task: (id: string) => ({
      accept: (acceptance: Acceptance) => onTask(id, (story, task) => acceptAttempt(story, task, acceptance, person)),
      reject: (rejection: Rejection) => onTask(id, (story, task) => rejectAttempt(story, task, rejection, person)),
      retry: (request: Retry) => onTask(id, (story, task) => retry(story, task, request, person)),
      cancel: (request?: Cancellation) => onTask(id, (story, task) => cancelAttempt(story, task, person, request)),
      tell: (note: NoteRequest) =>
        afterCheckingLanding(id, (story) => tell(story, findTask(story, id), note, person), withResolvedStoryId),
      answer: (answer: Answer) => onTask(id, (_, task) => answerQuestion(task, answer, person)),
    }),
  };
}
