import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { seriesProperty } from '../../../draw/palette';
import { percent, place } from '../../../model/format';
import { layOutFlame, type StackNode } from '../../../model/profile';
import { Button } from '../../Button';

const PITCH = 20;

interface Props {
  tree: StackNode[];
  /** Of `self` and `total`. */
  format: (amount: number) => string;
  nameOf: (node: StackNode) => string;
  tintOf: (node: StackNode) => number;
  /** What else is said of the node that is zoomed to. */
  more?: (node: StackNode) => VNode | null;
}

/** Callers lie above those they call, each as wide as its share. A click zooms to one. */
export function FlameGraph({ tree, format, nameOf, tintOf, more }: Props): VNode {
  const focus = useSignal<string[]>([]);
  const boxes = useMemo(() => layOutFlame(tree, focus.value), [tree, focus.value]);
  const whole = tree.reduce((sum, node) => sum + (node.depth ? 0 : node.total), 0);
  const zoomed = boxes.findLast(({ path }) => path.every((key, depth) => key === focus.value[depth]))?.node;
  const figures = (node: StackNode): string =>
    `${format(node.total)}, ${percent(node.total / whole)} · self ${format(node.self)}`;
  const rows = boxes.reduce((most, { node }) => Math.max(most, node.depth + 1), 0);
  return (
    <>
      <div class="heading">
        <Button label="Whole graph" disabled={!zoomed} onClick={() => (focus.value = [])} />
        <span data-testid="zoomed">
          {zoomed ? (
            <>
              <b>{nameOf(zoomed)}</b> {figures(zoomed)} {more?.(zoomed)}
            </>
          ) : (
            `${format(whole)} in all. Click a box to zoom to it.`
          )}
        </span>
      </div>
      <div class="flame" role="group" aria-label="Flame graph" style={{ height: rows * PITCH }}>
        {boxes.map(({ node, path, left, width }, index) => (
          <button
            key={index}
            type="button"
            title={[nameOf(node), figures(node), place({ line: 0, ...node })].join('\n').trim()}
            style={{
              top: node.depth * PITCH,
              left: `${100 * left}%`,
              width: `${100 * width}%`,
              background: `var(${seriesProperty(tintOf(node))})`,
            }}
            onClick={() => (focus.value = path)}
          >
            {width > 0.02 && (
              <>
                <bdi>{nameOf(node)}</bdi> <small>{format(node.total)}</small>
              </>
            )}
          </button>
        ))}
      </div>
    </>
  );
}
