import { posix } from 'node:path';
import { shellWord } from '../terminal/text.ts';
import type { CiStep } from './ci-job.ts';

/** Lines with any of this depend on each other, so their script stays whole. */
const shellStatePattern =
  /^\s*(if|for|while|until|case|function|source|\.|pushd|trap|eval|export|cd .*[$~;].*)\s|^\s*\w+=(\S*|".*"|\$\(.*\))\s*$|<<|\$\?|PIPESTATUS|[{(|]\s*$/m;

/** Splits a step into one step for each command, and follows its `cd` and its literal `export` lines. */
export function commandsOf(step: CiStep): CiStep[] {
  const lines = step.script
    .replace(/[ \t]*\\\r?\n\s*|(?<=&&|\|\|)[ \t]*\r?\n\s*/g, ' ')
    .split('\n')
    .map((line) => line.replace(/^([^'"]*?)(^|\s)#.*/, '$1').trim())
    .filter((line) => line !== '' && !/^(set [-+][\w -]+|(source|\.) \S*bin\/activate)$/.test(line));
  const exported = (line: string) => line.match(/^export (\w+)=(["']?)([^\s$`"'~;]*)\2$/);
  const hasOpenQuote = (line: string) => /['"]/.test(line.replace(/\\.|'[^']*'|"(\\.|[^"\\])*"/g, ''));
  if (lines.some((line) => hasOpenQuote(line) || (shellStatePattern.test(line) && !exported(line)))) {
    return [{ ...step, script: step.script.trim(), isScript: true }];
  }

  let { folder = '', env } = step;
  const hasPipefail = step.hasPipefail || /^\s*set .*-\w*o pipefail/m.test(step.script);
  return lines
    .flatMap((line) => (/['"(`;]|\|\|/.test(line) ? line.split(/(?<=^cd [\w./-]+) *&& */) : line.split(/ *&& */)))
    .flatMap((script) => {
      const [, name, , value = ''] = exported(script) ?? [];
      const [, , target] = script.match(/^cd (["']?)([\w./ -]+)\1$/) ?? [];
      if (name) env = { ...env, [name]: value };
      if (target) folder = posix.join(folder, target);
      return name || target ? [] : { ...step, script, folder, env, hasPipefail };
    });
}

/** Variables that only matter to CI's own machine or to how its log looks. */
const ciOnlyVariablePattern =
  /^(TERM|PATH|HOME|(GIT|GITHUB|DOCKER|ACTIONS|TURBO)_\w+|\w*(COLORS?|CACHE\w*|TELEMETRY\w*|NOLOGO)|(NODE|PYTHON|GO|JAVA|RUST|PNPM|UV|POETRY)_VERSION|RUST_BACKTRACE|CARGO_INCREMENTAL|UV_SYSTEM_PYTHON)$/;

/** The step as one command for `/bin/sh` at the repository's root. It can be joined to others with `&&`. */
export function asShellCommand(
  { script, folder = '', env, isScript, hasPipefail }: CiStep,
  activations: string[],
): string {
  const variables = Object.entries(env)
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !value.includes('$'))
    .filter(([name, value]) => name !== 'CI' || !/^(true|1)$/.test(value))
    .filter(([name, value]) => script.includes(name) || (value !== '' && !ciOnlyVariablePattern.test(name)))
    .map(([name, value]) => `${name}=${shellWord(value)}`);
  // CI runs steps in bash. A variable in front of a command would also miss a pipeline's later commands, and `$NAME`.
  const needsBash = isScript || /[;&|$`(){}#]|\[\[|^!/.test(script.replace(/'[^']*'|"[^"$`]*"/g, ''));
  const options = hasPipefail && /(?<!\|)\|(?!\|)/.test(script) ? '-o pipefail -ec' : '-ec';
  const command = needsBash ? `bash ${options} ${shellWord(script)}` : script;
  const path = posix.normalize(folder).replace(/\/$/, '');
  const before = [...activations, ...(path === '.' ? [] : [`cd ${shellWord(path)}`])];
  const whole = [...before, [...variables, command].join(' ')].join(' && ');
  return path === '.' ? whole : `(${whole})`;
}
