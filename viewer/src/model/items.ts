/** The things that the server gives to draw: each is one event, or several that share a pixel. */
import type { RowKind } from './layout';
import type { Range } from './range';
import { LEVELS, SPAN_STATES, type Level, type SpanState } from './types';

export interface SpanItem extends Range {
  count: number;
  busy: number;
  longestStart: number;
  longest: number;
  label: number;
  state: SpanState;
  /** Its longest span is far longer than those of its neighbours. */
  unusual: boolean;
}

export interface SampleItem extends Range {
  count: number;
  min: number;
  max: number;
  last: number;
  /** From here on, a lost sample may have changed the value. */
  nextGap: number;
}

export interface MarkItem extends Range {
  count: number;
  level: Level;
}

/** Samples of the program counter. A count of 0 stands for time that has too many to look through. */
export interface ProfileItem extends Range {
  count: number;
  label: number;
}

export interface GapItem extends Range {
  count: number;
  lost: number;
  offset: number;
  cause: number;
}

export interface ItemTypes {
  spans: SpanItem;
  counter: SampleItem;
  marks: MarkItem;
  samples: ProfileItem;
  gaps: GapItem;
}

export type Item = ItemTypes[RowKind];

const READERS: { [Kind in RowKind]: (next: () => number) => ItemTypes[Kind] } = {
  spans: (next) => ({
    start: next(),
    end: next(),
    count: next(),
    busy: next(),
    longestStart: next(),
    longest: next(),
    label: next(),
    state: SPAN_STATES[next()] ?? 'incomplete',
    unusual: false,
  }),
  counter: (next) => ({
    start: next(),
    end: next(),
    count: next(),
    min: next(),
    max: next(),
    last: next(),
    nextGap: next(),
  }),
  marks: (next) => ({ start: next(), end: next(), count: next(), level: LEVELS[next()] ?? 'error' }),
  samples: (next) => ({ start: next(), end: next(), count: next(), label: next() }),
  gaps: (next) => ({
    start: next(),
    end: next(),
    count: next(),
    lost: next(),
    offset: next(),
    cause: next(),
  }),
};

/** Flag the spans that take over twice as long as nine in ten of the items with their label. */
export function flagUnusual(items: SpanItem[]): void {
  const byLabel = new Map<number, SpanItem[]>();
  for (const item of items) {
    if (item.state !== 'complete') continue;
    const group = byLabel.get(item.label);
    if (group) group.push(item);
    else byLabel.set(item.label, [item]);
  }
  for (const group of byLabel.values()) {
    const sorted = new Float64Array(group.map((item) => item.longest)).sort();
    const usual = sorted[Math.floor(0.9 * sorted.length)] ?? Infinity;
    for (const item of group) item.unusual = usual > 0 && item.longest > 2 * usual;
  }
}

/** What a kernel's state means, and the track of the object or the owner that it names. */
interface Meaning {
  state: string;
  track: number;
}

export interface Contents {
  items: Map<string, Item[]>;
  sites: Map<number, string>;
  states: Map<number, Meaning>;
}

/** Read an answer of /api/timeline into the items of each row and the names of their sites. */
export function readTimeline(
  body: ArrayBuffer,
  rows: readonly { id: string; kind: RowKind }[],
  { items, sites, states }: Contents,
): void {
  const headSize = new Uint8Array(body).indexOf(0x0a) + 1;
  const head = JSON.parse(new TextDecoder().decode(body.slice(0, headSize))) as {
    counts: number[];
    sites: Record<string, string>;
    states: Record<string, Meaning>;
  };
  for (const [id, name] of Object.entries(head.sites)) sites.set(Number(id), name);
  for (const [id, meaning] of Object.entries(head.states)) states.set(Number(id), meaning);

  const numbers = new Float64Array(body, headSize);
  let at = 0;
  const next = (): number => numbers[at++] ?? NaN;
  rows.forEach(({ id, kind }, index) => {
    const [read, list] = [READERS[kind], [] as Item[]];
    for (let left = head.counts[index] ?? 0; left > 0; left--) list.push(read(next));
    if (kind === 'spans') flagUnusual(list as SpanItem[]);
    items.set(id, list);
  });
}

/** The items that touch a range, and `spare` more on each side. */
export function within<T extends Range>(items: readonly T[], range: Range, spare = 0): T[] {
  const first = items.findIndex((item) => item.end >= range.start);
  const past = items.findIndex((item) => item.start > range.end);
  const from = (first < 0 ? items.length : first) - spare;
  return items.slice(Math.max(0, from), past < 0 ? undefined : past + spare);
}

const GAP_CAUSES = [
  { title: 'Joined late', why: 'The capture began after the run did.' },
  { title: 'Dropped', why: 'The target had no room to keep the events.' },
  { title: 'Link error', why: 'Bytes were lost or damaged on the way to the host.' },
  { title: 'Clock lost', why: 'The time that passed here is not known.' },
  { title: 'File damaged', why: 'This part of the trace file cannot be read.' },
  { title: 'End missing', why: 'The traced program left out an end, so what was open is not known.' },
  { title: 'Stopped', why: 'Recording was stopped here.' },
  { title: 'Overwritten', why: 'Newer events overwrote these.' },
];

export const causeOf = (gap: GapItem): { title: string; why: string } =>
  GAP_CAUSES[gap.cause] ?? { title: 'Gap', why: 'Events may be missing here.' };
