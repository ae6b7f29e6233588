import { within } from '../model/items';
import type { Row } from '../model/layout';
import type { Loaded } from '../model/loader';
import { LEVELS } from '../model/types';
import type { Pen } from './pen';

/** A tick for instants and quiet messages, a triangle for a warning and a diamond for an error, on top. */
export function drawMarks(pen: Pen, row: Row, loaded: Loaded): void {
  const marks = within(loaded.of('marks', row), pen.view);
  const y = row.top + row.height / 2;
  const tick = row.height - 5;
  for (const level of LEVELS) {
    const isOperation = level === 'trace' && row.lane.kind === 'object';
    const colour = isOperation ? pen.palette.series(row.lane.tint) : pen.palette.levels[level];
    for (const mark of marks.filter((mark) => mark.level === level)) {
      const x = pen.snap(pen.x(mark.start));
      if (level === 'error') pen.polygon(colour, [x, y - 5], [x + 5, y], [x, y + 5], [x - 5, y]);
      else if (level === 'warn') pen.polygon(colour, [x, y - 4.5], [x + 5, y + 4], [x - 5, y + 4]);
      else pen.fill(colour, x - 1, y - tick / 2, 2 + pen.x(mark.end) - pen.x(mark.start), tick);
    }
  }
}
