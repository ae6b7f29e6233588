/** How the user has arranged the lanes. It names them by key, so it holds for lanes that appear later. */
import { foldKey, tagOf, type Lane } from './lanes';

/** A lane, and the sibling that it was put before; an empty key puts it last. */
export type Move = readonly [key: string, before: string];

export interface Arrangement {
  /** Lanes that are collapsed, and the fold keys of those that are unfolded. */
  toggled: readonly string[];
  hidden: readonly string[];
  /** From the top. */
  pinned: readonly string[];
  /** In the order in which they were made. */
  moves: readonly Move[];
  filter: string;
}

export const UNARRANGED: Arrangement = { toggled: [], hidden: [], pinned: [], moves: [], filter: '' };

export const without = (keys: readonly string[], ...gone: string[]): string[] =>
  keys.filter((key) => !gone.includes(key));

export const flipped = (keys: readonly string[], key: string): string[] =>
  keys.includes(key) ? without(keys, key) : [...keys, key];

/** A lane's earlier move can be forgotten, unless another lane has been placed by it since. */
export function withMove(moves: readonly Move[], move: Move): Move[] {
  const lastUse = moves.findLastIndex(([, before]) => before === move[0]);
  return [...moves.filter(([key], index) => key !== move[0] || index < lastUse), move];
}

export function moved<T>(list: readonly T[], keyOf: (each: T) => string, [key, before]: Move): readonly T[] {
  const thing = list.find((each) => keyOf(each) === key);
  if (thing === undefined) return list;
  const others = list.filter((each) => each !== thing);
  const index = before === '' ? others.length : others.findIndex((each) => keyOf(each) === before);
  return index < 0 ? list : [...others.slice(0, index), thing, ...others.slice(index)];
}

export const inOrder = (siblings: readonly Lane[], moves: readonly Move[]): readonly Lane[] =>
  siblings.length < 2
    ? siblings
    : moves.reduce((list, move) => moved(list, ({ key }) => key, move), siblings);

export const lineageOf = (lane: Lane): Lane[] => (lane.parent ? [...lineageOf(lane.parent), lane] : [lane]);

/**
 * Terms are separated by commas. A lane passes if it or its owner has any of them in its name or kind, and none
 * of those that start with a minus. A source's name counts only where there are several.
 */
export function filterOf(text: string, sourceCount: number): (lane: Lane) => boolean {
  const terms = text
    .toLowerCase()
    .split(',')
    .map((term) => term.trim())
    .filter((term) => term !== '' && term !== '-');
  if (terms.length === 0) return () => true;
  const wanted = terms.filter((term) => !term.startsWith('-'));
  const unwanted = terms.filter((term) => term.startsWith('-')).map((term) => term.slice(1));
  return (lane) => {
    const named = lineageOf(lane).slice(sourceCount > 1 ? 0 : 1);
    const words = named.map((each) => `${each.name}\n${tagOf(each)}\n${each.kind}`.toLowerCase()).join('\n');
    const has = (term: string): boolean => words.includes(term);
    return (wanted.length === 0 || wanted.some(has)) && !unwanted.some(has);
  };
}

/** With nothing left that keeps this lane out of sight. */
export function revealing(arrangement: Arrangement, lane: Lane, sourceCount: number): Arrangement {
  const lineage = lineageOf(lane).map(({ key }) => key);
  const fold = lane.minor && lane.parent ? [foldKey(lane.parent)] : [];
  const isPinned = lineage.some((key) => arrangement.pinned.includes(key));
  return {
    ...arrangement,
    toggled: [...without(arrangement.toggled, ...lineage, ...fold), ...fold],
    hidden: without(arrangement.hidden, ...lineage),
    filter: isPinned || filterOf(arrangement.filter, sourceCount)(lane) ? arrangement.filter : '',
  };
}
