/** One object's calls in order, each with the level that it left and those who waited and held then. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { duration, timestamp } from '../../../model/format';
import type { History, Stay } from '../../../model/kernel';
import { rangeOf, type Range } from '../../../model/range';
import { argumentOf, type Instant } from '../../../model/types';
import { Button } from '../../Button';
import { Jump, number, text, time } from '../columns';
import { Scoped, useScoped } from '../scoped';
import { Table } from '../Table';

const LIMIT = 100;

interface Props {
  app: App;
  track: number;
  name: string;
  onClose: () => void;
}

/** A list that was cut knows nothing after its last row, so the page ends where the first one does. */
function knownUntil({ more, calls, waits, holds, levels }: History): number {
  const lasts = [
    calls[LIMIT - 1]?.time_ns,
    waits[LIMIT - 1]?.start_ns,
    holds[LIMIT - 1]?.start_ns,
    levels[LIMIT - 1]?.time_ns,
  ];
  return more ? Math.min(...lasts.map((last) => last ?? Infinity)) : Infinity;
}

const threadsAt = (stays: Stay[], { time_ns }: Instant): string | null =>
  stays
    .filter((stay) => stay.start_ns <= time_ns && time_ns < stay.end_ns)
    .map((stay) => stay.thread ?? '?')
    .join(', ') || null;

/** A level holds only until a gap, and the list does not say where those are. */
function levelAt({ levels, gaps }: History, { time_ns }: Instant): number | null {
  const last = levels.findLast((level) => level.time_ns <= time_ns);
  return gaps === 0 || last?.time_ns === time_ns ? (last?.level ?? null) : null;
}

export function ObjectHistory({ app, track, name, onClose }: Props): VNode {
  const scope = app.selection.settled.value;
  const page = useSignal<{ scope: Range | null; start: number } | null>(null);
  const end = scope?.end ?? Number.MAX_SAFE_INTEGER;
  const start = page.value?.scope === scope ? page.value.start : undefined;
  const within = start === undefined ? undefined : { start: Math.min(start, end - 1), end };
  const result = useScoped<History>(app, 'object', { track, limit: LIMIT }, within);
  const until = result ? Math.max(knownUntil(result), result.start_ns + 1) : Infinity;
  const goTo = (ns: number): void => void (page.value = { scope, start: ns });
  const fromView = (): void =>
    goTo(Math.max(Math.floor(app.camera.view.value.start), scope?.start ?? -Infinity));
  return (
    <Scoped app={app} results={[result]} loss="hold">
      <div class="heading">
        <Button label="Back" onClick={onClose} />
        <b>{name}</b>
        <Button label="First" disabled={!within} onClick={() => (page.value = null)} />
        <Button label="From view" hint="List from the left edge of the timeline" onClick={fromView} />
        <Button label="Later" disabled={until === Infinity} onClick={() => goTo(until)} />
      </div>
      {result && (
        <div class="split calls">
          <Table<Instant>
            label="Calls"
            rows={result.calls.filter((call) => call.time_ns < until)}
            empty="No call in this time."
            columns={[
              time('Time', (call) => call.time_ns, {
                show: ({ time_ns: start, name: verb }) => (
                  <Jump
                    hint="Go to it"
                    go={() => app.showStretch(`${name}: ${verb}`, track, { start, end: start })}
                  >
                    {timestamp(start)}
                  </Jump>
                ),
              }),
              text('Call', (call) => call.name),
              text('By', (call) => argumentOf(call, 'caller') ?? null),
              number('Level', (call) => levelAt(result, call), { optional: true }),
              {
                ...text<Instant>('Held by', (call) =>
                  threadsAt(
                    result.holds.filter((hold) => hold.thread),
                    call,
                  ),
                ),
                optional: true,
              },
              { ...text<Instant>('Waiting', (call) => threadsAt(result.waits, call)), kind: 'wide' },
            ]}
          />
          <Table<Stay>
            label="Waiters"
            rows={result.waits.filter((wait) => wait.start_ns < until)}
            empty="No thread waited."
            columns={[
              time('From', (wait) => wait.start_ns, { show: (wait) => timestamp(wait.start_ns) }),
              { ...text<Stay>('Waiter', (wait) => wait.thread), kind: 'wide' },
              time('Blocked', (wait) => wait.end_ns - wait.start_ns, {
                show: (wait) => (
                  <Jump
                    hint="Go to it"
                    go={() =>
                      app.showStretch(`Blocked on ${name}`, wait.thread_track ?? track, rangeOf(wait))
                    }
                  >
                    {wait.complete ? '' : '≥ '}
                    {duration(wait.end_ns - wait.start_ns)}
                  </Jump>
                ),
              }),
            ]}
          />
        </div>
      )}
    </Scoped>
  );
}
