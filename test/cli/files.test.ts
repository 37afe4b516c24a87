import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { Config } from '../../shared/schemas/config/config.ts';
import { limits } from '../../shared/schemas/limits.ts';
import { StoryFile } from '../../shared/schemas/story/story-file.ts';
import { parseFile } from '../../shared/yaml/parse-file.ts';

const read = (content: string | Uint8Array, schema: any = StoryFile) =>
  parseFile(schema, Buffer.from(content), 's.yaml');
const start = 'name: a\nspec: b\n';

describe('a file as people save it means the same as a clean one', () => {
  const clean = 'name: Café\nspec: |\n  One\n  ---\n  Two\nchecks:\n  - npm test\n';
  const meaning = { name: 'Café', spec: 'One\n---\nTwo', checks: ['npm test'] };

  test.for([
    ['a byte-order mark', `\ufeff${clean}`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['CR alone', clean.replaceAll('\n', '\r')],
    ['document markers around it', `---\n${clean}---\n# nothing more\n`],
    ['comments', `# A story\n${clean.replace('Café', 'Café # required')}`],
    ['JSON with tabs', JSON.stringify(meaning, null, '\t')],
  ])('%s', ([, text]) => expect(read(text!)).toEqual(meaning));

  test('what looks like a number, a date or a truth value is text where text is meant', () => {
    const text =
      'name: 1.10\nspec: 2027-01-02\nbase: 0123e45\nkey: 007\ntags: [1e3, true]\nchecks: [true]\nacceptanceCriteria: [404]';
    expect(read(text)).toEqual({
      ...{ name: '1.10', spec: '2027-01-02', base: '0123e45', key: '007' },
      ...{ tags: ['1e3', 'true'], checks: ['true'], acceptanceCriteria: ['404'] },
    });
  });

  test('a criterion may hold a colon, curly quotes, or a "#" in a word', () => {
    const criteria = ['Output: one line', 'It says: 1.50', '“Save” becomes “Saved”', 'It builds as C#'];
    expect(read(`${start}acceptanceCriteria:\n${criteria.map((text) => `  - ${text}\n`).join('')}`)).toMatchObject({
      acceptanceCriteria: criteria,
    });
  });

  test('one command may span lines, and a spec may quote a story file', () => {
    const long = `echo${' word'.repeat(40)}`;
    expect(read(stringify({ name: 'a', spec: 'b', checks: [long] }))).toMatchObject({ checks: [long] });
    expect(read(`${start}setup: >\n  make &&\n  pytest\n  --quiet\n  tests/unit\n\n  make\n`)).toMatchObject({
      setup: 'make && pytest --quiet tests/unit\nmake',
    });
    expect(read('name: a\nspec: |\n  ```\n  checks: [make]\n  ```\n')).toHaveProperty('spec');
  });

  test('a block of text may hold anything', () => {
    expect(read('name: a\nspec: |\n  “x” #1\n  \u00a0y: z\n  ```\n')).toMatchObject({
      spec: '“x” #1\n\u00a0y: z\n```',
    });
  });

  test('every position of the largest story may share one list by an alias', () => {
    const leaves = Array.from({ length: 48 }, (_, at) => `{ name: n${at}, instructions: i, checks: *all }`);
    const groups = Array.from({ length: 10 }, (_, at) => `  - { name: g${at}, instructions: i, tasks: [${leaves}] }\n`);
    expect(read(`${start}checks: &all [make]\ntasks:\n${groups.join('')}`)).toHaveProperty('tasks.9.tasks.47.checks', [
      'make',
    ]);
  });

  test('a config may be empty, and so may a section whose lines are commented out', () => {
    expect(read('# nothing\n', Config)).toEqual(Config.parse({}));
    expect(read('defaults:\n  # setup: make\nroles:\n', Config)).toEqual(Config.parse({}));
  });

  test('a key with nothing under it means none', () => {
    const text = `${start}setup:\nchecks:\n  # - make\nprotect:\ntags:\ntasks:\nacceptanceCriteria:\n`;
    expect(read(text)).toEqual({
      ...read(start),
      checks: [],
      protect: [],
      tags: [],
      tasks: [],
      acceptanceCriteria: [],
    });
    const config = 'env:\nnotify:\nsandbox:\n  network:\nroles:\n  builder:\n    instructions:\n    ladder:\n';
    expect(read(config, Config)).toEqual(Config.parse({ roles: { builder: {} } }));
  });

  test('UTF-16 with a byte-order mark, as PowerShell writes it, is read in either byte order', () => {
    const bytes = Buffer.from('\ufeffname: Café\r\nspec: b\r\n', 'utf16le');
    for (const each of [bytes, Buffer.from(bytes).swap16()]) expect(read(each)).toEqual({ name: 'Café', spec: 'b' });
  });

  test('any text that a YAML library writes is read back', () => {
    const texts = fc
      .string({ unit: fc.constantFrom(...'ab1 #:-*!&"\'[]{}\n|>é') })
      .filter((text) => text.trim() !== '');
    fc.assert(
      fc.property(texts, (spec) => {
        expect(read(stringify({ name: 'a', spec }))).toEqual({ name: 'a', spec: spec.trim() });
      }),
      { seed: 1, numRuns: 500 },
    );
  });
});

describe('any other file is refused with its line, the cause and the fix', () => {
  const bomb = Array.from({ length: 20 }, (_, at) => `x${at + 1}: &x${at + 1} [${Array(9).fill(`*x${at}`)}]\n`).join(
    '',
  );

  test.for<[string, string | Uint8Array, RegExp]>([
    ['UTF-16 with no mark', Buffer.from(start, 'utf16le'), /^s.yaml:1: .*UTF-16.*Save it as UTF-8/],
    ['Latin-1', Buffer.from('name: Café\nspec: b', 'latin1'), /not UTF-8/],
    ['nothing', '\n', /is empty/],
    ['tabs', `${start}policy:\n\tbudgetUsd: 1`, /^s.yaml:4: .*tab.*spaces/],
    ['no-break spaces', `${start}checks:\n\u00a0\u00a0- make`, /^s.yaml:4: .*no-break space/],
    ['a Markdown fence', `\`\`\`yaml\n${start}\`\`\`\n`, /^s.yaml:1: .*fence/],
    ['curly quotes around a value', 'name: “a”\nspec: b', /^s.yaml:1: curly quotes/],
    ['curly quotes in a command', `${start}checks:\n  - grep “a b” file`, /^s.yaml:4: curly quotes/],
    ['"#" in a name', 'name: Fix bug #12\nspec: b', /^s.yaml:1: "#" starts a comment.*quotes/],
    [
      '"#" in a criterion',
      `${start}acceptanceCriteria:\n  - The # of rows is shown`,
      /^s.yaml:4: "#" starts a comment/,
    ],
    ['a colon in a value', 'name: a\nspec: Fix this: now', /^s.yaml:2: .*": ".*quotes/],
    ['a colon in a command', `${start}checks:\n  - echo a: b`, /^s.yaml:4: checks\[0\].*put it in quotes/m],
    ['a negated command', `${start}checks:\n  - ! grep x y`, /^s.yaml:4: .*"!".*quotes/],
    ['a negated glob', `${start}protect:\n  - !.github/x`, /^s.yaml:4: .*"!".*quotes/],
    ['a glob that starts with a star', `${start}protect:\n  - "a"\n  - *.lock`, /^s.yaml:5: .*"\*".*quotes/],
    [
      'a check that is indented too far',
      `${start}checks:\n  - npm test\n    - npm run lint`,
      /^s.yaml:4: "- npm run lint" is indented/,
    ],
    ['a glob that is indented too far', `${start}protect:\n  - a\n   - b`, /^s.yaml:4: "- b" is indented/],
    [
      'two commands in one item',
      `${start}checks:\n  - npm test\n    npm run lint`,
      /^s.yaml:4: YAML joins "npm run lint"/,
    ],
    ['two commands under ">"', `${start}setup: >\n  make\n  ./seed.sh\n`, /^s.yaml:3: YAML joins/],
    [
      'checks that are part of the spec',
      'name: a\nspec: |\n  Do.\n  checks:\n    - make\n',
      /^s.yaml:2: "checks:" is indented/,
    ],
    ['a key given twice', `${start}checks: [a]\nchecks: [b]`, /^s.yaml:4: "checks" is given twice/],
    ['a bare key that could mean its default', `${start}policy:\n  evaluators:\n`, /^s.yaml:4: .*\[\] for none/],
    [
      "a subtask's bare checks",
      `${start}tasks:\n  - name: a\n    instructions: b\n    checks:\n`,
      /^s.yaml:6: .*\[\] for none/,
    ],
    ['a bare base', `${start}base:\n`, /^s.yaml:3: base: it has no value/],
    ['an empty item', `${start}checks:\n  - a\n  -\n`, /^s.yaml:5: checks\[1\]: it has no value/],
    ['one value for a list', `${start}checks: npm test`, /^s.yaml:3: checks: expected a list/],
    [
      'a number with a unit',
      `${start}policy:\n  budgetUsd: $5`,
      /^s.yaml:4: policy.budgetUsd: expected a plain number/,
    ],
    ['two documents', `${start}---\n${start}`, /^s.yaml:3: a second document/],
    ['a misspelt key', `${start}acceptance_criteria: []`, /^s.yaml:3: .*Did you mean "acceptanceCriteria"/],
    ['a misspelt key in a check', `${start}checks:\n  - run: a\n    retires: 1`, /^s.yaml:5: .*Did you mean "retries"/],
    ['another word for a key', `${start}subtasks: []`, /Did you mean "tasks"/],
    [
      'a key like no other',
      `${start}policy:\n  colour: red`,
      /^s.yaml:4: policy.colour: .*The keys here are maxFixAttempts/,
    ],
    ['a cycle', `${start}tasks:\n  - { name: a, instructions: b, dependsOn: [a] }`, /^s.yaml:4: tasks\[0\]: .*cycle/],
    ['a quote left open', `name: "a\nspec: b\nchecks:\n  - c\n`, /^s.yaml:1: the " on this line is not closed/],
    ['a bracket left open', `${start}tags: [a, b\nchecks:\n  - c\n`, /^s.yaml:3: the \[ on this line is not closed/],
    ['JSON that lacks a comma', '{\n "name": "a"\n "spec": "b"\n}', /^s.yaml:3: a comma.* is missing/],
    ['a tab, after a block with a no-break space', 'name: a\nspec: |\n  \u00a0b\ntags:\n\t- c', /^s.yaml:5: .*tab/],
    ['a number out of range', `${start}policy:\n  budgetUsd: 0`, /^s.yaml:4: policy.budgetUsd: must be above 0\.$/],
    ['an unknown choice', `${start}priority: now`, /^s.yaml:3: priority: expected "low", "normal", or "high"\.$/],
    ['an ambiguity and a wrong key', 'name: Fix #12\nspec: b\ncolour: red', /^s.yaml:1: "#".*\ns.yaml:3: colour/],
    [
      'a wrong type and two faults in the tree',
      `${start}tags: a\ntasks:\n  - { name: a, instructions: b, dependsOn: [c] }\n  - { name: a, instructions: b }`,
      /^s.yaml:3: tags: .*\ns.yaml:5: .*depends on "c".*\ns.yaml:6: .*two subtasks/,
    ],
    ['a list of stories', `- ${start.replace('\n', '\n  ')}`, /^s.yaml:1: expected "key: value" lines/],
    ['an alias bomb', `${start}x0: &x0 a\n${bomb}`, /aliases/],
    ['a long text many times over', `${start}key: &a ${'a'.repeat(100_000)}\ntags: [*a, *a, *a]`, /aliases/],
    ['an alias inside itself', `${start}tasks: &a [{ name: a, instructions: b, tasks: *a }]`, /aliases/],
    ['nesting without end', `${start}tasks: ${'['.repeat(100_000)}`, /nested too deeply/],
    ['one byte too many', start.padEnd(limits.storyBytes + 1), /at most 256 KiB/],
  ])('%s', ([, content, message]) => {
    expect(() => read(content)).toThrow(
      expect.objectContaining({ name: 'Refusal', message: expect.stringMatching(message) }),
    );
  });

  test('a misspelt key of an agent', () => {
    expect(() => read('agents:\n  mine:\n    comand: x', Config)).toThrow(
      /a kind or a command.\ns.yaml:3: agents.mine.comand: unknown key/,
    );
  });

  test('but a file of just the limit is read', () => {
    expect(read(start.padEnd(limits.storyBytes))).toEqual({ name: 'a', spec: 'b' });
  });
});
