import { stringify } from 'yaml';
import { oneLine } from '../../shared/text/sanitize.ts';
import { truncateToWidth } from '../terminal/layout.ts';
import { type Proposal, type ProposedCommand, setupCommand } from './proposal.ts';

const yamlLines = (value: unknown) => stringify(value, { lineWidth: 0 }).trimEnd().split('\n');
const yamlComment = (text: string) => `# ${oneLine(text)}`;

/** Lines under a heading for each source, in their order. */
export const linesGroupedBySource = <Item extends ProposedCommand>(
  items: Item[],
  heading: (source: string) => string,
  linesOf: (item: Item) => string[],
): string[] =>
  items.flatMap((item, at) => [
    ...(item.source === items[at - 1]?.source ? [] : [heading(item.source)]),
    ...linesOf(item),
  ]);

export const shortenScript = (script: string): string => truncateToWidth(oneLine(script), 80);

/** The text of a first tribunal.yaml: what was found is set, and the settings that most people want next are comments. */
export function startingConfig(proposal: Proposal): string {
  const { checks, services, leftOut } = proposal;
  const setup = setupCommand(proposal);
  const from = (source: string) => yamlComment(`From ${source}`);
  const list = <Item extends ProposedCommand>(items: Item[], entryOf: (item: Item) => unknown) =>
    linesGroupedBySource(items, from, (item) => yamlLines([entryOf(item)])).map((line) => `  ${line}`);

  const setupLines = setup
    ? [...linesGroupedBySource(proposal.setup, from, () => []), ...yamlLines({ setup })]
    : ['# setup: ./install-dependencies.sh'];
  const checkLines =
    checks.length > 0 ? ['checks:', ...list(checks, ({ run }) => run)] : ['# checks:', '#   - ./run-tests.sh'];
  const serviceLines =
    services.length > 0
      ? [
          '# These stay up for the builder and the checks.',
          'services:',
          ...list(services, ({ run, ready }) => ({ run, ready })),
        ]
      : [];
  const leftOutLines = linesGroupedBySource(
    leftOut,
    (source) => yamlComment(`Left out of ${source}:`),
    ({ run, reason }) => [yamlComment(`- ${shortenScript(run)} (${reason})`)],
  );
  // Prettier removes a blank line after the last key, and a repository's checks may run it on this file.
  return `# Tribunal's config. Everything has a default. "tribunal doctor" tests it, and "tribunal schema config" lists every key.

# Defaults for every story. Once this file is committed, they apply wherever a story is submitted from.
defaults:
  # Runs before a builder starts, and before the checks.
  ${setupLines.join('\n  ')}
  # Each must exit 0 on a fresh checkout before any model reviews the work.
  ${[...checkLines, ...serviceLines, ...leftOutLines].join('\n  ')}
  # Files that no attempt may change. CI workflow files are protected already.
  # protect: ["test/acceptance/**"]
  # policy:
  #   budgetUsd: 25
  #   maxFixAttempts: 3
#
# claude, codex or gemini. The default is the one that is installed and has a key or login.
# agent: claude

# Each role can have its own instructions, and a ladder of models: each retry or fix attempt uses the next one.
# roles:
#   builder:
#     instructions: Add a test for each bug that you fix.
#     ladder: [{ model: sonnet }, { model: opus }]

# Agents, setup and checks get only these environment variables. Only setup gets those in setupEnv.
# env: [DATABASE_URL]
# setupEnv: [NPM_TOKEN]

# The sandbox allows the toolchains on PATH and the public package registries. List anything else that is needed.
# sandbox:
#   network: [packages.example.com]
`;
}
