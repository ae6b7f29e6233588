/** Nanoseconds, from `start` up to `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export const lengthOf = (range: Range): number => range.end - range.start;

export const rangeOf = (thing: { start_ns: number; end_ns: number }): Range => ({
  start: thing.start_ns,
  end: thing.end_ns,
});

export const between = (a: number, b: number): Range => ({ start: Math.min(a, b), end: Math.max(a, b) });

export const touches = (a: Range, b: Range): boolean => a.start <= b.end && b.start <= a.end;

export const contains = (outer: Range, inner: Range): boolean =>
  outer.start <= inner.start && inner.end <= outer.end;

export const widen = (range: Range, ns: number): Range => ({ start: range.start - ns, end: range.end + ns });

export const clamp = (value: number, low: number, high: number): number =>
  Math.min(Math.max(value, low), high);
