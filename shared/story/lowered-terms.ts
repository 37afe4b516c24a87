import type { Waiver } from '../schemas/api/views.ts';
import { isNegatedGlob } from '../schemas/config/config.ts';
import { configFileName } from '../schemas/config/file-name.ts';
import { limits } from '../schemas/limits.ts';
import type { Exemption, Gate } from '../schemas/runner/work.ts';
import { joinChecks } from '../schemas/story/policy.ts';
import { clip } from '../text/sanitize.ts';
import { isSpecACriterion } from './lasting-proofs.ts';
import { ownTermsIn } from './planned-subtasks.ts';
import { runsSetup } from './setup-script.ts';
import type { Story, Terms } from './state.ts';
import { retriesIn } from './terms.ts';

type WaiverOfTerms = Pick<Waiver, 'kind' | 'person' | 'message'>;
type ListInTerms = (terms: Terms) => string[];

const checkCommandsIn: ListInTerms = ({ checks }) => checks.map(({ run }) => run);
const subtaskChecksIn = ({ tasks }: Terms) => ownTermsIn(tasks).flatMap(({ checks = [] }) => checks);
const subtaskCommandsIn: ListInTerms = (terms) => subtaskChecksIn(terms).map(({ run }) => run);
const subtaskCriteriaIn: ListInTerms = ({ tasks }) =>
  ownTermsIn(tasks).flatMap(({ acceptanceCriteria }) => [...new Set(acceptanceCriteria)]);
const subtaskEvaluatorsIn: ListInTerms = ({ tasks }) =>
  ownTermsIn(tasks).flatMap(({ evaluators }) => [...new Set(evaluators)]);
const protectedGlobsIn: ListInTerms = ({ protect }) => protect.filter((glob) => !isNegatedGlob(glob));
const globsByExemptionKind: Record<Exemption['kind'], ListInTerms> = {
  protection: ({ protect }) => protect,
  secret: ({ allowSecrets }) => allowSecrets,
};

