import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { Exemption, GateFault } from '../../../shared/schemas/runner/work.ts';
import { privateKeysIn } from '../../../shared/secrets/private-keys.ts';
import { tokensIn, withoutEscapes } from '../../../shared/secrets/secret-formats.ts';
import { gitStream } from '../../../shared/system/git.ts';
import { lastMatchingGlob } from '../../../shared/system/globs.ts';
import { shortCommit } from '../../../shared/text/format.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { encodingsOf } from '../../log/redact.ts';
import type { Candidate, Inspection } from '../candidate.ts';
import { type AddedText, countLines } from './added-text.ts';

interface SecretFinding extends Pick<AddedText, 'path' | 'commit' | 'line'> {
  /** The kind of secret, such as "a GitHub token". The run's own secrets have no name. */
  name?: string;
  /** The token, or the lines of the key. Undefined if there were too many to look up. */
  values?: string[];
  /** The glob of `allowSecrets` that covers it. */
  allowedBy?: string;
}

/** A password such as "postgres" is kept out of logs, but code may well hold the same word. */
const plainWordPattern = /^[A-Za-z_-]{1,15}$/;

/** Past this many tokens and lines of keys, a finding counts as new, and only the first of its kind in a file is kept. */
const maxSecretLookupsInBase = 2000;

/** `add` takes the text that the work adds, the final diff before any history. `finish` reports the new secrets. */
export function secretScan(known: string[], allowSecrets: string[]) {
  const secretForms = known.filter((secret) => !plainWordPattern.test(secret)).flatMap(encodingsOf);
  const globOf = lastMatchingGlob(allowSecrets);
  const findings = new Map<string, SecretFinding>();
  const seen = new Set<string>();

  function add({ path, commit, line, text, context }: AddedText): void {
    // In UTF-16, every other byte of a token is zero.
    const before = context.replaceAll('\0', '');
    const whole = before + text.replaceAll('\0', '');
    const found = secretsIn(whole, secretForms, before.length).filter(({ end }) => end > before.length);
    const glob = path && found.length > 0 ? globOf(path) : undefined;
    let counted = { index: before.length, line };
    for (const { name, values, start } of found.sort((a, b) => a.start - b.start)) {
      if (commit && values.every((value) => seen.has(value))) continue;
      const hasRoom = seen.size + findings.size < 2 * maxSecretLookupsInBase;
      const key = JSON.stringify([path, name, hasRoom && values]);
      if (findings.has(key)) continue;
      const index = Math.max(start, counted.index);
      counted = { index, line: counted.line + countLines(whole.slice(counted.index, index)) };
      // `allowSecrets` is for text that only looks like a secret, so it does not cover the run's own.
      const allowedBy = name && !glob?.startsWith('!') ? glob : undefined;
      // A slice of a string keeps the whole string in memory, and a clone does not.
      const kept = hasRoom ? structuredClone(values) : undefined;
      findings.set(key, { path, commit, line: counted.line, name, values: kept, allowedBy });
      for (const value of kept ?? []) seen.add(value);
    }
  }

  async function finish(
    repo: TrustedRepo,
    { base, byPeople }: Candidate,
  ): Promise<Inspection & { byPeople: string[] }> {
    const valuesIn = (commit: string) => valuesInCommit(repo, commit, seen);
    let ofPeople = new Set<string>();
    // What people pushed to the delivered branch is not the builder's, until they remove it again. No builder
    // can take it out of the branch's history, so it is a waiver and not a fault.
    for (const [delivered, tip] of byPeople?.spans ?? []) {
      const [before, after] = await Promise.all([valuesIn(delivered), valuesIn(tip)]);
      ofPeople = ofPeople.intersection(after).union(after.difference(before));
    }
    const old = await valuesIn(base);
    const placesByPeople = new Set<string>();
    const faults = new Map<string, GateFault>();
    const exemptions: Exemption[] = [];
    for (const finding of findings.values()) {
      const { path, commit, name, values, allowedBy } = finding;
      if (values?.every((value) => old.has(value))) continue;
      const key = JSON.stringify([path, commit, name]);
      if (allowedBy) exemptions.push({ kind: 'secret', path, glob: allowedBy });
      else if (byPeople && (commit || values?.every((value) => ofPeople.has(value) || old.has(value))))
        placesByPeople.add(path || `the message of ${shortCommit(commit ?? '')}`);
      else if (!faults.has(key)) faults.set(key, { kind: 'secret', message: describeSecretFinding(finding) });
    }
    return { faults: [...faults.values()], exemptions, byPeople: [...placesByPeople] };
  }

  return { add, finish };
}

function secretsIn(text: string, secretForms: string[], addedFrom: number) {
  const plain = withoutEscapes(text);
  const ofRun = secretForms.flatMap((form) => {
    const start = text.indexOf(form, addedFrom);
    const values = form.split('\n').filter(Boolean);
    return start < 0 ? [] : [{ name: undefined, start, end: start + form.length, values }];
  });
  return [
    ...ofRun,
    ...tokensIn(plain).map((token) => ({ ...token, values: [token.value] })),
    ...privateKeysIn(plain).map((key) => ({ ...key, name: 'a private key' })),
  ];
}

/** The values that occur in some file of the commit. */
async function valuesInCommit(repo: TrustedRepo, commit: string, values: Set<string>): Promise<Set<string>> {
  const present = new Set<string>();
  if (values.size === 0) return present;
  const call = { input: [...values].join('\n'), allowsExitCode1: true };
  const args = ['grep', '--text', '--fixed-strings', '--only-matching', '-h', '-f', '-', commit];
  for await (const line of createInterface(Readable.from(gitStream(repo, args, call)))) present.add(line);
  return present;
}

function describeSecretFinding({ path, commit, line, name }: SecretFinding): string {
  const what = name ? `what looks like ${name}` : "one of the run's own secrets";
  const allow =
    name && path ? ' If it is not a secret, a person can add the file to allowSecrets with "tribunal edit".' : '';
  if (!commit)
    return `${path}:${line} adds ${what}. Remove it${name ? '' : ', and read it from the environment'}.${allow}`;
  const place = path ? `adds ${what} at ${path}:${line}` : `has ${what} in its message`;
  return `Commit ${shortCommit(commit)} ${place}, and would be pushed with the work. ${rewriteHistoryAdvice}${allow}`;
}

export const rewriteHistoryAdvice =
  'Rewrite the branch without it, or let a fix attempt squash the work into one commit, for which no file need change.';
