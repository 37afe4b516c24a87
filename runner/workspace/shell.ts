import { existsSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import type { StartedProgram } from '../sandbox/sandbox.ts';

const posixShell = { file: '/bin/sh', options: [] };

/**
 * People write commands for bash. Dash takes `a &> log` for a background job and `[[ … ]]` for a false condition, so
 * such a check could never fail. With these options bash also runs a script for `sh` as dash would.
 */
const bashShell = { file: '/bin/bash', options: ['--posix', '-O', 'xpg_echo'] };

/** A script of several lines fails at its first line that fails. One line runs as typed. */
export async function shellProgram(script: string, isPosix = false): Promise<StartedProgram> {
  const { file, options } = isPosix || !existsSync(bashShell.file) ? posixShell : bashShell;
  if (!script.trim().includes('\n')) return { file, args: [...options, '-c', script], hasPipes: true };
  const { exitOnFailingLines } = await import('./failing-lines.ts');
  return { file, args: [...options, '-ec', exitOnFailingLines(script)], hasPipes: true };
}

/** A program's output without colours or other control characters. */
export const plainOutput = (text: string): string => stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]/gu, '');
