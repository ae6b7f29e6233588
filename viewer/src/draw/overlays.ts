/** What the user is pointing at, has selected or is measuring. */
import type { App } from '../model/app';
import type { Bookmark } from '../model/bookmarks';
import { exact } from '../model/format';
import { laneOf, marksStrip, RULER_HEIGHT, stripOf } from '../model/layout';
import { clamp, lengthOf, touches, type Range } from '../model/range';
import type { Pen } from './pen';

function frame(
  pen: Pen,
  range: Range,
  strip: { top: number; height: number },
  least: number,
  line: number,
): void {
  const [left, right] = [pen.x(range.start), pen.x(range.end)];
  const width = Math.max(least, right - left);
  pen.outline(pen.palette.text, (left + right - width) / 2, strip.top, width, strip.height, line);
}

/** Carry the selection's ends through every lane. This and the next draw on the scrolled content. */
export function drawGuides(pen: Pen, { selection }: App, top: number, bottom: number): void {
  const extent = selection.extent.value;
  for (const time of extent ? new Set([extent.start, extent.end]) : []) {
    pen.fill(pen.palette.text, pen.x(time), top, pen.hair, bottom - top, 0.3);
  }
}

export function drawHighlights(pen: Pen, { hovered, selection, scroll }: App, pinned: boolean): void {
  const hit = hovered.value?.row.lane.pinned === pinned ? hovered.value : null;
  if (hit?.kind === 'span') frame(pen, hit.item, hit.row, 2, pen.hair);
  if (hit?.kind === 'profile') frame(pen, hit.item, hit.row, 4, pen.hair);
  if (hit?.kind === 'mark') frame(pen, hit.item, hit.row, 12, pen.hair);

  const [thing, extent, message] = [selection.thing.value, selection.extent.value, selection.message.value];
  if (!thing || !extent) return;
  const track = 'track' in thing ? thing.track : thing.kind === 'mark' ? thing.row.track : message?.track;
  const lane = laneOf(scroll.layout.value, track ?? 0);
  if (lane?.pinned !== pinned) return;
  if (thing.kind === 'stretch') frame(pen, extent, { top: lane.top + 2, height: lane.height - 5 }, 4, 1.5);
  else if (thing.kind !== 'span') frame(pen, extent, marksStrip(lane), 12, 1.5);
  else if (thing.depth === 0 || !lane.collapsed)
    frame(pen, extent, stripOf(lane, thing.track, thing.depth), 2, 2);
}

/** A flag at the foot of the ruler, with as much of its name as fits before the next. */
export function drawBookmarks(pen: Pen, bookmarks: readonly Bookmark[]): void {
  const { text, surface } = pen.palette;
  const shown = bookmarks.filter((bookmark) => touches(bookmark, pen.view));
  pen.font(600);
  shown.forEach(({ start, end, name }, index) => {
    const [left, right, next] = [pen.x(start), pen.x(end), shown[index + 1]];
    for (const x of new Set([left, right])) pen.fill(text, x, RULER_HEIGHT, pen.hair, pen.height, 0.55);
    pen.fill(text, left, RULER_HEIGHT - 2, right - left, 2);
    const x = Math.max(0, left);
    const size = clamp(
      (next ? pen.x(next.start) : pen.width) - x - 2,
      8,
      Math.min(180, pen.measure(name) + 11),
    );
    pen.box(text, x, 5, size, RULER_HEIGHT - 12, 3);
    pen.fill(text, left, 8, pen.hair, RULER_HEIGHT - 8);
    pen.text(surface, name, x + 5, 13, size - 10);
  });
}

export function drawMeasurement(pen: Pen, range: Range): void {
  if (!touches(range, pen.view)) return;
  const { accent, onAccent } = pen.palette;
  const [left, right] = [pen.x(range.start), pen.x(range.end)];
  pen.fill(accent, left, 0, right - left, pen.height, 0.12);
  pen.fill(accent, left, 0, pen.hair, pen.height);
  pen.fill(accent, right, 0, pen.hair, pen.height);
  pen.fill(accent, left, RULER_HEIGHT / 2 - 1, right - left, 2);

  pen.font(600);
  const label = exact(lengthOf(range));
  const size = pen.measure(label) + 14;
  const x = clamp((Math.max(left, 0) + Math.min(right, pen.width) - size) / 2, 0, pen.width - size);
  pen.box(accent, x, 5, size, 18, 4);
  pen.text(onAccent, label, x + 7, 14);
}
