import { batch, computed, signal } from '@preact/signals';
import {
  flipped,
  moved,
  revealing,
  UNARRANGED,
  withMove,
  without,
  type Arrangement,
  type Move,
} from './arrangement';
import type { Lane } from './lanes';
import { holds, laneOf, layOut, marksStrip, stripOf, withPinsAt, type Layout } from './layout';
import { clamp } from './range';
import type { Info } from './types';

/** Pinned lanes that take more of the window than this scroll with the others, which would have no room. */
const MOST_PINNED = 0.7;

/** Which lanes are in view: the vertical counterpart of the camera. */
export class Scroll {
  /** Of the window below the ruler, in CSS pixels. */
  readonly height = signal(0);
  readonly arrangement = signal(UNARRANGED);
  private readonly wantedTop = signal(0);
  /** The key of the lane whose name was last focused. The keys that act on a lane act on it. */
  readonly current = signal('');

  /** The snapshot that is ready to draw. */
  readonly info = signal<Info | null>(null);
  private readonly atRest = computed(() => this.layOut(this.info.value));
  readonly layout = computed(() => this.scrolled(this.atRest.value));
  readonly contentHeight = computed(() => this.atRest.value.height);
  readonly top = computed(() =>
    Math.round(clamp(this.wantedTop.value, 0, Math.max(0, this.contentHeight.value - this.height.value))),
  );
  readonly bottom = computed(() => this.top.value + this.height.value);

  private last: { inputs: unknown[]; layout: Layout } | undefined;

  /** `sampled` gives the tracks that have samples of the program counter. */
  constructor(private readonly sampled: () => readonly number[]) {}

  layoutFor(info: Info | null): Layout {
    return this.scrolled(this.layOut(info));
  }

  /** The loader asks for a snapshot's layout before it is shown, so the last one is kept. */
  private layOut(info: Info | null): Layout {
    const inputs = [info, this.arrangement.value, this.sampled()] as const;
    if (!this.last?.inputs.every((input, index) => input === inputs[index])) {
      this.last = { inputs: [...inputs], layout: layOut(...inputs) };
    }
    return this.last.layout;
  }

  private scrolled(layout: Layout): Layout {
    const stays = layout.pins.bottom > 0 && layout.pins.bottom <= MOST_PINNED * this.height.value;
    return stays ? withPinsAt(layout, this.top.value) : layout;
  }

  to(top: number): void {
    this.wantedTop.value = top;
  }

  arrange(change: Partial<Arrangement>): void {
    this.arrangement.value = { ...this.arrangement.value, ...change };
  }

  toggle(key: string): void {
    this.arrange({ toggled: flipped(this.arrangement.value.toggled, key) });
  }

  togglePin({ key, parent }: Lane): void {
    if (parent) this.arrange({ pinned: flipped(this.arrangement.value.pinned, key) });
  }

  hide({ key }: Lane): void {
    const { hidden, pinned } = this.arrangement.value;
    this.arrange({ hidden: [...without(hidden, key), key], pinned: without(pinned, key) });
  }

  setFilter(filter: string): void {
    batch(() => {
      this.arrange({ filter });
      this.to(0);
    });
  }

  /** The shown lanes among which this one can move, itself included. */
  siblingsOf(lane: Lane): Lane[] {
    const { pinned } = this.arrangement.value;
    const groupOf = ({ key, parent }: Lane): unknown => pinned.includes(key) || parent?.key;
    return this.layout.value.lanes.filter((each) => groupOf(each) === groupOf(lane));
  }

  /** Put a lane before one of its siblings, or else last. */
  move(lane: Lane, before: Lane | undefined): void {
    const { pinned, moves } = this.arrangement.value;
    const move: Move = [lane.key, before?.key ?? ''];
    if (before?.key === lane.key) return;
    if (pinned.includes(lane.key)) this.arrange({ pinned: moved(pinned, (key) => key, move) });
    else this.arrange({ moves: withMove(moves, move) });
  }

  /** Scroll as little as will show the lane, or its top. */
  approach(key: string): void {
    const { lanes, pins } = this.layout.value;
    const lane = lanes.find((each) => each.key === key);
    if (!lane || (lane.pinned && pins.stay)) return;
    const cover = pins.stay ? pins.bottom - pins.top : 0;
    this.to(clamp(this.top.value, lane.top + lane.height - this.height.value, lane.top - cover));
  }

  /** Open and scroll to one depth of a track, or with no depth to its messages. */
  reveal(track: number, depth?: number): void {
    const { all, sourceCount } = this.layout.value;
    const found = all.find((lane) => holds(lane, track));
    if (!found) return;
    this.arrangement.value = revealing(this.arrangement.value, found, sourceCount);

    const layout = this.layout.value;
    const shown = laneOf(layout, track);
    if (!shown || (shown.pinned && layout.pins.stay)) return;
    const strip = depth === undefined ? marksStrip(shown) : stripOf(shown, track, depth);
    const free = layout.pins.stay ? layout.pins.bottom : this.top.value;
    if (strip.top < free || strip.top + strip.height > this.bottom.value) {
      this.to(strip.top - (free - this.top.value + this.height.value) / 2);
    }
  }
}
