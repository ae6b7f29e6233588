import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { Errand } from '../../../model/errand';
import { plural } from '../../../model/format';
import { pressable } from '../../pressable';
import { Editor, goTo, Problem, type Spot } from './shared';

interface Result {
  columns: string[];
  rows: (string | number | null)[][];
  places: (Spot | null)[];
  more: boolean;
  gaps: number;
}

const TABLES =
  'zones, thread_states, schedule, states, counters, messages, instants, flows, hops, gaps and tracks';

const sql = signal(
  'SELECT name, duration_ns, track_name,\n  start_ns, track, depth\nFROM zones\nORDER BY duration_ns DESC LIMIT 20',
);
const errand = new Errand<Result>('query');

function Rows({ app, result }: { app: App; result: Result }): VNode {
  const { columns, rows, places, more, gaps } = result;
  return (
    <>
      <table class="answer">
        <thead>
          <tr>
            {columns.map((name, column) => (
              <th key={column} class={typeof rows[0]?.[column] === 'number' ? 'number' : undefined}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => {
            const spot = places[index];
            const go = spot ? () => goTo(app, `Row ${index + 1}`, spot, true) : undefined;
            return (
              <tr key={index} {...pressable(go)}>
                {row.map((cell, column) => (
                  <td key={column} class={typeof cell === 'number' ? 'number' : undefined}>
                    <bdi>{cell ?? '–'}</bdi>
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
      <p class="hint">
        {more ? `Only the first ${plural(rows.length, 'row')}.` : `${plural(rows.length, 'row')}.`}
        {gaps > 0 && ` The trace has ${plural(gaps, 'gap')}, in which rows may be missing.`}
      </p>
    </>
  );
}

export function QueryPanel({ app }: { app: App }): VNode {
  const result = errand.value.value;
  const run = (): void => void errand.ask(app.session.client, { sql: sql.value });
  return (
    <div class="halves" role="tabpanel">
      <Editor app={app} label="SQL" text={sql} errand={errand} run={run} />
      <div class="body">
        <Problem errand={errand} />
        {result ? (
          <Rows app={app} result={result} />
        ) : (
          <p class="hint">
            The tables are {TABLES}. A row with start_ns or time_ns jumps there; add track and depth to select
            it.
          </p>
        )}
      </div>
    </div>
  );
}
