import { samplesIn, type CounterSummary } from '../model/counter';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { clamp, rangeOf } from '../model/range';
import type { Pen } from './pen';

const LINE = 1.5;

/**
 * A value holds until the next sample or gap. Each column of pixels is filled from the least to the greatest
 * value that the counter had in its time, which gives a line when zoomed in and an envelope when zoomed out.
 */
export function drawCounter(pen: Pen, row: Row, loaded: Loaded, { min, max }: CounterSummary): void {
  const { first, count } = pen.columns(rangeOf(row.run));
  const lows = new Float64Array(count).fill(Infinity);
  const highs = new Float64Array(count).fill(-Infinity);
  const cover = (start: number, end: number, low: number, high: number): void => {
    if (Number.isNaN(low) || Number.isNaN(high)) return;
    const last = Math.min(count - 1, pen.x(end) - first);
    for (let x = Math.max(0, Math.floor(pen.x(start)) - first); x <= last; x++) {
      lows[x] = Math.min(lows[x] ?? low, low);
      highs[x] = Math.max(highs[x] ?? high, high);
    }
  };
  const knownUntil = Math.min(row.run.end_ns, loaded.window?.range.end ?? 0);
  samplesIn(loaded, row, pen.view).forEach((sample, index, samples) => {
    const until = Math.min(samples[index + 1]?.start ?? knownUntil, sample.nextGap);
    cover(sample.start, sample.end, sample.min, sample.max);
    cover(sample.end, until, sample.last, sample.last);
  });

  const y = (value: number): number =>
    pen.snap(row.top + (row.height - LINE) * (max > min ? clamp((max - value) / (max - min), 0, 1) : 0.5));
  const tops = highs.map((high, x) => (high >= (lows[x] ?? 0) ? y(high) : NaN));
  const unders = lows.map((low, x) => (Number.isNaN(tops[x]) ? NaN : y(low) + pen.snap(LINE)));
  const colour = pen.palette.series(row.lane.tint);
  const paint = (from: Float64Array, to: (x: number) => number, alpha: number): void => {
    for (let left = 0, right = 1; left < count; left = right++) {
      const top = from[left] ?? NaN;
      while (from[right] === top && to(right) === to(left)) right++;
      if (!Number.isNaN(top)) pen.fill(colour, first + left, top, right - left, to(left) - top, alpha);
    }
  };
  paint(unders, () => row.lane.top + row.lane.height - 1, 0.16);
  paint(tops, (x) => unders[x] ?? NaN, 1);
}
