/** What the panels of gauges share: the question, and the drawing of a history. */
import type { VNode } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { seriesProperty } from '../../draw/palette';
import { Answer } from '../../model/answer';
import type { App } from '../../model/app';
import { lengthOf, rangeOf, type Range } from '../../model/range';
import { trackTint } from '../../model/tint';
import type { Gauge, GaugeList, GaugeSubject } from '../../model/types';
import { runNote } from './columns';

export function useGauges({ session }: App, subject: GaugeSubject, columns: number): GaugeList | null {
  const answer = useMemo(
    () => new Answer<GaugeList>(session, 'gauges', 'gauges', () => ({ subject, columns })),
    [session, subject, columns],
  );
  useEffect(() => answer.dispose, [answer]);
  return answer.latest.value;
}

/** The colour that the gauge has on the timeline. */
export const seriesOf = ({ session }: App, gauge: Gauge): number =>
  trackTint(session.info.value, gauge.track);

export const timeOf = ({ session }: App, gauge: Gauge): Range =>
  rangeOf(session.info.value?.runs[gauge.run - 1] ?? { start_ns: 0, end_ns: 0 });

/** Tells the gauges of different runs apart. */
export function RunNote({ app, gauge }: { app: App; gauge: Gauge }): VNode | null {
  const note = runNote(app.session.info.value, gauge.run);
  return note ? <small>{note}</small> : null;
}

/** Through its run, from `low` to `high`. The line is broken at gaps. */
export function History(props: { app: App; gauge: Gauge; low: number; high: number }): VNode {
  const { app, gauge, low, high } = props;
  const time = timeOf(app, gauge);
  const x = (ns: number): string => ((100 * (ns - time.start)) / Math.max(1, lengthOf(time))).toFixed(2);
  const y = (value: number | null): string =>
    (high > low ? (100 * (high - (value ?? low))) / (high - low) : 50).toFixed(2);
  const pieces: { start: number; end: number; path: string }[] = [];
  for (const point of gauge.points) {
    const [last, { start, end }] = [pieces.at(-1), rangeOf(point)];
    const steps = `V${y(point.min)}V${y(point.max)}V${y(point.last)}H${x(end)}`;
    if (last?.end === start) Object.assign(last, { end, path: last.path + steps });
    else pieces.push({ start, end, path: `M${x(start)} ${y(point.last)}${steps}` });
  }
  const color = `var(${seriesProperty(seriesOf(app, gauge))})`;
  return (
    <svg
      class="history"
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      style={{ color }}
      aria-hidden="true"
    >
      <path class="under" d={pieces.map(({ start, path }) => `${path}V100H${x(start)}Z`).join('')} />
      <path class="line" d={pieces.map(({ path }) => path).join('')} />
    </svg>
  );
}
