import { InvalidArgumentError, Option } from 'commander';

/** An empty value usually comes from an unset shell variable, so it must not silently become the default. */
function nonEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.');
  return value;
}

export const textOption = (flags: string, description: string) => new Option(flags, description).argParser(nonEmpty);

/** For a flag that says what to check. If its last value won, what the earlier one asks for would be dropped. */
export const onceOption = (flags: string, description: string) =>
  new Option(flags, description).argParser<string>((value, before) => {
    if (before !== undefined && before !== value)
      throw new InvalidArgumentError(`The flag was already given, as "${before}". Give it once.`);
    return nonEmpty(value);
  });

const repeatableOption = (flags: string, description: string) =>
  new Option(flags, `${description}; may be repeated`).argParser<string[]>((value, before = []) => [
    ...before,
    nonEmpty(value),
  ]);

export const integerOption = (flags: string, description: string, min: number, max = Infinity) =>
  new Option(flags, description).argParser((value) => {
    if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
    throw new InvalidArgumentError(`Give a whole number from ${min} ${max < Infinity ? `to ${max}` : 'up'}.`);
  });

export const dollarOption = (flags: string, description: string) =>
  new Option(flags, description).argParser((value) => {
    if (/^\d*\.?\d+$/.test(value) && Number(value) > 0) return Number(value);
    throw new InvalidArgumentError('Give a number above 0, such as 40 or 12.50.');
  });

export const globalOptions = () => [
  new Option('--json', 'print one JSON document, with progress on stderr'),
  textOption('--data-dir <dir>', 'where stories are kept (default: TRIBUNAL_DATA_DIR, or ~/.local/share/tribunal)'),
  textOption('--url <url>', 'use an AWS deployment instead of this machine (default: TRIBUNAL_URL)').conflicts(
    'dataDir',
  ),
  onceOption('--config <file>', 'the config (default: tribunal.yaml, here or at the root of this repository)'),
  textOption(
    '--agent <name>',
    'the agent for every role: claude, codex, gemini, or one defined in the config',
  ).conflicts('agentCommand'),
  textOption('--agent-command <cmd>', 'a shell command to use as the agent for every role'),
  new Option('--no-sandbox', 'turn off the sandbox: agents, setup and checks get your full access'),
];

export const storyOptions = () => [
  onceOption('--spec <text>', 'what the work must do'),
  textOption('--name <text>', "the story's name"),
  repeatableOption('--criterion <text>', 'an acceptance criterion'),
  repeatableOption('--check <cmd>', 'a command that must exit 0'),
  onceOption('--setup <cmd>', 'a command to run before each builder and before the checks'),
  onceOption(
    '--evaluators <names>',
    'the panel, separated by commas (default: requirements,correctness,security,quality)',
  ),
];
