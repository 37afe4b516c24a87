import { budgetChange, costText } from '../../shared/text/cost.ts';
import { formatUsd } from '../../shared/text/format.ts';
import { api } from '../api/api.ts';
import { Field } from '../parts/form.tsx';
import { ActionDialog } from './action-dialog.tsx';
import type { ControlProps } from './subject.ts';

export function Retry(props: ControlProps) {
  return (
    <ActionDialog
      {...props}
      label="Retry…"
      verb="Retry"
      confirmLabel="Retry"
      renewsBudget
      act={() => api.retry(props.id, { hold: props.hold })}
      done={(name) => `Retrying ${name}.`}
    >
      <p>This clears what stopped it, and the work goes on.</p>
    </ActionDialog>
  );
}

export function NewBudget({ label, suggestedUsd, ...props }: ControlProps & { label: string; suggestedUsd?: number }) {
  const { story } = props;
  const { budgetUsd } = story.policy;
  const spent = story.costUsd ? ` Spent so far: ${costText(story)}.` : '';
  return (
    <ActionDialog
      {...props}
      label={label}
      verb="Set the budget of"
      confirmLabel="Set budget and retry"
      act={({ usd }) => api.retry(story.id, { budgetUsd: Number(usd), fromBudgetUsd: budgetUsd, hold: props.hold })}
      done={(name, after) => `Set the budget of ${name}. ${budgetChange(story.policy, after.policy)}`}
    >
      <Field label="New total, in USD" hint={`It is ${formatUsd(budgetUsd)} now.${spent}`}>
        {(control) => (
          <input
            {...control}
            name="usd"
            type="number"
            min={0.01}
            step="any"
            defaultValue={suggestedUsd ?? Number(budgetUsd.toFixed(6))}
            required
          />
        )}
      </Field>
      <p>Whatever has failed or run out in this story is also tried again.</p>
    </ActionDialog>
  );
}
