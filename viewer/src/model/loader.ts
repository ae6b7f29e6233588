import { batch, computed, effect, signal, untracked } from '@preact/signals';
import type { Camera } from './camera';
import { readTimeline, type Contents, type Item, type ItemTypes } from './items';
import { rowsIn, type Row, type RowKind } from './layout';
import { contains, lengthOf, rangeOf, touches, widen, type Range } from './range';
import type { Scroll } from './scroll';
import type { Session } from './session';
import { join, tailOf } from './tail';
import { spanTint, THREAD_STATES, trackTint, type Tint } from './tint';
import type { Info } from './types';

/** The server's limits on one request. */
const MAX_ROWS = 256;
const MAX_COLUMNS = 16000;
/** How far beyond the window to load, so that a pan or a scroll finds its data there. */
const SPARE_WIDTHS = 0.5;
const SPARE_PIXELS = 120;
/** A request for a view that has changed is dropped if it is not answered by now. */
const PATIENCE_MS = 300;
/** Data can come late, so a window that was joined from tails is loaded whole again this soon. */
const WHOLE_MS = 500;

export interface Window {
  info: Info;
  range: Range;
  resolution: number;
  rows: Row[];
}

/** All that the browser holds of the trace's events: one window, at the resolution of its pixels. */
export class Loaded {
  readonly items = new Map<string, Item[]>();
  readonly sites = new Map<number, string>();
  readonly states: Contents['states'] = new Map();

  constructor(readonly window?: Window) {}

  of<Kind extends RowKind>(kind: Kind, row: Row): ItemTypes[Kind][] {
    return row.kind === kind ? ((this.items.get(row.id) ?? []) as ItemTypes[Kind][]) : [];
  }

  /** A thread has one colour, on a CPU and in the mutexes that it holds. */
  tintOf(track: number, label: number): Tint {
    const info = this.window?.info;
    if (info?.tracks[track - 1]?.kind === 'cpu') return trackTint(info, label);
    const meaning = this.states.get(label);
    if (!meaning) return spanTint(info, track, label, this.sites.get(label));
    return THREAD_STATES.find((state) => state === meaning.state) ?? trackTint(info, meaning.track);
  }

  /** A CPU's spans are named after threads, and others after their site or else their track. */
  nameOf(row: Row, label: number): string {
    const name = row.lane.kind === 'cpu' ? this.window?.info.tracks[label - 1]?.name : this.sites.get(label);
    return name || row.lane.name;
  }
}

function serves(have: Window, want: Window): boolean {
  const ids = new Set(have.rows.map((row) => row.id));
  return (
    have.info === want.info &&
    contains(have.range, want.range) &&
    have.resolution <= want.resolution * 1.01 &&
    have.resolution >= want.resolution / 1.5 &&
    want.rows.every((row) => ids.has(row.id))
  );
}

/** Keeps the visible window loaded, with one request in flight. */
export class Loader {
  readonly loaded = signal(new Loaded());
  readonly busy = signal(false);

  private readonly layout = computed(() => this.scroll.layoutFor(this.session.info.value));
  private flight: { window: Window; began: number; abort: AbortController; done: Promise<void> } | undefined;
  private failed: Window | undefined;
  /** Whether tails have been joined to the last whole window, and whether that is too old for more. */
  private isJoined = false;
  private isOld = false;
  private ageing: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly session: Session,
    private readonly camera: Camera,
    private readonly scroll: Scroll,
  ) {
    effect(() => {
      const want = this.wanted(0, 0);
      if (session.gone.value) this.failed = undefined;
      else untracked(() => this.consider(want));
    });
  }

  /** Resolves when the session's snapshot has been loaded, or has failed to. */
  async caughtUp(): Promise<void> {
    while (this.flight && this.loaded.value.window?.info !== this.session.info.value) await this.flight.done;
  }

  private wanted(spareWidths: number, sparePixels: number): Window | undefined {
    const info = this.session.info.value;
    if (!info?.runs.length) return undefined;
    const view = this.camera.viewFor(rangeOf(info));
    const wide = widen(view, lengthOf(view) * spareWidths);
    const range = { start: Math.floor(wide.start), end: Math.ceil(wide.end) };
    const columns = Math.min(this.camera.width.value, MAX_COLUMNS / (2 + 4 * SPARE_WIDTHS));
    const [top, bottom] = [this.scroll.top.value - sparePixels, this.scroll.bottom.value + sparePixels];
    return {
      info,
      range,
      resolution: Math.max(1, Math.floor(lengthOf(view) / columns)),
      // Each pinned lane repeats its run's row of gaps.
      rows: [...new Map(rowsIn(this.layout.value, range, top, bottom).map((row) => [row.id, row])).values()],
    };
  }

  private consider(want: Window | undefined): void {
    if (!want) return;
    if (this.flight) {
      const { window, began, abort } = this.flight;
      const slow = performance.now() - began > PATIENCE_MS && !serves(window, { ...want, info: window.info });
      if (slow || !touches(window.range, want.range)) abort.abort();
      return;
    }
    const last = this.isJoined && this.isOld ? undefined : this.loaded.value.window;
    const settled = [last, this.failed].some((have) => have && serves(have, want));
    this.busy.value = !settled;
    // While the view follows a live trace, the next snapshot replaces the window before a pan could use it.
    const following = this.session.live.value && this.camera.tailing.value;
    const window = settled ? undefined : this.wanted(following ? 0.02 : SPARE_WIDTHS, SPARE_PIXELS);
    if (window) {
      const abort = new AbortController();
      const tail = following && last && !this.isOld ? tailOf(last, window) : null;
      const done = this.load(window, tail, abort.signal).then(() => {
        this.flight = undefined;
        this.consider(this.wanted(0, 0));
      });
      this.flight = { window, began: performance.now(), abort, done };
    }
  }

  private startAgeing(): void {
    this.isOld = false;
    clearTimeout(this.ageing);
    this.ageing = setTimeout(() => {
      this.isOld = true;
      if (this.isJoined && !this.session.gone.value) this.consider(this.wanted(0, 0));
    }, WHOLE_MS);
  }

  private async load(whole: Window, tail: Window | null, signal: AbortSignal): Promise<void> {
    const window = tail ?? whole;
    const loaded = new Loaded({ ...whole, resolution: window.resolution });
    try {
      for (let first = 0; first < window.rows.length; first += MAX_ROWS) {
        const rows = window.rows.slice(first, first + MAX_ROWS);
        const params = {
          slot: 'timeline',
          start_ns: window.range.start,
          end_ns: window.range.end,
          resolution_ns: window.resolution,
          rows: rows.map((row) => row.id).join(),
        };
        const response = await this.session.client.send('timeline', params, { signal });
        readTimeline(await response.arrayBuffer(), rows, loaded);
      }
    } catch (error) {
      if (!signal.aborted) this.failed = whole;
      this.session.report(error);
      return;
    }
    this.isJoined = tail !== null;
    if (tail) join(this.loaded.value, tail, loaded, whole.range.start);
    else this.startAgeing();
    // The view moves to the live edge only now, together with what there is to draw there.
    batch(() => {
      this.loaded.value = loaded;
      this.scroll.info.value = window.info;
      this.camera.setBounds(rangeOf(window.info));
    });
  }
}
