import { join } from 'node:path';
import { localPathOf } from '../../local/repository-identity.ts';
import type { Client } from '../../shared/client/client.ts';
import { type Allowances, allowancesOf } from '../../shared/schemas/config/allowances.ts';
import { Config } from '../../shared/schemas/config/config.ts';
import { isRefusal, Refusal } from '../../shared/schemas/refusal.ts';
import type { Source } from '../../shared/schemas/runner/run-spec.ts';
import { cloneWork, taskWithCommit } from '../clone-work.ts';
import { connect } from '../connection.ts';
import { loadConfig } from '../files/config.ts';
import type { Flags } from '../flags.ts';
import { hasCommit, repositoryRoot } from '../machine/git.ts';
import { currentAllowancesOf } from '../submission/story-config.ts';
import { type Evidence, evidenceIn } from './evidence.ts';
import { readSavedReceipt } from './saved-receipt.ts';

/** What to verify, where its commit is, and what its scripts are allowed. */
export interface Subject {
  evidence: Evidence;
  source: Source;
  clone: string;
  allowances: Allowances;
}

/** Anyone may have written a file, so it runs only in the sandbox, and on the clone that the user stands in. */
export async function savedReceiptSubject(path: string, flags: Flags): Promise<Subject> {
  if (!flags.sandbox) {
    const reason = 'A saved receipt holds scripts that anyone may have written, so it runs only in the sandbox.';
    throw new Refusal('invalid', `${reason} Leave out --no-sandbox.`);
  }
  const evidence = evidenceIn(await readSavedReceipt(path), path);
  const { commit, storyBase, target } = evidence;
  const clone = await repositoryRoot();
  if (!clone)
    throw new Refusal('invalid', `This folder is not in a repository. Run this in a clone that has ${commit}.`);
  if (!(await hasCommit(clone, commit)))
    throw new Refusal(
      'not_found',
      `This clone does not have the commit. Work that was reviewed uncommitted is in no clone. Otherwise, fetch it: git fetch origin ${commit}`,
    );
  // A shallow clone may lack the base.
  const start = (await hasCommit(clone, storyBase)) ? { base: storyBase, baseBranch: target } : { base: commit };
  return { evidence, source: { repository: clone, ...start }, clone, allowances: await allowancesOfFlags(flags) };
}

/** `scratch` is a folder for a clone, if no repository on this machine has the commit. */
export async function storySubject(name: string, flags: Flags, scratch: string): Promise<Subject> {
  // A deployment's story is verified on this machine too, so --no-sandbox applies.
  await using connection = await connect({ ...flags, sandbox: true });
  const { client } = connection;
  const evidence = evidenceIn(await client.receipt(name), `Story ${name}`);
  const task = await taskWithCommit(client, evidence.taskId);
  const path = localPathOf(task.source.repository);
  const isAtHand = path && (await hasCommit(path, task.commit));
  const clone = isAtHand ? path : join(scratch, 'clone');
  if (!isAtHand) await cloneWork(client, { ...task, hasBundle: await hasStoredBundle(client, task.id) }, clone);
  return {
    evidence,
    source: { ...task.source, baseBranch: evidence.target },
    clone,
    allowances: (!flags.url && (await currentAllowancesOf(name, flags))) || (await allowancesOfFlags(flags)),
  };
}

/** Once a story's files are pruned, only its repository can have the commit. */
async function hasStoredBundle(client: Client, taskId: string): Promise<boolean> {
  try {
    await (await client.bundle(taskId)).body?.cancel();
    return true;
  } catch (error) {
    if (isRefusal(error, 'not_found')) return false;
    throw error;
  }
}

/**
 * Only --config counts, and never the config of the current folder. That one may come with the commit, and it would
 * give the user's secrets to scripts that they have not read. So would the personal config.
 */
async function allowancesOfFlags(flags: Flags): Promise<Allowances> {
  const chosen = flags.config ? await loadConfig(flags) : undefined;
  const config = chosen?.withoutPersonal ?? Config.parse({});
  return allowancesOf({ ...config, github: undefined }, flags.sandbox, chosen?.origin);
}
