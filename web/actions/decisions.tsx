import type { StoryView } from '../../shared/schemas/api/views.ts';
import { isStoryId } from '../../shared/schemas/story/ids.ts';
import { count } from '../../shared/text/format.ts';
import { landingSentence } from '../../shared/text/landing.ts';
import { api } from '../api/api.ts';
import { type Comment, reasonOf, removeComments, useComments } from '../diff/comments.ts';
import { Warning } from '../parts/query-result.tsx';
import { UntrustedText } from '../parts/untrusted-text.tsx';
import { Waivers } from '../parts/waivers.tsx';
import { ActionDialog } from './action-dialog.tsx';
import { attemptOf, type ControlProps, commitOf, type Subject } from './subject.ts';

const optionalReason = (text = '') => text.trim() || undefined;

export function Accept(props: ControlProps) {
  const { story, id } = props;
  const isStory = isStoryId(id);
  return (
    <ActionDialog
      {...props}
      label="Accept…"
      verb="Accept"
      confirmLabel={isStory ? 'Accept story' : 'Accept attempt'}
      textField={isStory ? undefined : { label: 'Reason', hint: 'Optional.' }}
      act={({ text }) => api.accept(id, { reason: optionalReason(text), commit: commitOf(props) })}
      done={(name) => `Accepted ${name}.`}
    >
      {isStory ? (
        <>
          <p>This closes the story for good.{story.delivery && ' Tribunal does not merge its branch.'}</p>
          <Waivers waivers={story.waivers} step={3} />
        </>
      ) : (
        <p>No arbiter has approved it. The receipt will list this as a waiver, under your name.</p>
      )}
      <CommentsLeftUnsent {...props} />
    </ActionDialog>
  );
}

/** Sends the comments on the commit too, whichever page the button is on. */
export function Reject({ label = 'Reject…', ...props }: ControlProps & { label?: string }) {
  const { story, id } = props;
  const comments = useCommentsOn(props);
  const hasComments = comments.length > 0;
  const hint = hasComments
    ? `Optional. The fix attempt gets these words, and then your ${count(comments.length, 'comment')}:`
    : 'The fix attempt gets these words, so say what has to change.';
  return (
    <ActionDialog
      {...props}
      label={label}
      verb="Reject"
      confirmLabel={isStoryId(id) ? 'Reject story' : 'Reject attempt'}
      renewsBudget
      textField={{ label: 'Reason', hint, required: !hasComments }}
      act={async ({ text = '' }) => {
        const reason = [text.trim(), reasonOf(comments)].filter(Boolean).join('\n\n');
        const after = await api.reject(id, { reason, commit: commitOf(props) });
        removeComments(story.id, comments);
        return after;
      }}
      done={(name) => `Sent ${name} back for a fix.`}
    >
      {hasComments && <UntrustedText className="output" text={reasonOf(comments)} />}
    </ActionDialog>
  );
}

function useCommentsOn(subject: Subject): Comment[] {
  const { story, id } = subject;
  const [attemptId, shownCommit] = [attemptOf(story, id)?.id, commitOf(subject)];
  return useComments(story.id).filter(
    ({ taskId, commit, text }) => taskId === attemptId && commit === shownCommit && text.trim() !== '',
  );
}

function CommentsLeftUnsent(subject: Subject) {
  const { length } = useCommentsOn(subject);
  if (length === 0) return null;
  return <Warning>You have {count(length, 'unsent comment')} on this commit. Only Reject sends comments.</Warning>;
}

export function Land(props: ControlProps) {
  const { story, id } = props;
  const branch = story.target?.branch;
  return (
    <ActionDialog
      {...props}
      label="Land…"
      verb="Land"
      confirmLabel={`Land on ${branch}`}
      act={() => api.land(id, { commit: commitOf(props) })}
      done={(name, after) => `Queued ${name} to land on ${branch}. ${after.waitsFor ? landingSentence(after) : ''}`}
    >
      <p>
        This accepts the story, and puts its work on <code>{branch}</code>. If that branch has moved, it is merged into
        the work first, and the gate runs again.
      </p>
      <Waivers waivers={story.waivers} step={3} />
      <CommentsLeftUnsent {...props} />
    </ActionDialog>
  );
}

export function Update(props: ControlProps) {
  const { story, id } = props;
  const branch = story.target?.branch;
  const hasStarted = (after: StoryView) => attemptOf(after, id)?.id !== attemptOf(story, id)?.id;
  return (
    <ActionDialog
      {...props}
      label="Update…"
      verb="Update"
      confirmLabel={`Update from ${branch}`}
      act={() => api.updateBranch(id, { commit: commitOf(props) })}
      done={(name, after) => (hasStarted(after) ? `Updating ${name} from ${branch}.` : `${name} needs no update.`)}
    >
      <p>
        This merges <code>{branch}</code> into the work, and runs the gate again. A conflict or a failed check goes to a
        builder, whose fix is reviewed. Nothing lands.
      </p>
    </ActionDialog>
  );
}

export function DropProof({ proof, ...props }: ControlProps & { proof: number }) {
  return (
    <ActionDialog
      {...props}
      label={`Drop proof ${proof}…`}
      verb={`Drop proof ${proof} of`}
      confirmLabel="Drop proof"
      textField={{ label: 'Reason', hint: 'Optional. Later agents get these words.' }}
      act={({ text }) => api.dropProof(props.id, { proof, reason: optionalReason(text) })}
      done={(name) => `Dropped proof ${proof} of ${name}.`}
    >
      <p>The work goes through the gate again without it. The receipt will list this as a waiver, under your name.</p>
    </ActionDialog>
  );
}

export function Cancel(props: ControlProps) {
  const { story, id } = props;
  const isSubtask = Boolean(attemptOf(story, id)?.position);
  const noun = isSubtask ? 'subtask' : 'story';
  return (
    <ActionDialog
      {...props}
      label={`Cancel ${noun}…`}
      className="quiet"
      verb="Cancel"
      confirmLabel={`Cancel ${noun}`}
      isDestructive
      act={() => api.cancel(id, { hold: props.hold })}
      done={(name) => `Cancelled ${name}.`}
    >
      <p>
        {isSubtask
          ? 'Its own subtasks, and the siblings that depend on it, are cancelled too. The story goes on without them.'
          : "The story's agents stop, and it starts nothing more."}{' '}
        This cannot be undone.
      </p>
    </ActionDialog>
  );
}
