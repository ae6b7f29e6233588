import { samplesIn, type CounterSummary } from '../model/counter';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { clamp } from '../model/range';
import type { Pen } from './pen';

const LINE = 1.5;

/** A counter keeps its colour from run to run. */
export const counterSeries = (lane: Row['lane']): number => lane.members[0]?.track?.id ?? 0;

/**
 * A value holds until the next sample. Each column of pixels is filled from the least to the greatest value
 * that the counter had in its time, which gives a line when zoomed in and an envelope when zoomed out.
 */
export function drawCounter(pen: Pen, row: Row, loaded: Loaded, { min, max }: CounterSummary): void {
  const columns = Math.ceil(pen.width);
  const lows = new Float64Array(columns).fill(Infinity);
  const highs = new Float64Array(columns).fill(-Infinity);
  const cover = (start: number, end: number, low: number, high: number): void => {
    if (Number.isNaN(low) || Number.isNaN(high)) return;
    for (let x = Math.max(0, Math.floor(pen.x(start))); x <= Math.min(columns - 1, pen.x(end)); x++) {
      lows[x] = Math.min(lows[x] ?? low, low);
      highs[x] = Math.max(highs[x] ?? high, high);
    }
  };
  const knownUntil = Math.min(row.run.end_ns, loaded.window?.range.end ?? 0, loaded.window?.info.end_ns ?? 0);
  samplesIn(loaded, row, pen.view).forEach((sample, index, samples) => {
    cover(sample.start, sample.end, sample.min, sample.max);
    cover(sample.end, samples[index + 1]?.start ?? knownUntil, sample.last, sample.last);
  });

  const bottom = row.top + row.height;
  const y = (value: number): number =>
    row.top + (row.height - LINE) * (max > min ? clamp((max - value) / (max - min), 0, 1) : 0.5);
  const colour = pen.palette.series(counterSeries(row.lane));
  const [area, envelope] = [new Path2D(), new Path2D()];
  for (let left = 0, right = 1; left < columns; left = right++) {
    const [low, high] = [lows[left] ?? 0, highs[left] ?? 0];
    while (right < columns && lows[right] === low && highs[right] === high) right++;
    if (low > high) continue;
    const [x, width] = [pen.snap(left), pen.snap(right) - pen.snap(left)];
    const [top, under] = [pen.snap(y(high)), pen.snap(y(low)) + pen.snap(LINE)];
    envelope.rect(x, top, width, under - top);
    area.rect(x, under, width, bottom + 4 - under);
  }
  pen.context.fillStyle = colour;
  pen.context.globalAlpha = 0.16;
  pen.context.fill(area);
  pen.context.globalAlpha = 1;
  pen.context.fill(envelope);
}
