import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { StartedProgram } from '../sandbox/sandbox.ts';

const posixShell = { file: '/bin/sh', options: [], prelude: '' };

/**
 * People write commands for bash. Dash takes `a &> log` for a background job and `[[ … ]]` for a false condition, so
 * such a check could never fail. With these options bash also runs a script for `sh` as dash would. Its POSIX mode is
 * not among them, since `echo -n` then prints "-n", and `source .env` does not look in the current folder.
 */
const bashShell = {
  file: '/bin/bash',
  options: ['--norc', '-O', 'xpg_echo', '-O', 'expand_aliases'],
  // The bash of macOS lacks this option.
  prelude: 'shopt -s inherit_errexit 2>/dev/null || :; ',
};

/** Given a pipe, ripgrep and its like search that and not the files, so `! rg TODO` could never fail. */
const dropInput = 'exec </dev/null; ';

/** A script of several lines fails at its first line that fails. One line runs as typed, unless it is a check that ends with a loop. */
export async function shellProgram(
  script: string,
  { isPosix = false, hasNoInput = false, isCheck = false } = {},
): Promise<StartedProgram> {
  const { file, options, prelude } = isPosix || !existsSync(bashShell.file) ? posixShell : bashShell;
  const start = hasNoInput ? prelude + dropInput : prelude;
  const asTyped = { file, args: [...options, '-c', start + script], hasPipes: true };
  const isOneLine = !script.trim().includes('\n');
  if (isOneLine && !(isCheck && /\bdone\b/.test(script))) return asTyped;
  const { endsWithLoop, exitOnFailingLines } = await import('./failing-lines.ts');
  if (isOneLine && !endsWithLoop(script)) return asTyped;
  return { file, args: [...options, '-ec', start + exitOnFailingLines(script)], hasPipes: true };
}

/** A program's output without colours or other control characters. */
export const plainOutput = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
