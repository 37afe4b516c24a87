import { posix } from 'node:path';
import { limits } from '../../../shared/schemas/limits.ts';
import type { GateSpec } from '../../../shared/schemas/runner/run-spec.ts';
import type { Gate, GateFault } from '../../../shared/schemas/runner/work.ts';
import { changesIn, type DiffRange } from '../../git/changes.ts';
import { conflictsOf, pathsWithConflictMarkers } from '../../git/merge.ts';
import { listPaths } from '../../git/paths.ts';
import type { TrustedRepo } from '../../git/trusted-repo.ts';
import { downloadSettings } from '../../workspace/stale-downloads.ts';
import type { Candidate, Inspection } from '../candidate.ts';
import { type AddedText, addedInHistory, addedText, countLines } from './added-text.ts';
import { gitCryptHeader, gitFilterFaults, plainHistoryFaults } from './clean-filters.ts';
import { copiedFaults } from './copied-content.ts';
import { lfsFaults, mayBePointer } from './lfs-pointers.ts';
import { lineEndFaults } from './line-ends.ts';
import { collisionFaults } from './path-collisions.ts';
import { inspectProtected } from './protected-paths.ts';
import { secretScan } from './secret-scan.ts';

const conflictMarker = /^(?:<{7}|>{7}) [^\s<>]/m;

/** The sandbox's proxy is on the loopback, at a port that the system picks. */
const sandboxProxySetting = /^[^#;\n]*proxy.*\b127\.0\.0\.1:[3-6]\d{4}\b/im;

/** Finds the faults that can be seen without running the commit's code. */
export async function inspect(
  repo: TrustedRepo,
  candidate: Candidate,
  gateSpec: GateSpec,
  known: string[],
  copied: Map<string, Buffer>,
  mountedFolders: string[],
): Promise<Inspection & Pick<Gate, 'secretsByPeople'>> {
  const { commit, base, parent, adopted, leftOut } = candidate;
  const span: DiffRange = [parent, commit];
  const [changes, conflicts] = await Promise.all([
    changesIn(repo, span),
    base === repo.base ? [] : conflictsOf(repo, base),
  ]);
  const sinceBase = parent === base ? changes : await changesIn(repo, [base, commit]);
  if (sinceBase.length === 0) {
    return { faults: [...leftOut, { kind: 'no_change', message: 'Nothing was changed.' }], exemptions: [] };
  }

  const scan = secretScan(known, gateSpec.allowSecrets);
  const { markers, pointers, plainFiles, localPaths, proxySettings } = await readAddedText(
    repo,
    candidate,
    scan.add,
    mountedFolders,
  );
  const suspects = changes.filter(({ path }) => pointers.has(path));
  const [secrets, protection, marked, collisions, lineEnds] = await Promise.all([
    scan.finish(repo, candidate),
    inspectProtected(repo, candidate, sinceBase, gateSpec),
    pathsWithConflictMarkers(repo, commit, conflicts),
    collisionFaults(repo, [base, commit], sinceBase),
    lineEndFaults(repo, candidate, sinceBase),
  ]);
  const unfiltered = await gitFilterFaults(repo, candidate);
  const exempted = Map.groupBy([...protection.exemptions, ...secrets.exemptions], ({ kind, glob }) => kind + glob);
  return {
    faults: [
      ...secrets.faults,
      ...(await copiedFaults(repo, candidate, sinceBase, copied)),
      ...[...markers.values(), ...marked].map(conflictFault),
      ...protection.faults,
      ...(await lfsFaults(repo, suspects, parent, adopted)),
      ...(unfiltered.length > 0 ? unfiltered : await plainHistoryFaults(repo, candidate, plainFiles)),
      ...collisions,
      ...lineEnds,
      ...[...localPaths].map(localPathFault),
      ...[...proxySettings].map(proxySettingFault),
      ...leftOut,
    ],
    ...(secrets.byPeople.length > 0 && { secretsByPeople: listPaths(secrets.byPeople) }),
    exemptions: [...exempted.values()].flatMap((ofGlob) =>
      [...new Map(ofGlob.map((each) => [each.path, each])).values()].slice(0, limits.exemptionsNamed + 1),
    ),
  };
}

/** Scans all text that the work would publish for secrets, and collects what the other inspections need from it. */
async function readAddedText(
  repo: TrustedRepo,
  candidate: Candidate,
  scan: (piece: AddedText) => void,
  mountedFolders: string[],
) {
  const { commit, base, parent, adopted, byPeople } = candidate;
  /** The place of the first conflict marker in each file. */
  const markers = new Map<string, string>();
  const pointers = new Set<string>();
  const localPaths = new Set<string>();
  const proxySettings = new Set<string>();
  const plainFiles = new Map<string, string>();

  function scanWithMarkers(piece: AddedText, plain = withoutZeros(piece)): void {
    scan(piece);
    const { path, line } = piece;
    const index = markers.has(path) ? -1 : plain.search(conflictMarker);
    if (index >= 0) markers.set(path, `${path}:${line + countLines(plain.slice(0, index))}`);
  }

  for await (const piece of addedText(repo, [parent, commit])) {
    const { path, text } = piece;
    const plain = withoutZeros(piece);
    scanWithMarkers(piece, plain);
    if (commit !== adopted && mayBePointer(text)) pointers.add(path);
    // JSON and regular expressions may escape each slash.
    const unescaped = plain.replaceAll('\\/', '/');
    if (mountedFolders.some((folder) => unescaped.includes(folder)) || climbsToMountedFolder(piece))
      localPaths.add(path);
    if (downloadSettings.test(path) && sandboxProxySetting.test(plain)) proxySettings.add(path);
  }
  // A secret that was allowed in an earlier delivery is still an exemption of this one, and people leave markers too.
  if (parent !== base) for await (const piece of addedText(repo, [base, commit])) scanWithMarkers(piece);
  // Existing work and people's commits land with their history.
  if (commit === adopted || byPeople) {
    for await (const piece of addedInHistory(repo, commit, [base, repo.base])) {
      scan(piece);
      const isPlain = piece.path && piece.line === 1 && !piece.context && !piece.text.startsWith(gitCryptHeader);
      if (isPlain && piece.commit && !byPeople) plainFiles.set(piece.path, piece.commit);
    }
  }
  return { markers, pointers, plainFiles, localPaths, proxySettings };
}

const withoutZeros = ({ text }: AddedText): string => text.replaceAll('\0', '');

/** Whether a link, which git stores as one line, leaves the repository for the workspace's own folder or its home. */
function climbsToMountedFolder({ path, line, text }: AddedText): boolean {
  if (line !== 1 || !/^\.\.\/.*\n?$/.test(text)) return false;
  return /^\.\.\/(workspace|home)(\/|$)/.test(posix.join(posix.dirname(path), text.trim()));
}

/** The gate's workspace is mounted where the builder's was, so no check could find this fault. */
const localPathFault = (path: string): GateFault => ({
  kind: 'unportable',
  message: `${path} names the workspace or its home by a path that no clone has. Use a relative path within the repository, or leave the file out if it is generated.`,
});

/** In the sandbox, npm's registry is reached without the proxy, so no check could find this fault either. */
const proxySettingFault = (path: string): GateFault => ({
  kind: 'unportable',
  message: `${path} names the sandbox's proxy, which no clone has. Remove that setting.`,
});

const conflictFault = (place: string): GateFault => ({
  kind: 'conflict',
  message: `${place} holds a conflict marker. Resolve the conflict.`,
});
