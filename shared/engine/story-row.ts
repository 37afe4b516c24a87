import type { StoryFilter } from '../schemas/api/requests.ts';
import type { StorySummary } from '../schemas/api/views.ts';
import { type Comparison, comparisonFor } from '../story/landing/comparison.ts';
import { type PendingWork, pendingWorkOf } from '../story/pending-work.ts';
import type { Story } from '../story/state.ts';
import { figuresOf, type StoryFigures } from '../story/views/figures.ts';
import { storySummary } from '../story/views/story-view.ts';

/** What a store keeps beside a story's journal, so that `list` and `stats` read no journal. */
export interface StoryRow {
  summary: StorySummary;
  figures: StoryFigures;
  /** Set while the story waits for acceptance, and its target may move. */
  comparison?: Comparison;
}

export function storyRowOf(story: Story, pendingWork: PendingWork): StoryRow {
  return {
    summary: storySummary(story, pendingWork),
    figures: figuresOf(story),
    comparison: story.status === 'REVIEW_READY' ? comparisonFor(story, pendingWork) : undefined,
  };
}

/** Adds what a row of an earlier version lacks. What it has stays, since `releaseHeldDeliveries` relies on that. */
export function completedRow(stored: Partial<StorySummary>, story: Story): StoryRow {
  const row = storyRowOf(story, pendingWorkOf(story, story.updatedAt));
  return { ...row, summary: { ...row.summary, ...stored } };
}

/** The filters that a store indexes as labels, and that hardly ever change. `repository` is a repository's name. */
export type LabelFilter = Pick<StoryFilter, 'repository' | 'project' | 'tag'>;

/** The labels that a story must have to match, starting with the one that the fewest are likely to have. */
export const labelsWantedBy = (filter: LabelFilter): string[] =>
  (['tag', 'project', 'repository'] as const).flatMap((name) =>
    filter[name] === undefined ? [] : `${name} ${filter[name]}`,
  );

/** The label of a repository's stories that have lessons, or whose retro has not finished. */
export const lessonsLabel = (repositoryName: string): string => `lessons ${repositoryName}`;

export const labelsOf = ({ summary: { project, tags }, figures }: StoryRow, repositoryName: string): string[] => [
  ...labelsWantedBy({ repository: repositoryName, project: project ?? undefined }),
  ...new Set(tags.flatMap((tag) => labelsWantedBy({ tag }))),
  ...(figures.lessons ? [lessonsLabel(repositoryName)] : []),
];
