import { computed, signal, type ReadonlySignal } from '@preact/signals';
import { Answer } from './answer';
import type { Camera } from './camera';
import type { Params } from './client';
import type { Loader } from './loader';
import type { Selection } from './selection';
import type { Session } from './session';

export interface Figures {
  count: number;
  unaligned: number;
  min_ns: number | null;
  median_ns: number | null;
  p90_ns: number | null;
  p99_ns: number | null;
  max_ns: number | null;
  error_ns: number | null;
  slowest: { id: string; start_ns: number; end_ns: number; track: number } | null;
}

export interface Station {
  service: string;
  place: string;
}

export interface FlowReport {
  flows: (Figures & {
    name: string;
    incomplete: number;
    past_limit: number;
    hops: (Figures & { from: Station; to: Station; crosses: string })[];
  })[];
  rules: string[];
}

interface HopEnd {
  track: number;
  time_ns: number;
  depth: number | null;
}

export interface Hop {
  name: string;
  id: string;
  /** Of its flow, which this tells from others with the same id. */
  start_ns: number;
  from: HopEnd;
  to: HopEnd;
}

/** Arrows any closer than this on average would hide the zones. */
const MIN_PIXELS_APART = 6;
const LIMIT = 2000;

const flowOf = ({ name, id, start_ns }: Hop): string => JSON.stringify([name, id, start_ns]);

/** The rules that find flows, and the hops that are drawn as arrows. */
export class Flows {
  readonly enabled = signal(true);
  /** One to a line; without any, the trace's own hold. */
  readonly rules = signal<string | undefined>(undefined);
  /** The hops in view; null while there are too many, or they are not known. */
  readonly shown: ReadonlySignal<Hop[] | null>;
  /** Those of the flows that pass through what is selected. */
  readonly chosen: ReadonlySignal<Hop[]>;

  constructor(session: Session, camera: Camera, loader: Loader, selection: Selection, hasAny: () => boolean) {
    const range = computed(() => {
      const isWanted = this.enabled.value && (hasAny() || this.rules.value !== undefined);
      return (isWanted && loader.loaded.value.window?.range) || null;
    });
    const question = (): Params | null =>
      range.value && {
        start_ns: range.value.start,
        end_ns: range.value.end,
        limit: LIMIT,
        rules: this.rules.value,
      };
    const isMoving = computed(() => session.live.value && camera.tailing.value);
    const answer = new Answer<{ hops: Hop[]; more: boolean }>(
      session,
      'hops',
      'hops',
      () => (isMoving.value ? null : question()),
      true,
    );
    const found = computed(() => (range.value && !answer.refusal.value ? answer.latest.value : null));
    this.shown = computed(() => {
      if (!found.value || found.value.more || isMoving.value) return null;
      const { start, end } = camera.view.value;
      const near = found.value.hops.filter(
        ({ from, to }) =>
          Math.max(from.time_ns, to.time_ns) >= start && Math.min(from.time_ns, to.time_ns) <= end,
      );
      return near.length * MIN_PIXELS_APART <= camera.width.value ? near : null;
    });
    this.chosen = computed(() => {
      const [thing, extent, hops] = [selection.thing.value, selection.extent.value, found.value?.hops ?? []];
      if (!extent || !thing || !('track' in thing)) return [];
      const isWithin = ({ track, time_ns }: HopEnd): boolean =>
        track === thing.track && time_ns >= extent.start && time_ns <= extent.end;
      const touched = hops.filter(({ from, to }) => isWithin(from) || isWithin(to));
      // A stretch that the panel chose is one flow or hop, and others may start meanwhile on its track.
      const flows = new Set(
        (thing.kind === 'stretch' ? earliest(touched, extent.start) : touched).map(flowOf),
      );
      return hops.filter((hop) => flows.has(flowOf(hop)));
    });
  }
}

const earliest = (hops: Hop[], start: number): Hop[] =>
  hops.filter((hop) => hop.start_ns === start || hop.from.time_ns === start);
