/** Who wakes whom, and through what: as a graph and as a table. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { seriesProperty } from '../../../draw/palette';
import type { App } from '../../../model/app';
import { count } from '../../../model/format';
import type { Edge, Edges } from '../../../model/kernel';
import { trackTint } from '../../../model/tint';
import { longest, number, other } from '../columns';
import { Scoped, useScoped } from '../scoped';
import { Table } from '../Table';

const MAX_EDGES = 40;
const [PITCH, BOX_WIDTH, BOX_HEIGHT, COLUMN_PITCH, HEADING] = [28, 112, 20, 172, 24];
const ROLES = ['waker', 'object', 'thread'] as const;
const HEADINGS = ['Waker', 'Through', 'Woken'];

/** Wakers stand on the left, objects in the middle and those who are woken on the right, so no edge turns back. */
function Graph({ app, edges }: { app: App; edges: Edge[] }): VNode {
  const pointed = useSignal<number | null>(null);
  const info = app.session.info.value;
  // An edge through no object gets an empty place in the middle, and so passes behind no box.
  const keyOf = (edge: Edge, column: number): number =>
    edge[`${ROLES[column] ?? 'thread'}_track`] ?? -(edge.waker_track ?? 0);
  const columns = ROLES.map((_, column) => [...new Set(edges.map((edge) => keyOf(edge, column)))]);
  const rows = Math.max(...columns.map((keys) => keys.length));
  const y = (column: number, key: number): number => {
    const keys = columns[column] ?? [];
    return HEADING + ((keys.indexOf(key) + 0.5) * rows * PITCH) / keys.length;
  };
  const path = (edge: Edge): string => {
    const [a, b, c] = ROLES.map((_, column) => y(column, keyOf(edge, column))) as [number, number, number];
    const bend = (COLUMN_PITCH - BOX_WIDTH) / 2;
    const hop = (dy: number): string => `c${bend} 0 ${bend} ${dy} ${2 * bend - 3} ${dy}`;
    return `M${BOX_WIDTH} ${a}${hop(b - a)}h${BOX_WIDTH}${hop(c - b)}`;
  };
  const most = Math.log1p(edges[0]?.count ?? 1);
  const isDim = (edge: Edge): boolean =>
    pointed.value !== null && ROLES.every((role) => edge[`${role}_track`] !== pointed.value);
  return (
    <svg
      class="graph"
      role="img"
      aria-label="Who wakes whom"
      width={2 * COLUMN_PITCH + BOX_WIDTH}
      height={HEADING + rows * PITCH}
    >
      {edges.map((edge, index) => (
        <g
          key={index}
          class={isDim(edge) ? 'edge dim' : 'edge'}
          style={{ color: `var(${seriesProperty(trackTint(info, edge.waker_track))})` }}
        >
          <title>{`${edge.waker ?? ''} → ${edge.thread ?? ''}: ${count(edge.count)}`}</title>
          <path d={path(edge)} style={{ strokeWidth: 1 + (2.5 * Math.log1p(edge.count)) / most }} />
          <polygon
            points="0,0 -8,-4.5 -8,4.5"
            transform={`translate(${2 * COLUMN_PITCH} ${y(2, keyOf(edge, 2))})`}
          />
        </g>
      ))}
      {columns.map((keys, column) => (
        <g key={column} transform={`translate(${column * COLUMN_PITCH} 0)`}>
          <text y={16}>{HEADINGS[column]}</text>
          {keys
            .filter((track) => track > 0)
            .map((track) => (
              <foreignObject
                key={track}
                y={y(column, track) - BOX_HEIGHT / 2}
                width={BOX_WIDTH}
                height={BOX_HEIGHT}
              >
                <button
                  type="button"
                  class={ROLES[column]}
                  title={info?.tracks[track - 1]?.name}
                  style={column === 1 ? {} : { background: `var(${seriesProperty(trackTint(info, track))})` }}
                  onPointerEnter={() => (pointed.value = track)}
                  onPointerLeave={() => (pointed.value = null)}
                  onClick={() => app.scroll.reveal(track)}
                >
                  {info?.tracks[track - 1]?.name}
                </button>
              </foreignObject>
            ))}
        </g>
      ))}
    </svg>
  );
}

export function WakeupsPanel({ app }: { app: App }): VNode {
  const result = useScoped<Edges>(app, 'table', { name: 'wakeups' });
  const known = result?.wakeups.filter((edge) => edge.waker_track !== null) ?? [];
  return (
    <Scoped app={app} results={[result]} loss="ready time">
      <div class="split wakeups">
        <div>
          {known.length > 0 ? (
            <Graph app={app} edges={known.slice(0, MAX_EDGES)} />
          ) : (
            <p class="hint">No waker is known.</p>
          )}
          {known.length > MAX_EDGES && <p class="hint">The graph has the {MAX_EDGES} commonest.</p>}
        </div>
        <Table<Edge>
          label="Wakeups"
          rows={result?.wakeups ?? []}
          columns={[
            other(app, 'Waker', (row) => row.waker_track, 'tick or not known'),
            other(app, 'Through', (row) => row.object_track, '–'),
            other(app, 'Woken', (row) => row.thread_track),
            number('Count', (row) => row.count),
            longest(app, 'Max ready', (row) => ({
              spread: row.ready,
              what: `Ready time of ${row.thread ?? ''}`,
              track: row.thread_track,
            })),
          ]}
        />
      </div>
    </Scoped>
  );
}
