/** The states of state machines and CPUs, and intervals. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import type { Intervals, States } from '../../../model/kernel';
import { own, spreadColumns, text } from '../columns';
import { Meter } from '../Meter';
import { Scoped, useScoped } from '../scoped';
import { Table } from '../Table';

type State = States['states'][0];
type Interval = Intervals['intervals'][0];

export function StatesPanel({ app }: { app: App }): VNode {
  const result = useScoped<States>(app, 'table', { name: 'states' });
  const totals = new Map<number, number>();
  for (const { track, total_ns } of result?.states ?? [])
    totals.set(track, (totals.get(track) ?? 0) + total_ns);
  const share = (row: State): number => row.total_ns / Math.max(1, totals.get(row.track) ?? 0);
  return (
    <Scoped app={app} results={[result]} loss="state">
      <Table<State>
        label="States"
        rows={result?.states ?? []}
        empty="No state that began in this time has ended."
        columns={[
          own(app, 'Machine'),
          text('State', (row) => row.state ?? null),
          {
            title: 'Share',
            kind: 'wide',
            value: share,
            show: (row) => <Meter series={row.site ?? 0} part={share(row)} />,
          },
          ...spreadColumns<State>(app, ({ name, state, track }) => ({
            what: `${name}: ${state ?? ''}`,
            track,
          })),
        ]}
      />
    </Scoped>
  );
}

export function IntervalsPanel({ app }: { app: App }): VNode {
  const result = useScoped<Intervals>(app, 'table', { name: 'intervals' });
  return (
    <Scoped app={app} results={[result]} loss="interval">
      <Table<Interval>
        label="Intervals"
        rows={result?.intervals ?? []}
        empty="No interval that began in this time has ended."
        columns={[
          { ...own(app, 'Interval'), kind: 'wide' },
          ...spreadColumns<Interval>(app, ({ name, track }) => ({ what: name, track })),
        ]}
      />
    </Scoped>
  );
}
