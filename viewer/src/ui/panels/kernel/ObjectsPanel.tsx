/** Locks, and the kernel's other objects. A click on one lists its history. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { count, percent } from '../../../model/format';
import type { ObjectRow, Objects } from '../../../model/kernel';
import { longest, number, other, own, spreadColumns, text, time } from '../columns';
import { Scoped, useScoped } from '../scoped';
import { Table, type Column } from '../Table';
import { ObjectHistory } from './ObjectHistory';

type Inversion = Objects['inversions'][0];

function stays(app: App, key: 'waits' | 'holds', total: string, noun: string): Column<ObjectRow>[] {
  const max = longest<ObjectRow>(app, `Max ${noun}`, (row) => ({
    spread: row[key],
    what: `Longest ${noun}, ${row.name}${row[key].max_thread === null ? '' : `, by ${row[key].max_thread}`}`,
    track: key === 'waits' ? (row.waits.max_thread_track ?? row.track) : row.track,
  }));
  return [
    time(total, (row) => (row[key].count > 0 ? row[key].total_ns : null), { optional: true }),
    { ...max, optional: true },
  ];
}

const FAILED = number<ObjectRow>('Failed', (row) => row.failed, { optional: true, hint: 'Timeouts too' });

/** By time, because some inputs report a wait for every hold, however short. */
const contention = ({ waits, holds }: ObjectRow): number =>
  waits.total_ns / Math.max(1, waits.total_ns + holds.total_ns);

const lockColumns = (app: App): Column<ObjectRow>[] => [
  { ...own(app, 'Lock'), kind: 'wide' },
  number('Holds', (row) => row.holds.count),
  ...stays(app, 'holds', 'Held', 'hold'),
  number('Waits', (row) => row.waits.count),
  number('Contention', contention, {
    hint: 'The time waited, as a part of the time waited and held',
    show: (row) => percent(contention(row)),
  }),
  ...stays(app, 'waits', 'Waited', 'wait'),
  FAILED,
];

const objectColumns = (app: App): Column<ObjectRow>[] => [
  { ...own(app, 'Object'), kind: 'wide' },
  text('Kind', (row) => row.role.replace('_', ' ')),
  number('Calls', (row) => row.calls),
  number('Blocked', (row) => row.blocked, { optional: true }),
  FAILED,
  number('Fullest', (row) => row.max_level, {
    optional: true,
    show: (row) =>
      [row.max_level, row.capacity].flatMap((part) => (part === null ? [] : count(part))).join(' of '),
  }),
  ...stays(app, 'waits', 'Waited', 'wait'),
  ...stays(app, 'holds', 'In handler', 'handler'),
];

function Panel({ app, ofLocks }: { app: App; ofLocks: boolean }): VNode {
  const result = useScoped<Objects>(app, 'table', { name: 'objects' });
  const chosen = useSignal<{ track: number; name: string } | null>(null);
  const rows = result?.objects.filter((row) => (row.role === 'mutex') === ofLocks) ?? [];
  if (chosen.value)
    return <ObjectHistory app={app} {...chosen.value} onClose={() => (chosen.value = null)} />;
  const history: Column<ObjectRow> = {
    title: '',
    value: () => '',
    show: ({ track, name }) => (
      <button type="button" class="jump" onClick={() => (chosen.value = { track, name })}>
        History
      </button>
    ),
  };
  return (
    <Scoped app={app} results={[result]} loss="hold">
      <Table
        label={ofLocks ? 'Locks' : 'Objects'}
        rows={ofLocks ? rows.sort((a, b) => b.waits.total_ns - a.waits.total_ns) : rows}
        empty="None was used in this time."
        columns={[...(ofLocks ? lockColumns : objectColumns)(app), history]}
      />
      <Table<Inversion>
        label="Priority inversions"
        rows={ofLocks ? (result?.inversions ?? []) : []}
        columns={[
          { ...own(app, 'Priority inversion on'), kind: 'wide' },
          other(app, 'Urgent waiter', (row) => row.waiter_track),
          other(app, 'Holder', (row) => row.holder_track),
          ...spreadColumns<Inversion>(app, (row) => ({
            what: `Priority inversion on ${row.name}`,
            track: row.waiter_track,
          })),
        ]}
      />
    </Scoped>
  );
}

export const LocksPanel = ({ app }: { app: App }): VNode => <Panel app={app} ofLocks />;
export const ObjectsPanel = ({ app }: { app: App }): VNode => <Panel app={app} ofLocks={false} />;
