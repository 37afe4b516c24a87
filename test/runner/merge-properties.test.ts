import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { compareWithTarget } from '../../shared/system/compare-with-target.ts';
import { mergeTrees } from '../../shared/system/merge-trees.ts';
import { mergeWithTarget } from '../../shared/system/merge-with-target.ts';
import { git, gitEnvironment } from '../scenarios/repository.ts';

type Files = Record<string, string[]>;

const textOf = (name: string) => Array.from({ length: 12 }, (_, line) => `${name}, line ${line}`);
const baseFiles: Files = Object.fromEntries(['src/a', 'src/b', 'c'].map((path) => [path, textOf(path)]));

/** What a commit may do to one of its files. `name` is unique, so no two commits make the same change. */
const edits: Record<string, (files: Files, path: string, name: string, line: number) => Files> = {
  edit: (files, path, name, line) => ({ ...files, [path]: files[path].with(line, name) }),
  add: (files, _, name) => ({ ...files, [`src/${name}`]: textOf(name) }),
  rename: ({ ...files }, path, name) => {
    files[name] = files[path];
    delete files[path];
    return files;
  },
  moveFolder: (files, _, name) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [path.replace(/^src/, `${name}-folder`), text])),
  replace: (files, _, name) => ({ ...files, 'src/a': textOf(name) }),
};

const step = fc.record({ edit: fc.constantFrom('edit', ...Object.keys(edits)), file: fc.nat(2), line: fc.nat(11) });
const steps = fc.array(step, { minLength: 1, maxLength: 3 });

function newRepository() {
  const folder = mkdtempSync(join(tmpdir(), 'tribunal-merge-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  git(folder, 'init', '--bare');
  const repo = { cwd: folder, env: { ...gitEnvironment, GIT_DIR: folder } };
  function commitOn(parent: string | undefined, files: Files, subject: string, merged?: string): string {
    const data = (text: string) => `data ${text.length}\n${text}\n`;
    const entries = Object.entries(files).map(
      ([path, text]) => `M 644 inline ${path}\n${data(`${text.join('\n')}\n`)}`,
    );
    const header = `commit refs/heads/scratch\nmark :1\ncommitter Test <test@example.com> 1 +0000\n${data(subject)}`;
    const parents = `${parent ? `from ${parent}\n` : ''}${merged ? `merge ${merged}\n` : ''}`;
    const input = `${header}${parents}deleteall\n${entries.join('')}\nget-mark :1\n`;
    return execFileSync('git', ['fast-import', '--quiet', '--force'], { ...repo, input, encoding: 'utf8' }).trim();
  }
  return { repo, commitOn };
}

test('work of which the target has no part merges as git merges it, whatever either side has moved', async () => {
  const { repo, commitOn } = newRepository();
  const base = commitOn(undefined, baseFiles, 'Base');
  function historyOf(side: string, taken): string[] {
    const commits: string[] = [];
    let files = baseFiles;
    for (const [index, { edit, file, line }] of taken.entries()) {
      files = edits[edit](files, Object.keys(files)[file], `${side}${index}`, line);
      commits.push(commitOn(commits.at(-1) ?? base, files, side));
    }
    return commits;
  }

  const property = fc.asyncProperty(steps, steps, async (ofStory, ofTarget) => {
    const deliveries = historyOf('story', ofStory).map((commit) => ({ base, commit }));
    const work = { ...deliveries.at(-1), deliveries };
    const tip = historyOf('target', ofTarget).at(-1);
    const [merged, plain] = [await mergeWithTarget(repo, work, tip), await mergeTrees(repo, base, work.commit, tip)];
    expect(merged.conflicts).toEqual(plain.conflicts);
    // Conflict markers name the commits that were merged, which differ.
    if (plain.conflicts.length === 0) expect(merged.tree).toBe(plain.tree);
    expect((await compareWithTarget(repo, work, tip)).merged).toBeUndefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

const round = fc.record({ file: fc.nat(1), line: fc.constantFrom(0, 3), isUndo: fc.boolean() });
const move = fc.record({
  kind: fc.constantFrom('edit', 'rename', 'merge', 'squash', 'revert'),
  file: fc.nat(1),
  version: fc.nat(2),
});

test("a clean update has the story's last lines and the target's own, whichever deliveries the target took or reverted", async () => {
  const { repo, commitOn } = newRepository();
  const original = ['a', 'b'].map(textOf);
  const filesOf = (names: string[], texts: string[][]) =>
    Object.fromEntries(names.map((name, file) => [name, texts[file]]));
  /** The story writes in the first half of each file, and the target in the second. */
  const combine = (story: string[][], target: string[][]) =>
    story.map((text, file) => [...text.slice(0, 6), ...target[file].slice(6)]);
  const base = commitOn(undefined, filesOf(['a', 'b'], original), 'Base');

  const property = fc.asyncProperty(
    fc.array(round, { minLength: 1, maxLength: 3 }),
    fc.array(move, { minLength: 1, maxLength: 4 }),
    async (rounds, moves) => {
      const versions: { base: string; commit: string; texts: string[][] }[] = [];
      for (const [index, { file, line, isUndo }] of rounds.entries()) {
        const { commit = base, texts: before = original } = versions.at(-1) ?? {};
        const texts = before.with(
          file,
          before[file].with(line, isUndo && index > 0 ? original[file][line] : `story ${index}`),
        );
        versions.push({ base, texts, commit: commitOn(commit, filesOf(['a', 'b'], texts), `Story ${index}`) });
      }
      let [tip, names, texts, taken] = [base, ['a', 'b'], original, 0];
      for (const [index, { kind, file, version }] of moves.entries()) {
        if (kind === 'edit') texts = texts.with(file, texts[file].with(10, `target ${index}`));
        if (kind === 'rename') names = names.with(file, `renamed ${index}`);
        if (kind === 'revert') texts = combine(original, texts);
        if (kind === 'merge' || kind === 'squash') {
          taken = Math.max(taken, version % versions.length);
          texts = combine(versions[taken].texts, texts);
        }
        tip = commitOn(
          tip,
          filesOf(names, texts),
          `Target ${index}`,
          kind === 'merge' ? versions[taken].commit : undefined,
        );
      }

      const last = versions.at(-1);
      const { tree, conflicts } = await mergeWithTarget(repo, { ...last, deliveries: versions }, tip);
      const expected = commitOn(base, filesOf(names, combine(last.texts, texts)), 'Expected');
      if (conflicts.length === 0) expect(git(repo.cwd, 'diff', expected, tree)).toBe('');
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
