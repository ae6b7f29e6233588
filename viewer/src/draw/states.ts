/** A thread's states, and the arrows from whoever woke it. */
import type { App } from '../model/app';
import { duration } from '../model/format';
import { within } from '../model/items';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import type { Tint } from '../model/tint';
import { drawArrows } from './arrows';
import type { Pen } from './pen';

const THIN = 3;
const MIN_LABELLED = 44;

const isWaiting = (tint: Tint): boolean => tint === 'blocked' || tint === 'sleeping' || tint === 'suspended';

/**
 * Waiting for something to do is a thin line, and every state within a job a box. Where states share a pixel,
 * the longest gives the colour, and half the height says that it is not alone.
 */
export function drawStates(pen: Pen, row: Row, loaded: Loaded): void {
  const bottom = row.top + row.height;
  const items = within(loaded.of('spans', row), pen.view);
  pen.font(500);
  // A job too short for a pixel is drawn over the waits on either side of it.
  for (const waiting of [true, false]) {
    for (const item of items) {
      const tint = loaded.tintOf(row.track, item.label);
      if ((isWaiting(tint) && item.count === 1) !== waiting) continue;
      const colour = pen.palette.series(tint);
      const left = pen.x(item.start);
      const width = Math.max(1, pen.x(item.end) - left);
      const height = item.count > 1 && isWaiting(tint) ? row.height / 2 : waiting ? THIN : row.height;
      const isCut = item.state === 'incomplete' && item.count === 1 && item.end < row.run.end_ns;
      pen.fill(colour, left, bottom - height, width, height, isCut ? 0.3 : item.count > 1 ? 0.75 : 1);
      if (isCut) pen.hatch(colour, left, bottom - height, width, height, 0.9);
      if (item.count > 1 || width < MIN_LABELLED * (waiting ? 2 : 1)) continue;
      const ink = waiting || isCut ? pen.palette.muted : pen.palette.onSeries;
      const x = Math.max(left, 0) + 4;
      const [y, room] = [row.top + (row.height - (waiting ? THIN + 2 : 0)) / 2, left + width - x - 3];
      const used = pen.text(ink, loaded.nameOf(row, item.label), x, y, room) + 6;
      const note = item.state === 'complete' ? duration(item.longest) : '';
      if (used + 50 < room) pen.text(ink, note, x + used, y, room - used, 0.68);
    }
  }
}

export function drawWakeups(pen: Pen, { wakeups, scroll }: App): void {
  const arrows = (wakeups.shown.value ?? []).map(({ time_ns: time, waker_track, thread_track }) => ({
    from: { track: waker_track, time },
    to: { track: thread_track, time },
  }));
  if (arrows.length > 0) drawArrows(pen, scroll.layout.value, arrows, pen.palette.muted);
}
