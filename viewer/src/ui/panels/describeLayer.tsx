/** A layer of a model in words, for the details. */
import type { Tensor } from '../../model/descriptions';
import { count, exact, percent } from '../../model/format';
import type { Layer } from '../../model/models';
import { spanTitle, type Description } from '../describe';
import type { Fact } from '../Facts';

const tensorFacts = (word: string, tensors: Tensor[]): Fact[] =>
  tensors.map((tensor, index) => [
    tensors.length > 1 ? `${word} ${index + 1}` : word,
    <span title={tensor.name}>
      <code>
        {tensor.shape} {tensor.type}
      </code>
      {tensor.quantisation && <small class="aside">{tensor.quantisation}</small>}
    </span>,
  ]);

export const describeOperator = ({ operator }: Layer): Description | null =>
  operator
    ? {
        title: `Operator ${operator.index}: ${operator.name}`,
        facts: [
          ...tensorFacts('Input', operator.inputs),
          ...tensorFacts('Output', operator.outputs),
          ...operator.parameters.map(([name, value]): Fact => [name, <code>{value}</code>]),
        ],
      }
    : null;

export const describeLayer = ({ row, share }: Layer): Description => ({
  title: spanTitle(row.site, row.name),
  facts: [
    ['Count', count(row.count)],
    ['Total', row.count > 0 && `${exact(row.total_ns)}, ${percent(share)} of the layers' time`],
    ['Min', row.count > 0 && exact(row.min_ns)],
    ['Mean', row.count > 0 && exact(row.mean_ns)],
    ['Max', row.count > 0 && exact(row.max_ns)],
  ],
});
