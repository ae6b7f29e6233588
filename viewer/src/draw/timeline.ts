import type { App } from '../model/app';
import { lanesBetween, RULER_HEIGHT } from '../model/layout';
import type { Range } from '../model/range';
import { drawCounter } from './counter';
import { drawFlows } from './flows';
import { drawMarks } from './marks';
import { drawBookmarks, drawGuides, drawHighlights, drawMeasurement } from './overlays';
import type { Pen } from './pen';
import { drawRuler, ticksOf, type Ticks } from './ruler';
import { drawGaps, drawRunGround, drawRunLabels } from './runs';
import { drawSamples } from './samples';
import { drawSpans } from './spans';
import { drawStates, drawWakeups } from './states';

/** Time that is not loaded yet must not look like time in which nothing happened. */
function veilUnloaded(pen: Pen, app: App): void {
  const range = app.loader.loaded.value.window?.range;
  const [left, right] = range ? [pen.x(range.start), pen.x(range.end)] : [0, 0];
  if (left > 0) pen.hatch(pen.palette.line, 0, 0, left, pen.height, 0.6);
  if (right < pen.width) pen.hatch(pen.palette.line, right, 0, pen.width - right, pen.height, 0.6);
}

/** The lanes that scroll, or the pinned ones, which are drawn over them. */
function drawLanes(pen: Pen, app: App, ticks: Ticks, pinned: boolean): void {
  const [layout, loaded] = [app.scroll.layout.value, app.loader.loaded.value];
  const top = pinned ? layout.pins.top : Math.max(app.scroll.top.value, layout.pins.bottom);
  const bottom = pinned ? layout.pins.bottom : app.scroll.bottom.value;
  const bands = layout.bands.filter(({ head }) => head.pinned === pinned);
  const rows = app.visibleRows.value.filter(({ lane }) => lane.pinned === pinned);

  for (const band of bands) drawRunGround(pen, band);
  for (const time of ticks.times) pen.fill(pen.palette.grid, pen.x(time), top, pen.hair, bottom - top);
  for (const lane of lanesBetween(layout, top, bottom).filter((lane) => lane.pinned === pinned)) {
    pen.fill(pen.palette.grid, 0, lane.top + lane.height - 1, pen.width, pen.hair);
  }
  drawGuides(pen, app, top, bottom);
  let flagged: Range[] = [];
  for (const row of rows) {
    if (row.depth === 0) flagged = [];
    if (row.isStates) drawStates(pen, row, loaded);
    else if (row.kind === 'spans') drawSpans(pen, row, loaded, flagged);
    if (row.kind === 'marks') drawMarks(pen, row, loaded);
    if (row.kind === 'samples') drawSamples(pen, row, loaded);
    const summary = row.kind === 'counter' && app.counters.value.get(row.lane);
    if (summary) drawCounter(pen, row, loaded, summary);
  }
  for (const band of bands) {
    const gaps = rows.filter((row) => row.kind === 'gaps' && row.lane === band.head);
    drawRunLabels(pen, band, drawGaps(pen, gaps, loaded, top));
  }
  drawHighlights(pen, app, pinned);
  if (pinned) pen.fill(pen.palette.muted, 0, bottom - 1, pen.width, 1);
}

/** One whole frame. It visits only what is in view. */
export function drawTimeline(pen: Pen, app: App): void {
  const layout = app.scroll.layout.value;
  const ticks = ticksOf(pen);

  pen.shift(0);
  pen.fill(pen.palette.surface, 0, 0, pen.width + 1, pen.height + 1);
  if (layout.all.length === 0) return;

  pen.shift(RULER_HEIGHT - app.scroll.top.value);
  drawLanes(pen, app, ticks, false);
  if (layout.pins.bottom > 0) drawLanes(pen, app, ticks, true);
  drawWakeups(pen, app);
  drawFlows(pen, app);

  pen.shift(0);
  veilUnloaded(pen, app);
  drawRuler(pen, ticks);
  drawBookmarks(pen, app.bookmarks.all.value);
  if (app.selection.measured.value) drawMeasurement(pen, app.selection.measured.value);
}
