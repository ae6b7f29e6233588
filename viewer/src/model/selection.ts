import { batch, computed, signal } from '@preact/signals';
import { Answer } from './answer';
import { MarkContent } from './marks';
import type { Hit } from './pick';
import { between, rangeOf, type Range } from './range';
import type { Session } from './session';
import type { Message, Span } from './types';

export type Selected =
  | { kind: 'span'; track: number; depth: number; time: number }
  | { kind: 'message'; message: Message }
  | { kind: 'layer'; site: number }
  | { kind: 'stretch'; title: string; track: number; item: Range }
  | Exclude<Hit, { kind: 'span' }>;

const LISTED_INSTANTS = 20;

/** What the user has chosen: one thing, a measured stretch of time, or both. */
export class Selection {
  readonly thing = signal<Selected | null>(null);
  readonly measured = signal<Range | null>(null);
  /** The measured range, once the pointer has let go of it. */
  readonly settled = signal<Range | null>(null);

  private readonly spanAnswer: Answer<{ span: Span | null }>;
  readonly mark: MarkContent;
  private from: number | undefined;

  readonly span = computed(() => this.spanAnswer.value.value?.span ?? null);
  readonly message = computed(() => {
    const thing = this.thing.value;
    return thing?.kind === 'message' ? thing.message : this.mark.message.value;
  });

  /** The time that the selected thing takes. */
  readonly extent = computed((): Range | null => {
    const [thing, span, message] = [this.thing.value, this.span.value, this.message.value];
    if (span) return rangeOf(span);
    if (message) return { start: message.time_ns, end: message.time_ns };
    return thing && 'item' in thing ? thing.item : null;
  });

  constructor(session: Session) {
    this.spanAnswer = new Answer(session, 'span', 'selected span', () => {
      const thing = this.thing.value;
      return thing?.kind === 'span' ? { track: thing.track, depth: thing.depth, time_ns: thing.time } : null;
    });
    this.mark = new MarkContent(session, 'selected', LISTED_INSTANTS, () => {
      const thing = this.thing.value;
      return thing?.kind === 'mark' ? thing : null;
    });
  }

  /** Of merged spans, the longest is selected. */
  choose(hit: Hit | null): void {
    this.thing.value =
      hit?.kind === 'span'
        ? { kind: 'span', track: hit.row.track, depth: hit.row.depth, time: hit.item.longestStart }
        : hit;
  }

  measure(range: Range | null): void {
    const kept = range && range.start < range.end ? { start: range.start, end: range.end } : null;
    batch(() => (this.measured.value = this.settled.value = kept));
  }

  /** Measure the selected thing, and keep its start for `measureFromMark`. */
  measureSelected(): void {
    const extent = this.extent.value;
    if (!extent) return;
    this.from = extent.start;
    this.measure(extent);
  }

  /** From the start of what `measureSelected` took to the start of what is selected now. */
  measureFromMark(): void {
    const extent = this.extent.value;
    if (extent && this.from !== undefined) this.measure(between(this.from, extent.start));
  }

  clear(): void {
    batch(() => (this.thing.value = this.measured.value = this.settled.value = null));
  }
}
