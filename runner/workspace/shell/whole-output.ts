import { parse } from 'unbash';
import { countedStagesOf, decisivePipesIn, seesToPipes } from './failing-pipes.ts';
import {
  type Command,
  hasBody,
  type Insertion,
  programOf,
  setsErrexit,
  statementsIn,
  withInsertions,
} from './syntax.ts';

/**
 * In `{ grep a x; grep b x; } | diff - /dev/null` and in `<(grep a x; grep b x)`, `-e` would stop at a search that finds
 * nothing. Nobody reads that exit code, so the check would pass on half of the output. This turns `-e` off there.
 */
export function keepOutputWhole(script: string): string {
  if (setsErrexit(script) || seesToPipes(script)) return script;
  const { commands } = parse(script);
  const all = statementsIn(commands).map(({ command }) => command);
  const counted = new Set(decisivePipesIn(script, commands).flatMap(countedStagesOf));
  const functions = all.flatMap((command) => (command.type === 'Function' ? command.name.value : []));
  const hasSteps = (stage: Command) => hasBody(stage) || functions.includes(programOf(stage) ?? '');
  const insertions = all.flatMap((command): Insertion[] => {
    const stages = command.type === 'Pipeline' ? command.commands : [command];
    const unread = stages.slice(0, -1).filter((stage) => hasSteps(stage) && !counted.has(stage));
    return [
      ...unread.flatMap(({ pos, end }): Insertion[] => [
        [pos, '{ set +e; '],
        [end, '; }'],
      ]),
      ...stages.flatMap(substitutionsIn).map(({ pos }): Insertion => [pos + '<('.length, 'set +e; ']),
    ];
  });
  return withInsertions(script, insertions);
}

function substitutionsIn(command: Command) {
  const redirects = command.type === 'Command' || command.type === 'Redirected' ? command.redirects : [];
  const words = [
    ...(command.type === 'Command' ? command.args : []),
    ...redirects.map((each) => (each.type === 'Redirect' ? each.target : undefined)),
  ];
  return words.flatMap((word) =>
    word?.type === 'Word' ? (word.parts ?? []).filter(({ type }) => type === 'ProcessSubstitution') : [],
  );
}
