import { within, type SampleItem } from './items';
import type { Lane } from './lanes';
import type { Row } from './layout';
import type { Loaded } from './loader';
import type { Range } from './range';

export interface CounterSummary {
  /** At the end of the view. */
  value: number;
  /** A gap has passed since that value was set. */
  doubtful: boolean;
  /** Of the finite values. */
  min: number;
  max: number;
}

/** The samples in a range, and before them the one whose value holds at its start. */
export const samplesIn = (loaded: Loaded, row: Row, range: Range): SampleItem[] =>
  within(loaded.of('counter', row), range, 1).filter((sample) => sample.start <= range.end);

/** What a counter's lane shows in the view, over all of its runs. */
export function summarise(loaded: Loaded, rows: Row[], lane: Lane, view: Range): CounterSummary | null {
  let latest: SampleItem | undefined;
  let [min, max] = [Infinity, -Infinity];
  for (const row of rows.filter((row) => row.lane === lane)) {
    for (const sample of samplesIn(loaded, row, view)) {
      // A merged item that lies before the view gives only its last value to it.
      for (const each of sample.end < view.start ? [sample.last] : [sample.min, sample.max]) {
        if (Number.isFinite(each)) [min, max] = [Math.min(min, each), Math.max(max, each)];
      }
      latest = sample;
    }
  }
  if (!latest) return null;
  if (min > max) min = max = NaN;
  return { value: latest.last, doubtful: latest.nextGap < view.end, min, max };
}
