import { rulerMark } from '../model/format';
import { RULER_HEIGHT } from '../model/layout';
import type { Pen } from './pen';

const MIN_SPACING = 112;

export interface Ticks {
  step: number;
  times: number[];
}

/** Round times, from the one just before the view. */
export function ticksOf(pen: Pen): Ticks {
  const least = Math.max(1, MIN_SPACING / pen.pixelsPerNs);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * ([1, 2, 5].find((factor) => decade * factor >= least) ?? 10);
  const first = Math.floor(pen.view.start / step);
  const length = Math.ceil(pen.view.end / step) - first;
  return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
}

export function drawRuler(pen: Pen, { step, times }: Ticks): void {
  const { palette, view } = pen;
  pen.fill(palette.surface, 0, 0, pen.width, RULER_HEIGHT);
  pen.font(400);
  const reach = Math.max(Math.abs(view.start), Math.abs(view.end));
  const parts = String(step).startsWith('2') ? 4 : 5;
  for (const time of times) {
    const x = (time - view.start) * pen.pixelsPerNs;
    pen.fill(palette.line, x, 8, pen.hair, RULER_HEIGHT - 8);
    for (let part = 1; part < parts; part++) {
      pen.fill(palette.line, pen.x(time + (step * part) / parts), RULER_HEIGHT - 5, pen.hair, 5);
    }
    // A label that has lost its first digits would read as another time.
    if (x >= -5) pen.text(palette.muted, rulerMark(time, step, reach), x + 5, 13);
  }
  pen.fill(palette.line, 0, RULER_HEIGHT - 1, pen.width, pen.hair);
}
