import type { VNode } from 'preact';
import { seriesProperty } from '../../draw/palette';
import { percent } from '../../model/format';

const width = (part: number): string => `${100 * Math.min(1, part)}%`;

/** A part of a whole as a bar and a figure. `peak` lies paler behind it; `full` is what fills the bar. */
export function Meter(props: { series: number; part: number; peak?: number; full?: number }): VNode {
  const { series, part, peak, full = 1 } = props;
  const background = `var(${seriesProperty(series)})`;
  return (
    <div class="meter">
      <span>
        {peak !== undefined && <i class="peak" style={{ background, width: width(peak / full) }} />}
        <i style={{ background, width: width(part / full) }} />
      </span>
      {percent(part)}
    </div>
  );
}
