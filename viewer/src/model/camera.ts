import { batch, computed, signal } from '@preact/signals';
import { clamp, lengthOf, widen, type Range } from './range';

const MIN_LENGTH_NS = 50;
const LIVE_WINDOW_NS = 5e9;
const GLIDE_MS = 160;
/** The part of the view that is left free beyond the ends of the trace. */
const MARGIN = 0.01;

/** Which stretch of time is in view, and how that changes. */
export class Camera {
  readonly view = signal<Range>({ start: 0, end: 1e9 });
  /** The whole trace, as far as it is ready to draw. */
  readonly bounds = signal<Range>({ start: 0, end: 0 });
  /** In CSS pixels. */
  readonly width = signal(1000);
  readonly tailing = signal(true);
  readonly gliding = signal(false);
  readonly nsPerPixel = computed(() => lengthOf(this.view.value) / this.width.value);

  /** Until the user zooms, the view grows with the trace up to this length. */
  private growTo: number | null = Infinity;
  private glide: { from: Range; to: Range; began: number } | null = null;

  /** `live` tells whether the trace's end is moving. */
  constructor(private readonly live: () => boolean) {}

  startLive(): void {
    this.growTo = LIVE_WINDOW_NS;
  }

  /** Where the view would be if the trace had these bounds. */
  viewFor(bounds: Range): Range {
    return this.tailing.value ? this.atEdge(bounds, lengthOf(this.view.value)) : this.view.value;
  }

  setBounds(bounds: Range): void {
    const old = this.bounds.peek();
    if (old.start === bounds.start && old.end === bounds.end) return;
    batch(() => {
      this.view.value = this.viewFor(bounds);
      this.bounds.value = bounds;
    });
  }

  setTailing(tailing: boolean): void {
    this.glide = null;
    batch(() => {
      this.tailing.value = tailing;
      this.view.value = this.viewFor(this.bounds.value);
    });
  }

  timeAt(x: number): number {
    return this.view.value.start + x * this.nsPerPixel.value;
  }

  pan(pixels: number): void {
    if (pixels === 0) return;
    const [{ start, end }, ns] = [this.view.value, pixels * this.nsPerPixel.value];
    this.go({ start: start + ns, end: end + ns }, false);
  }

  /** Multiply the view's length, about `x`; while it follows a live trace, about the live edge. */
  zoom(factor: number, x: number, glide: boolean): void {
    const old = this.glide?.to ?? this.view.value;
    const longest = Math.max(2 * lengthOf(this.bounds.value), lengthOf(old));
    const length = clamp(lengthOf(old) * factor, MIN_LENGTH_NS, longest);
    const start = old.start + (x / this.width.value) * (lengthOf(old) - length);
    this.go({ start, end: start + length }, glide, this.tailing.value && this.live());
  }

  /** Show a range with `room` times its length on each side. */
  show(range: Range, room: number): void {
    const length = lengthOf(range);
    this.go(widen(range, Math.max(length * room, (MIN_LENGTH_NS - length) / 2)), true);
  }

  /** Show just this range, at once. */
  jump(range: Range): void {
    this.go({ start: range.start, end: Math.max(range.end, range.start + MIN_LENGTH_NS) }, false);
  }

  /** As at the start: the whole trace, or its live edge. */
  follow(): void {
    this.growTo = this.live() ? LIVE_WINDOW_NS : Infinity;
    this.setTailing(true);
  }

  /** Bring a time to the middle, at the same zoom. */
  centre(time: number, glide: boolean): void {
    this.go(widen({ start: time, end: time }, lengthOf(this.view.value) / 2), glide);
  }

  fit(): void {
    const tailing = this.tailing.value;
    this.growTo = Infinity;
    this.go(this.atEdge(this.bounds.value, 0), !tailing, tailing);
    this.growTo = Infinity;
    if (tailing) this.setTailing(true);
  }

  private atEdge(bounds: Range, length: number): Range {
    if (this.growTo !== null) {
      length = clamp(lengthOf(bounds) / (1 - 2 * MARGIN), MIN_LENGTH_NS, this.growTo);
    }
    const start = Math.max(bounds.end - length * (1 - MARGIN), bounds.start - length * MARGIN);
    return { start, end: start + length };
  }

  private go(wanted: Range, glide: boolean, keepTailing = false): void {
    // Far outside the trace, a double rounds both ends of a short range to one time.
    const [bounds, length] = [this.bounds.value, Math.max(lengthOf(wanted), MIN_LENGTH_NS)];
    const start = clamp(wanted.start, bounds.start - 0.95 * length, bounds.end - 0.05 * length);
    const to = { start, end: start + length };
    this.growTo = null;
    this.tailing.value = keepTailing;
    this.glide = null;
    if (!glide || matchMedia('(prefers-reduced-motion)').matches) {
      this.place(to);
      return;
    }
    this.glide = { from: this.view.value, to, began: performance.now() };
    if (!this.gliding.value) requestAnimationFrame(this.step);
    this.gliding.value = true;
  }

  private place(view: Range): void {
    this.view.value = this.tailing.value ? this.atEdge(this.bounds.value, lengthOf(view)) : view;
  }

  /** The length changes geometrically and the start in step with it, which keeps the zoom's centre still. */
  private readonly step = (): void => {
    if (!this.glide) {
      this.gliding.value = false;
      return;
    }
    const { from, to, began } = this.glide;
    const progress = 1 - (1 - Math.min(1, (performance.now() - began) / GLIDE_MS)) ** 2;
    const [before, after] = [lengthOf(from), lengthOf(to)];
    const length = before * (after / before) ** progress;
    const part = Math.abs(after / before - 1) > 1e-3 ? (length - before) / (after - before) : progress;
    const start = from.start + (to.start - from.start) * part;
    if (progress === 1) this.glide = null;
    this.place(progress === 1 ? to : { start, end: start + length });
    requestAnimationFrame(this.step);
  };
}
