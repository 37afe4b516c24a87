import type { Job } from '../../shared/schemas/runner/job.ts';
import type { CheckResult } from '../../shared/schemas/runner/work.ts';
import { checkOnBaseText, newTestsText } from '../../shared/text/base-evidence.ts';
import { checkTranscript } from '../../shared/text/check-output.ts';
import { count, formatBytes } from '../../shared/text/format.ts';
import type { ChangedFile, Diff, Evidence } from './evidence.ts';
import laterRound from './later-round.md';
import { atMost, paragraphs, type Section, type Sections, section, untrusted, untrustedList } from './layout.ts';
import { describeLastingProof, describeRound, findingList } from './task-sections.ts';

const maxFileListBytes = 16 * 1024;
const maxInstructionBytes = 48 * 1024;

export const repositoryInstructionsSection = (instructions?: string) =>
  atMost(
    maxInstructionBytes,
    section("The repository's instructions for contributors, from before the change", instructions),
  );

/** Shows a change to evaluators and the arbiter. It leaves out everything that the builder says about the change. */
export function reviewSections(job: Job, { diff, sinceRejected, files, repositoryInstructions }: Evidence): Sections {
  const paths = (isListed: (file: ChangedFile) => boolean) =>
    untrustedList(files.filter(isListed).map(({ path }) => path));
  const cancelled = job.subtasks.filter(({ state }) => state === 'CANCELLED').map(({ name }) => name);
  const fileLists = [
    section(
      'Files changed',
      `${count(files.length, 'file')}, with handwritten source first, and fixtures and generated files last.`,
      files.some(({ binary }) => binary) &&
        'The diff leaves out binary files. One zero byte makes source code binary too, so open any that may be code.',
      untrustedList(files.map(describeFile)),
    ),
    section(
      'Tests and check scripts that changed',
      paths((file) => file.isTestOrCheck) || 'The search found no such file.',
      'The search goes by file names, and by the files that the commands above and their scripts name. It can miss ' +
        'one, and can include code under test. Ask of every changed file whether it alters what the checks do.',
    ),
    section(
      'Files that changed only in their line ends',
      paths((file) => file.lineEndsOnly),
    ),
    section('Files that were in conflict before the builder began', untrustedList(job.conflicts)),
  ];
  return [
    repositoryInstructionsSection(repositoryInstructions),
    ...gateSections(job),
    ...fileLists.map((list) => atMost(maxFileListBytes, list)),
    section('Subtasks that were cancelled, at any depth, and whose work is absent', untrustedList(cancelled)),
    job.subtaskCriteria &&
      atMost(
        maxFileListBytes,
        section(
          'Criteria that subtasks met on their own commits',
          'Joining them, or a later fix, may have undone one. Unless the spec, an answer or a note asks for that, it is a blocking finding.',
          untrustedList(job.subtaskCriteria),
        ),
      ),
    diffSection(`The diff, from ${job.base} to ${job.commit}`, diff, true),
    job.earlierRounds.length > 0 && section('Earlier rounds', laterRound, ...job.earlierRounds.map(describeRound)),
    sinceRejected && diffSection('The diff since the rejected commit', sinceRejected, false),
  ];
}

export function panelSections({ verdicts, findings }: Job): Sections {
  const describeVerdict = ({ evaluator, approved, reasoning }: Job['verdicts'][number]) =>
    `The ${evaluator} evaluator ${approved ? 'approves' : 'rejects'}:\n\n${untrusted(reasoning)}`;
  // The findings come first, so that each is read before the count of votes is known.
  return [
    section('The findings to rule on', findingList(findings) || 'None.'),
    section("The panel's reasoning", ...verdicts.map(describeVerdict)),
  ];
}

function gateSections({ gate, proofs = [] }: Job): Sections {
  const { check, output = '' } = gate?.newTests ?? {};
  const results = new Map(gate?.proofs?.map(({ number, outcome }) => [number, outcomeTexts[outcome]]));
  return [
    section(
      'The gate',
      ...(gate?.checks.length
        ? gate.checks.map(describeCheck)
        : ['No checks are set, so nothing has tested this code.']),
    ),
    section(
      'The new tests, run on the base',
      gate && newTestsText(gate),
      check && 'A test that fails there only because a name is missing may still assert nothing. This is the output:',
      check && untrusted(`$ ${check}\n${output}`),
    ),
    section(
      'Proofs from earlier reviews, which the gate ran',
      ...proofs.map(
        (proof) => `${describeLastingProof(proof)}\n\nIt ${results.get(proof.number) ?? outcomeTexts.not_run}.`,
      ),
    ),
  ];
}

const outcomeTexts = {
  passed: 'passed',
  flaky: 'is flaky: it failed, and passed on a retry',
  failed: 'failed',
  not_run: 'was not run, so it shows nothing',
};

function describeCheck(check: CheckResult): string {
  const outcome = `This check ${outcomeTexts[check.outcome]}. ${checkOnBaseText(check) ?? ''}`;
  return paragraphs(outcome, untrusted(checkTranscript(check)));
}

function describeFile({ path, status, added, removed, binary, kind, isShown }: ChangedFile): string {
  const notes = [
    status,
    binary ? 'binary' : `+${added} -${removed}`,
    (kind === 'generated' || kind === 'fixture') &&
      { generated: 'looks generated', fixture: 'looks like a fixture' }[kind],
    !isShown && 'cut from the diff below',
  ];
  return `${path} (${notes.filter(Boolean).join(', ')})`;
}

function diffSection(title: string, { text, cutBytes, file }: Diff, isUnderReview: boolean): Section {
  const cut =
    `The last ${formatBytes(cutBytes)} are not shown. They are under review all the same: ` +
    `\`read_diff\` shows the diff of any file or folder, and the whole diff is in ${file}.`;
  return { title, body: paragraphs(untrusted(text), cutBytes > 0 && cut), diff: { file, cutBytes, isUnderReview } };
}
