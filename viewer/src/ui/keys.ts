import type { App } from '../model/app';
import { commandFor } from './shortcuts';

const ZOOM_PER_SECOND = 4;
const WIDTHS_PER_SECOND = 0.9;
const SCROLL_PER_SECOND = 700;
/** A held key reaches its full speed, and a released one stops, in about this time. */
const EASE_SECONDS = 0.05;

type Axis = 'zoom' | 'pan' | 'scroll';

/** By position, so that they lie under the left hand in every keyboard layout. */
const MOTIONS: Record<string, [Axis, number] | undefined> = {
  KeyW: ['zoom', -1],
  KeyS: ['zoom', 1],
  KeyA: ['pan', -1],
  KeyD: ['pan', 1],
  ArrowLeft: ['pan', -1],
  ArrowRight: ['pan', 1],
  ArrowUp: ['scroll', -1],
  ArrowDown: ['scroll', 1],
};

/** Moves the view on every frame for as long as keys are held. */
class Motion {
  readonly held = new Set<string>();
  private readonly speeds: Record<Axis, number> = { zoom: 0, pan: 0, scroll: 0 };
  private lastFrame: number | null = null;

  constructor(private readonly app: App) {}

  press(code: string, [axis, direction]: [Axis, number]): void {
    if (this.held.has(code)) return;
    this.held.add(code);
    // A tap that ends before the next frame still moves the view.
    this.speeds[axis] = direction * 0.8;
    if (this.lastFrame === null) requestAnimationFrame(this.step);
    this.lastFrame ??= performance.now();
  }

  private readonly step = (): void => {
    const now = performance.now();
    const seconds = Math.min(EASE_SECONDS, (now - (this.lastFrame ?? now)) / 1000);
    const { speeds } = this;
    const { camera, scroll, pointer } = this.app;
    const x = pointer.value?.x ?? camera.width.value / 2;
    if (speeds.zoom) camera.zoom(Math.exp(speeds.zoom * ZOOM_PER_SECOND * seconds), x, false);
    if (speeds.pan) camera.pan(speeds.pan * WIDTHS_PER_SECOND * camera.width.value * seconds);
    if (speeds.scroll) scroll.to(scroll.top.value + speeds.scroll * SCROLL_PER_SECOND * seconds);

    const wanted: Record<Axis, number> = { zoom: 0, pan: 0, scroll: 0 };
    for (const motion of [...this.held].map((code) => MOTIONS[code])) {
      if (motion) wanted[motion[0]] += motion[1];
    }
    for (const axis of ['zoom', 'pan', 'scroll'] as const) {
      const gap = (speeds[axis] - wanted[axis]) * Math.exp(-seconds / EASE_SECONDS);
      speeds[axis] = wanted[axis] + (Math.abs(gap) < 0.02 ? 0 : gap);
    }
    const moving = this.held.size > 0 || Object.values(speeds).some(Boolean);
    this.lastFrame = moving ? now : null;
    if (moving) requestAnimationFrame(this.step);
  };
}

/** Returns the function that stops listening. */
export function listenToKeys(app: App): () => void {
  const motion = new Motion(app);
  const listening = new AbortController();
  const { signal } = listening;
  const onKeyDown = (event: KeyboardEvent): void => {
    const typing =
      event.target instanceof Element &&
      event.target.closest('input:not([type=checkbox]), select, textarea, dialog');
    // In the panels, the arrows scroll what has the focus.
    const scrolling =
      event.key.startsWith('Arrow') &&
      event.target instanceof Element &&
      event.target.closest('.dock .body :focus-visible, .dock .body:focus-visible');
    if (typing || scrolling || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const [move, command] = [MOTIONS[event.code], commandFor(event)];
    if (move) motion.press(event.code, move);
    else command?.(app);
    if (move ?? command) event.preventDefault();
  };
  addEventListener('keydown', onKeyDown, { signal });
  addEventListener('keyup', (event) => motion.held.delete(event.code), { signal });
  addEventListener('blur', () => motion.held.clear(), { signal });
  return () => listening.abort();
}
