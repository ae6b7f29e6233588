/** The cells of a table whose rows are statistics. */
import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { count, duration, exact, plural } from '../../model/format';
import type { StatsRow } from '../../model/types';

export type TimeColumn = Extract<keyof StatsRow, `${string}_ns`>;

export function CountCell({ row }: { row: StatsRow }): VNode {
  return (
    <td class="number count">
      {count(row.count)}
      {row.incomplete > 0 && (
        <small title={`${plural(row.incomplete, 'incomplete span')}, left out of every figure`}>
          +{count(row.incomplete)}
        </small>
      )}
    </td>
  );
}

export function TimeCell({ app, row, column }: { app: App; row: StatsRow; column: TimeColumn }): VNode {
  if (row.count === 0) return <td class={`number ${column}`}>–</td>;
  const text = duration(row[column]);
  const slow = row.max_ns > 2 * row.median_ns;
  return (
    <td class={`number ${column}`} title={exact(row[column])}>
      {column === 'max_ns' ? (
        <button
          type="button"
          class={slow ? 'jump slow' : 'jump'}
          title={`Go to the slowest one: ${exact(row.max_ns)}`}
          onClick={(event) => {
            event.stopPropagation();
            app.showSlowest(row);
          }}
        >
          {text}
        </button>
      ) : (
        text
      )}
    </td>
  );
}
