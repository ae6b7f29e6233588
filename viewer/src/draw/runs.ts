/** What concerns a whole source: where its runs begin and end, and where events are missing. */
import { count } from '../model/format';
import { causeOf, within } from '../model/items';
import type { Band, Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { rangeOf, touches } from '../model/range';
import type { Pen } from './pen';

const MIN_GAP_WIDTH = 3;
const CROWDED_WIDTH = 24;

/** Beneath the tracks: time outside every run is shaded, because nothing is known of it. */
export function drawRunGround(pen: Pen, { head, bottom }: Band): void {
  pen.fill(pen.palette.outside, 0, head.top, pen.width, bottom - head.top);
  for (const { run } of head.members.filter(({ run }) => touches(rangeOf(run), pen.view))) {
    const [left, right] = [pen.x(run.start_ns), pen.x(run.end_ns)];
    pen.fill(pen.palette.surface, left, head.top, right - left, bottom - head.top);
    pen.fill(pen.palette.raised, left, head.top, right - left, head.height);
  }
}

export function drawRunLabels(pen: Pen, { head, bottom }: Band): void {
  pen.font(500);
  head.members.forEach(({ run }, index) => {
    if (!touches(rangeOf(run), pen.view)) return;
    const left = pen.x(run.start_ns);
    const previous = head.members[index - 1]?.run;
    if (previous) {
      // The lines of a target that resets in a loop would hide its tracks, so they stay in the source's lane.
      const crowded = (run.end_ns - previous.start_ns) * pen.pixelsPerNs < CROWDED_WIDTH;
      if (crowded) pen.fill(pen.palette.muted, left, head.top + 4, 1, head.height - 8);
      else pen.fill(pen.palette.text, left - 1, head.top, 2, bottom - head.top, 0.75);
    }
    if (pen.x(run.end_ns) - left < CROWDED_WIDTH) return;
    const parts = [`Run ${index + 1}`, index > 0 ? 'after a reset' : '', run.firmware];
    const x = Math.max(0, left) + 8;
    const label = parts.filter(Boolean).join(' · ');
    pen.text(pen.palette.muted, label, x, head.top + head.height / 2, pen.x(run.end_ns) - x - 4);
  });
}

/** `windowTop` keeps the labels in sight when the source's own lane has scrolled away. */
export function drawGaps(pen: Pen, row: Row, loaded: Loaded, windowTop: number): void {
  const colour = pen.palette.levels.error;
  const gaps = within(loaded.of('gaps', row), pen.view).map((gap) => {
    const width = Math.max(MIN_GAP_WIDTH, pen.x(gap.end) - pen.x(gap.start));
    return { gap, width, left: (pen.x(gap.start) + pen.x(gap.end) - width) / 2 };
  });
  for (const { left, width } of gaps) {
    pen.fill(colour, left, row.top, width, row.height, width > 2 * MIN_GAP_WIDTH ? 0.08 : 0.3);
    pen.hatch(colour, left, row.top, width, row.height, 0.4);
  }

  pen.font(600);
  const y = Math.max(row.top, windowTop) + 4;
  let free = 0;
  for (const { gap, left, width } of gaps) {
    if (left + width < free) continue;
    const title = gap.count > 1 ? `${count(gap.count)} gaps` : causeOf(gap).title;
    const label = gap.lost > 0 ? `${title} · ${count(gap.lost)} lost` : title;
    const size = pen.measure(label) + 12;
    const middle = (Math.max(left, 0) + Math.min(left + width, pen.width)) / 2;
    const x = Math.max(0, Math.min(middle - size / 2, pen.width - size));
    if (x < free) continue;
    pen.box(colour, x, y, size, 17, 4);
    pen.text(pen.palette.onAccent, label, x + 6, y + 8.5);
    free = x + size + 6;
  }
}
