import { computed, signal } from '@preact/signals';
import { foldKey, type Lane } from './lanes';
import { holds, laneOf, layOut, marksStrip, stripOf, type Layout } from './layout';
import { clamp } from './range';
import type { Info } from './types';

/** Which lanes are in view: the vertical counterpart of the camera. */
export class Scroll {
  /** Of the window below the ruler, in CSS pixels. */
  readonly height = signal(0);
  private readonly toggled = signal<ReadonlySet<string>>(new Set());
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
    return layOut(info, this.toggled.value);
  }

  to(top: number): void {
    this.wantedTop.value = top;
  }

  toggle(key: string): void {
    const keys = new Set(this.toggled.value);
    if (!keys.delete(key)) keys.add(key);
    this.toggled.value = keys;
  }

  /** Open and scroll to one depth of a track, or with no depth to its messages. */
  reveal(track: number, depth?: number): void {
    const find = (lane: Lane): Lane[] => (holds(lane, track) ? [lane] : lane.children.flatMap(find));
    const keys = new Set(this.toggled.value);
    const [found] = this.layout.value.bands.flatMap(({ head }) => find(head));
    for (let lane = found; lane; lane = lane.parent) keys.delete(lane.key);
    if (found?.minor && found.parent) keys.add(foldKey(found.parent));
    this.toggled.value = keys;

    const shown = laneOf(this.layout.value, track);
    const strip = shown && (depth === undefined ? marksStrip(shown) : stripOf(shown, track, depth));
    if (strip && (strip.top < this.top.value || strip.top + strip.height > this.bottom.value)) {
      this.to(strip.top - this.height.value / 2);
    }
  }
}
