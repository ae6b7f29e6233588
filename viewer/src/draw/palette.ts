import type { Level } from '../model/types';

const SERIES = 10;

/** The style sheet's colours, read once for each theme. */
export interface Palette {
  font: string;
  surface: string;
  raised: string;
  outside: string;
  line: string;
  grid: string;
  text: string;
  muted: string;
  accent: string;
  onAccent: string;
  onSeries: string;
  levels: Record<Level, string>;
  series: (id: number) => string;
}

/** The custom property that colours a site, a thread or a counter. */
export const seriesProperty = (id: number): string => `--series-${id % SERIES}`;

export function readPalette(element: Element): Palette {
  const style = getComputedStyle(element);
  const read = (name: string): string => style.getPropertyValue(name).trim();
  const series = Array.from({ length: SERIES }, (_, id) => read(seriesProperty(id)));
  return {
    font: style.fontFamily,
    surface: read('--surface'),
    raised: read('--raised'),
    outside: read('--outside'),
    line: read('--line'),
    grid: read('--grid'),
    text: read('--text'),
    muted: read('--muted'),
    accent: read('--accent'),
    onAccent: read('--on-accent'),
    onSeries: read('--on-series'),
    levels: {
      trace: read('--faint'),
      debug: read('--faint'),
      info: read('--accent'),
      warn: read('--warn'),
      error: read('--error'),
    },
    series: (id) => series[id % SERIES] ?? '',
  };
}
