/** CPU load and die temperature: a chart for each CPU or sensor. */
import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { count, duration } from '../../model/format';
import { lengthOf } from '../../model/range';
import type { Gauge, GaugeSubject } from '../../model/types';
import { Facts } from '../Facts';
import { Swatch } from '../Icon';
import { History, RunNote, seriesOf, timeOf, useGauges } from './gauges';

const COLUMNS = 400;

interface Scale {
  subject: GaugeSubject;
  unit: string;
  bounds: (gauge: Gauge) => [low: number, high: number];
}

function Chart({ app, gauge, scale }: { app: App; gauge: Gauge; scale: Scale }): VNode {
  const [low, high] = scale.bounds(gauge);
  const time = timeOf(app, gauge);
  const text = (value: number | null): string => (value === null ? '–' : value.toFixed(1) + scale.unit);
  const showOnTimeline = (event: MouseEvent): void => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    app.camera.centre(time.start + (lengthOf(time) * (event.clientX - box.left)) / box.width, true);
    app.scroll.reveal(gauge.track);
  };
  return (
    <section class="chart" aria-label={gauge.name}>
      <div>
        <h3>
          <Swatch id={seriesOf(app, gauge)} />
          {gauge.name.replace(/, [^,]*$/, '')} <RunNote app={app} gauge={gauge} />
        </h3>
        <output title="The last sample">{text(gauge.last)}</output>
        <Facts
          facts={[
            ['Min', text(gauge.min)],
            ['Max', text(gauge.max)],
            ['Samples', count(gauge.count)],
          ]}
        />
      </div>
      <div class="levels">
        {[high, (low + high) / 2, low].map((level) => (
          <span key={level}>
            {level}
            {scale.unit}
          </span>
        ))}
      </div>
      <div class="plot" title="Click to go to this time" onClick={showOnTimeline}>
        <History app={app} gauge={gauge} low={low} high={high} />
        <footer>
          <span>start of the run</span>
          <span>+{duration(lengthOf(time))}</span>
        </footer>
      </div>
    </section>
  );
}

function Charts({ app, scale }: { app: App; scale: Scale }): VNode {
  const gauges = [...(useGauges(app, scale.subject, COLUMNS)?.gauges ?? [])].sort((a, b) => b.run - a.run);
  return (
    <div class="body charts" role="tabpanel">
      {gauges.map((gauge) => (
        <Chart key={gauge.track} app={app} gauge={gauge} scale={scale} />
      ))}
    </div>
  );
}

const LOAD: Scale = { subject: 'cpu_load', unit: '%', bounds: ({ max }) => [0, Math.max(100, max ?? 0)] };
const TEMPERATURE: Scale = {
  subject: 'die_temp',
  unit: ' °C',
  bounds: ({ min, max }) => [2 * Math.ceil((min ?? 0) / 2 - 1), 2 * Math.floor((max ?? 0) / 2 + 1)],
};

export const LoadPanel = ({ app }: { app: App }): VNode => <Charts app={app} scale={LOAD} />;
export const TemperaturePanel = ({ app }: { app: App }): VNode => <Charts app={app} scale={TEMPERATURE} />;
