import * as z from 'zod';
import { Lesson } from '../runner/report.ts';

export const maxLessonsInPage = 500;

export const LessonsQuery = z.object({
  repository: z.string().min(1).describe('Any of its URLs, the path of any worktree, or its repositoryName.'),
  ids: z.string().optional().describe('Only these lessons, separated by commas.'),
  limit: z.coerce.number().int().min(1).max(maxLessonsInPage).default(100),
  offset: z.coerce.number().int().min(0).default(0).describe('How many lessons to skip.'),
});
export type LessonsQuery = z.infer<typeof LessonsQuery>;

export const CollectedLesson = Lesson.extend({
  id: z.string().describe('It follows from the setting and the lesson, so it never changes.'),
  evidence: z.string().describe('The start of the evidence from the latest story that taught it.'),
  storyId: z.string().describe('That story.'),
  stories: z.int().describe('How many stories taught it.'),
}).meta({ id: 'CollectedLesson' });
export type CollectedLesson = z.infer<typeof CollectedLesson>;

export const LessonPage = z.object({
  lessons: z.array(CollectedLesson).describe('Those that the most stories taught come first, and then the latest.'),
  total: z.int(),
  pendingRetros: z
    .array(z.string())
    .describe(`The ids of up to ${maxLessonsInPage} stories whose retro has not finished.`),
  countedSince: z.iso
    .datetime()
    .optional()
    .describe('Set if there are too many stories to count. Those submitted before this time are left out.'),
});
export type LessonPage = z.infer<typeof LessonPage>;