/** Waivers for what people removed from the terms or exempted, and for the repository's exemptions that were used. */
export function loweredTerms(
  story: Story,
  terms: Terms,
  exemptions: Exemption[],
  { leftByServices, needAdditions }: Gate['ranWith'] = {},
): WaiverOfTerms[] {
  const revisions = story.revisions.slice(0, terms.revision);
  /** The revision that last put an item on a list. */
  const adding = (listOf: ListInTerms, item: string) =>
    revisions.findLast(
      (each, index) => listOf(each).includes(item) && !termsInclude(revisions[index - 1], listOf, item),
    );
  /** Each item that a list has fewer times than it once had, with the person who last took it off. */
  const reducedIn = (listOf: ListInTerms) => {
    const counts = revisions.map((each) => Map.groupBy(listOf(each), (item) => item));
    const timesIn = (index: number, item: string) => counts.at(index)?.get(item)?.length ?? 0;
    return [...new Set(revisions.flatMap(listOf))].flatMap((item) => {
      const last = revisions.findLastIndex((_, index) => timesIn(index, item) > timesIn(-1, item));
      return last < 0 ? [] : { item, person: revisions[last + 1]?.person ?? null };
    });
  };
  /** Each item that was once on a list and is no longer, with the person who took it off. */
  const removedFrom = (listOf: ListInTerms) => reducedIn((each) => [...new Set(listOf(each))]);
  const lowering = (kind: Waiver['kind'], person: string | null, what: string): WaiverOfTerms => ({
    kind,
    person,
    message: `${person ?? `The repository's ${configFileName}`} ${what}`,
  });

  const stillRun = [...story.repositoryTerms.checks.map(({ run }) => run), ...terms.skipChecks];
  // At submission, a "!" glob after one of the story's own protections may only narrow that protection.
  const lifts = terms.protect.filter(
    (glob, index) =>
      isNegatedGlob(glob) &&
      (terms.protect.slice(0, index).every(isNegatedGlob) ||
        adding(globsByExemptionKind.protection, glob)?.revision !== 1),
  );
  // The last glob that matches wins, so a "!" glob also lifts a protection that an edit moves it past.
  const movedLifts: ListInTerms = ({ protect, revision }) =>
    protect
      .filter(isNegatedGlob)
      .filter((lift) =>
        revisions
          .slice(0, revision - 1)
          .some((old) => protectionsAfter(old.protect, lift).some((glob) => comesLater(protect, lift, glob))),
      );
  const exceptions = (kind: Exemption['kind'], declared: string[], verb: string) => {
    const used = exemptions.filter((exemption) => exemption.kind === kind);
    return [...new Set([...declared, ...used.map(({ glob }) => glob)])].map((glob) => {
      const paths = [...new Set(used.filter((exemption) => exemption.glob === glob).map(({ path }) => path))];
      const named =
        paths.slice(0, limits.exemptionsNamed).join(', ') + (paths.length > limits.exemptionsNamed ? ' and more' : '');
      const what = `${verb} ${glob.replace(/^!/, '')}${named && `, which let ${named} through`}.`;
      const revision = termsInclude(terms, globsByExemptionKind[kind], glob)
        ? (kind === 'protection' && adding(movedLifts, glob)) || adding(globsByExemptionKind[kind], glob)
        : undefined;
      return lowering(kind, revision?.person ?? null, what);
    });
  };

  // Adding commands to the committed setup is a waiver only if the repository's checks have come to need them.
  const { setup } = story.repositoryTerms;
  const droppedSetup: ListInTerms = (each) => (setup && !runsSetup(each.setup, setup) ? [setup] : []);

  // A service of the story's own is a waiver only if the committed checks need it, or could rely on its files.
  const { services: committed } = story.repositoryTerms;
  const addedServices: ListInTerms = ({ services = [] }) =>
    services.map(({ run }) => run).filter((run) => committed?.every((service) => service.run !== run));
  const additions: ListInTerms = (each) => {
    const added = [...(each.setup && each.setup !== setup ? [each.setup] : []), ...addedServices(each)];
    // The gate compares with a later config, under which what the story began with may be the addition.
    const all = [each.setup ?? [], (each.services ?? []).map(({ run }) => run)].flat();
    return added.length > 0 ? added.filter((run) => !leftByServices || run === each.setup) : all;
  };
  // Tests often skip themselves when their service is missing, and `ready` may migrate or seed it.
  const droppedServices: ListInTerms = ({ services = [] }) =>
    (committed ?? [])
      .filter(({ run, ready }) => !services.some((service) => service.run === run && service.ready === ready))
      .map(({ run }) => run);

  // A check of the repository keeps its own retries, whatever the story says.
  const retriesByRevision = new Map(
    revisions.map((each) => {
      const ofSubtasks = Map.groupBy(subtaskChecksIn(each), ({ run }) => run);
      return [each.revision, (run: string) => retriesIn(each.checks, run) ?? retriesIn(ofSubtasks.get(run) ?? [], run)];
    }),
  );
  const retriedMore: ListInTerms = (each) =>
    [...checkCommandsIn(each), ...subtaskCommandsIn(each)].filter((run) => {
      const retries = retriesByRevision.get(each.revision)?.(run) ?? 0;
      return !stillRun.includes(run) && retriesByRevision.values().some((of) => retries > (of(run) ?? retries));
    });
  /** What an edit took from a subtask is not lowered if the story has it, since that covers the whole work. */
  const isLackedBy =
    (ofStory: ListInTerms) =>
    ({ item }: { item: string }) =>
      !revisions.some((each) => ofStory(each).includes(item));
  const specAsCriterion: ListInTerms = (each) => (isSpecACriterion(story, each) ? [each.spec] : []);
  const waiversOfChecks = (listOf: ListInTerms, what: string) =>
    [...new Set(listOf(terms))].map((run) => lowering('check', adding(listOf, run)?.person ?? null, `${what}: ${run}`));

  return [
    ...(leftByServices
      ? waiversOfChecks(
          addedServices,
          `added a service, and the repository's checks ran with files that services made (${leftByServices})`,
        )
      : []),
    ...(needAdditions
      ? waiversOfChecks(
          additions,
          `added to the setup or services, without which the repository's checks now fail (${needAdditions.join(', ')})`,
        )
      : []),
    ...waiversOfChecks(droppedSetup, 'replaced or removed the setup'),
    ...waiversOfChecks(droppedServices, 'replaced or removed the service'),
    ...waiversOfChecks(({ skipChecks }) => skipChecks, 'skipped the check'),
    ...waiversOfChecks(retriedMore, 'gave more retries to the check'),
    ...reducedIn(({ checks }) => joinChecks([story.repositoryTerms.checks, checks]).map(({ run }) => run))
      .filter(({ item }) => !terms.skipChecks.includes(item))
      .map(({ item, person }) => lowering('check', person, `removed the check: ${item}`)),
    ...removedFrom(({ acceptanceCriteria }) => acceptanceCriteria).map(({ item, person }) =>
      lowering('criterion', person, `removed or reworded the criterion: ${item}`),
    ),
    ...removedFrom(subtaskCommandsIn)
      .filter(isLackedBy(checkCommandsIn))
      .filter(({ item }) => !stillRun.includes(item))
      .map(({ item, person }) => lowering('check', person, `removed a subtask's check: ${item}`)),
    // Any subtask's check runs on the whole work, but its criteria and evaluators judge that subtask alone.
    ...reducedIn(subtaskCriteriaIn)
      .filter(isLackedBy(({ acceptanceCriteria }) => acceptanceCriteria))
      .map(({ item, person }) => lowering('criterion', person, `removed or reworded a subtask's criterion: ${item}`)),
    ...reducedIn(subtaskEvaluatorsIn)
      .filter(isLackedBy(() => story.policy.evaluators))
      .map(({ item, person }) => lowering('evaluator', person, `removed a subtask's evaluator: ${item}`)),
    ...(story.repositoryTerms.replacedInstructions ?? [])
      .filter(
        (role) => role === 'arbiter' || [...story.policy.evaluators, ...subtaskEvaluatorsIn(terms)].includes(role),
      )
      .map((role) =>
        lowering('evaluator', story.submitter, `used a config that replaces the committed instructions for: ${role}`),
      ),
    // Adding text to the spec is not a waiver.
    ...removedFrom(specAsCriterion)
      .filter(({ item }) => !terms.spec.includes(item))
      .map(({ item, person }) =>
        lowering('criterion', person, `reworded the spec, which was the criterion: ${clip(item, 300)}`),
      ),
    ...removedFrom(protectedGlobsIn)
      .filter(({ item }) => !story.repositoryTerms.protect.includes(item))
      .map(({ item, person }) => lowering('protection', person, `removed the protection of ${item}.`)),
    ...exceptions('protection', [...lifts, ...movedLifts(terms)], 'lifted the protection of'),
    ...exceptions(
      'secret',
      terms.allowSecrets.filter((glob) => !isNegatedGlob(glob)),
      'allowed text that looks like a secret in',
    ),
  ];
}

const comesLater = (globs: string[], one: string, other: string) =>
  globs.includes(other) && globs.lastIndexOf(one) > globs.lastIndexOf(other);

const protectionsAfter = (globs: string[], lift: string) =>
  globs.filter((glob) => !isNegatedGlob(glob) && comesLater(globs, glob, lift));

const termsInclude = (terms: Terms | undefined, listOf: ListInTerms, item: string) =>
  terms !== undefined && listOf(terms).includes(item);
