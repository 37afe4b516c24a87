import { useInfiniteQuery } from '@tanstack/react-query';
import { countedSinceText } from '../../shared/text/stats.ts';
import { api } from '../api/api.ts';
import { onDemandQueryOptions } from '../api/on-demand.ts';
import { EmptyState } from '../parts/empty.tsx';
import { QueryResult } from '../parts/query-result.tsx';
import { PageTitle } from '../parts/section.tsx';
import { useAddressQuery } from '../parts/use-address-query.ts';
import { LabelSelect, OlderChoices, useLabels } from '../stories/label-choices.tsx';
import { LessonCard } from './lesson-card.tsx';

const lessonsPerPage = 50;

export default function LessonsPage() {
  const { query, set } = useAddressQuery();
  return (
    <div className="page narrow">
      <PageTitle>Lessons</PageTitle>
      <QueryResult query={useLabels()}>
        {(labels) => {
          const repository = query.repository ?? labels.repository[0];
          if (!repository) return noLessonsMessage;
          return (
            <>
              <search className="buttons filters">
                <LabelSelect
                  kind="repository"
                  isRequired
                  value={repository}
                  onChange={(name) => set({ repository: name })}
                />
                <OlderChoices />
              </search>
              <Lessons repository={repository} />
            </>
          );
        }}
      </QueryResult>
    </div>
  );
}

function Lessons({ repository }: { repository: string }) {
  const lessons = useInfiniteQuery({
    ...onDemandQueryOptions,
    queryKey: ['lessons', repository],
    queryFn: ({ pageParam }) => api.lessons({ repository, offset: pageParam, limit: lessonsPerPage }),
    initialPageParam: 0,
    getNextPageParam: ({ total }, _, offset) => (offset + lessonsPerPage < total ? offset + lessonsPerPage : null),
    select: ({ pages }) => ({
      // A new lesson moves the later ones down, so two pages may hold the same one.
      all: [...new Map(pages.flatMap((page) => page.lessons).map((each) => [each.id, each])).values()],
      countedSince: pages[0]?.countedSince,
    }),
  });
  return (
    <QueryResult query={lessons}>
      {({ all, countedSince }) =>
        all.length === 0 && !countedSince ? (
          noLessonsMessage
        ) : (
          <>
            <p className="muted">
              The most often taught come first, including those that the config already has. Run a command in the
              repository. It skips a lesson that is already there.
            </p>
            {countedSince && <p className="muted">{countedSinceText(countedSince)}</p>}
            {all.map((lesson) => (
              <LessonCard key={lesson.id} lesson={lesson} />
            ))}
            {lessons.hasNextPage && (
              <button type="button" onClick={() => lessons.fetchNextPage({ cancelRefetch: false })}>
                Show more
              </button>
            )}
          </>
        )
      }
    </QueryResult>
  );
}

const noLessonsMessage = (
  <EmptyState title="No lessons yet">
    <p>After you accept a story, a retro proposes changes to the config that would have prevented its mistakes.</p>
  </EmptyState>
);
