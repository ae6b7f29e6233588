import { duration } from '../model/format';
import { within, type SpanItem } from '../model/items';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { lengthOf, rangeOf, touches, type Range } from '../model/range';
import { packed, type Pen } from './pen';

/** Narrower than this, in CSS pixels, a span only adds to the density of its column. */
const MIN_BOX = 2;
const MIN_LABELLED = 26;
const MAX_FLAGGED = 8;
const MIN_NAMED_BAND = 80;
const SHADES = 12;
const FAINTEST = 0.42;
const FAINTEST_ALONE = 0.75;
const FADE = 36;

/** For each column of pixels: how busy its time is, or -1 if it is empty, and its longest span's label. */
interface Columns {
  first: number;
  shades: Int8Array;
  labels: Uint32Array;
}

function gather(pen: Pen, row: Row, items: SpanItem[]): Columns {
  const { first, count } = pen.columns(rangeOf(row.run));
  const busy = new Float32Array(count);
  const longest = new Float64Array(count).fill(-1);
  const [shades, labels] = [new Int8Array(count).fill(-1), new Uint32Array(count)];
  const [origin, scale] = [pen.view.start, pen.pixelsPerNs];
  for (const item of items) {
    const left = (item.start - origin) * scale - first;
    const right = Math.max((item.end - origin) * scale - first, left + 1e-3);
    const density = item.busy / Math.max(1, item.end - item.start);
    const past = Math.min(count, Math.ceil(right)) | 0;
    for (let x = Math.max(0, left) | 0; x < past; x++) {
      const total = (busy[x] ?? 0) + density * (Math.min(right, x + 1) - Math.max(left, x));
      busy[x] = total;
      shades[x] = total < 1 ? total * SHADES + 0.5 : SHADES;
      if (item.longest > (longest[x] ?? 0)) {
        longest[x] = item.longest;
        labels[x] = item.label;
      }
    }
  }
  return { first, shades, labels };
}

function drawDensity(pen: Pen, row: Row, { first, shades, labels }: Columns, loaded: Loaded): void {
  const pixels = new Uint32Array(shades.length);
  const colours = new Map<number, number>();
  for (let left = 0, right = 1; left < shades.length; left = right++) {
    const shade = shades[left] ?? -1;
    const label = labels[left] ?? 0;
    while (labels[right] === label && shades[right] === shade) right++;
    if (shade < 0) continue;
    // A sliver with nothing beside it would be lost at the strength that suits a band.
    const alone = right - left <= MIN_BOX && (shades[left - 1] === -1 || shades[right] === -1);
    const faintest = alone ? FAINTEST_ALONE : FAINTEST;
    const strength = faintest + ((1 - faintest) * shade) / SHADES;
    let colour = colours.get(label);
    if (colour === undefined)
      colours.set(label, (colour = packed(pen.palette.series(loaded.tintOf(row.track, label)))));
    const pixel = colour | (Math.round(255 * strength) << 24);
    for (let x = left; x < right; x++) pixels[x] = pixel;
  }
  pen.strip(pixels, first, row.top, row.height);
}

/** Name the first long stretch that is all of one colour. */
function nameBand(pen: Pen, row: Row, { first, shades, labels }: Columns, loaded: Loaded): void {
  for (let left = 0, right = 1; left < shades.length; left = right++) {
    if (shades[left] === -1) continue;
    while (labels[right] === labels[left] && shades[right] !== -1) right++;
    if (right - left < MIN_NAMED_BAND) continue;
    const ink = (shades[left + 2] ?? 0) > SHADES / 2 ? pen.palette.onSeries : pen.palette.text;
    pen.text(
      ink,
      loaded.nameOf(row, labels[left] ?? 0),
      first + left + 5,
      row.top + row.height / 2,
      right - left - 8,
    );
    return;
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
    pen.text(ink, note, x + used, y, room, 0.68);
  }
}

/** A complete span is solid, an incomplete one is hatched, and one that is still open fades out. */
function drawBox(pen: Pen, row: Row, item: SpanItem, loaded: Loaded): void {
  const colour = pen.palette.series(loaded.tintOf(row.track, item.label));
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
  if (width >= MIN_LABELLED && !row.lane.collapsed)
    drawLabel(pen, row, item, loaded.nameOf(row, item.label), left, right);
}

/** The flag goes on the outermost unusual span only: `flagged` collects those of a track, depth by depth. */
function drawUnusual(pen: Pen, row: Row, item: SpanItem, loaded: Loaded, flagged: Range[]): void {
  const span = { start: item.longestStart, end: item.longestStart + item.longest };
  const [x, top] = [pen.snap(pen.x((span.start + span.end) / 2)), row.top];
  pen.fill(pen.palette.series(loaded.tintOf(row.track, item.label)), x - 1, top, 2, row.height);
  if (flagged.some((outer) => touches(outer, span))) return;
  flagged.push(span);
  pen.polygon(pen.palette.surface, [x - 5.5, top - 1], [x + 5.5, top - 1], [x, top + 7.5]);
  pen.polygon(pen.palette.text, [x - 3.5, top], [x + 3.5, top], [x, top + 5.5]);
}

export function drawSpans(pen: Pen, row: Row, loaded: Loaded, flagged: Range[]): void {
  const items = within(loaded.of('spans', row), pen.view);
  const isBox = (item: SpanItem): boolean => item.count === 1 && lengthOf(item) * pen.pixelsPerNs >= MIN_BOX;
  const narrow = items.filter((item) => !isBox(item));
  pen.font(500);
  if (narrow.length > 0) {
    const columns = gather(pen, row, narrow);
    drawDensity(pen, row, columns, loaded);
    if (!row.lane.collapsed) nameBand(pen, row, columns, loaded);
  }
  for (const item of items.filter(isBox)) drawBox(pen, row, item, loaded);
  if (row.lane.kind === 'cpu') return;
  for (const item of items) {
    if (item.unusual && item.longest * pen.pixelsPerNs < MAX_FLAGGED)
      drawUnusual(pen, row, item, loaded, flagged);
  }
}
