import * as z from 'zod';

/** What a note did to a task that was under way. */
export const NoteEffect = z.object({
  taskId: z.string(),
  kind: z
    .enum(['next_run', 'after_run', 'stopped', 'sent_back', 'after_delivery', 'too_late'])
    .describe(
      'It gets the note in its next run; runs again once this run ends; was stopped, and runs again; gets a fix attempt; gets one once its delivery ends; or had given its verdict on existing work, which is a waiver.',
    ),
});
export type NoteEffect = z.infer<typeof NoteEffect>;

export const NoteView = z
  .object({
    person: z.string(),
    at: z.iso.datetime(),
    text: z.string(),
    taskId: z.string().nullable().describe('The attempt that it is about. Null for the whole story.'),
    effects: z.array(NoteEffect),
    wasReviewed: z.boolean().describe("Whether the arbiter who approved the story's work had it."),
  })
  .meta({ id: 'Note' });
export type NoteView = z.infer<typeof NoteView>;
