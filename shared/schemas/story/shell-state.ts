const word = String.raw`(?:[^\s"'\\;&|<>()\x60]|"[^"\x60(]*"|'[^']*'|\$\(pwd\))+`;

const changesOfShellState = [
  `(?:cd|pushd) +${word}`,
  `(?:export|unset|set)(?: +${word})+`,
  String.raw`\w+=${word}`,
  String.raw`(?:source|\.) +(?:\S*/)?(?:activate|\.env(?:\.(?:local|test|ci))?)`,
  `(?:nvm use|conda activate)(?: +${word})?`,
].map((pattern) => new RegExp(`^${pattern}$`));

/** Whether a script does nothing but change its own shell's folder, variables or options, which end with that shell. */
const onlyChangesShellState = (script: string): boolean =>
  script.split(/&&|[;\n]/).every((command) => changesOfShellState.some((pattern) => pattern.test(command.trim())));

/** In many CI files the items of a list share a shell. Here the later ones would run without what such an item prepares. */
export const sharedShellFaults = (commands: string[]) =>
  commands.slice(0, -1).flatMap((run, index) => {
    const message = `each check has its own shell, so "${run}" would not apply to the next. Join them with &&`;
    return onlyChangesShellState(run) ? [{ index, message }] : [];
  });
