import { computed, signal } from '@preact/signals';
import { laneOf, layOut, marksStrip, spanStrip, type Layout } from './layout';
import { clamp } from './range';
import type { Info } from './types';

/** Which lanes are in view: the vertical counterpart of the camera. */
export class Scroll {
  /** Of the window below the ruler, in CSS pixels. */
  readonly height = signal(0);
  private readonly collapsed = signal<ReadonlySet<string>>(new Set());
  private readonly wantedTop = signal(0);

  /** The snapshot that is ready to draw. */
  readonly info = signal<Info | null>(null);
  readonly layout = computed(() => this.layoutFor(this.info.value));
  readonly contentHeight = computed(() => this.layout.value.height);
  readonly top = computed(() =>
    Math.round(clamp(this.wantedTop.value, 0, Math.max(0, this.contentHeight.value - this.height.value))),
  );
  readonly bottom = computed(() => this.top.value + this.height.value);

  layoutFor(info: Info | null): Layout {
    return layOut(info, this.collapsed.value);
  }

  to(top: number): void {
    this.wantedTop.value = top;
  }

  toggle(key: string): void {
    const keys = new Set(this.collapsed.value);
    if (!keys.delete(key)) keys.add(key);
    this.collapsed.value = keys;
  }

  /** Open and scroll to one depth of a track, or with no depth to its messages. */
  reveal(track: number, depth?: number): void {
    const open = layOut(this.info.value, new Set());
    const lane = laneOf(open, track);
    const head = open.bands.find((band) => lane && lane.top < band.bottom)?.head;
    this.collapsed.value = new Set(
      [...this.collapsed.value].filter((key) => key !== lane?.key && key !== head?.key),
    );

    const shown = laneOf(this.layout.value, track);
    const strip = shown && (depth === undefined ? marksStrip(shown) : spanStrip(shown, depth));
    if (strip && (strip.top < this.top.value || strip.top + strip.height > this.bottom.value)) {
      this.to(strip.top - this.height.value / 2);
    }
  }
}
