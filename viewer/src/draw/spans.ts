import { duration } from '../model/format';
import { within, type SpanItem } from '../model/items';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { lengthOf } from '../model/range';
import type { Pen } from './pen';

/** Narrower than this, in CSS pixels, a span only adds to the density of its column. */
const MIN_BOX = 2;
const MIN_LABELLED = 26;
const MAX_FLAGGED = 8;
const SHADES = 12;
const FADE = 36;

/** Narrow and merged spans: the busier a pixel's time, the stronger the colour of its longest span. */
function drawDensity(pen: Pen, row: Row, items: SpanItem[]): void {
  const columns = Math.ceil(pen.width);
  const busy = new Float32Array(columns);
  const longest = new Float64Array(columns).fill(-1);
  const labels = new Uint32Array(columns);
  for (const item of items) {
    const left = pen.x(item.start);
    const right = Math.max(pen.x(item.end), left + 1e-3);
    const density = item.busy / Math.max(1, lengthOf(item));
    for (let x = Math.max(0, Math.floor(left)); x < Math.min(columns, right); x++) {
      busy[x] = (busy[x] ?? 0) + density * (Math.min(right, x + 1) - Math.max(left, x));
      if (item.longest > (longest[x] ?? 0)) {
        longest[x] = item.longest;
        labels[x] = item.label;
      }
    }
  }
  const shadeAt = (x: number): number =>
    longest[x] === -1 ? -1 : Math.round(Math.min(1, busy[x] ?? 0) * SHADES);
  for (let left = 0, right = 1; left < columns; left = right++) {
    const [shade, label] = [shadeAt(left), labels[left] ?? 0];
    while (right < columns && labels[right] === label && shadeAt(right) === shade) right++;
    if (shade >= 0) {
      pen.fill(
        pen.palette.series(label),
        left,
        row.top,
        right - left,
        row.height,
        0.42 + (0.58 * shade) / SHADES,
      );
    }
  }
}

function drawLabel(pen: Pen, row: Row, item: SpanItem, name: string, left: number, right: number): void {
  const ink = item.state === 'incomplete' ? pen.palette.text : pen.palette.onSeries;
  const x = Math.max(left, 0) + 5;
  const room = Math.min(right, pen.width) - x - 3;
  const y = row.top + row.height / 2;
  const used = pen.text(ink, name, x, y, room) + 6;
  const note = item.state === 'complete' ? duration(item.longest) : item.state;
  if (used + 30 < room && used + pen.measure(note) < room) {
    pen.context.globalAlpha = 0.68;
    pen.text(ink, note, x + used, y);
    pen.context.globalAlpha = 1;
  }
}

/** A complete span is solid, an incomplete one is hatched, and one that is still open fades out. */
function drawBox(pen: Pen, row: Row, item: SpanItem, name: string): void {
  const colour = pen.palette.series(item.label);
  const [left, right] = [pen.x(item.start), pen.x(item.end)];
  const width = right - left - (right - left > 4 ? pen.hair : 0);
  if (item.state === 'incomplete') {
    pen.fill(colour, left, row.top, width, row.height, 0.22);
    pen.hatch(colour, left, row.top, width, row.height, 0.75);
    if (width > 4) pen.outline(colour, left + 1, row.top + 1, width - 2, row.height - 2, pen.hair);
  } else if (item.state === 'open') {
    const fade = pen.context.createLinearGradient(Math.max(left, right - FADE), 0, right, 0);
    fade.addColorStop(0, colour);
    fade.addColorStop(1, `${colour}18`);
    pen.fill(fade, left, row.top, width, row.height);
  } else if (width > 8) {
    pen.box(colour, left, row.top, width, row.height, 2.5);
  } else {
    pen.fill(colour, left, row.top, width, row.height);
  }
  if (width >= MIN_LABELLED && !row.lane.collapsed) drawLabel(pen, row, item, name, left, right);
}

function drawFlag(pen: Pen, row: Row, item: SpanItem): void {
  const x = pen.snap(pen.x(item.longestStart + item.longest / 2));
  const { top } = row;
  pen.fill(pen.palette.series(item.label), x - 1, top, 2, row.height);
  pen.polygon(pen.palette.surface, [x - 5.5, top - 1], [x + 5.5, top - 1], [x, top + 7.5]);
  pen.polygon(pen.palette.text, [x - 3.5, top], [x + 3.5, top], [x, top + 5.5]);
}

export function drawSpans(pen: Pen, row: Row, loaded: Loaded): void {
  const items = within(loaded.of('spans', row), pen.view);
  const isBox = (item: SpanItem): boolean => item.count === 1 && lengthOf(item) * pen.pixelsPerNs >= MIN_BOX;
  drawDensity(
    pen,
    row,
    items.filter((item) => !isBox(item)),
  );
  pen.font(500);
  for (const item of items.filter(isBox)) drawBox(pen, row, item, loaded.nameOf(row, item.label));
  if (row.lane.kind === 'cpu') return;
  for (const item of items) {
    if (item.unusual && item.longest * pen.pixelsPerNs < MAX_FLAGGED) drawFlag(pen, row, item);
  }
}
