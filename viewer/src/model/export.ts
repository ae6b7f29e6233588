import { computed, signal } from '@preact/signals';
import { Answer } from './answer';
import type { App } from './app';
import type { Params } from './client';
import { lengthOf, type Range } from './range';

export const FORMATS = {
  perfetto: 'Perfetto',
  firefox: 'Firefox Profiler',
  tef: 'Trace Event Format',
  ctf: 'CTF 1.8, in a tar archive',
  csv: 'CSV',
} as const;
export const TABLES = ['zones', 'statistics', 'frames', 'counters', 'messages', 'states', 'instants', 'gaps'];

export type Scope = 'all' | 'view' | 'selection';

interface Preview {
  events: number;
  file_bytes: number;
  losses: { kind: string; count: number; text: string }[];
}

/** Ascending ids as the server takes them, such as "1-4,9". */
function idRanges(ids: number[]): string {
  const parts = ids.map((id, at) => {
    if (ids[at - 1] !== id - 1) return `,${id}`;
    return ids[at + 1] === id + 1 ? '' : `-${id}`;
  });
  return parts.join('').slice(1);
}

/** What the user has chosen to export, and what the server says would come of it. */
export class Export {
  readonly format = signal('perfetto');
  readonly table = signal('zones');
  readonly scope = signal<Scope>('all');
  readonly leftOut = signal<ReadonlySet<number>>(new Set());
  /** As they were when the dialog opened, since a live view moves on. Null while it is closed. */
  readonly ranges = signal<Record<Scope, Range | null> | null>(null);
  readonly preview: Answer<Preview>;

  readonly tracks = computed(() => this.app.session.info.value?.tracks ?? []);

  /** Null if there is nothing to export. */
  readonly params = computed((): Params | null => {
    const [ranges, format, all] = [this.ranges.value, this.format.value, this.tracks.value];
    const ids = all.map((track) => track.id).filter((id) => !this.leftOut.value.has(id));
    if (!ranges || ids.length === 0) return null;
    const range = ranges[this.scope.value];
    return {
      format,
      table: format === 'csv' ? this.table.value : undefined,
      start_ns: range ? Math.floor(range.start) : undefined,
      end_ns: range ? Math.ceil(range.end) : undefined,
      tracks: ids.length < all.length ? idRanges(ids.sort((a, b) => a - b)) : undefined,
    };
  });

  constructor(private readonly app: App) {
    this.preview = new Answer(app.session, 'export/preview', 'export preview', () => this.params.value);
  }

  open(): void {
    const { camera, selection } = this.app;
    const selected = selection.measured.value ?? selection.extent.value;
    const ranges = {
      all: null,
      view: camera.view.value,
      selection: selected && lengthOf(selected) > 0 ? selected : null,
    };
    if (!ranges[this.scope.value]) this.scope.value = 'all';
    this.ranges.value = ranges;
  }

  close(): void {
    this.ranges.value = null;
  }

  choose(ids: number[], chosen: boolean): void {
    const leftOut = new Set(this.leftOut.value);
    for (const id of ids) {
      if (chosen) leftOut.delete(id);
      else leftOut.add(id);
    }
    this.leftOut.value = leftOut;
  }
}
