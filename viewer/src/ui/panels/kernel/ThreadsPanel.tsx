/** Each thread's time in each state, what it was blocked on, and its stack. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { bytes, duration } from '../../../model/format';
import { TIMED_STATES, type Stacks, type ThreadRow, type Threads } from '../../../model/kernel';
import { trackTint } from '../../../model/tint';
import { Jump, number, other, own, size, spreadColumns, time } from '../columns';
import { Meter } from '../Meter';
import { Scoped, useScoped } from '../scoped';
import { Table } from '../Table';

const TIGHT_STACK = 0.1;
const PARTS = [...TIMED_STATES, 'unknown'] as const;

const StateBar = ({ row }: { row: ThreadRow }): VNode => (
  <div class="parts">
    {PARTS.map((state) => (
      <i
        key={state}
        title={`${state}: ${duration(row[`${state}_ns`])}`}
        style={{ flexGrow: row[`${state}_ns`], background: `var(--${state}, none)` }}
      />
    ))}
  </div>
);

export function ThreadsPanel({ app }: { app: App }): VNode {
  const result = useScoped<Threads>(app, 'table', { name: 'threads' });
  return (
    <Scoped app={app} results={[result]} loss="state">
      <Table<ThreadRow>
        label="Thread states"
        rows={result?.threads ?? []}
        empty="No thread has a known state."
        columns={[
          own(app, 'Thread'),
          number('Priority', (row) => row.priority, {
            optional: true,
            hint: 'The last, and if it has changed, its range',
            show: ({ priority, min_priority: min, max_priority: max }) =>
              min === max ? priority : `${priority ?? ''} (${min ?? ''} to ${max ?? ''})`,
          }),
          {
            title: 'States',
            kind: 'wide',
            value: (row) => row.running_ns,
            show: (row) => <StateBar row={row} />,
          },
          ...PARTS.map((state) =>
            time<ThreadRow>(
              state.charAt(0).toUpperCase() + state.slice(1),
              (row) => row[`${state}_ns`] || null,
              {
                optional: true,
              },
            ),
          ),
        ]}
      />
      <Table
        label="Blocked on"
        rows={result?.blocked_on ?? []}
        columns={[
          own(app, 'Thread'),
          { ...other<Threads['blocked_on'][0]>(app, 'Blocked on', (row) => row.object_track), kind: 'wide' },
          ...spreadColumns<Threads['blocked_on'][0]>(app, ({ name, object, track }) => ({
            what: `${name} blocked${object === null ? '' : ` on ${object}`}`,
            track,
          })),
        ]}
      />
    </Scoped>
  );
}

export function StacksPanel({ app }: { app: App }): VNode {
  const result = useScoped<Stacks>(app, 'table', { name: 'stacks' });
  const info = app.session.info.value;
  const counterOf = (thread: number): number =>
    info?.tracks.find(({ parent, role }) => parent === thread && role === 'stack_headroom')?.id ?? thread;
  const used = (row: Stacks['stacks'][0]): number | null =>
    row.size_bytes && 1 - row.headroom_bytes / row.size_bytes;
  return (
    <Scoped app={app} results={[result]} loss="report">
      <Table<Stacks['stacks'][0]>
        label="Stacks"
        rows={[...(result?.stacks ?? [])].sort((a, b) => a.headroom_bytes - b.headroom_bytes)}
        empty="No stack was reported."
        columns={[
          own(app, 'Thread'),
          size('Least free', (row) => row.headroom_bytes, {
            show: (row) => (
              <Jump
                hint="Go to the first report of it"
                slow={(used(row) ?? 0) > 1 - TIGHT_STACK}
                go={() =>
                  app.showStretch(`${row.name}: least free stack`, counterOf(row.track), {
                    start: row.at_ns,
                    end: row.at_ns,
                  })
                }
              >
                {bytes(row.headroom_bytes)}
              </Jump>
            ),
          }),
          size('Size', (row) => row.size_bytes),
          {
            title: 'Most used',
            kind: 'wide',
            value: used,
            show: (row) => <Meter series={trackTint(info, row.track)} part={used(row) ?? 0} />,
          },
        ]}
      />
    </Scoped>
  );
}
