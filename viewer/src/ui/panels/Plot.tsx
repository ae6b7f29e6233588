/** The frame of a chart over time: its levels, its ends, and the part that the timeline shows. */
import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import type { App } from '../../model/app';
import { duration, exact } from '../../model/format';
import { clamp, contains, lengthOf, touches, type Range } from '../../model/range';

/** Shapes are drawn in a square of this side, from its bottom left. */
export const SIDE = 1000;

export const xIn = (range: Range, ns: number): number =>
  SIDE * clamp((ns - range.start) / Math.max(1, lengthOf(range)), 0, 1);

export const boxPath = (left: number, right: number, low: number, high: number): string =>
  `M${left.toFixed(1)} ${low.toFixed(1)}H${right.toFixed(1)}V${high.toFixed(1)}H${left.toFixed(1)}Z`;

/** The least round number that is not below `value`, and whose half is round too. */
export function ceiling(value: number): number {
  const decade = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return decade * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((step) => step * decade >= value) ?? 10);
}

function InView({ app, range }: { app: App; range: Range }): VNode | null {
  const view = app.camera.view.value;
  if (contains(view, range) || !touches(view, range)) return null;
  const [left, right] = [xIn(range, view.start), xIn(range, view.end)];
  return (
    <i
      class="in-view"
      style={{ left: `${(100 * left) / SIDE}%`, width: `${(100 * (right - left)) / SIDE}%` }}
    />
  );
}

interface Props {
  app: App;
  label: string;
  heading: ComponentChildren;
  range: Range;
  /** From the top down. */
  levels: string[];
  /** What lies at a time, and what a click there does. `reach` is a few pixels' time. */
  describe: (ns: number, reach: number) => string;
  choose: (ns: number, reach: number) => void;
  children: ComponentChildren;
}

export function Plot({ app, label, heading, range, levels, describe, choose, children }: Props): VNode {
  const readout = useSignal('');
  const placeOf = (event: MouseEvent): [number, number] => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const perPixel = lengthOf(range) / box.width;
    return [range.start + (event.clientX - box.left) * perPixel, 3 * perPixel];
  };
  return (
    <figure class="plotted" aria-label={label}>
      <figcaption>
        {heading}
        <output>{readout}</output>
      </figcaption>
      <div class="scale">
        {levels.map((level, index) => (
          <span key={index}>{level}</span>
        ))}
      </div>
      <div
        class="field"
        onClick={(event) => choose(...placeOf(event))}
        onPointerMove={(event) => (readout.value = describe(...placeOf(event)))}
        onPointerLeave={() => (readout.value = '')}
      >
        <svg viewBox={`0 0 ${SIDE} ${SIDE}`} preserveAspectRatio="none" aria-hidden="true">
          {children}
        </svg>
        <InView app={app} range={range} />
      </div>
      <footer>
        <span title={exact(range.start)}>{duration(range.start)}</span>
        <span>+{duration(lengthOf(range))}</span>
      </footer>
    </figure>
  );
}
