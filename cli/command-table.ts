import { Argument, Option } from 'commander';
import { holdKinds } from '../shared/schemas/api/hold-kind.ts';
import type { CommandEntry } from './command-entry.ts';
import { dollarOption, integerOption, onceOption, storyOptions, textOption } from './options.ts';

const runOptions = () => [
  ...storyOptions(),
  textOption('--base <rev>', "the branch, tag or commit to build on (default: the repository's HEAD)"),
  textOption('--key <key>', 'your own id for the story; submitting it again reuses that story'),
];
const holdOption = () =>
  new Option('--hold <kind>', 'the hold that you saw; fails if it has been cleared').choices(holdKinds);
const filterOptions = () => [
  textOption('--repo <path or url>', 'only stories of this repository, from any of its worktrees; . is this one'),
  textOption('--project <name>', 'only stories of this project'),
  textOption('--tag <tag>', 'only stories with this tag'),
];
const commitOption = () => textOption('--commit <id>', 'the commit that you reviewed; fails if there is a newer one');
const exitCodeHelp = 'Exits 0 when delivered, 3 when held for your decision, 2 on bad input, and 1 otherwise.';
const taskArgumentHelp = "Give a story's id or key for the current attempt at its top task.";

/** The commands, grouped by their heading in --help. */
export const commandTable: Record<string, CommandEntry[]> = {
  'Work:': [
    {
      usage: 'demo',
      summary: 'Run a sample story with scripted agents. Needs no key.',
      examples: ['demo'],
      load: async () => (await import('./commands/demo.ts')).demo,
    },
    {
      usage: 'plan [text]',
      summary: 'Have an agent read the repository and write a story file. Builds nothing.',
      details:
        'Give a paragraph, a file, - for standard input, or a GitHub issue as its address or number. On a terminal, it asks its questions; otherwise they are open points in the file.',
      options: [
        textOption(
          '--out <file>',
          'a new file, or - for standard output (default: story.yaml, or story-2.yaml and so on)',
        ),
        textOption('--base <rev>', "the branch, tag or commit to plan from (default: the repository's HEAD)"),
        dollarOption('--budget-usd <n>', "the most to spend on each round (default: a story's budget)"),
        textOption('--resume <plan>', 'finish an earlier plan, or write its file again').conflicts([
          'base',
          'budgetUsd',
        ]),
      ],
      examples: [
        'plan "Posts need readable URLs" --out slugs.yaml',
        'plan idea.md',
        'plan https://github.com/acme/blog/issues/412',
      ],
      load: async () => (await import('./commands/plan.ts')).plan,
    },
    {
      usage: 'run [files...]',
      summary: 'Submit stories, and follow them until they are delivered or need you.',
      details: exitCodeHelp,
      options: runOptions(),
      examples: ['run story.yaml', 'run stories/*.yaml', 'run --spec "Add a --verbose flag" --check "npm test"'],
      load: async () => (await import('./commands/run.ts')).run,
    },
    {
      usage: 'resume <story>',
      summary: 'Continue a story after submit, Ctrl-C or your decision.',
      details: exitCodeHelp,
      examples: ['resume 3f9c27d1ab04', 'resume blog-412'],
      load: async () => (await import('./commands/resume.ts')).resume,
    },
    {
      usage: 'review [branch]',
      summary: 'Run the checks and the reviewing agents on your working tree, or on a branch.',
      details:
        'The spec defaults to the commit messages, and the config is read from the base. Exits 0 on approval, 4 on rejection, and 3 if it needs you.',
      options: [
        ...storyOptions(),
        onceOption('--story <file>', 'a story file with the spec, criteria and checks'),
        textOption('--base <rev>', 'the branch that the work will be merged into (default: the default branch)'),
        new Option('--fix', 'have agents fix what is rejected, and deliver the result on a new branch'),
      ],
      examples: [
        'review',
        'review my-branch --spec "Add slugs" --check "npm test"',
        'review HEAD --base origin/main --story slugs.yaml',
      ],
      load: async () => (await import('./commands/review.ts')).review,
    },
    {
      usage: 'submit [files...]',
      summary: 'Submit stories without following them, and print their ids.',
      options: runOptions(),
      examples: ['submit story.yaml', 'submit story.yaml --url https://abc123.execute-api.eu-west-1.amazonaws.com'],
      load: async () => (await import('./commands/run.ts')).submit,
    },
    {
      usage: 'serve',
      summary: 'Run every story, and serve the API and dashboard on localhost.',
      details: "With --url, it serves that deployment's dashboard, signed with your AWS credentials.",
      options: [
        integerOption('--port <n>', 'the port; 0 picks a free one (default: 4100, or 4101 with --url)', 0, 65535),
      ],
      examples: ['serve', 'serve --port 0 --json'],
      load: async () => (await import('./commands/serve.ts')).serve,
    },
    {
      usage: 'mcp [dir]',
      summary: 'Offer Tribunal as tools to your own coding agent, over stdio.',
      details: 'The agent can plan, submit, review and follow in this repository. It cannot accept, land or waive.',
      options: [new Option('--run-story <id>', "run this story's agents, for the server").hideHelp()],
      examples: ['mcp', 'mcp ~/blog --agent codex'],
      load: async () => (await import('./commands/mcp.ts')).mcp,
    },
  ],
  'Inspect:': [
    {
      usage: 'list',
      summary: 'List stories, newest first.',
      options: [
        textOption('--status <status>', 'IN_PROGRESS, VALIDATING, NEEDS_FIX, REVIEW_READY, DONE or CANCELLED'),
        ...filterOptions(),
        new Option('--held', 'only stories that are waiting for your decision'),
        integerOption('--limit <n>', 'stories per page (default: 50)', 1, 500),
        textOption('--cursor <cursor>', 'the cursor that the previous page printed'),
      ],
      examples: ['list --held', 'list --repo .', 'list --project blog --json'],
      load: async () => (await import('./commands/list.ts')).list,
    },
    {
      usage: 'stats',
      summary: 'Add up cost, time and rejections, and what each evaluator found.',
      details: 'A story counts on the day that it was submitted, in UTC.',
      options: [
        ...filterOptions(),
        integerOption('--days <n>', 'only this many days, ending today', 1, 9999).conflicts(['since', 'until']),
        textOption('--since <day>', 'the first day, such as 2027-01-01'),
        textOption('--until <day>', 'the last day'),
        new Option('--by <period>', 'add a row for each day or week').choices(['day', 'week']),
      ],
      examples: ['stats --repo . --days 30', 'stats --since 2027-01-01 --by week --json'],
      load: async () => (await import('./commands/stats.ts')).stats,
    },
    {
      usage: 'lessons [ids...]',
      summary: "Collect the retros' proposals that this repository's config lacks.",
      details: 'With --apply and no ids, a terminal asks about each lesson, and a script applies all that are listed.',
      options: [
        new Option('--run-retros', 'first run the retros that land and accept have left').conflicts('apply'),
        new Option('--apply', 'write lessons into tribunal.yaml, keeping its comments'),
        textOption('--repo <path or url>', 'the repository whose stories taught them (default: this one)'),
        integerOption('--limit <n>', 'the most lessons to list (default: 50)', 1, 500),
      ],
      examples: ['lessons', 'lessons --run-retros', 'lessons --apply', 'lessons --apply 5d41402a 7c211433'],
      load: async () => (await import('./commands/lessons.ts')).lessons,
    },
    {
      usage: 'show <id>',
      summary: "Show a story's tasks and decisions, or one task's review.",
      examples: ['show 3f9c27d1ab04', 'show 3f9c27d1ab04-1-2'],
      load: async () => (await import('./commands/show.ts')).show,
    },
    {
      usage: 'logs <task>',
      summary: "Print a task's log.",
      details: taskArgumentHelp,
      options: [
        new Option('-f, --follow', 'keep printing until the task stops running').conflicts('json'),
        integerOption('--run <n>', 'an earlier run, counting from 1 (default: the last)', 1),
      ],
      examples: ['logs 3f9c27d1ab04 --follow', 'logs 3f9c27d1ab04-1-1-security'],
      load: async () => (await import('./commands/logs.ts')).logs,
    },
    {
      usage: 'diff <task>',
      summary: 'Print the changes that an attempt made.',
      details: taskArgumentHelp,
      examples: ['diff 3f9c27d1ab04', 'diff 3f9c27d1ab04 | git apply'],
      load: async () => (await import('./commands/diff.ts')).diff,
    },
    {
      usage: 'receipt <story>',
      summary: 'Print the evidence behind the verified commit, as Markdown.',
      examples: ['receipt 3f9c27d1ab04 > receipt.md', 'receipt 3f9c27d1ab04 --json'],
      load: async () => (await import('./commands/receipt.ts')).receipt,
    },
    {
      usage: 'verify <story>',
      summary: "Run a receipt's checks and proofs again, with no model.",
      details:
        'Give a story, or a saved JSON receipt in a clone that has its commit. Exits 0 if all pass, and 4 if one fails.',
      examples: ['verify 3f9c27d1ab04', 'verify receipt.json --json'],
      load: async () => (await import('./commands/verify.ts')).verify,
    },
    {
      usage: 'checkout <task> <dir>',
      summary: "Clone an attempt's work into a new folder, even if it failed.",
      details: taskArgumentHelp,
      examples: ['checkout 3f9c27d1ab04-1-1 ../rejected'],
      load: async () => (await import('./commands/checkout.ts')).checkout,
    },
  ],
  'Decide:': [
    {
      usage: 'accept <id>',
      summary: 'Accept a delivered story, or approve an attempt.',
      options: [textOption('--reason <text>', 'why you accept it; recorded in the receipt'), commitOption()],
      examples: ['accept 3f9c27d1ab04', 'accept 3f9c27d1ab04-1-4 --reason "The finding is out of scope"'],
      load: async () => (await import('./commands/decide.ts')).accept,
    },
    {
      usage: 'update <story>',
      summary: "Merge the target branch into a story's work, and verify the result.",
      details: exitCodeHelp,
      options: [commitOption()],
      examples: ['update 3f9c27d1ab04'],
      load: async () => (await import('./commands/land.ts')).update,
    },
    {
      usage: 'land <stories...>',
      summary: 'Accept verified stories, and move their target branch to them.',
      details: 'Each is updated first if it needs that. Exits 0 when all have landed, and 3 if one is held.',
      options: [commitOption()],
      examples: ['land 3f9c27d1ab04', 'land blog-412 blog-413'],
      load: async () => (await import('./commands/land.ts')).land,
    },
    {
      usage: 'reject <id>',
      summary: 'Send a delivered story, or an attempt, back for a fix.',
      options: [textOption('--reason <text>', 'what the agent must fix').makeOptionMandatory(), commitOption()],
      examples: ['reject 3f9c27d1ab04 --reason "Old URLs must redirect"'],
      load: async () => (await import('./commands/decide.ts')).reject,
    },
    {
      usage: 'answer <task> <text>',
      summary: "Answer an agent's question.",
      details: taskArgumentHelp,
      options: [integerOption('--question <n>', 'the number of the question; fails if a different one is open', 1)],
      examples: ['answer 3f9c27d1ab04-1-1 "Keep the old URLs"'],
      load: async () => (await import('./commands/decide.ts')).answer,
    },
    {
      usage: 'tell <id> <text>',
      summary: 'Give a note to the builders and reviewers of a story or a task.',
      details: 'Work that is in review, verified or out of fix attempts goes back to its builder with the note.',
      options: [new Option('--now', 'stop a running builder, which goes on from its files with the note')],
      examples: [
        'tell 3f9c27d1ab04 "Use the slugify that we already have"',
        'tell 3f9c27d1ab04-2-1 "No new table" --now',
      ],
      load: async () => (await import('./commands/decide.ts')).tell,
    },
    {
      usage: 'retry <id>',
      summary: 'Try again: reset the retries, fix attempts or budget that ran out.',
      options: [dollarOption('--budget-usd <n>', "the story's new total budget"), holdOption()],
      examples: ['retry 3f9c27d1ab04-1-4', 'retry 3f9c27d1ab04 --budget-usd 40'],
      load: async () => (await import('./commands/decide.ts')).retry,
    },
    {
      usage: 'edit <story> <file>',
      summary: "Change a story's spec, criteria, subtasks, setup, services, checks or protections.",
      details: 'Fields that the file omits are kept. The receipt lists each relaxed requirement as a waiver.',
      options: [
        textOption(
          '--reason <text>',
          'also reject the current work; required to change the spec or criteria once in review',
        ),
        integerOption('--revision <n>', 'the revision that you edited; fails if there is a newer one', 1),
      ],
      examples: ['edit 3f9c27d1ab04 story.yaml', 'edit blog-412 story.yaml --reason "Slugs must be unique too"'],
      load: async () => (await import('./commands/edit.ts')).edit,
    },
    {
      usage: 'drop-proof <story> <number>',
      summary: "Take a reviewer's wrong or outdated proof out of later gates.",
      details: 'Work that the gate rejected goes through it again, with no builder. The receipt lists a waiver.',
      options: [textOption('--reason <text>', 'why it is wrong; recorded in the receipt, and given to later agents')],
      examples: ['drop-proof 3f9c27d1ab04 2 --reason "The flag was renamed"'],
      load: async () => (await import('./commands/decide.ts')).dropProof,
    },
    {
      usage: 'cancel <id>',
      summary: 'Cancel a story, or an attempt with its subtasks.',
      options: [holdOption()],
      examples: ['cancel 3f9c27d1ab04', 'cancel 3f9c27d1ab04-2-1'],
      load: async () => (await import('./commands/decide.ts')).cancel,
    },
  ],
  'Set up:': [
    {
      usage: 'init',
      summary: 'Write a starting tribunal.yaml for this repository.',
      examples: ['init'],
      load: async () => (await import('./commands/init.ts')).init,
    },
    {
      usage: 'doctor [file]',
      summary: "Test the sandbox, the agents, and a story's setup and checks.",
      details:
        "Without a file, it runs the config's setup and checks. With --url, it tests a deployment with scripted agents instead. Exits 1 if anything failed.",
      options: [new Option('--ask', 'also send each agent one short prompt, which costs about a cent')],
      examples: ['doctor', 'doctor story.yaml --ask'],
      load: async () => (await import('./commands/doctor.ts')).doctor,
    },
    {
      usage: 'schema',
      summary: 'Print the JSON Schema of a story file or of the config.',
      argument: new Argument('<kind>', 'the kind of file').choices(['story', 'config']),
      examples: ['schema story > story.schema.json'],
      load: async () => (await import('./commands/schema.ts')).schema,
    },
    {
      usage: 'completion',
      summary: "Print the script that completes Tribunal's commands in a shell.",
      argument: new Argument('<shell>', 'your shell').choices(['bash', 'zsh', 'fish']),
      options: [new Option('--line <text>', 'complete this command line, for the script').hideHelp()],
      examples: ['completion fish > ~/.config/fish/completions/tribunal.fish'],
      load: async () => (await import('./commands/completion.ts')).completionOf(Object.values(commandTable).flat()),
    },
    {
      usage: 'prune [stories...]',
      summary: 'Remove the logs, diffs and bundles of finished stories, and unused caches.',
      details: 'Decisions and receipts are kept. On a terminal, it offers to delete their merged branches.',
      options: [
        integerOption('--older-than <days>', 'only stories unchanged for this many days', 0),
        new Option('--delete-branches', 'delete their merged branches without asking'),
      ],
      examples: ['prune --older-than 30', 'prune 3f9c27d1ab04'],
      load: async () => (await import('./commands/prune.ts')).prune,
    },
  ],
};
