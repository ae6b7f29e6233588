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

/** What a gap's label takes of the source's lane. */
interface Badge {
  left: number;
  right: number;
}

/** The first stretch between the badges that has `size`, or else the widest. */
function roomFor(size: number, left: number, right: number, badges: Badge[]): Badge {
  let [widest, from] = [{ left, right: left }, left];
  for (const badge of [...badges, { left: right, right }]) {
    const room = { left: from, right: Math.min(right, badge.left) - 4 };
    if (room.right - room.left >= size) return room;
    if (room.right - room.left > widest.right - widest.left) widest = room;
    from = Math.max(from, badge.right);
  }
  return widest;
}

export function drawRunLabels(pen: Pen, { head, bottom }: Band, badges: Badge[]): void {
  pen.font(500);
  head.members.forEach(({ run }, index) => {
    if (!touches(rangeOf(run), pen.view)) return;
    const left = pen.x(run.start_ns);
    const previous = head.members[index - 1]?.run;
    if (previous) {
      // The lines of a target that resets in a loop would hide its tracks, so they stay in the source's lane.
      const crowded = (run.end_ns - previous.start_ns) * pen.pixelsPerNs < CROWDED_WIDTH;
      const isBadged = badges.some((badge) => badge.left <= left && left < badge.right);
      const top = head.top + (isBadged ? head.height : 0);
      if (!crowded) pen.fill(pen.palette.text, left - 1, top, 2, bottom - top, 0.75);
      else if (!isBadged && !head.pinned) pen.fill(pen.palette.muted, left, top + 4, 1, head.height - 8);
    }
    if (pen.x(run.end_ns) - left < CROWDED_WIDTH || head.pinned) return;
    const parts = [`Run ${index + 1}`, index > 0 ? 'after a reset' : '', run.firmware];
    const label = parts.filter(Boolean).join(' · ');
    const room = roomFor(
      pen.measure(label),
      Math.max(0, left) + 8,
      Math.min(pen.width, pen.x(run.end_ns)),
      badges,
    );
    pen.text(pen.palette.muted, label, room.left, head.top + head.height / 2, room.right - room.left);
  });
}

/**
 * The gaps of one band, whose badges are returned. `windowTop` keeps those in sight when the source's own lane
 * has scrolled away. A pinned lane has no room for them.
 */
export function drawGaps(pen: Pen, rows: Row[], loaded: Loaded, windowTop: number): Badge[] {
  const colour = pen.palette.levels.error;
  const gaps = rows.flatMap((row) =>
    within(loaded.of('gaps', row), pen.view).map((gap) => {
      const width = Math.max(MIN_GAP_WIDTH, pen.x(gap.end) - pen.x(gap.start));
      return { row, gap, width, left: (pen.x(gap.start) + pen.x(gap.end) - width) / 2 };
    }),
  );
  for (const { row, left, width } of gaps) {
    pen.fill(colour, left, row.top, width, row.height, width > 2 * MIN_GAP_WIDTH ? 0.08 : 0.3);
    pen.hatch(colour, left, row.top, width, row.height, 0.4);
  }

  pen.font(600);
  const badges: Badge[] = [];
  for (const { row, gap, left, width } of gaps) {
    const free = badges.at(-1)?.right ?? 0;
    if (left + width < free || row.lane.pinned) continue;
    const title = gap.count > 1 ? `${count(gap.count)} gaps` : causeOf(gap).title;
    const label = gap.lost > 0 ? `${title} · ${count(gap.lost)} lost` : title;
    const size = pen.measure(label) + 12;
    const middle = (Math.max(left, 0) + Math.min(left + width, pen.width)) / 2;
    const [x, y] = [
      Math.max(0, Math.min(middle - size / 2, pen.width - size)),
      Math.max(row.top, windowTop) + 4,
    ];
    if (x < free) continue;
    pen.box(colour, x, y, size, 17, 4);
    pen.text(pen.palette.onAccent, label, x + 6, y + 8.5);
    badges.push({ left: x, right: x + size + 6 });
  }
  return badges;
}
