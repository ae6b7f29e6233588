import { SERIES, THREAD_STATES, type Tint } from '../model/tint';
import type { Level } from '../model/types';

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
  series: (tint: Tint) => string;
}

/** The custom property that colours a site, a thread, a counter or a state. */
export const seriesProperty = (tint: Tint): string =>
  typeof tint === 'number' ? `--series-${tint % SERIES}` : `--${tint}`;

export function readPalette(element: Element): Palette {
  const style = getComputedStyle(element);
  const read = (name: string): string => style.getPropertyValue(name).trim();
  const series = Array.from({ length: SERIES }, (_, id) => read(seriesProperty(id)));
  const states = new Map(THREAD_STATES.map((state) => [state, read(seriesProperty(state))]));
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
    series: (tint) => (typeof tint === 'number' ? series[tint % SERIES] : states.get(tint)) ?? '',
  };
}
