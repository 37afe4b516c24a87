import type { Scalar } from 'yaml';

const shellFields = ['setup', 'checks', 'run', 'ready'];
/** A program that writes YAML breaks a line only near its 80th column, so an earlier break is a person's. */
const minWrapColumn = 72;

/** Finds a check or another requirement that has become part of the value above it, and so would never apply. */
export function indentationFault(scalar: Scalar, field: string, text: string): string | undefined {
  const { type, source = '', range } = scalar;
  if (!range) return undefined;
  if (field === 'spec' || field === 'instructions') return type?.startsWith('BLOCK') ? fieldInText(source) : undefined;
  if (type !== 'PLAIN' && type !== 'BLOCK_FOLDED') return undefined;
  if (!shellFields.includes(field) && field !== 'protect') return undefined;

  const lines = text.slice(text.lastIndexOf('\n', range[0]) + 1, range[1]).split('\n');
  const body = type === 'PLAIN' ? lines : lines.slice(1);
  for (const [index, line] of body.slice(1).entries()) {
    const [before = '', next] = [body[index], line.trim()];
    // YAML keeps some line breaks of a ">" block.
    if (!next || !before.trim() || source.includes(`\n${next}`) || source.includes(`${before.trim()}\n`)) continue;
    if (next.startsWith('- '))
      return `"${next}" is indented too far, so YAML joins it to the line above. Line it up with the other items.`;
    if (mayStartCommand(before, next))
      return `YAML joins "${next}" to the line above, as its arguments. For two commands, use "|" or two items. For one, write it on one line.`;
  }
  return undefined;
}

function mayStartCommand(before: string, next: string): boolean {
  const [word = ''] = next.split(/\s/);
  const isContinued = /(?:[&|;({]|\s(?:do|then|else))\s*$/.test(before);
  return !isContinued && /^(?:\w[\w-]*|\.\/.+)$/.test(word) && `${before} ${word}`.length <= minWrapColumn;
}

function fieldInText(block: string): string | undefined {
  const outsideFences = block.replace(/^(```|~~~)[\s\S]*?^\1/gm, '');
  const field = outsideFences.match(
    /^(acceptanceCriteria|checks|protect|evaluators|policy|tasks(?=:\s*- name:)):[ \t]*(?:\[|\n *- |\n +\w+:)/m,
  )?.[1];
  return (
    field &&
    `"${field}:" is indented as part of this text, so it does not apply. Line it up with the other fields, or put it between \`\`\` lines if it is meant as text.`
  );
}
