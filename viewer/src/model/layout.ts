/** Where each track lies, in CSS pixels from the top of the scrolled content. */
import { filterOf, inOrder, lineageOf, type Arrangement } from './arrangement';
import { lanesOf, type Lane } from './lanes';
import { rangeOf, touches, type Range } from './range';
import type { Info, Run } from './types';

export const RULER_HEIGHT = 28;
const SOURCE_HEIGHT = 26;
const COLLAPSED_HEIGHT = 24;
const COUNTER_HEIGHT = 46;
const PART_HEIGHT = 38;
const STATES_HEIGHT = 17;
const SPAN_HEIGHT = 20;
const MARKS_HEIGHT = 12;
const SAMPLES_HEIGHT = 10;
const PADDING = 5;

/** A source's lane and those of its tracks. A pinned lane has a band of its own, whose head has no height. */
export interface Band {
  head: Lane;
  bottom: number;
}

export interface Layout {
  bands: Band[];
  /** Those that are shown, from the top, the pinned ones first. */
  lanes: Lane[];
  /** Every lane of the trace. */
  all: Lane[];
  sourceCount: number;
  /** What the pinned lanes take, and whether they stay in the window while the others scroll. */
  pins: { top: number; bottom: number; stay: boolean };
  height: number;
}

export type RowKind = 'spans' | 'counter' | 'marks' | 'samples' | 'gaps';

/** What one run has at one height of a lane. `id` is the server's name for it. */
export interface Row {
  id: string;
  kind: RowKind;
  lane: Lane;
  run: Run;
  track: number;
  depth: number;
  /** Its spans are a thread's states. */
  isStates?: boolean;
  top: number;
  height: number;
}

const hasMarks = ({ kind }: Lane): boolean => kind === 'thread' || kind === 'interrupt' || kind === 'object';

const statesHeight = (lane: Lane): number => (lane.hasStates ? STATES_HEIGHT : 0);

function heightOf(lane: Lane): number {
  if (lane.kind === 'source') return SOURCE_HEIGHT;
  if (lane.collapsed) return COLLAPSED_HEIGHT;
  if (lane.kind === 'counter') return lane.parent?.parent ? PART_HEIGHT : COUNTER_HEIGHT;
  const below = (hasMarks(lane) ? MARKS_HEIGHT : PADDING) + (lane.hasSamples ? SAMPLES_HEIGHT + 2 : 0);
  const spans = lane.depth > 0 ? lane.depth * SPAN_HEIGHT : -PADDING;
  return Math.max(COLLAPSED_HEIGHT, PADDING + statesHeight(lane) + spans + below);
}

const withParts = (lane: Lane): Lane[] => [lane, ...lane.children.flatMap(withParts)];

export function layOut(info: Info | null, arrangement: Arrangement, sampled: readonly number[]): Layout {
  const sources = info ? lanesOf(info, new Set(arrangement.toggled), new Set(sampled)) : [];
  const all = sources.flatMap(withParts);
  const pins = { top: 0, bottom: 0, stay: false };
  const layout: Layout = { bands: [], lanes: [], all, sourceCount: sources.length, pins, height: 0 };
  const [hidden, pinned] = [new Set(arrangement.hidden), new Set(arrangement.pinned)];
  const passes = filterOf(arrangement.filter, sources.length);
  const isWanted = (lane: Lane): boolean => !hidden.has(lane.key) && withParts(lane).some(passes);
  // A minor part that the filter asks for by its own name needs no unfolding.
  const isOut = (part: Lane, owner: Lane): boolean =>
    !part.minor || owner.unfolded || (!owner.pinned && !passes(owner));

  const place = (lane: Lane, isPinned: boolean): void => {
    lane.top = layout.height;
    lane.height = heightOf(lane);
    lane.pinned = isPinned;
    layout.height += lane.height;
    layout.lanes.push(lane);
    for (const part of lane.collapsed ? [] : inOrder(lane.children, arrangement.moves)) {
      const isShown = isPinned ? !hidden.has(part.key) : isWanted(part);
      if (isShown && !pinned.has(part.key) && isOut(part, lane)) place(part, isPinned);
    }
  };
  for (const key of pinned) {
    const lane = all.find((each) => each.key === key && each.parent);
    const [source] = lane ? lineageOf(lane) : [];
    if (!lane || !source) continue;
    const head = { ...source, top: layout.height, height: 0, pinned: true };
    place(lane, true);
    layout.bands.push({ head, bottom: (pins.bottom = layout.height) });
  }
  for (const head of inOrder(sources, arrangement.moves).filter(isWanted)) {
    place(head, false);
    layout.bands.push({ head, bottom: layout.height });
  }
  return layout;
}

/** The pinned lanes stay in the window by moving down the content as it scrolls, over the other lanes. */
export function withPinsAt(layout: Layout, top: number): Layout {
  const lowered = (lane: Lane): Lane => (lane.pinned ? { ...lane, top: lane.top + top } : lane);
  return {
    ...layout,
    pins: { top, bottom: layout.pins.bottom + top, stay: true },
    lanes: layout.lanes.map(lowered),
    bands: layout.bands.map(({ head, bottom }) => ({
      head: lowered(head),
      bottom: bottom + (head.pinned ? top : 0),
    })),
  };
}

