import { batch, effect, signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { readPalette } from '../draw/palette';
import { Pen } from '../draw/pen';
import { drawTimeline } from '../draw/timeline';
import type { App } from '../model/app';
import { RULER_HEIGHT } from '../model/layout';
import { onDoubleClick, onPointerDown, onPointerMove, onWheel } from './pointer';
import { appliedTheme } from './theme';

/** Draws at most once a frame, and only after something that the last drawing read has changed. */
function keepDrawn(canvas: HTMLCanvasElement, context: CanvasRenderingContext2D, app: App): () => void {
  const size = signal({ width: 0, height: 0, scale: 1 });
  let [palette, paletteTheme] = [readPalette(canvas), appliedTheme.peek()];
  const stale = signal(true);
  const stopTelling = effect(() => {
    canvas.ariaBusy = String(stale.value || app.loader.busy.value || app.camera.gliding.value);
  });
  let frame = 0;
  let unwatch = (): void => undefined;

  const draw = (): void => {
    const { width, height, scale } = size.value;
    if (paletteTheme !== appliedTheme.value)
      [palette, paletteTheme] = [readPalette(canvas), appliedTheme.value];
    const view = app.camera.view.value;
    if (width > 0) drawTimeline(new Pen(context, palette, view, width, height, scale), app);
    // What the pixels show, for whatever drives the page.
    canvas.dataset.start = String(view.start);
    canvas.dataset.end = String(view.end);
    canvas.dataset.events = String(app.loader.loaded.value.window?.info.events ?? 0);
  };
  const drawAndWatch = (): void => {
    cancelAnimationFrame(frame);
    unwatch();
    let drawn = false;
    // The second run reads nothing, so it is the last.
    unwatch = effect(() => {
      if (drawn) {
        stale.value = true;
        frame = requestAnimationFrame(drawAndWatch);
      } else {
        drawn = true;
        draw();
        stale.value = false;
      }
    });
  };

  // The canvas takes whole device pixels, so that the browser never stretches it.
  const holder = canvas.parentElement ?? canvas;
  let scaleQuery: MediaQueryList | undefined;
  const resize = (): void => {
    const [box, scale] = [holder.getBoundingClientRect(), devicePixelRatio];
    canvas.width = Math.floor(box.width * scale);
    canvas.height = Math.floor(box.height * scale);
    const [width, height] = [canvas.width / scale, canvas.height / scale];
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    batch(() => {
      size.value = { width, height, scale };
      app.camera.width.value = Math.max(1, width);
      app.scroll.height.value = Math.max(0, Math.ceil(height) - RULER_HEIGHT);
    });
    drawAndWatch();
    scaleQuery?.removeEventListener('change', resize);
    scaleQuery = matchMedia(`(resolution: ${scale}dppx)`);
    scaleQuery.addEventListener('change', resize);
  };
  const observer = new ResizeObserver(resize);
  observer.observe(holder);
  return () => {
    observer.disconnect();
    stopTelling();
    scaleQuery?.removeEventListener('change', resize);
    cancelAnimationFrame(frame);
    unwatch();
  };
}

export function Canvas({ app }: { app: App }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d', { alpha: false });
    return context ? keepDrawn(context.canvas, context, app) : undefined;
  }, [app]);
  return (
    <canvas
      ref={canvas}
      role="img"
      aria-label="Timeline"
      aria-description="The full stop and comma keys select spans, which Details describes. The question mark lists all keys."
      onPointerDown={(event) => onPointerDown(app, event)}
      onPointerMove={(event) => onPointerMove(app, event)}
      onPointerLeave={() => (app.pointer.value = null)}
      onDblClick={(event) => onDoubleClick(app, event)}
      onWheel={(event) => onWheel(app, event)}
    />
  );
}
