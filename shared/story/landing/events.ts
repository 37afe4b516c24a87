import type { Landed } from '../../schemas/api/views.ts';
import type { TargetSeen } from '../../schemas/runner/target.ts';

// These are stored, as all events are.

export type LandingEvent =
  /** `waivers` are those that the person accepts. With no person, `policy.land` asked. */
  | { type: 'landing_requested'; person?: string; waivers: string[] }
  | { type: 'landing_queued'; queue: string; ticket: string }
  | { type: 'landing_turn_given'; ticket: string }
  | { type: 'landing_dequeued'; queue: string }
  | { type: 'target_seen'; seen: TargetSeen }
  | { type: 'landing_changed'; landed: Landed }
  | ({ type: 'landed'; commit: string } & Landed);

/** `taskId` is the attempt to update or to land. */
export type LandingTaskEvent =
  { type: 'update_spawned'; taskId: string; person?: string } | { type: 'landing_spawned'; taskId: string };
