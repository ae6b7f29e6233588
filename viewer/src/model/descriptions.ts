/** Zephelin's descriptions of models. They come from the trace, so no part need be what it should. */

export interface Tensor {
  name: string;
  /** Such as "1×128×3"; empty if it is not known. */
  shape: string;
  type: string;
  quantisation: string;
}

export interface Operator {
  index: number;
  name: string;
  inputs: Tensor[];
  outputs: Tensor[];
  parameters: [name: string, value: string][];
}

export interface ModelDescription {
  id: number | undefined;
  inputs: Tensor[];
  outputs: Tensor[];
  operators: Map<number, Operator>;
}

type Fields = Record<string, unknown>;

/** TVM's descriptions of 2025 have these on the operator itself. */
const LOOSE_PARAMETERS = ['flatten', 'data_layout', 'kernel_layout', 'out_layout'];

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? (value as unknown[]) : []);

function textOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(textOf).join(', ')}]`;
  if (value === undefined || value === null) return '';
  if (typeof value === 'number' && !Number.isInteger(value)) return String(Number(value.toPrecision(7)));
  return typeof value === 'string' ? value : JSON.stringify(value);
}

const shapeOf = (value: unknown): string =>
  Array.isArray(value) ? value.map(textOf).join('×') || 'scalar' : '';

function quantisationOf(tensor: Fields): string {
  const channels = listOf(fieldsOf(tensor.quantization_parameters).scales).length;
  const [scale, zero] = listOf(tensor.quantization);
  if (channels > 1) return `${channels} scales`;
  return scale ? `scale ${textOf(scale)}, zero point ${textOf(zero)}` : '';
}

const tensorOf = (tensor: Fields): Tensor => ({
  name: textOf(tensor.name),
  shape: shapeOf(tensor.shape),
  type: textOf(tensor.dtype),
  quantisation: quantisationOf(tensor),
});

function operatorOf(op: Fields, tensors: Map<unknown, Fields>): Operator {
  // An optional input that is left out has the index -1.
  const ends = (indices: unknown, shapes: unknown): Tensor[] =>
    listOf(indices)
      .filter((index) => index !== -1)
      .map((index) => tensorOf({ shape: fieldsOf(shapes)[textOf(index)], ...tensors.get(index) }));
  const given = [
    ...Object.entries(fieldsOf(op.parameters)),
    ...Object.entries(op).filter(([name]) => LOOSE_PARAMETERS.includes(name)),
  ];
  return {
    index: Number(textOf(op.index)),
    name: textOf(op.op_name),
    inputs: ends(op.inputs, op.inputs_shapes),
    outputs: ends(op.outputs, op.outputs_shapes ?? op.output_shapes),
    parameters: given.map(([name, value]) => [name, textOf(fieldsOf(value).value ?? value)]),
  };
}

export function readDescriptions(document: unknown): ModelDescription[] {
  return listOf(document)
    .map(fieldsOf)
    .map((model) => {
      const own = listOf(model.tensors)
        .map(fieldsOf)
        .filter((tensor) => !tensor.subgraph_idx);
      const tensors = new Map(own.map((tensor) => [tensor.index, tensor]));
      const operators = listOf(model.ops).map((op) => operatorOf(fieldsOf(op), tensors));
      return {
        id: typeof model.id === 'number' ? model.id : undefined,
        inputs: listOf(model.inputs).map(fieldsOf).map(tensorOf),
        outputs: listOf(model.outputs).map(fieldsOf).map(tensorOf),
        operators: new Map(operators.map((operator) => [operator.index, operator])),
      };
    });
}
