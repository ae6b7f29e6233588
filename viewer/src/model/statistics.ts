import { computed, signal } from '@preact/signals';
import { Answer } from './answer';
import type { Selection } from './selection';
import type { Session } from './session';
import type { Stats, StatsRow } from './types';

/** Up to this many events, a trace that has stopped is scanned for exact percentiles without being asked. */
export const QUICK_SCAN_EVENTS = 2e6;

export const STATS_KINDS = ['zones', 'interrupts', 'frames'] as const;
export type StatsKind = (typeof STATS_KINDS)[number];
export type KindedRow = StatsRow & { kind: StatsKind; cpu_ns?: number | null; cpu_count?: number };

export const rowsOf = (stats: Stats | null): KindedRow[] =>
  STATS_KINDS.flatMap((kind) => stats?.[kind].map((row) => ({ ...row, kind })) ?? []);

/** Statistics of the whole trace, and of the measured range if there is one. */
export class Statistics {
  readonly whole: Answer<Stats>;
  readonly withCpu = signal(false);
  private readonly measured: Answer<Stats>;
  private readonly exactRevision = signal<number | undefined>(undefined);

  readonly shown = computed(() =>
    this.selection.settled.value ? this.measured.value.value : this.whole.latest.value,
  );

  constructor(
    private readonly session: Session,
    private readonly selection: Selection,
  ) {
    const by = (): string | undefined => (this.withCpu.value ? 'cpu' : undefined);
    this.whole = new Answer(session, 'stats', 'whole stats', () => {
      const info = session.info.value;
      if (!info) return null;
      const wanted = info.events <= QUICK_SCAN_EVENTS || info.revision === this.exactRevision.value;
      return { exact: Number(wanted && !session.live.value), by: by() };
    });
    this.measured = new Answer(session, 'stats', 'measured stats', () => {
      const range = selection.settled.value;
      return range && { start_ns: range.start, end_ns: range.end, by: by() };
    });
  }

  computeExact(): void {
    this.exactRevision.value = this.session.revision.value;
  }
}
