import type { Exemption, GateFault } from '../../shared/schemas/runner/work.ts';
import type { DiffRange } from '../git/changes.ts';
import type { TreeEntry } from '../git/tree.ts';

/** A commit at the gate. */
export interface Candidate {
  commit: string;
  /** The commit that this task's work is compared with. */
  base: string;
  baseFiles: TreeEntry[];
  /** Where the changes to inspect start: the base or, after a delivery, a commit that holds people's changes too. */
  parent: string;
  /** Existing work that the story began with. People push their own large files, and an agent cannot. */
  adopted?: string;
  byPeople?: PeoplesChanges;
  /** One fault for each thing that the builder made and the commit cannot hold. */
  leftOut: GateFault[];
}

/** What people committed to the delivered branch. No gate holds it against the work. */
export interface PeoplesChanges {
  /** From a delivered commit to the tip that people made of it, oldest first. */
  spans: DiffRange[];
  /** A commit of the base's files, with people's version of each file that they changed. */
  onBase: string;
  /** The files that the deliveries themselves changed. People's version of one holds the builder's changes too. */
  delivered: Set<string>;
}

export interface Inspection {
  faults: GateFault[];
  exemptions: Exemption[];
}
