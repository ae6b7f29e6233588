/** The hops of flows. */
import type { App } from '../model/app';
import type { Hop } from '../model/flows';
import { drawArrows, type Arrow, type Place } from './arrows';
import type { Pen } from './pen';

const placeOf = ({ track, time_ns: time, depth }: Hop['from']): Place =>
  depth === null ? { track, time } : { track, time, depth };

/** A hop within one track would only strike its zones through. */
const arrowsOf = (hops: readonly Hop[]): Arrow[] =>
  hops
    .filter(({ from, to }) => from.track !== to.track)
    .map(({ from, to }) => ({ from: placeOf(from), to: placeOf(to) }));

export function drawFlows(pen: Pen, { flows, scroll }: App): void {
  const [all, chosen] = [flows.shown.value ?? [], flows.chosen.value];
  if (all.length > 0) drawArrows(pen, scroll.layout.value, arrowsOf(all), pen.palette.muted);
  if (chosen.length > 0) drawArrows(pen, scroll.layout.value, arrowsOf(chosen), pen.palette.accent, 2);
}
