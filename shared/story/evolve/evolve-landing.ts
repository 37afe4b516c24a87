import type { LandingEvent } from '../landing/events.ts';
import { rootAttempt } from '../lookup.ts';
import type { Attempt, Story } from '../state.ts';
import { addAttempt, cancelUnfinished } from './task-tree.ts';

export function evolveLanding(story: Story, event: LandingEvent): void {
  switch (event.type) {
    case 'landing_requested':
      story.landing = { person: event.person, waivers: event.waivers, updates: 0 };
      break;
    case 'landing_queued':
      story.queuePlace = { queue: event.queue, ticket: event.ticket, hasTurn: false };
      break;
    case 'landing_turn_given':
      if (story.queuePlace) story.queuePlace.hasTurn = true;
      break;
    case 'landing_dequeued':
      story.queuePlace = undefined;
      break;
    case 'target_seen':
      story.targetSeen = event.seen;
      break;
    case 'landed': {
      const { type: _type, ...landed } = event;
      story.landed = landed;
      break;
    }
    case 'landing_changed':
      story.landed = event.landed;
      break;
    default:
      event satisfies never;
  }
}

export function addUpdate(story: Story, updated: Attempt): void {
  cancelUnfinished(story, [updated.delivery, updated.landing]);
  Object.assign(addAttempt(story, updated.position, 'QUEUED', updated), {
    update: { terms: story.terms },
    summary: updated.summary,
  });
  story.isUpdated = updated.decision?.approved;
  if (story.landing) story.landing.updates += 1;
}

/** Ends the request to land: the story is closed, or its work is no longer what was accepted. */
export function dropLanding(story: Story): void {
  story.landing = undefined;
  cancelUnfinished(story, [rootAttempt(story).landing]);
}
