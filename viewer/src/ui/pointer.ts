/** The mouse on the timeline's canvas. */
import { batch } from '@preact/signals';
import type { App } from '../model/app';
import { RULER_HEIGHT } from '../model/layout';
import { drag } from './drag';

/** A press that moves less than this is a click. */
const SLOP = 4;
const ZOOM_PER_PIXEL = 0.003;
const PINCH_PER_PIXEL = 0.01;
const LINE_PIXELS = 32;

function pointOf(event: MouseEvent): { x: number; y: number } {
  const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

function measure({ camera, selection }: App, press: PointerEvent): void {
  const { x } = pointOf(press);
  const anchor = Math.round(camera.timeAt(x));
  selection.measured.value = null;
  drag(
    press,
    (dx) => {
      if (Math.abs(dx) < SLOP && !selection.measured.value) return;
      if (camera.tailing.value) camera.setTailing(false);
      const time = Math.round(camera.timeAt(x + dx));
      const [start, end] = [Math.min(anchor, time), Math.max(anchor, time)];
      selection.measured.value = start < end ? { start, end } : null;
    },
    () => (selection.settled.value = selection.measured.value),
  );
}

function panOrSelect(app: App, press: PointerEvent): void {
  const hit = app.hitAt(pointOf(press));
  const top = app.scroll.top.value;
  let [panned, dragged] = [0, false];
  drag(
    press,
    (dx, dy) => {
      dragged ||= Math.hypot(dx, dy) >= SLOP;
      if (!dragged) return;
      batch(() => {
        app.pointer.value = null;
        app.scroll.to(top - dy);
        // A drag that only scrolls must not stop the tailing.
        if (panned === 0 && Math.abs(dx) < 2 * SLOP) return;
        app.camera.pan(panned - dx);
        panned = dx;
      });
    },
    () => {
      if (!dragged) app.selection.choose(hit);
    },
  );
}

export function onPointerDown(app: App, event: PointerEvent): void {
  if (event.button !== 0) return;
  if (event.shiftKey || pointOf(event).y < RULER_HEIGHT) measure(app, event);
  else panOrSelect(app, event);
}

export function onPointerMove(app: App, event: PointerEvent): void {
  app.pointer.value = event.buttons === 0 ? pointOf(event) : null;
}

export function onDoubleClick(app: App, event: MouseEvent): void {
  const hit = app.hitAt(pointOf(event));
  if (hit) app.zoomToHit(hit);
}

export function onWheel({ camera, scroll }: App, event: WheelEvent): void {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PIXELS;
  const [dx, dy] = [event.deltaX * unit, event.deltaY * unit];
  if (event.altKey) {
    scroll.to(scroll.top.value + dy);
  } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
    camera.pan(dx || dy);
  } else {
    // A touchpad's pinch comes as small steps of a wheel with Ctrl held.
    const pinch = event.ctrlKey && Math.abs(dy) < LINE_PIXELS;
    camera.zoom(Math.exp(dy * (pinch ? PINCH_PER_PIXEL : ZOOM_PER_PIXEL)), pointOf(event).x, !pinch);
  }
}
