import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { App } from '../../model/app';
import type { Tensor } from '../../model/descriptions';
import { count, duration } from '../../model/format';
import type { Layer, Model } from '../../model/models';
import { lengthOf } from '../../model/range';
import type { StatsRow } from '../../model/types';
import { Swatch } from '../Icon';
import { pressable } from '../pressable';
import { CountCell, TimeCell } from './cells';
import { Meter } from './Meter';

const shapes = (tensors: Tensor[]): string => tensors.map(({ shape }) => shape || '?').join(', ');

/** An operator's other inputs are mostly weights: the cell leaves them to its tooltip and the details. */
function ShapeCell({ of, most }: { of?: { inputs: Tensor[]; outputs: Tensor[] }; most?: number }): VNode {
  return (
    <td class="shapes" title={of && `${shapes(of.inputs)} → ${shapes(of.outputs)}`}>
      {of && `${shapes(of.inputs.slice(0, most))} → ${shapes(of.outputs)}`}
    </td>
  );
}

function Times({ app, row }: { app: App; row: StatsRow }): VNode {
  return (
    <>
      <CountCell row={row} />
      <TimeCell app={app} row={row} column="mean_ns" />
      <TimeCell app={app} row={row} column="max_ns" />
    </>
  );
}

function LayerRow({ app, layer, largest }: { app: App; layer: Layer; largest: number }): VNode {
  const { row, operator } = layer;
  const parameters = operator?.parameters.map((pair) => pair.join(' ')).join(', ');
  return (
    <tr
      class="layer"
      aria-selected={app.models.selected.value?.row.site === row.site}
      {...pressable(() => (app.selection.thing.value = { kind: 'layer', site: row.site }))}
    >
      <td class="name" title={row.name}>
        <Swatch id={row.site} />
        <button type="button">
          <bdi>{layer.name}</bdi>
        </button>
      </td>
      <ShapeCell of={operator} most={1} />
      <td class="parameters" title={parameters}>
        {parameters}
      </td>
      <Times app={app} row={row} />
      <td class="share">{largest > 0 && <Meter series={row.site} part={layer.share} full={largest} />}</td>
    </tr>
  );
}

function ModelRows({ app, model }: { app: App; model: Model }): VNode {
  const largest = Math.max(0, ...model.layers.map((layer) => layer.share));
  return (
    <tbody aria-label={model.name}>
      {(model.inferences.length > 0 ? model.inferences : [undefined]).map((row) => (
        <tr key={row?.site} class="inference">
          <td class="name" title={row?.name}>
            {row && <Swatch id={row.site} />}
            <bdi>{model.name}</bdi>
            <small>{row ? 'inference' : 'outside any inference'}</small>
          </td>
          <ShapeCell of={model.description} />
          <td class="parameters" />
          {row ? <Times app={app} row={row} /> : <td colSpan={3} />}
          <td />
        </tr>
      ))}
      {model.layers.map((layer) => (
        <LayerRow key={layer.row.site} app={app} layer={layer} largest={largest} />
      ))}
    </tbody>
  );
}

export function ModelsPanel({ app }: { app: App }): VNode {
  useEffect(() => {
    app.models.isShown.value = true;
    return () => (app.models.isShown.value = false);
  }, [app]);
  const [models, range] = [app.models.list.value, app.selection.settled.value];
  const omitted = app.models.answer.latest.value?.omitted ?? 0;
  const isDescribed = models?.some((model) => model.description);
  return (
    <>
      <div class="tools">
        <span class="scope" data-testid="scope">
          {range ? `Spans that start in the measured ${duration(lengthOf(range))}` : 'Whole trace'}
        </span>
      </div>
      <div class="body" role="tabpanel">
        <table class={isDescribed ? 'models' : 'models bare'}>
          <thead>
            <tr>
              <th class="name">Model and layer</th>
              <th class="shapes">Shapes</th>
              <th class="parameters">Parameters</th>
              <th class="number count">Count</th>
              <th class="number">Mean</th>
              <th class="number">Max</th>
              <th class="share">Share of the layers' time</th>
            </tr>
          </thead>
          {models?.map((model) => (
            <ModelRows key={model.name} app={app} model={model} />
          ))}
        </table>
        {omitted > 0 && (
          <p class="hint">{count(omitted)} more, with the least time, are in the statistics.</p>
        )}
        {!models?.length && <p class="hint">{models ? 'No inference or layer has ended.' : 'Counting…'}</p>}
        {models?.some((model) => !model.description && model.layers.length > 0) && (
          <p class="hint">
            For shapes and parameters, name the model with <code>--tflm-model-paths</code> or{' '}
            <code>--tvm-model-paths</code>. Models with the same operators also need <code>--build-dir</code>.
          </p>
        )}
      </div>
    </>
  );
}