/** Whether the pinned lanes hide this height of a lane. */
export const isCovered = ({ pins }: Layout, lane: Lane, y: number): boolean =>
  !lane.pinned && y < pins.bottom;

export const statesStrip = (lane: Lane): { top: number; height: number } => ({
  top: lane.top + PADDING - 1,
  height: STATES_HEIGHT - 2,
});

/** The place of one depth of this track's spans, which may be the lane's states. */
export const stripOf = (lane: Lane, track: number, depth: number): { top: number; height: number } =>
  lane.members.some(({ states }) => states?.id === track) ? statesStrip(lane) : spanStrip(lane, depth);

/** The place of one depth of spans. A collapsed lane shows only its states, or else its outermost. */
export function spanStrip(lane: Lane, depth: number): { top: number; height: number } {
  return lane.collapsed
    ? {
        top: lane.top + PADDING,
        height: COLLAPSED_HEIGHT - PADDING - MARKS_HEIGHT + (hasMarks(lane) ? 0 : 7),
      }
    : { top: lane.top + PADDING + statesHeight(lane) + depth * SPAN_HEIGHT, height: SPAN_HEIGHT - 1 };
}

/** Below the spans. An object that has none gives its marks the whole lane. */
export const marksStrip = (lane: Lane): { top: number; height: number } =>
  lane.kind === 'object' && lane.depth === 0
    ? { top: lane.top + 2, height: lane.height - 5 }
    : lane.hasStates && (lane.depth === 0 || lane.collapsed)
      ? { top: lane.top + lane.height - 9, height: 9 }
      : { top: lane.top + lane.height - MARKS_HEIGHT, height: MARKS_HEIGHT - 1 };

const samplesStrip = (lane: Lane): { top: number; height: number } => ({
  top: marksStrip(lane).top - SAMPLES_HEIGHT,
  height: SAMPLES_HEIGHT - 1,
});

export const lanesBetween = (layout: Layout, top: number, bottom: number): Lane[] =>
  layout.lanes.filter(
    (lane) =>
      lane.top < bottom &&
      lane.top + lane.height > top &&
      !isCovered(layout, lane, lane.top + lane.height - 1),
  );

export const holds = (lane: Lane, id: number): boolean =>
  lane.members.some(({ track, states }) => track?.id === id || states?.id === id);

export const laneOf = (layout: Layout, id: number): Lane | undefined =>
  layout.lanes.find((lane) => holds(lane, id));

/** Gives the height at which an arrow meets a track, or one depth of its spans; none if that is hidden. */
export function anchorsOf(layout: Layout): (track: number, depth?: number) => number | undefined {
  const lanes = new Map<number | undefined, Lane>();
  for (const lane of layout.lanes) for (const { track } of lane.members) lanes.set(track?.id, lane);
  return (track, depth) => {
    const lane = lanes.get(track);
    if (!lane) return undefined;
    const strip = depth === undefined ? { top: lane.top, height: COLLAPSED_HEIGHT } : spanStrip(lane, depth);
    const y = strip.top + strip.height / 2;
    return isCovered(layout, lane, y) ? undefined : y;
  };
}

/** The rows that can have something in this window. A gap's row is as high as its source's band. */
export function rowsIn(layout: Layout, range: Range, top: number, bottom: number): Row[] {
  const rows: Row[] = [];
  const add = (row: Row): void => {
    if (row.top < bottom && row.top + row.height > top) rows.push(row);
  };
  for (const lane of lanesBetween(layout, top, bottom)) {
    for (const { run, track, states } of lane.members) {
      if (!track || !touches(rangeOf(run), range)) continue;
      const common = { lane, run, track: track.id, depth: 0 };
      if (lane.kind === 'counter') {
        const strip = { top: lane.top + PADDING, height: lane.height - 2 * PADDING };
        add({ ...common, ...strip, id: `counter.${track.id}`, kind: 'counter' });
        continue;
      }
      if (states) {
        const own = { id: `spans.${states.id}.0`, track: states.id, isStates: true };
        add({ ...common, ...statesStrip(lane), ...own, kind: 'spans' });
      }
      const deepest = lane.collapsed ? Number(!lane.hasStates) : Infinity;
      for (let depth = 0; depth < Math.min(track.depth, deepest); depth++) {
        add({ ...common, ...spanStrip(lane, depth), id: `spans.${track.id}.${depth}`, kind: 'spans', depth });
      }
      if (hasMarks(lane)) add({ ...common, ...marksStrip(lane), id: `marks.${track.id}`, kind: 'marks' });
      if (lane.hasSamples && !lane.collapsed)
        add({ ...common, ...samplesStrip(lane), id: `samples.${track.id}`, kind: 'samples' });
    }
  }
  for (const { head, bottom: end } of layout.bands) {
    for (const { run } of head.members.filter(({ run }) => touches(rangeOf(run), range))) {
      const strip = { top: head.top, height: end - head.top };
      add({ ...strip, id: `gaps.${run.id}`, kind: 'gaps', lane: head, run, track: 0, depth: 0 });
    }
  }
  return rows;
}
