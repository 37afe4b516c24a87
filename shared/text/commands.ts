import type { Action } from '../schemas/api/views.ts';
import { shortCommit } from './format.ts';

/** The arguments of the command that takes an action. Text that only the person can write is left as "...". */
export function actionArgumentsOf({ kind, id, proof, commit, question, budgetUsd, hold }: Action): string {
  return [
    id,
    proof,
    commit && `--commit ${shortCommit(commit)}`,
    question && `--question ${question}`,
    budgetUsd && `--budget-usd ${budgetUsd}`,
    hold && `--hold ${hold}`,
    kind === 'reject' && '--reason "..."',
    (kind === 'answer' || kind === 'tell') && '"..."',
  ]
    .filter(Boolean)
    .join(' ');
}

export const commandForAction = (action: Action): string => `tribunal ${action.kind} ${actionArgumentsOf(action)}`;

/** A command for someone to paste. One that is about a deployment's story needs that deployment's `url`. */
export const commandWithUrl = (url: string | undefined, command: string): string =>
  url ? `${command} --url ${url}` : command;
