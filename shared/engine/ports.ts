import type { Channel, StoryNotification } from '../schemas/api/notification.ts';
import type { Landed, StoryView } from '../schemas/api/views.ts';
import type { Allowances } from '../schemas/config/allowances.ts';
import type { Config } from '../schemas/config/config.ts';
import type { Failure } from '../schemas/runner/result.ts';
import type { RunEnvironment, Source } from '../schemas/runner/run-spec.ts';
import type { TargetSeen, WorkOnTarget } from '../schemas/runner/target.ts';
import type { WorkingTree } from '../schemas/story/working-tree.ts';
import type { Conventions } from '../story/conventions.ts';
import type { JournalEntry, StorySubmitted } from '../story/events.ts';
import type { Story } from '../story/state.ts';
import type { Store } from './store.ts';

/** A host implements these for the engine. They store data and make calls, and hold no rules. */
export interface Ports {
  config: Config;
  store: Store;
  queue: Queue;
  launcher: Launcher;
  /** Only a host whose runners are slow to start has standbys. */
  standbys?: Standbys;
  blobs: Blobs;
  /** Whether runners keep repositories and results of setup in `blobs`, because they share no disk. */
  sharesCache?: boolean;
  secrets: Secrets;
  repositories: Repositories;
  notificationSenders?: NotificationSender[];
  /** Returns the config for a new story of this repository. By default it is all of `config`. */
  configFor?(repository: string): Promise<HostConfig>;
  /** Sees each new story just before it is stored, and may refuse it. */
  admit?(story: StorySubmitted): void;
  /** Sees each step's entry once it is stored. */
  onWritten?(story: Story, entry: JournalEntry): void;
  /** Whether anything launches this story's runs. By default every story's are launched. */
  isStoryRunning?(storyId: string): boolean;
  /** Whether this host launches no retro, so that a landing needs no model. */
  defersRetros?: boolean;
  /** When a `dispatch` leaves the rest to the next one, on a host that limits how long a call may take. */
  maxDispatchMs?: number;
  now(): number;
  /**
   * Whether one write may hold all waiting steps of a story and their follow-up events. It needs a store whose
   * transactions have no size limit. Otherwise a write holds one step, so it never both takes and frees slots.
   */
  advancesInPlace?: boolean;
  /** Returns the slots that follow-up events may take: none if another story waits, or another host runs this one. */
  freeSlots?(storyId: string): { slots: number; pauses: Map<string, number> } | undefined;
}

export interface HostConfig {
  config: Config;
  /** Whether its defaults and instructions win over those of the repository's committed config. */
  isPreferred: boolean;
  /** The subfolder of the repository in which it was looked for, with a final slash. */
  configFolder?: string;
  allowances: Allowances;
}

export interface Queue {
  /** Asks for a `dispatch` soon. It names the story, because the store's waiting list may not show it yet. */
  wakeDispatch(storyId: string): Promise<void>;
  /** Asks for `sendNotifications` soon, on a host where a slow channel would hold up other stories' `advance`. */
  wakeNotify?(storyId: string): Promise<void>;
}

interface LaunchedRun {
  id: string;
  /** The `name` of the launcher that started it. */
  host: string;
}

export interface Launcher {
  readonly name: string;
  /** Starts a runner, or returns why none started. If it throws, it is called again with the same arguments. */
  launch(runId: string, token: string): Promise<Failure | undefined>;
  /** Asks a runner to stop. The host calls `reap` once it has. */
  stop(run: LaunchedRun): Promise<void>;
  /** Returns whether any runner of the run is alive or, if all have ended, how. */
  status(run: LaunchedRun): Promise<RunnerStatus>;
  /** Returns the `status` of each run, for a host that cannot be asked once for each. */
  statuses?(runs: LaunchedRun[]): Promise<RunnerStatus[]>;
}

export interface RunnerExit extends Failure {
  /** Set if its host died with it, so that its end may be noticed much later. 0 if it was never seen alive. */
  lastAliveAt?: number;
}

export type RunnerStatus = 'alive' | 'unknown' | RunnerExit;

/** A standby is a runner that is started before its run exists. Once adopted, the launcher treats it as the run's. */
export interface Standbys {
  /** Starts one if there is room, at most one for a run. A standby that exits unused counts as never started. */
  launch(runId: string, token: string): Promise<void>;
  /** Returns whether a standby is alive for this run, and so takes the place of its launch. */
  adopt(runId: string): Promise<boolean>;
  recall(runId: string): Promise<void>;
  /** A standby only saves time, so its errors go here and fail nothing. */
  onError(error: unknown): undefined;
}

