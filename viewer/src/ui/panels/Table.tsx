import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { count } from '../../model/format';
import { pressable } from '../pressable';

const PAGE = 100;

export interface Column<Row> {
  title: string;
  hint?: string;
  /** What it is sorted by; null if it is not known. */
  value: (row: Row) => number | string | null;
  show?: (row: Row) => ComponentChildren;
  /** `text` is aligned left, and `wide` also takes the room that is spare. */
  kind?: 'text' | 'wide';
  /** Left out while no row has a value other than 0. */
  optional?: boolean;
}

interface Props<Row> {
  label: string;
  columns: Column<Row>[];
  /** In the order that they have until a heading is clicked. */
  rows: readonly Row[];
  /** Said where there are no rows; without it, the table is left out. */
  empty?: string;
  onChoose?: (row: Row) => void;
  chosen?: Row;
}

function compare(a: number | string | null, b: number | string | null): number {
  if (a === null || b === null) return Number(b === null) - Number(a === null);
  return typeof a === 'number' && typeof b === 'number' ? a - b : String(a).localeCompare(String(b));
}

export function Table<Row>({ label, columns, rows, empty, onChoose, chosen }: Props<Row>): VNode | null {
  const order = useSignal<{ title: string; descending: boolean } | null>(null);
  const limit = useSignal(PAGE);
  if (rows.length === 0) return empty ? <p class="hint">{empty}</p> : null;

  const shown = columns.filter(({ optional, value }) => !optional || rows.some((row) => Boolean(value(row))));
  const sorted = shown.find(({ title }) => title === order.value?.title);
  const sign = order.value?.descending ? -1 : 1;
  const arranged = sorted ? [...rows].sort((a, b) => sign * compare(sorted.value(a), sorted.value(b))) : rows;
  const sortBy = (column: Column<Row>): void => {
    order.value = { title: column.title, descending: column === sorted ? sign > 0 : !column.kind };
  };
  return (
    <div class="sheet">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map((column) => (
              <th
                key={column.title}
                class={column.kind ?? 'number'}
                title={column.hint}
                aria-sort={column !== sorted ? undefined : sign < 0 ? 'descending' : 'ascending'}
              >
                <button type="button" onClick={() => sortBy(column)}>
                  {column.title}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {arranged.slice(0, limit.value).map((row, index) => (
            <tr
              key={index}
              class={onChoose && 'choosable'}
              aria-selected={onChoose && row === chosen}
              {...pressable(onChoose && (() => onChoose(row)))}
            >
              {shown.map(({ title, kind, value, show = value }) => (
                <td key={title} class={kind ?? 'number'}>
                  {value(row) === null ? <span class="none">–</span> : show(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {rows.length > limit.value && (
        <p class="hint">
          <button type="button" class="jump" onClick={() => (limit.value *= 4)}>
            Show more
          </button>{' '}
          of {count(rows.length)}
        </p>
      )}
    </div>
  );
}
