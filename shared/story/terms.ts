import { Refusal } from '../schemas/refusal.ts';
import type { GateSpec } from '../schemas/runner/run-spec.ts';
import { isAnyDepthGlob } from '../schemas/story/any-depth-glob.ts';
import { type Check, joinChecks } from '../schemas/story/policy.ts';
import type { Service } from '../schemas/story/story-file.ts';
import { withoutAdditions } from './additions.ts';
import { proofsOf, storyCriteriaIn } from './lasting-proofs.ts';
import { descendantsOf, isRoot, isVerified, lineageOf } from './lookup.ts';
import { ownTermsIn } from './planned-subtasks.ts';
import type { Attempt, Story, Task, Terms } from './state.ts';

/** A READY attempt keeps the terms that it finished under. Before that, it follows the story's edits. */
export const termsOf = (story: Story, attempt: Attempt): Terms => attempt.terms ?? story.terms;

/** The position's own criteria, or else the story's, or else the spec. */
export function criteriaOf(story: Story, attempt: Attempt): string[] {
  if (hasOwnCriteria(attempt)) return attempt.position.own.acceptanceCriteria ?? [];
  return storyCriteriaIn(story, termsOf(story, attempt));
}

export const hasOwnCriteria = ({ position }: Attempt): boolean => Boolean(position.own.acceptanceCriteria?.length);

/** The repository's checks and the story's, less those that are skipped. */
export const storyChecksOf = (story: Story, terms: Terms): Check[] =>
  checksToRun(story, [story.repositoryTerms.checks, terms.checks], terms);

/** A position's own checks, else the story's; and those of its verified subtasks, which the merge may have broken. */
export function checksOf(story: Story, attempt: Attempt, terms = termsOf(story, attempt)): Check[] {
  const ofStory = storyChecksOf(story, terms);
  const positions = [attempt.position, ...descendantsOf(attempt).filter(isVerified)];
  return checksToRun(
    story,
    positions.map(({ own }) => own.checks ?? ofStory),
    terms,
  );
}

/**
 * A command that several lists have gets the longest timeout and the most retries that it was given. A check
 * of the repository or the story keeps its own retries, since more would let it pass where it would otherwise fail.
 */
function checksToRun({ repositoryTerms }: Story, lists: Check[][], terms: Terms): Check[] {
  const all = lists.flat();
  const joined = joinChecks(lists).filter(({ run }) => !terms.skipChecks.includes(run));
  return joined.map(({ run }, index) => {
    const entriesIn = (checks: Check[]) => checks.filter((check) => check.run === run);
    const repeat = entriesIn(joined.slice(0, index)).length;
    const own = entriesIn(repositoryTerms.checks)[repeat] ?? entriesIn(terms.checks)[repeat];
    return {
      run,
      retries: own?.retries ?? retriesIn(all, run) ?? 0,
      timeoutMinutes: Math.max(...entriesIn(all).map(({ timeoutMinutes }) => timeoutMinutes)),
    };
  });
}

/** The most retries that a list gives a command, if it has that command. */
export function retriesIn(checks: Check[], command: string): number | undefined {
  const given = checks.filter(({ run }) => run === command).map(({ retries }) => retries);
  return given.length > 0 ? Math.max(...given) : undefined;
}

export function gateOf(story: Story, attempt: Attempt, terms = termsOf(story, attempt)): GateSpec {
  const { protect, allowSecrets, configFolder, setup, services } = story.repositoryTerms;
  // The repository's terms have `services` only if its config has checks.
  const plain = isRoot(attempt) && services && withoutAdditions(terms, story.repositoryTerms);
  const proofs = proofsOf(story, attempt, terms);
  const olderBase = story.from ? 'fork' : story.after.length > 0 && 'earlier_story';
  return {
    setup: terms.setup,
    services: terms.services,
    checks: checksOf(story, attempt, terms),
    ...(proofs.length > 0 && { proofs }),
    protect: [...protect, ...ownProtections(story, terms)],
    repositoryProtect: protect,
    allowSecrets: [...allowSecrets, ...terms.allowSecrets],
    ...(isRoot(attempt) && { skipChecks: terms.skipChecks, ...(configFolder && { configFolder }) }),
    ...(isRoot(attempt) && (setup || services?.length) && { ofRepository: { setup, services } }),
    ...(olderBase && !lineageOf(attempt).some(({ update }) => update) && { olderBase }),
    ...(plain && { withoutAdditions: plain }),
  };
}

/** A story of format 1, which has no allowances, was submitted when every glob counted from the root. Those globs still do. */
const ownProtections = ({ allowances, file }: Story, { protect }: Terms): string[] =>
  protect.map((glob) => (!allowances && isAnyDepthGlob(glob) && file.protect?.includes(glob) ? `/${glob}` : glob));

/** An empty list is stored as no list, so that the two compare equal. */
export const servicesOrNone = (services?: Service[]): Service[] | undefined =>
  services?.length ? services : undefined;

export const isSameData = (one: unknown, other: unknown): boolean => JSON.stringify(one) === JSON.stringify(other);

/** Whether two revisions ask for the same work, whatever their gates require. */
export const asksForSameWork = (one: Terms, other: Terms): boolean =>
  one.spec === other.spec && isSameData(one.acceptanceCriteria, other.acceptanceCriteria);

/** Whether a task only merges the target into the work. A note, or an edit of the spec or criteria, gives it a builder. */
export const isUpdate = (story: Story, task: Task): boolean =>
  task.kind === 'builder' &&
  task.update !== undefined &&
  !task.unreadNote &&
  asksForSameWork(task.update.terms, story.terms) &&
  !task.runs.some(({ rung }) => rung);

export const hasSameGate = (story: Story, attempt: Attempt, one: Terms, other: Terms): boolean =>
  isSameData(gateOf(story, attempt, one), gateOf(story, attempt, other));

export const evaluatorsOf = (story: Story, attempt: Attempt): string[] =>
  attempt.position.own.evaluators ?? story.policy.evaluators;

/** Without this, a misspelt entry of `skipChecks` would be silently ignored. */
export function expectKnownChecks({ repositoryTerms, revisions, positions }: Story, terms: Terms): void {
  if (terms.skipChecks.length === 0) return;
  // A gate also runs the checks that the committed config has gained since the story began.
  const gates = positions.flatMap(({ attempts }) => attempts.flatMap(({ gate }) => gate ?? []));
  const planned = [...revisions, terms].flatMap(({ tasks }) => ownTermsIn(tasks));
  const lists = [...gates, repositoryTerms, ...revisions, terms, ...planned, ...positions.map(({ own }) => own)];
  const commands = new Set(lists.flatMap(({ checks = [] }) => checks.map(({ run }) => run)));
  const unknown = terms.skipChecks.find((run) => !commands.has(run));
  if (unknown === undefined) return;
  const known = [...commands].slice(0, 20).map((run) => `"${run}"`);
  const advice = known.length > 0 ? `Its checks are ${known.join(', ')}.` : 'It has none.';
  throw new Refusal('invalid', `skipChecks: "${unknown}" is not a check of this story. ${advice}`);
}
