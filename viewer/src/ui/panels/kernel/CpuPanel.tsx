/** Who had each core, in all and over time. */
import type { VNode } from 'preact';
import { seriesProperty } from '../../../draw/palette';
import type { App } from '../../../model/app';
import { percent } from '../../../model/format';
import type { Core, Load, Share } from '../../../model/kernel';
import { rangeOf } from '../../../model/range';
import { trackTint } from '../../../model/tint';
import { number, own, runNote, text, time } from '../columns';
import { Meter } from '../Meter';
import { boxPath, Plot, SIDE, xIn } from '../Plot';
import { Scoped, useScoped } from '../scoped';
import { Table } from '../Table';

const COLUMNS = 120;
const NAMED_IN_READOUT = 3;

function CoreChart({ app, load, core }: { app: App; load: Load; core: Core }): VNode {
  const [range, info] = [rangeOf(load), app.session.info.value];
  const shares = [...load.interrupts, ...load.threads].filter(
    (share) => share.run === core.run && share.core_track === core.track && !share.idle,
  );
  const startOf = (bucket: number): number => range.start + bucket * load.bucket_ns;
  const box = (bucket: number, low: number, high: number): string =>
    boxPath(xIn(range, startOf(bucket)), xIn(range, startOf(bucket + 1)), SIDE * low, SIDE * high);
  const partOf = (share: Share, bucket: number): number =>
    (share.buckets[bucket] ?? 0) / Math.max(1, core.known_buckets[bucket] ?? 0);
  const levels = core.known_buckets.map(() => 0);
  const stack = (share: Share): string =>
    levels
      .map((low, bucket) =>
        share.buckets[bucket] ? box(bucket, low, (levels[bucket] = low + partOf(share, bucket))) : '',
      )
      .join('');
  const bucketAt = (ns: number): number => Math.floor((ns - range.start) / load.bucket_ns);
  const describe = (bucket: number): string =>
    core.known_buckets[bucket]
      ? shares
          .filter((share) => share.buckets[bucket])
          .sort((a, b) => partOf(b, bucket) - partOf(a, bucket))
          .slice(0, NAMED_IN_READOUT)
          .map((share) => `${share.name} ${percent(partOf(share, bucket))}`)
          .join(' · ') || 'idle'
      : 'not known';
  const name = core.name ?? 'Interrupts';
  return (
    <Plot
      app={app}
      label={name}
      heading={
        <>
          <b>{name}</b> {runNote(info, core.run)} {core.load !== null && `${percent(core.load)} busy`}
        </>
      }
      range={range}
      levels={['100%', '50%', '0']}
      describe={(ns) => describe(bucketAt(ns))}
      choose={(ns) => app.camera.show({ start: startOf(bucketAt(ns)), end: startOf(bucketAt(ns) + 1) }, 1)}
    >
      <path
        class="cut"
        d={core.known_buckets.map((known, bucket) => (known ? '' : box(bucket, 0, 1))).join('')}
      />
      {shares.map((share) => (
        <path
          key={share.track}
          style={{ fill: `var(${seriesProperty(trackTint(info, share.track))})` }}
          d={stack(share)}
        />
      ))}
    </Plot>
  );
}

export function CpuPanel({ app }: { app: App }): VNode {
  const load = useScoped<Load>(app, 'load', { columns: COLUMNS });
  const shares = [...(load?.threads ?? []), ...(load?.interrupts ?? [])].sort((a, b) => b.cpu_ns - a.cpu_ns);
  const hasCores = new Set(shares.map((share) => share.core)).size > 1;
  return (
    <Scoped app={app} results={[load]} loss="span">
      <div class="split">
        <Table<Share>
          label="CPU time"
          rows={shares}
          empty="Nothing is known to have run."
          columns={[
            own(app, 'Thread or interrupt'),
            { ...text<Share>('Core', (row) => (hasCores ? row.core : null)), optional: true },
            {
              title: 'Load',
              hint: 'Of the time in which it is known what the core did',
              kind: 'wide',
              value: (row) => row.load,
              show: (row) => (
                <Meter series={trackTint(app.session.info.value, row.track)} part={row.load ?? 0} />
              ),
            },
            time('Time', (row) => row.cpu_ns, { hint: 'Less the interrupts inside it' }),
            number('Entered', (row) => row.count),
          ]}
        />
        <div class="figures">
          {load?.cores.map((core, index) => (
            <CoreChart key={index} app={app} load={load} core={core} />
          ))}
        </div>
      </div>
    </Scoped>
  );
}
