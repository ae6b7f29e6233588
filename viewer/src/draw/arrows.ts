/** Arrows between two places of the timeline. They are drawn on the scrolled content. */
import { anchorsOf, type Layout } from '../model/layout';
import { clamp } from '../model/range';
import type { Pen } from './pen';

export interface Place {
  track: number;
  time: number;
  /** Of the span that it points at; without one, the arrow meets the top of the lane. */
  depth?: number;
}

export interface Arrow {
  from: Place;
  to: Place;
}

const HEAD = 6;
const HEAD_ANGLE = 0.45;
/** Single-precision coordinates are exact enough up to here. */
const FAR = 1e6;

/** An arrow with an end in a lane that is not shown is left out. */
export function drawArrows(
  pen: Pen,
  layout: Layout,
  arrows: readonly Arrow[],
  colour: string,
  width = 1,
): void {
  const anchorOf = anchorsOf(layout);
  const x = (time: number): number => pen.snap(clamp((time - pen.view.start) * pen.pixelsPerNs, -FAR, FAR));
  for (const { from, to } of arrows) {
    const [y0, y1] = [anchorOf(from.track, from.depth), anchorOf(to.track, to.depth)];
    const [x0, x1] = [x(from.time), x(to.time)];
    if (y0 === undefined || y1 === undefined || Math.max(x0, x1) < 0 || Math.min(x0, x1) > pen.width)
      continue;
    const angle = Math.atan2(y1 - y0, x1 - x0);
    const behind = (turn: number, length: number): [number, number] => [
      x1 - length * Math.cos(angle + turn),
      y1 - length * Math.sin(angle + turn),
    ];
    pen.line(colour, [x0, y0], behind(0, HEAD / 2), width);
    pen.box(colour, x0 - 2, y0 - 2, 4, 4, 2);
    pen.polygon(colour, [x1, y1], behind(HEAD_ANGLE, HEAD + width), behind(-HEAD_ANGLE, HEAD + width));
  }
}
