/** Each heap's use, and the blocks that were not freed: in the whole trace, its leaks and what was still live. */
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { bytes, place, shortPlace, timestamp } from '../../../model/format';
import type { HeapRow, Heaps, Unfreed } from '../../../model/kernel';
import { Jump, number, other, own, size, text, time } from '../columns';
import { Scoped, useScoped } from '../scoped';
import { Table, type Column } from '../Table';

type ByStack = Heaps['by_stack'][0];

const chosenTrack = signal(0);
const UNFREED: Column<Unfreed>[] = [number('Blocks', (row) => row.blocks), size('Bytes', (row) => row.bytes)];

const Stack = ({ row }: { row: ByStack }): VNode => (
  <details>
    <summary>{row.stack.map((frame) => frame.name).join(' ‹ ')}</summary>
    {row.stack.map((frame, index) => (
      <div key={index} title={place(frame)}>
        <bdi>{frame.name}</bdi>
        <small>{shortPlace(frame)}</small>
      </div>
    ))}
  </details>
);

function Unfreeds({ app, result, heap }: { app: App; result: Heaps; heap: HeapRow }): VNode {
  const ofHeap = <Row extends { track: number }>(rows: Row[]): Row[] =>
    rows.filter((row) => row.track === heap.track);
  if (heap.unfreed_blocks === 0) return <p class="hint">No block of {heap.name} is known to be left.</p>;
  return (
    <>
      <Table<ByStack>
        label="Not freed, by stack"
        rows={ofHeap(result.by_stack)}
        columns={[
          {
            title: 'Not freed, by stack',
            kind: 'wide',
            value: (row) => row.stack[0]?.name ?? '',
            show: (row) => <Stack row={row} />,
          },
          ...UNFREED,
        ]}
      />
      <div class="split">
        <Table<Heaps['by_thread'][0]>
          label="Not freed, by thread"
          rows={ofHeap(result.by_thread)}
          columns={[
            {
              ...other<Heaps['by_thread'][0]>(app, 'Not freed, by thread', (row) => row.thread_track),
              kind: 'wide',
            },
            ...UNFREED,
          ]}
        />
        <Table<Heaps['blocks'][0]>
          label="Blocks not freed"
          rows={ofHeap(result.blocks)}
          columns={[
            text('Block', (row) => row.address),
            other(app, 'Thread', (row) => row.thread_track),
            size('Bytes', (row) => row.bytes),
            time('Allocated', (row) => row.time_ns, {
              show: ({ time_ns: start, address }) => (
                <Jump
                  hint="Go to it"
                  go={() => app.showStretch(`Allocation of ${address}`, heap.track, { start, end: start })}
                >
                  {timestamp(start)}
                </Jump>
              ),
            }),
          ]}
        />
      </div>
    </>
  );
}

export function HeapPanel({ app }: { app: App }): VNode {
  const result = useScoped<Heaps>(app, 'table', { name: 'heap' });
  const heaps = [...(result?.heaps ?? [])].sort((a, b) => b.unfreed_bytes - a.unfreed_bytes);
  const chosen = heaps.find((heap) => heap.track === chosenTrack.value) ?? heaps[0];
  const peak = ({ name, track, peak_bytes, peak_at_ns, peak_is_exact }: HeapRow): VNode => (
    <Jump
      hint="Go to it"
      go={() => app.showStretch(`Peak of ${name}`, track, { start: peak_at_ns ?? 0, end: peak_at_ns ?? 0 })}
    >
      {peak_is_exact ? '' : '≥ '}
      {bytes(peak_bytes ?? 0)}
    </Jump>
  );
  return (
    <Scoped app={app} results={[result]} loss="block">
      <Table<HeapRow>
        label="Heaps"
        rows={heaps}
        empty="No heap was used in this time."
        chosen={chosen}
        onChoose={heaps.length > 1 ? (heap) => (chosenTrack.value = heap.track) : undefined}
        columns={[
          { ...own(app, 'Heap'), kind: 'wide' },
          number('Allocations', (row) => row.allocations),
          number('Frees', (row) => row.frees),
          number('Failures', (row) => row.failures, { optional: true }),
          size('In use', (row) => row.used_bytes, { optional: true, hint: 'At the end' }),
          size('Peak', (row) => row.peak_bytes, { show: peak }),
          size('Size', (row) => row.size_bytes, { optional: true }),
          number('Blocks not freed', (row) => row.unfreed_blocks, {
            hint: 'Allocated in this time, and live at its end',
          }),
          size('Not freed', (row) => row.unfreed_bytes),
          size('Not known', (row) => row.unsure_bytes, {
            optional: true,
            hint: 'These may have been freed in a gap',
          }),
        ]}
      />
      {result && chosen && <Unfreeds app={app} result={result} heap={chosen} />}
    </Scoped>
  );
}
