import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { count, duration, exact, place, shortPlace } from '../../model/format';
import { lengthOf } from '../../model/range';
import { rowsOf, STATS_KINDS, type KindedRow, type StatsKind } from '../../model/statistics';
import { spanTint } from '../../model/tint';
import { Swatch } from '../Icon';
import { SearchBox } from '../SearchBox';
import { CountCell, TimeCell, type TimeColumn } from './cells';
import { Choice } from './scoped';
import { findZone } from './zones/state';

/** The filter finds the rest. */
const MAX_SHOWN = 300;

const TIMES = {
  total_ns: 'Total',
  self_ns: 'Self',
  min_ns: 'Min',
  mean_ns: 'Mean',
  median_ns: 'Median',
  p99_ns: 'P99',
  max_ns: 'Max',
} as const;
const COLUMNS = { name: 'Name', kind: 'Kind', count: 'Count', cpu_ns: 'On CPU', ...TIMES } as const;
type Column = keyof typeof COLUMNS;

const RANKINGS = [
  ['total_ns', 'by total'],
  ['self_ns', 'by self'],
  ['cpu_ns', 'by on CPU'],
] as const;
const KIND_NAMES: Record<StatsKind, string> = { zones: 'zone', interrupts: 'interrupt', frames: 'frame' };
const isPercentile = (column: Column): boolean => column === 'median_ns' || column === 'p99_ns';
const isText = (column: Column): column is 'name' | 'kind' => column === 'name' || column === 'kind';

// These outlive the panel, so that they are as they were when its tab is chosen again.
const order = signal<{ column: Column; descending: boolean }>({ column: 'total_ns', descending: true });
const filter = signal('');
const kind = signal('');

function sortBy(column: Column): void {
  const again = order.value.column === column;
  order.value = { column, descending: again ? !order.value.descending : !isText(column) };
}

/** The time on a CPU costs a pass over the schedule, so it is counted only when it is asked for. */
function rankBy(app: App, column: Column): void {
  app.statistics.withCpu.value = column === 'cpu_ns';
  order.value = { column, descending: true };
}

function CpuCell({ row: { cpu_ns: ns, cpu_count: known = 0, count: all } }: { row: KindedRow }): VNode {
  const title = ns == null ? 'The trace does not tell' : `${exact(ns)} in ${count(known)} of ${count(all)}`;
  return (
    <td class="number cpu_ns" title={title}>
      {ns == null ? '–' : `${known < all ? '≥ ' : ''}${duration(ns)}`}
    </td>
  );
}

function arrange(rows: KindedRow[]): KindedRow[] {
  const { column, descending } = order.value;
  const wanted = filter.value.trim().toLowerCase();
  const compare = (a: KindedRow, b: KindedRow): number =>
    isText(column) ? a[column].localeCompare(b[column]) : (a[column] ?? -1) - (b[column] ?? -1);
  return rows
    .filter((row) => !kind.value || row.kind === kind.value)
    .filter((row) => `${row.name}\n${shortPlace(row)}`.toLowerCase().includes(wanted))
    .sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
}

function Scope({ app }: { app: App }): VNode {
  const [range, stats] = [app.selection.settled.value, app.statistics.shown.value];
  return (
    <span class="scope" data-testid="scope">
      {range ? `Spans that start in the measured ${duration(lengthOf(range))}` : 'Whole trace'}
      {stats && !stats.exact && ' · ≈ percentiles are approximate '}
      {stats && !stats.exact && !app.session.live.value && (
        <button type="button" class="jump" onClick={() => app.statistics.computeExact()}>
          {app.statistics.whole.value.value ? 'Compute exactly' : 'Computing…'}
        </button>
      )}
    </span>
  );
}

export function StatisticsPanel({ app }: { app: App }): VNode {
  const stats = app.statistics.shown.value;
  const all = rowsOf(stats);
  const rows = arrange(all);
  const { column: sorted, descending } = order.value;
  const withCpu = app.statistics.withCpu.value;
  const ranking = RANKINGS.find(([column]) => column === sorted)?.[0] ?? (withCpu ? 'cpu_ns' : 'total_ns');
  return (
    <>
      <div class="tools">
        <Scope app={app} />
        <Choice
          label="Rank by"
          options={RANKINGS}
          value={ranking}
          onChange={(column) => rankBy(app, column)}
        />
        <select aria-label="Kind" value={kind} onChange={(event) => (kind.value = event.currentTarget.value)}>
          <option value="">all kinds</option>
          {STATS_KINDS.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <SearchBox label="Filter" text={filter.value} onText={(text) => (filter.value = text)} />
      </div>
      <div class="body" role="tabpanel">
        <table class="statistics">
          <thead>
            <tr>
              {(Object.keys(COLUMNS) as Column[])
                .filter((column) => withCpu || column !== 'cpu_ns')
                .map((column) => (
                  <th
                    key={column}
                    class={isText(column) ? column : `number ${column}`}
                    aria-sort={column !== sorted ? undefined : descending ? 'descending' : 'ascending'}
                  >
                    <button type="button" onClick={() => sortBy(column)}>
                      {isPercentile(column) && stats?.exact === false && '≈ '}
                      {COLUMNS[column]}
                    </button>
                  </th>
                ))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MAX_SHOWN).map((row) => (
              <tr key={`${row.kind} ${row.site}`}>
                <td class="name" title={`${row.name}\n${place(row)}`}>
                  <Swatch id={spanTint(app.session.info.value, row.slowest.track, row.site, row.name)} />
                  <button type="button" onClick={() => findZone(app, { site: row.site })}>
                    <bdi>{row.name}</bdi>
                  </button>
                  <small>{shortPlace(row)}</small>
                </td>
                <td class="kind">{KIND_NAMES[row.kind]}</td>
                <CountCell row={row} />
                {withCpu && <CpuCell row={row} />}
                {(Object.keys(TIMES) as TimeColumn[]).map((column) => (
                  <TimeCell key={column} app={app} row={row} column={column} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        {rows.length > MAX_SHOWN && (
          <p class="hint">{count(rows.length - MAX_SHOWN)} more; filter to find them.</p>
        )}
        {rows.length === 0 && (
          <p class="hint">
            {!stats ? 'Counting…' : all.length > 0 ? 'Nothing matches.' : 'No span has ended.'}
          </p>
        )}
      </div>
    </>
  );
}