export interface Blobs {
  put(key: string, bytes: Uint8Array): Promise<void>;
  get(key: string): Promise<Uint8Array | undefined>;
  /** Lists the blobs directly under a prefix that ends in a slash, in key order. */
  list(prefix: string): Promise<{ key: string; bytes: number }[]>;
  /** Removes all under a prefix that ends in a slash, except one key. Returns the number of bytes removed. */
  remove(prefix: string, except?: string): Promise<number>;
  /** Returns a URL that takes one PUT of exactly that many bytes. */
  uploadUrl(key: string, bytes: number): Promise<string>;
  /** Returns the blob, or a redirect to it. */
  serve(key: string): Promise<Response | undefined>;
}

/** Returns a host's secrets by name, from its environment or its secret store. It is called only when needed. */
export type ReadVariables = () => NamedValues | Promise<NamedValues>;
type NamedValues = Record<string, string | undefined>;

export interface Secrets {
  /** Launch tokens are derived from it, so each is the same on every retry and none is stored. */
  launchKey(): Promise<string>;
  /** Only a run that `delivers` may be able to push, and only one that `signs` gets the signing key. Neither needs a model key. */
  provide(run: {
    source: Source;
    allowances?: Allowances;
    delivers: boolean;
    signs?: boolean;
    /** Whether the run asks for its git token later, and only if it reaches the git host. */
    omitsGitToken?: boolean;
  }): Promise<RunEnvironment>;
}

/** Sends notifications to one channel, such as a chat or a GitHub issue. */
export interface NotificationSender extends Channel {
  /** If it throws, it is called again a minute later, up to five times. */
  announce(story: StoryView, notifications: StoryNotification[]): Promise<void>;
}

export interface RevisionsToPin {
  repository: string;
  base?: string;
  from?: string;
}

export interface PinnedRevisions {
  source: Source;
  from?: string;
  /** The names of the repository's branches. */
  branches?: string[];
}

export interface CommittedConfig {
  config: Config;
  /** From the repository's root. */
  path: string;
  /** The paths that the config is read through, if it is a symbolic link. */
  linkedPaths: string[];
}

/**
 * `unknown` means that the repository may hold the work in another form, such as a squash. `rewritten` means that the
 * work's branch no longer holds its commit, and that it is not known to be merged.
 */
export type WorkLookupResult = 'present' | 'unknown' | 'rewritten' | 'missing';

/** A working tree as a commit. With no `bundle`, nothing was uncommitted, and the commit is HEAD. */
export interface Snapshot extends WorkingTree {
  commit: string;
  bundle?: Uint8Array;
}

/** The tips of a story's target, of its branch, and of the clone's copy of that branch under `origin/`. */
export interface Tips {
  tip: string;
  branchTip?: string;
  pushedTip?: string;
}

export interface Repositories {
  /** Reads the working tree of a repository on this machine. `isDelivered` says whether it may end up on a branch. */
  snapshot?(repository: string, isDelivered: boolean): Promise<Snapshot>;
  /** The tree of a commit, unless that would need a fetch. */
  treeOf?(repository: string, commit: string): Promise<string | undefined>;
  /** Returns the tip of each branch. People wait for it, so it gives up after a few seconds. */
  branches?(repository: string): Promise<Map<string, string>>;
  /** Compares work with the tips of its target and its branch. Returns undefined if that would need a fetch. */
  compare?(repository: string, work: WorkOnTarget, tips: Tips): Promise<TargetSeen | undefined>;
  /** Where the target has landed work now. Returns undefined if that would need a fetch, or the target is gone. */
  findLanding?(repository: string, target: string, work: WorkOnTarget, landed: Landed): Promise<Landed | undefined>;
  /** Looks for a commit's work in the repository's refs. `branch` is where it was pushed. */
  findWork?(source: Source, work: { commit: string; branch: string }): Promise<WorkLookupResult>;
  /** The identity that the user's own commits have in a repository. A deployment has no such user. */
  userOf?(repository: string): Promise<Conventions['user']>;
  /** Turns names into commits, or throws a refusal that says what is missing or not allowed. */
  pin(wanted: RevisionsToPin): Promise<PinnedRevisions>;
  /** Reads the config at a commit's root, or in a folder. Returns undefined only if there is none, and throws if it cannot tell. */
  configAt?(repository: string, commit: string, folder?: string): Promise<CommittedConfig | undefined>;
  /** Reads the config in the working folder of a repository on this machine. */
  uncommittedConfig?(repository: string): Promise<Config | undefined>;
}
