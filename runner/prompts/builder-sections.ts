import { configFileName } from '../../shared/schemas/config/file-name.ts';
import type { Job } from '../../shared/schemas/runner/job.ts';
import fix from './fix.md';
import { paragraphs, type Section, type Sections, section, untrusted, untrustedList } from './layout.ts';
import rewrites from './rewrites.md';
import sandbox from './sandbox.md';
import { commandList, describeLastingProof, describeRound, findingList, quoteIfAgentWritten } from './task-sections.ts';

/** Describes what a builder starts from, and what its work must pass. */
export function builderSections(job: Job, isSandboxed?: boolean): Sections {
  const { base, commit, setup, checks, protect, subtasks, conflicts, spawning, copied = [] } = job;
  return [
    section(
      'Your working folder',
      commit !== base && `It already holds work on this task, which \`git diff ${base}\` shows. Go on from there.`,
      setup
        ? `This setup command has run in it with \`CI=true\` set, and runs that way again on the fresh checkout before the checks:\n\n${commandList([setup])}`
        : 'No setup command is set, so nothing is installed here, or on the fresh checkout before the checks.',
      copied.length > 0 &&
        `These ignored files were copied from the user's clone, and the checks get them too. Your changes to them are not kept. Their values are secrets, so put none in another file:\n\n${commandList(copied)}`,
      isSandboxed && sandbox,
    ),
    servicesSection(job),
    section(
      'The gate',
      checks.length > 0
        ? `Each of these must exit 0, with \`CI=true\` set:\n\n${quoteIfAgentWritten(job, commandList(checks))}`
        : "No checks are set, so find and run the repository's own tests.",
      [setup, ...checks].some((command) => command?.trim().includes('\n')) &&
        'A check or setup command of several lines fails at the first line that fails.',
      checks.length > 0 && rewrites,
      `CI workflow files and Tribunal's config, \`${configFileName}\`, are protected.`,
      protect.length > 0 &&
        `So are these paths. One that begins with "!" lifts a protection:\n\n${commandList(protect)}`,
      `Your change is the diff from commit ${base}.`,
      spawning.room <= 0 && `You cannot spawn subtasks, since ${spawning.limit}.`,
    ),
    proofsSection(job),
    subtasks.length > 0 &&
      section(
        'Your subtasks are done',
        'The work of each COMPLETED one is verified, and merged into your working folder. Nothing of a CANCELLED one is there, and it may be a subtask of one of yours. ' +
          'Each was judged alone, so make the parts work together and add what none of them covers. If the whole already meets the criteria, change nothing.',
        untrustedList(subtasks.map(({ name, state, summary }) => `${name} (${state})${summary ? `: ${summary}` : ''}`)),
      ),
    job.subtaskCriteria &&
      section('Criteria that subtasks have met, and that must stay met', untrustedList(job.subtaskCriteria)),
    conflicts.length > 0 &&
      section(
        'Conflicts',
        'Merging left conflicts in these files. Resolve each so that the intent of both sides is kept.',
        untrustedList(conflicts),
      ),
    ...fixSections(job),
  ];
}

function proofsSection({ proofs = [] }: Job): Section | undefined {
  if (proofs.length === 0) return undefined;
  return section(
    'Proofs that the gate runs',
    'Reviewers wrote these scripts. After the checks, the gate runs each with `/bin/sh` at the root of the repository, and rejects your work unless it exits 0. ' +
      'Run them yourself. Each shows one case, so make the code right for all such cases. If a proof asks for what the spec does not, call `ask_user`: a person can drop it.',
    ...proofs.map(describeLastingProof),
  );
}

function servicesSection({ services = [], serviceFault, setupFault }: Job): Section | undefined {
  if (services.length === 0) return undefined;
  const state =
    serviceFault || setupFault
      ? 'are not running, since setup or one of them failed'
      : 'are running for you, so do not start them again';
  return section(
    'Services',
    `These programs ${state}. They start afresh from your work before the checks, without the data that you gave them:`,
    ...services.map(({ run, ready }) =>
      paragraphs(commandList([run]), 'It is ready when this exits 0:', commandList([ready])),
    ),
    'Git ignores the files and folders that they have made here. To deliver a file of yours in such a folder, use `git add -f`.',
    serviceFault && 'They start on the base, so find the cause of this failure in the work so far, and fix it:',
    serviceFault && untrusted(serviceFault),
  );
}

function fixSections({ rejection, findings, earlierRounds }: Job): Sections {
  if (rejection === undefined) return [];
  const isByPerson = earlierRounds.at(-1)?.by === 'person';
  return [
    section('This is a fix attempt', fix),
    section(
      isByPerson ? 'Why a person rejected it' : 'Why it was rejected',
      isByPerson ? rejection : untrusted(rejection),
    ),
    section('The findings to fix', findingList(findings)),
    section('Earlier rejections, which must stay fixed', ...earlierRounds.slice(0, -1).map(describeRound)),
  ];
}
