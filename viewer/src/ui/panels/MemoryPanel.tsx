import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { bytes, percent } from '../../model/format';
import { argumentOf, type Gauge } from '../../model/types';
import { Swatch } from '../Icon';
import { pressable } from '../pressable';
import { History, RunNote, seriesOf, useGauges } from './gauges';
import { Meter } from './Meter';

const COLUMNS = 100;
const NEARLY_FULL = 0.9;
const REGION_ORDER = ['STACK', 'HEAP', 'K_HEAP', 'MEM_SLAB', 'ARENA'];

function Region({ app, gauge }: { app: App; gauge: Gauge }): VNode {
  const [used, peak] = [gauge.last ?? 0, gauge.max ?? 0];
  const [size, tail] = [Number(argumentOf(gauge, 'size') ?? 0), argumentOf(gauge, 'tail')];
  const series = seriesOf(app, gauge);
  return (
    <tr {...pressable(() => app.scroll.reveal(gauge.track))}>
      <td class="name" title={gauge.name}>
        <Swatch id={series} />
        <bdi>{gauge.name}</bdi>
        <RunNote app={app} gauge={gauge} />
      </td>
      <td class="address">{argumentOf(gauge, 'address')}</td>
      <td class="number">{bytes(used)}</td>
      <td
        class={size > 0 && peak >= NEARLY_FULL * size ? 'number slow' : 'number'}
        title={size > 0 ? `${percent(peak / size)} of its size` : undefined}
      >
        {bytes(peak)}
      </td>
      <td class="number">{size > 0 ? bytes(size) : '–'}</td>
      <td class="share">
        {size > 0 && <Meter series={series} part={used / size} peak={peak / size} />}
        {tail !== undefined && <span class="scope">{bytes(Number(tail))} in its tail</span>}
      </td>
      <td class="past">
        <History app={app} gauge={gauge} low={0} high={Math.max(size || 2 * peak, peak)} />
      </td>
    </tr>
  );
}

export function MemoryPanel({ app }: { app: App }): VNode {
  const list = useGauges(app, 'memory', COLUMNS);
  const rank = (gauge: Gauge): number => REGION_ORDER.indexOf(gauge.region ?? '');
  const regions = [...(list?.gauges ?? [])].sort((a, b) => b.run - a.run || rank(a) - rank(b));
  return (
    <>
      <div class="tools">
        {typeof list?.static_memory === 'number' && (
          <span class="figure" title="RAM that the linker gave to anything but these regions">
            Static memory <b>{bytes(list.static_memory)}</b>
          </span>
        )}
      </div>
      <div class="body" role="tabpanel">
        <table class="memory">
          <thead>
            <tr>
              <th class="name">Region</th>
              <th class="address">Address</th>
              <th class="number">Used</th>
              <th class="number">Peak</th>
              <th class="number">Size</th>
              <th class="share">Use and peak</th>
              <th class="past">History</th>
            </tr>
          </thead>
          <tbody>
            {regions.map((gauge) => (
              <Region key={gauge.track} app={app} gauge={gauge} />
            ))}
          </tbody>
        </table>
        {list?.more && <p class="hint">Earlier regions are on the timeline.</p>}
      </div>
    </>
  );
}
