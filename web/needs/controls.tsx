import type { StoryView } from '../../shared/schemas/api/views.ts';
import { Accept, Cancel, DropProof, Land, Reject, Update } from '../actions/decisions.tsx';
import { Answer, Tell } from '../actions/messages.tsx';
import { NewBudget, Retry } from '../actions/retries.tsx';
import { attemptOf } from '../actions/subject.ts';
import { storyHref } from '../story-page/addresses.ts';
import { TabLink } from '../story-page/tab-link.tsx';
import { keyOfAction, type OfferedAction } from './offered-actions.ts';

interface Props {
  story: StoryView;
  actions: OfferedAction[];
  viewedId?: string;
}

export function ActionControls({ story, actions, viewedId }: Props) {
  const viewed = viewedId ? attemptOf(story, viewedId) : undefined;
  // A decision on a later commit is hidden while an earlier attempt is shown, because it would seem to apply to that.
  const withheld = actions.filter(
    ({ id, commit }) =>
      commit && viewed && viewed.position === attemptOf(story, id)?.position && viewed.commit !== commit,
  );
  const [first] = withheld;
  return (
    <>
      {actions.map(
        (action, index) =>
          !withheld.includes(action) && (
            <ActionControl
              key={keyOfAction(action)}
              story={story}
              action={action}
              className={index === 0 ? 'primary' : undefined}
            />
          ),
      )}
      {first && (
        <TabLink href={storyHref(story.id, 'diff', first.id === story.id ? undefined : first.id)}>
          An earlier attempt is shown below. Open the current one to decide.
        </TabLink>
      )}
    </>
  );
}

function ActionControl({ story, action, className }: { story: StoryView; action: OfferedAction; className?: string }) {
  const { kind, id, commit, question, proof, budgetUsd, hold } = action;
  const props = { story, id, commit, hold, className };
  switch (kind) {
    case 'answer':
      return <Answer story={story} id={id} question={question} />;
    case 'accept':
      return <Accept {...props} />;
    case 'land':
      return <Land {...props} />;
    case 'update':
      return <Update {...props} />;
    case 'reject':
      return <Reject {...props} />;
    case 'retry':
      if (budgetUsd === undefined) return <Retry {...props} />;
      return <NewBudget {...props} label="Raise the budget…" suggestedUsd={budgetUsd} />;
    case 'drop-proof':
      return proof && <DropProof {...props} proof={proof} />;
    case 'tell':
      return <Tell {...props} />;
    case 'cancel':
      return <Cancel {...props} />;
  }
}
