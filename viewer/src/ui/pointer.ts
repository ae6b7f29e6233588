/** The mouse on the timeline's canvas. */
import { batch } from '@preact/signals';
import type { App } from '../model/app';
import { RULER_HEIGHT } from '../model/layout';
import { extentOf } from '../model/pick';
import { between, lengthOf } from '../model/range';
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

/** A drag measures what it covers. A click with Shift measures from the start of the selected thing. */
function measure(app: App, press: PointerEvent): void {
  const { camera, selection } = app;
  const { x, y } = pointOf(press);
  const [anchor, hit] = [app.timeAt({ x, y }), app.hitAt({ x, y })];
  let dragged = false;
  selection.measured.value = null;
  drag(
    press,
    (dx, dy) => {
      dragged ||= Math.abs(dx) >= SLOP;
      if (!dragged) return;
      if (camera.tailing.value) camera.setTailing(false);
      const range = between(anchor, app.timeAt({ x: x + dx, y: y + dy }));
      selection.measured.value = lengthOf(range) > 0 ? range : null;
    },
    () => {
      const from = !dragged && press.shiftKey && selection.extent.value;
      const isEdge = anchor === hit?.item.end;
      const to = hit?.kind === 'span' && !isEdge ? extentOf(hit).start : anchor;
      selection.measure(from ? between(from.start, to) : selection.measured.value);
    },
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
      if (dragged) return;
      app.selection.choose(hit);
      if (hit) app.scroll.current.value = hit.row.lane.key;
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
