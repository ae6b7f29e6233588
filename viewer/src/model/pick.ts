/** Finds what lies under the pointer. */
import { samplesIn } from './counter';
import {
  within,
  type GapItem,
  type MarkItem,
  type ProfileItem,
  type SampleItem,
  type SpanItem,
} from './items';
import type { Row } from './layout';
import type { Loaded } from './loader';
import { lengthOf, rangeOf, touches, widen, type Range } from './range';
import type { Tint } from './tint';
import { LEVELS } from './types';

const REACH_PIXELS = 4;

export type Hit = { row: Row } & (
  | { kind: 'span'; item: SpanItem; name: string; tint: Tint }
  | { kind: 'sample'; item: SampleItem }
  | { kind: 'mark'; item: MarkItem }
  | { kind: 'profile'; item: ProfileItem; name: string }
  | { kind: 'gap'; item: GapItem }
  | { kind: 'run'; item: Range }
);

function best<T>(items: T[], score: (item: T) => number): T | undefined {
  return items.reduce<T | undefined>((a, b) => (a !== undefined && score(a) >= score(b) ? a : b), undefined);
}

const distance = (item: Range, time: number): number => Math.max(item.start - time, time - item.end, 0);

/** Among things too narrow to point at one by one, the longest span wins: that is the one worth finding. */
function pickSpan(near: SpanItem[], time: number, reach: number): SpanItem | undefined {
  const nearest = best(near, (item) => -distance(item, time));
  if (!nearest || (nearest.count === 1 && lengthOf(nearest) >= reach / 2)) return nearest;
  return (
    best(
      near.filter((item) => item.longest < reach / 2),
      (item) => item.longest,
    ) ?? nearest
  );
}

export function pick(loaded: Loaded, rows: Row[], time: number, y: number, nsPerPixel: number): Hit | null {
  const reach = REACH_PIXELS * nsPerPixel;
  const point = { start: time, end: time };
  const around = widen(point, reach);
  const under = rows.filter((row) => y >= row.top && y <= row.top + row.height);

  for (const row of under) {
    const span = pickSpan(within(loaded.of('spans', row), around), time, reach);
    if (span) {
      const [name, tint] = [loaded.nameOf(row, span.label), loaded.tintOf(row.track, span.label)];
      return { kind: 'span', row, item: span, name, tint };
    }
    const marks = within(loaded.of('marks', row), around);
    const mark = best(marks, (item) => LEVELS.indexOf(item.level) - distance(item, time) / (2 * reach));
    if (mark) return { kind: 'mark', row, item: mark };
    const sampled = best(within(loaded.of('samples', row), around), (item) => -distance(item, time));
    if (sampled) return { kind: 'profile', row, item: sampled, name: loaded.nameOf(row, sampled.label) };
  }
  for (const row of under) {
    const gap = best(within(loaded.of('gaps', row), around), (item) => -distance(item, time));
    if (gap) return { kind: 'gap', row, item: gap };
  }
  for (const row of under.filter(({ run }) => touches(rangeOf(run), point))) {
    const sample = samplesIn(loaded, row, point).at(-1);
    if (sample && time <= sample.nextGap) return { kind: 'sample', row, item: sample };
    if (row.kind === 'gaps' && y < row.top + row.lane.height)
      return { kind: 'run', row, item: rangeOf(row.run) };
  }
  return null;
}

/** The time itself, or the edge of a span or the mark that lies within a few pixels of it. */
export function snapped(hit: Hit | null, time: number, nsPerPixel: number): number {
  const edges = hit && hit.kind !== 'run' ? [hit.item.start, hit.item.end] : [];
  const near = edges.filter((edge) => Math.abs(edge - time) <= REACH_PIXELS * nsPerPixel);
  return best(near, (edge) => -Math.abs(edge - time)) ?? Math.round(time);
}

/** Of merged spans, the longest stands for all. */
export const extentOf = (hit: Hit): Range =>
  hit.kind === 'span'
    ? { start: hit.item.longestStart, end: hit.item.longestStart + hit.item.longest }
    : hit.item;
