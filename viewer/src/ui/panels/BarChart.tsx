import type { ComponentChildren, VNode } from 'preact';
import { seriesProperty } from '../../draw/palette';
import type { App } from '../../model/app';
import { count, duration, exact } from '../../model/format';
import type { Bar, Bars } from '../../model/kernel';
import { rangeOf, touches, widen } from '../../model/range';
import { boxPath, ceiling, Plot, SIDE, xIn } from './Plot';

export const BAR_COLUMNS = 500;
const LEAST_WIDTH = 2.5;

interface Props {
  app: App;
  label: string;
  heading: ComponentChildren;
  result: Bars;
  tint: number;
  onChoose: (bar: Bar) => void;
}

function describe(bar: Bar | undefined): string {
  if (!bar) return '';
  const length = `${bar.complete ? '' : 'at least '}${exact(bar.max_ns)}`;
  return bar.count > 1 ? `longest of ${count(bar.count)}: ${length}, mean ${duration(bar.mean_ns)}` : length;
}

/** Lengths over time. Where several share a bar, it is solid up to their mean, and pale up to the longest. */
export function BarChart({ app, label, heading, result, tint, onChoose }: Props): VNode {
  const [range, { bars }] = [rangeOf(result), result];
  const whole = bars.filter((bar) => bar.complete);
  const top = ceiling(Math.max(0, ...(whole.length > 0 ? whole : bars).map((bar) => bar.max_ns)));
  const usual = Float64Array.from(whole, (bar) => bar.max_ns).sort()[whole.length >> 1] ?? 0;
  const isSlow = (bar: Bar): boolean => bar.max_ns > 2 * usual;
  const path = (some: Bar[], key: 'mean_ns' | 'max_ns'): string =>
    some
      .map((bar) => {
        const [left, right] = [xIn(range, bar.start_ns), xIn(range, bar.end_ns)];
        const width = Math.max(LEAST_WIDTH, right - left - (right - left > 2 * LEAST_WIDTH ? 1.5 : 0));
        return boxPath(left, left + width, 0, Math.max(4, SIDE * Math.min(1, bar[key] / top)));
      })
      .join('');
  const at = (ns: number, reach: number): Bar | undefined =>
    bars
      .filter((bar) => touches(rangeOf(bar), widen({ start: ns, end: ns }, reach)))
      .sort((a, b) => b.max_ns - a.max_ns)[0];
  const fill = `var(${seriesProperty(tint)})`;
  return (
    <Plot
      {...{ app, label, heading, range }}
      levels={[duration(top), duration(top / 2), '0']}
      describe={(ns, reach) => describe(at(ns, reach))}
      choose={(ns, reach) => {
        const bar = at(ns, reach);
        if (bar) onChoose(bar);
      }}
    >
      <path
        class="cut"
        d={path(
          bars.filter((bar) => !bar.complete),
          'max_ns',
        )}
      />
      <path style={{ fill, opacity: 0.45 }} d={path(whole, 'max_ns')} />
      <path style={{ fill }} d={path(whole, 'mean_ns')} />
      <path class="outlier" d={path(whole.filter(isSlow), 'max_ns')} />
    </Plot>
  );
}
