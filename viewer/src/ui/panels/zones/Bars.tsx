/** A histogram whose bars each go to their longest instance. Both axes are logarithmic, so one in a million shows. */
import type { VNode } from 'preact';
import { count, duration, plural } from '../../../model/format';
import type { Group, Place } from '../../../model/zones';

interface Props {
  edges: number[];
  group: Group;
  onChoose: (place: Place) => void;
}

/** From 0 to 1. */
function positionOf(edges: number[], ns: number): number {
  const bar = Math.max(0, edges.slice(0, -1).filter((edge) => edge <= ns).length - 1);
  const [low = 0, high = 1] = edges.slice(bar);
  return (bar + (ns - low) / (high - low)) / (edges.length - 1);
}

export function Bars({ edges, group, onChoose }: Props): VNode {
  const most = Math.max(1, ...group.bars.map((bar) => bar.count));
  const median = group.median?.duration_ns ?? 0;
  const marks = { median, mean: group.mean_ns ?? 0, P99: group.p99?.duration_ns ?? 0 };
  const ticks = [...new Set([0, 1, 2, 3, 4].map((step) => Math.round((step * (edges.length - 1)) / 4)))];
  return (
    <figure class="histogram" aria-label={`Histogram of ${group.name}`}>
      <span class="most">{count(most)}</span>
      <div class="bars">
        {group.bars.map(({ count: instances, longest }, bar) => {
          const [low = 0, high = 0] = edges.slice(bar);
          const label = `${plural(instances, 'instance')} from ${duration(low)} to ${duration(high)}`;
          return longest ? (
            <button
              key={bar}
              type="button"
              aria-label={label}
              title={label}
              onClick={() => onChoose(longest)}
            >
              <i
                class={low > 2 * median ? 'outlier' : undefined}
                style={{ height: `${(100 * Math.log1p(instances)) / Math.log1p(most)}%` }}
              />
            </button>
          ) : (
            <span key={bar} />
          );
        })}
        {Object.entries(marks).map(([name, ns], row) => {
          const at = positionOf(edges, ns);
          return (
            <b key={name} class={at > 0.85 ? 'late' : undefined} style={{ left: `${100 * at}%` }}>
              <small style={{ top: 13 * row }}>{name}</small>
            </b>
          );
        })}
      </div>
      <footer>
        {ticks.map((tick) => (
          <span key={tick} style={{ left: `${(100 * tick) / (edges.length - 1)}%` }}>
            {duration(edges[tick] ?? 0)}
          </span>
        ))}
      </footer>
    </figure>
  );
}
