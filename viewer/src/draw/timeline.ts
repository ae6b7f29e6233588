import type { App } from '../model/app';
import { lanesBetween, RULER_HEIGHT } from '../model/layout';
import type { Range } from '../model/range';
import { drawCounter } from './counter';
import { drawMarks } from './marks';
import { drawGuides, drawHighlights, drawMeasurement } from './overlays';
import type { Pen } from './pen';
import { drawRuler, ticksOf } from './ruler';
import { drawGaps, drawRunGround, drawRunLabels } from './runs';
import { drawSpans } from './spans';
import { drawStates, drawWakeups } from './states';

/** Time that is not loaded yet must not look like time in which nothing happened. */
function veilUnloaded(pen: Pen, app: App): void {
  const range = app.loader.loaded.value.window?.range;
  const [left, right] = range ? [pen.x(range.start), pen.x(range.end)] : [0, 0];
  if (left > 0) pen.hatch(pen.palette.line, 0, 0, left, pen.height, 0.6);
  if (right < pen.width) pen.hatch(pen.palette.line, right, 0, pen.width - right, pen.height, 0.6);
}

/** One whole frame. It visits only what is in view. */
export function drawTimeline(pen: Pen, app: App): void {
  const { palette } = pen;
  const [layout, top, bottom] = [app.scroll.layout.value, app.scroll.top.value, app.scroll.bottom.value];
  const [loaded, rows] = [app.loader.loaded.value, app.visibleRows.value];
  const ticks = ticksOf(pen);

  pen.shift(0);
  pen.fill(palette.surface, 0, 0, pen.width + 1, pen.height + 1);
  if (layout.lanes.length === 0) return;

  pen.shift(RULER_HEIGHT - top);
  for (const band of layout.bands) drawRunGround(pen, band);
  for (const time of ticks.times) pen.fill(palette.grid, pen.x(time), top, pen.hair, pen.height);
  for (const lane of lanesBetween(layout, top, bottom)) {
    pen.fill(palette.grid, 0, lane.top + lane.height - 1, pen.width, pen.hair);
  }
  drawGuides(pen, app);
  let flagged: Range[] = [];
  for (const row of rows) {
    if (row.depth === 0) flagged = [];
    if (row.isStates) drawStates(pen, row, loaded);
    else if (row.kind === 'spans') drawSpans(pen, row, loaded, flagged);
    if (row.kind === 'marks') drawMarks(pen, row, loaded);
    const summary = row.kind === 'counter' && app.counters.value.get(row.lane);
    if (summary) drawCounter(pen, row, loaded, summary);
  }
  for (const band of layout.bands) drawRunLabels(pen, band);
  for (const row of rows) if (row.kind === 'gaps') drawGaps(pen, row, loaded, top);
  drawWakeups(pen, app);
  drawHighlights(pen, app);

  pen.shift(0);
  veilUnloaded(pen, app);
  drawRuler(pen, ticks);
  if (app.selection.measured.value) drawMeasurement(pen, app.selection.measured.value);
}
