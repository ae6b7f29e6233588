/** Where each track lies, in CSS pixels from the top of the scrolled content. */
import { rangeOf, touches, type Range } from './range';
import type { Info, Run, Track, TrackKind } from './types';

export const RULER_HEIGHT = 28;
const SOURCE_HEIGHT = 26;
const COLLAPSED_HEIGHT = 24;
const COUNTER_HEIGHT = 46;
const SPAN_HEIGHT = 20;
const MARKS_HEIGHT = 12;
const PADDING = 5;

const KIND_ORDER: readonly TrackKind[] = [
  'frames',
  'cpu',
  'interrupt',
  'thread',
  'state',
  'object',
  'counter',
];

/** One line of the timeline: a source, or one of its tracks through all of its runs. */
export interface Lane {
  key: string;
  kind: TrackKind | 'source';
  name: string;
  members: { run: Run; track?: Track }[];
  depth: number;
  collapsed: boolean;
  top: number;
  height: number;
}

/** A source's lane and those of its tracks. */
export interface Band {
  head: Lane;
  bottom: number;
}

export interface Layout {
  bands: Band[];
  lanes: Lane[];
  height: number;
}

export type RowKind = 'spans' | 'counter' | 'marks' | 'gaps';

/** What one run has at one height of a lane. `id` is the server's name for it. */
export interface Row {
  id: string;
  kind: RowKind;
  lane: Lane;
  run: Run;
  track: number;
  depth: number;
  top: number;
  height: number;
}

const hasMarks = ({ kind }: Lane): boolean => kind === 'thread' || kind === 'interrupt' || kind === 'object';

function heightOf(lane: Lane): number {
  if (lane.kind === 'source') return SOURCE_HEIGHT;
  if (lane.collapsed) return COLLAPSED_HEIGHT;
  if (lane.kind === 'counter') return COUNTER_HEIGHT;
  return Math.max(
    COLLAPSED_HEIGHT,
    PADDING + lane.depth * SPAN_HEIGHT + (hasMarks(lane) ? MARKS_HEIGHT : PADDING),
  );
}

export function layOut(info: Info | null, collapsed: ReadonlySet<string>): Layout {
  const sources = new Map<string, { head: Lane; lanes: Map<string, Lane> }>();
  const newLane = (key: string, kind: Lane['kind'], name: string): Lane => {
    return { key, kind, name, members: [], depth: 0, collapsed: collapsed.has(key), top: 0, height: 0 };
  };
  for (const run of info?.runs ?? []) {
    const source = sources.get(run.source) ?? {
      head: newLane(JSON.stringify([run.source]), 'source', run.source),
      lanes: new Map<string, Lane>(),
    };
    source.head.members.push({ run });
    sources.set(run.source, source);
  }

  // Tracks of one run never share a lane, even if they share a name: they may overlap in time.
  const namesakes = new Map<string, number>();
  for (const track of info?.tracks ?? []) {
    const run = info?.runs[track.run - 1];
    const lanes = run && sources.get(run.source)?.lanes;
    if (!lanes) continue;
    const nameInRun = `${run.id} ${track.kind} ${track.name}`;
    const ordinal = namesakes.get(nameInRun) ?? 0;
    namesakes.set(nameInRun, ordinal + 1);
    const key = JSON.stringify([run.source, track.kind, track.name, ordinal]);
    const lane = lanes.get(key) ?? newLane(key, track.kind, track.name);
    lane.members.push({ run, track });
    lane.depth = Math.max(lane.depth, track.depth);
    lanes.set(key, lane);
  }

  const layout: Layout = { bands: [], lanes: [], height: 0 };
  const rank = (lane: Lane): number => KIND_ORDER.findIndex((kind) => kind === lane.kind);
  for (const { head, lanes } of sources.values()) {
    const tracks = head.collapsed ? [] : [...lanes.values()].sort((a, b) => rank(a) - rank(b));
    for (const lane of [head, ...tracks]) {
      lane.top = layout.height;
      lane.height = heightOf(lane);
      layout.height += lane.height;
      layout.lanes.push(lane);
    }
    layout.bands.push({ head, bottom: layout.height });
  }
  return layout;
}

/** The place of one depth of spans. A collapsed lane shows only its outermost. */
export function spanStrip(lane: Lane, depth: number): { top: number; height: number } {
  return lane.collapsed
    ? {
        top: lane.top + PADDING,
        height: COLLAPSED_HEIGHT - PADDING - MARKS_HEIGHT + (hasMarks(lane) ? 0 : 7),
      }
    : { top: lane.top + PADDING + depth * SPAN_HEIGHT, height: SPAN_HEIGHT - 1 };
}

/** Below the spans. An object that has none gives its marks the whole lane. */
export const marksStrip = (lane: Lane): { top: number; height: number } =>
  lane.kind === 'object' && lane.depth === 0
    ? { top: lane.top + 2, height: lane.height - 5 }
    : { top: lane.top + lane.height - MARKS_HEIGHT, height: MARKS_HEIGHT - 1 };

/** A counter or an object keeps its colour from run to run. */
export const laneSeries = (lane: Lane): number => lane.members[0]?.track?.id ?? 0;

export const lanesBetween = (layout: Layout, top: number, bottom: number): Lane[] =>
  layout.lanes.filter((lane) => lane.top < bottom && lane.top + lane.height > top);

export const laneOf = (layout: Layout, id: number): Lane | undefined =>
  layout.lanes.find((lane) => lane.members.some(({ track }) => track?.id === id));

/** Gives the height at which an arrow meets a track, or one depth of its spans. */
export function anchorsOf(layout: Layout): (track: number, depth?: number) => number | undefined {
  const lanes = new Map<number | undefined, Lane>();
  for (const lane of layout.lanes) for (const { track } of lane.members) lanes.set(track?.id, lane);
  return (track, depth) => {
    const lane = lanes.get(track);
    if (!lane) return undefined;
    if (depth === undefined) return lane.top + COLLAPSED_HEIGHT / 2;
    const strip = spanStrip(lane, depth);
    return strip.top + strip.height / 2;
  };
}

/** The rows that can have something in this window. A gap's row is as high as its source's band. */
export function rowsIn(layout: Layout, range: Range, top: number, bottom: number): Row[] {
  const rows: Row[] = [];
  const add = (row: Row): void => {
    if (row.top < bottom && row.top + row.height > top) rows.push(row);
  };
  for (const lane of lanesBetween(layout, top, bottom)) {
    for (const { run, track } of lane.members) {
      if (!track || !touches(rangeOf(run), range)) continue;
      const common = { lane, run, track: track.id, depth: 0 };
      if (lane.kind === 'counter') {
        const strip = { top: lane.top + PADDING, height: lane.height - 2 * PADDING };
        add({ ...common, ...strip, id: `counter.${track.id}`, kind: 'counter' });
        continue;
      }
      for (let depth = 0; depth < Math.min(track.depth, lane.collapsed ? 1 : Infinity); depth++) {
        add({ ...common, ...spanStrip(lane, depth), id: `spans.${track.id}.${depth}`, kind: 'spans', depth });
      }
      if (hasMarks(lane)) add({ ...common, ...marksStrip(lane), id: `marks.${track.id}`, kind: 'marks' });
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
