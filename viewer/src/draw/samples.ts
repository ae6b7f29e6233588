import { within } from '../model/items';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { functionTint } from '../model/tint';
import type { Pen } from './pen';

/** A tick for each sample of the program counter, in its function's colour. */
export function drawSamples(pen: Pen, row: Row, loaded: Loaded): void {
  for (const item of within(loaded.of('samples', row), pen.view)) {
    const [left, width] = [pen.x(item.start), pen.x(item.end) - pen.x(item.start)];
    if (item.count === 0) {
      pen.hatch(pen.palette.line, left, row.top, width, row.height, 1);
    } else {
      const colour = pen.palette.series(functionTint(loaded.nameOf(row, item.label)));
      pen.fill(colour, left - 1, row.top, width + 2, row.height);
    }
  }
}
