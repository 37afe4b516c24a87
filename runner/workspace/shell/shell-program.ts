import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { StartedProgram } from '../../sandbox/sandbox.ts';

/**
 * People write commands for bash. Dash takes `a &> log` for a background job and `[[ … ]]` for a false condition, so
 * such a check could never fail. With aliases and `escapingEcho`, bash also runs a script for `sh` as dash would. Its POSIX
 * mode is not used, since `echo -n` then prints "-n", and `source .env` does not look in the current folder.
 */
const bash = '/bin/bash';
const bashOptions = ['--norc', '-O', 'expand_aliases'];

/** Dash reads the escapes in `echo 'a\nb'`. Only such a script gets that, since it would garble `echo "$json"`. */
const escapingEcho = (script: string) => (/\becho\b[^\n|;&]*\\[abcfnrtv0]/.test(script) ? ['-O', 'xpg_echo'] : []);

/** Given a pipe, ripgrep and its like search that and not the files, so `! rg TODO` could never fail. */
const dropInput = 'exec </dev/null; ';

/** What a script is for. A reviewer's runs in /bin/sh, the shell that reviewers are told to write for. */
export type ScriptKind = 'check' | 'setup' | 'service' | 'reviewer';

/**
 * A check, or any script of several lines, fails at its first command that fails. Any other line runs as typed. These
 * changes may only add failures: a script that fails as typed must still fail.
 */
export async function shellProgram(script: string, kind: ScriptKind): Promise<StartedProgram> {
  const usesBash = kind !== 'reviewer' && existsSync(bash);
  const start = kind === 'service' ? '' : dropInput;
  const isOneLine = !script.trim().includes('\n');
  // A line that reads `$?` sees to failures itself.
  const stopsOnFailure = !isOneLine || (kind === 'check' && script.includes(';') && !script.includes('$?'));
  let text = script;
  if (stopsOnFailure && isOneLine) text = (await import('./expected-failures.ts')).allowExpectedFailures(text);
  if (stopsOnFailure && kind === 'check') text = (await import('./whole-output.ts')).keepOutputWhole(text);
  if (kind === 'check' && usesBash && text.includes('|'))
    text = (await import('./failing-pipes.ts')).failOnFailingPipes(text);
  if (stopsOnFailure) text = (await import('./failing-lines.ts')).exitOnFailingLines(text);
  const options = usesBash ? [...bashOptions, ...escapingEcho(script)] : [];
  return {
    file: usesBash ? bash : '/bin/sh',
    args: [...options, stopsOnFailure ? '-ec' : '-c', start + text],
    hasPipes: true,
  };
}

/** A program's output without colours or other control characters. */
export const plainOutput = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
