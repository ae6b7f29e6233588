import type { VNode } from 'preact';
import { percent } from '../../../model/format';
import { amount, type Unit } from './shared';

export interface Bins {
  edges: number[];
  logarithmic: boolean;
  before: number[] | null;
  after: number[] | null;
}

/** One above the other, in the same bins and to the same scale, so that a shift shows. */
export function Histograms({
  bins,
  unit,
  captions,
}: {
  bins: Bins;
  unit: Unit;
  captions: [VNode, VNode];
}): VNode {
  const { edges, logarithmic, before, after } = bins;
  const tallest = Math.max(...(before ?? []), ...(after ?? []));
  const edge = (index: number): string => amount(edges[index] ?? null, unit);
  return (
    <div class="histograms">
      {[before, after].map((shares, side) => (
        <figure key={side} class={side === 0 ? 'before' : 'after'}>
          <figcaption>{captions[side]}</figcaption>
          <div class="bars">
            {shares?.map((share, bin) => (
              <span key={bin} title={`${edge(bin)} to ${edge(bin + 1)}: ${percent(share)}`}>
                {share > 0 && <i style={{ height: `${(100 * share) / tallest}%` }} />}
              </span>
            ))}
          </div>
        </figure>
      ))}
      <div class="axis">
        <span>{edge(0)}</span>
        <span>
          {edge((edges.length - 1) / 2)}
          {logarithmic && ' (log scale)'}
        </span>
        <span>{edge(edges.length - 1)}</span>
      </div>
    </div>
  );
}
