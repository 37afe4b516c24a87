import { type Document, isPair, isScalar, type Node, type Scalar, visit, type YAMLMap } from 'yaml';
import { indentationFault } from './indentation-faults.ts';

export interface Fault {
  /** Into the file's text. */
  offset: number;
  message: string;
}

export const quotingAdvice = 'Put the whole value in quotes.';
export const leadingTag = `YAML reads a leading "!" as a tag. ${quotingAdvice}`;
export const noBreakSpace = 'a no-break space, as from a web page, is where YAML needs a plain one. Retype it.';

export const startOf = (node: Node) => node.range?.[0] ?? 0;

/** Places where the YAML is valid, but most likely does not say what its writer meant. */
export function ambiguityFaults(document: Document, text: string): Fault[] {
  const faults: Fault[] = [];
  const anchors = new Set<string>();
  const add = (node: Node, message: string | undefined) => {
    if (message) faults.push({ offset: startOf(node), message });
  };
  visit(document, {
    Alias: (_, node) =>
      add(node, anchors.has(node.source) ? undefined : `YAML reads a leading "*" as an alias. ${quotingAdvice}`),
    Value(place, node, path) {
      if (node.anchor) anchors.add(node.anchor);
      if (!isScalar(node)) {
        for (const key of repeatedKeys(node.items))
          add(key, `"${key.value}" is given twice. Merge the two, or remove one.`);
        return;
      }
      const key = path.findLast(isPair)?.key;
      const field = place !== 'key' && isScalar(key) ? String(key.value) : '';
      add(node, ambiguityOf(node, field, text) ?? indentationFault(node, field, text));
    },
  });
  return faults;
}

function repeatedKeys(items: YAMLMap['items'] | unknown[]): Scalar[] {
  const keys = items.flatMap((item) => (isPair(item) && isScalar(item.key) ? item.key : []));
  return [...Map.groupBy(keys, ({ value }) => String(value)).values()].flatMap((same) => same.slice(1));
}

/** Work is judged against these fields, so losing half a sentence could change a verdict. */
const freeTextFields = ['spec', 'instructions', 'acceptanceCriteria'];
const commandFields = ['setup', 'checks', 'run', 'ready', 'command'];

function ambiguityOf(scalar: Scalar, field: string, text: string): string | undefined {
  const { type, tag, value, source = '', range } = scalar;
  if (tag === '!') return leadingTag;
  if (type !== 'PLAIN' || !range || typeof value === 'number') return undefined;
  if (/^(-|\w+:)?\u00a0/.test(source)) return noBreakSpace;

  const isInCurlyQuotes = /^(?:[“„][^“”]*[“”]?|‘[^‘’]*’?)$/.test(source);
  if (isInCurlyQuotes || (commandFields.includes(field) && /[“”‘’]/.test(source))) {
    return `curly quotes are not quotes to YAML or a shell. Use " or ', or put straight quotes around the whole value.`;
  }
  const [, gap = '', after = ''] = text.slice(range[1], range[1] + 200).match(/^([ \t]*)#(.?)/) ?? [];
  const isCut = /[^\s#]/.test(after) || (gap.length === 1 && source !== '' && freeTextFields.includes(field));
  return isCut
    ? `"#" starts a comment, which cuts this value short. ${quotingAdvice} For a comment, write two spaces, "#" and a space.`
    : undefined;
}
