/** Inferences and their layers, by model, each layer with its operator where that is known for sure. */
import { computed, signal } from '@preact/signals';
import { Answer } from './answer';
import { readDescriptions, type ModelDescription, type Operator } from './descriptions';
import type { Selection } from './selection';
import type { Session } from './session';
import { argumentOf, type ModelRow, type ModelRows } from './types';

export interface Layer {
  row: ModelRow;
  name: string;
  subgraph: number;
  /** NaN until a span of it has ended. */
  index: number;
  operator?: Operator;
  /** Of the time of its model's layers. */
  share: number;
}

export interface Model {
  name: string;
  inferences: ModelRow[];
  layers: Layer[];
  description?: ModelDescription;
}

const isLayerName = (name: string): boolean => /^MODEL\w*::/.test(name);

/** Only the first subgraph is described. */
const described = (model: Model): Layer[] =>
  model.layers.filter((layer) => layer.subgraph === 0 && !Number.isNaN(layer.index));

/** The address by which TFLite Micro tells models apart; 0 if the trace has none. */
function addressOf({ name, inferences: [row] }: Model): number {
  const id = Number((row && argumentOf(row, 'model_id')) ?? 0);
  return name === `MODEL${id}` ? 0 : id;
}

function fits(model: Model, description: ModelDescription): boolean {
  const address = addressOf(model);
  if (address !== 0 && description.id !== undefined) return address === description.id;
  const layers = described(model);
  return (
    layers.length > 0 &&
    layers.every(({ row, index }) => {
      const name = description.operators.get(index)?.name;
      return name && (argumentOf(row, 'tag') ?? row.name).includes(name);
    })
  );
}

/** Wrong shapes are worse than none, so a model gets a description only if the two fit nothing else. */
function descriptionOf(model: Model, models: Model[], all: ModelDescription[]): ModelDescription | undefined {
  const fitting = all.filter((description) => fits(model, description));
  const named = fitting.find(
    ({ id }) => id !== undefined && (id === addressOf(model) || model.name === `MODEL${id}`),
  );
  const [only, second] = fitting;
  if (named || !only || second) return named;
  // Layers outside any inference are not a model of their own.
  const rivals = models.filter(
    (other) => other !== model && (other.inferences.length > 0 || other.name !== 'MODEL'),
  );
  return rivals.some((other) => fits(other, only)) ? undefined : only;
}

function group({ inferences, layers, descriptions }: ModelRows): Model[] {
  const byName = new Map<string, Model>();
  const modelOf = (row: ModelRow): Model => {
    const name = /MODEL\w*/.exec(row.name)?.[0] ?? 'MODEL';
    const model = byName.get(name) ?? { name, inferences: [], layers: [] };
    byName.set(name, model);
    return model;
  };
  for (const row of inferences) modelOf(row).inferences.push(row);
  for (const row of layers) {
    modelOf(row).layers.push({
      row,
      name: row.name.replace(/^MODEL\w*::/, ''),
      subgraph: Number(argumentOf(row, 'subgraph_idx') ?? 0),
      index: Number(argumentOf(row, 'op_idx')),
      share: 0,
    });
  }
  const models = [...byName.values()].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  const all = readDescriptions(descriptions);
  const place = ({ index }: Layer): number => (Number.isNaN(index) ? Number.MAX_SAFE_INTEGER : index);
  for (const model of models) {
    model.layers.sort((a, b) => a.subgraph - b.subgraph || place(a) - place(b));
    model.description = descriptionOf(model, models, all);
    // An operator that calls a subgraph contains that one's layers.
    const total = model.layers.reduce((sum, { row, subgraph }) => sum + (subgraph ? 0 : row.total_ns), 0);
    for (const layer of model.layers) layer.share = total > 0 ? layer.row.total_ns / total : 0;
    for (const layer of described(model)) layer.operator = model.description?.operators.get(layer.index);
  }
  return models;
}

export class Models {
  /** The server is asked only while the panel is shown, or a layer is selected. */
  readonly isShown = signal(false);
  readonly answer: Answer<ModelRows>;

  readonly list = computed(() => (this.answer.latest.value ? group(this.answer.latest.value) : null));

  private readonly selectedSite = computed(() => {
    const [thing, span] = [this.selection.thing.value, this.selection.span.value];
    if (thing?.kind === 'layer') return thing.site;
    return span && isLayerName(span.name) ? span.label : undefined;
  });

  readonly selected = computed(() => {
    const site = this.selectedSite.value;
    return this.list.value?.flatMap((model) => model.layers).find(({ row }) => row.site === site) ?? null;
  });

  constructor(
    session: Session,
    private readonly selection: Selection,
  ) {
    this.answer = new Answer(session, 'models', 'models', () => {
      if (!this.isShown.value && this.selectedSite.value === undefined) return null;
      const range = selection.settled.value;
      return { start_ns: range?.start, end_ns: range?.end };
    });
  }
}
