/** While the view follows a live trace, only the newest stretch is asked for, and joined to what is loaded. */
import { flagUnusual, type Item, type SpanItem } from './items';
import type { Loaded, Window } from './loader';

/** How far before its old end a run is read again, in pixels: the last items may have grown. */
const OVERLAP = 8;

/** The window that brings `have` up to date, or null if only a whole one will do. */
export function tailOf(have: Window, want: Window): Window | null {
  const [before, now] = [have.info, want.info];
  const isAlike =
    before !== now &&
    before.gaps === now.gaps &&
    before.runs.length === now.runs.length &&
    have.range.start <= want.range.start &&
    have.resolution <= want.resolution &&
    have.resolution >= want.resolution / 1.25 &&
    have.rows.length === want.rows.length &&
    have.rows.every((row, index) => row.id === want.rows[index]?.id);
  if (!isAlike) return null;
  const grown = before.runs.filter(
    (run, index) => run.end_ns !== now.runs[index]?.end_ns || run.events !== now.runs[index].events,
  );
  const start = Math.min(have.range.end, ...grown.map((run) => run.end_ns)) - OVERLAP * have.resolution;
  if (start <= want.range.start || start >= want.range.end) return null;
  return { ...want, resolution: have.resolution, range: { start: Math.floor(start), end: want.range.end } };
}

/** Put what `old` has between `from` and the tail in front of the tail's items, which are in `into`. */
export function join(old: Loaded, tail: Window, into: Loaded, from: number): void {
  for (const [id, name] of old.sites) if (!into.sites.has(id)) into.sites.set(id, name);
  for (const [id, meaning] of old.states) if (!into.states.has(id)) into.states.set(id, meaning);
  for (const { id, kind } of tail.rows) {
    const [earlier, later] = [old.items.get(id) ?? [], into.items.get(id) ?? []];
    const seam = Math.min(tail.range.start, later[0]?.start ?? Infinity);
    // The last item before the window gives a counter its first value.
    const first = Math.max(
      0,
      earlier.findLastIndex((item) => item.end < from),
    );
    const items: Item[] = earlier
      .slice(first, earlier.findLastIndex((item) => item.start < seam) + 1)
      .concat(later);
    if (kind === 'spans') flagUnusual(items as SpanItem[]);
    into.items.set(id, items);
  }
}
