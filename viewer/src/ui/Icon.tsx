import type { VNode } from 'preact';
import { seriesProperty } from '../draw/palette';
import type { Tint } from '../model/tint';

/** Strokes on a grid of 16. */
const PATHS = {
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M4.5 3l8 5-8 5z',
  collect: 'M8 2.5v7.5M4.8 7L8 10.2 11.2 7M3 13.5h10',
  tail: 'M2 8h8.5M7.5 4.8L10.7 8l-3.2 3.2M13.5 3v10',
  fit: 'M2 3v10M14 3v10M4.5 8h7M6.3 6l-2 2 2 2M9.7 6l2 2-2 2',
  zoom: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.4 10.4L14 14M5 7h4M7 5v4',
  sun: 'M8 5.3a2.7 2.7 0 100 5.4 2.7 2.7 0 000-5.4M8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8',
  moon: 'M13.3 9.7A5.6 5.6 0 016.3 2.7a5.6 5.6 0 107 7z',
  help: 'M8 1.8a6.2 6.2 0 100 12.4A6.2 6.2 0 008 1.8M6.2 6.5c.1-2.2 3.6-2.2 3.6 0C9.8 7.7 8 7.7 8 9M8 11.3v.1',
  down: 'M4.5 6.3L8 9.8l3.5-3.5',
  right: 'M6.3 4.5L9.8 8l-3.5 3.5',
  export: 'M8 10V2.5M5.2 5.2L8 2.4l2.8 2.8M3 9v4.5h10V9',
  pin: 'M5.5 2.5h5M6.5 2.5v4L4 9.5h8L9.5 6.5v-4M8 9.5v4.5',
  hide: 'M1.8 8C4.5 3.3 11.5 3.3 14.2 8 11.5 12.7 4.5 12.7 1.8 8M3 13L13 3',
  bookmark: 'M4 2.5h8v11l-4-3-4 3z',
  open: 'M2 4v8.5h12V5.5H8L6.5 3.5H2z',
  close: 'M4 4l8 8M12 4l-8 8',
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

/** The colour that a site, thread or counter has on the timeline. */
export function Swatch({ id }: { id: Tint }): VNode {
  return <i class="swatch" style={{ background: `var(${seriesProperty(id)})` }} />;
}
