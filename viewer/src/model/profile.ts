/** Merged call stacks, of zones or of samples, and where a flame graph puts them. */
import type { Named, Result } from './kernel';

export interface ProfileRow {
  name: string;
  file: string;
  line?: number;
  self: number;
  total: number;
}

/** One of a list that is depth first. The optional fields are a zone's. */
export interface StackNode extends ProfileRow {
  depth: number;
  site?: number;
  track?: number;
  run?: number;
  count?: number;
  max_ns?: number | null;
  max_at_ns?: number | null;
}

export interface Flame extends Result {
  tree: StackNode[];
}

export interface Profile extends Flame {
  samples: number;
  has_stacks: boolean;
  functions: ProfileRow[];
  lines: ProfileRow[];
  tracks: Named[];
}

/** `left` and `width` are parts of the graph's width. `path` finds the node again in a later tree. */
export interface FlameBox {
  node: StackNode;
  path: string[];
  left: number;
  width: number;
}

const NARROWEST = 0.001;
const MAX_ROWS = 256;

const keyOf = (node: StackNode): string => JSON.stringify([node.name, node.file, node.track, node.site]);

/** The nodes along `focus` fill the width, and those below the last share it. Any that is gone is ignored. */
export function layOutFlame(tree: readonly StackNode[], focus: readonly string[]): FlameBox[] {
  const boxes: FlameBox[] = [];
  let path: string[] = [];
  let [first, past] = [0, tree.length];
  for (const key of focus) {
    const at = tree.findIndex(
      (node, i) => i >= first && i < past && node.depth === path.length && keyOf(node) === key,
    );
    const node = tree[at];
    if (!node) break;
    path = [...path, key];
    boxes.push({ node, path, left: 0, width: 1 });
    first = past = at + 1;
    while ((tree[past]?.depth ?? 0) > node.depth) past++;
  }
  const below = tree.slice(first, past);
  const top = path.length;
  const whole =
    boxes.at(-1)?.node.total ?? below.reduce((sum, node) => sum + (node.depth ? 0 : node.total), 0);
  const lefts: number[] = [];
  lefts[top] = 0;
  for (const node of below) {
    const [left, width] = [lefts[node.depth] ?? 0, node.total / whole];
    lefts[node.depth] = left + width;
    lefts[node.depth + 1] = left;
    if (width < NARROWEST || node.depth >= top + MAX_ROWS) continue;
    path = [...path.slice(0, node.depth), keyOf(node)];
    boxes.push({ node, path, left, width });
  }
  return boxes;
}
