import type { Stats, StatsQuery, Totals } from '../../shared/schemas/api/stats.ts';

const dayMs = 24 * 3_600_000;
const dayOf = (ms: number) => new Date(ms).toISOString().slice(0, 10);

export interface Period {
  name: string;
  label: string;
  /** Counts today. Absent for all time. */
  days?: number;
  by: NonNullable<StatsQuery['by']>;
}

export const defaultPeriod: Period = { name: '30', label: 'Last 30 days', days: 30, by: 'day' };

export const periods: Period[] = [
  { name: '1', label: 'Today', days: 1, by: 'day' },
  { name: '3', label: 'Last 3 days', days: 3, by: 'day' },
  { name: '7', label: 'Last 7 days', days: 7, by: 'day' },
  defaultPeriod,
  { name: '90', label: 'Last 90 days', days: 90, by: 'week' },
  { name: '365', label: 'Last 365 days', days: 365, by: 'week' },
  { name: 'all', label: 'All time', by: 'week' },
];

export const firstDayOf = ({ days }: Period): string | undefined =>
  days === undefined ? undefined : dayOf(Date.now() - (days - 1) * dayMs);

/** The API's series runs from the first story to the last. This adds the period's empty days or weeks around it. */
export function wholeSeries(period: Period, series: Stats['series'] = []): { start: string; totals?: Totals }[] {
  const [first] = series;
  if (!first) return [];
  const stepMs = (period.by === 'day' ? 1 : 7) * dayMs;
  const firstMs = Date.parse(first.start);
  const emptyBefore = Math.max(0, Math.ceil((firstMs - Date.parse(firstDayOf(period) ?? first.start)) / stepMs));
  const untilNow = Math.max(series.length, Math.floor((Date.now() - firstMs) / stepMs) + 1);
  return Array.from({ length: emptyBefore + untilNow }, (_, index) => ({
    start: dayOf(firstMs + (index - emptyBefore) * stepMs),
    totals: series[index - emptyBefore],
  }));
}
