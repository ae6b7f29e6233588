import { batch, computed, effect, signal } from '@preact/signals';
import { Answer } from './answer';
import { Camera } from './camera';
import { summarise } from './counter';
import { RULER_HEIGHT, rowsIn } from './layout';
import { Loader } from './loader';
import { MarkContent } from './marks';
import { Models } from './models';
import { pick, type Hit } from './pick';
import { lengthOf, type Range } from './range';
import { Scroll } from './scroll';
import { Selection } from './selection';
import { Session } from './session';
import { Statistics } from './statistics';
import type { Message, StatsRow, Subject } from './types';
import { Wakeups } from './wakeups';

/** The viewer's whole state, and the actions that concern several of its parts. */
export class App {
  readonly session: Session = new Session(() => this.loader.caughtUp());
  readonly camera = new Camera(() => this.session.live.value);
  readonly scroll = new Scroll();
  readonly loader = new Loader(this.session, this.camera, this.scroll);
  readonly selection = new Selection(this.session);
  readonly statistics = new Statistics(this.session, this.selection);
  readonly models = new Models(this.session, this.selection);
  readonly wakeups = new Wakeups(this.session, this.camera, this.loader);
  /** What the trace has that calls for a panel of its own. */
  readonly subjects = new Answer<{ subjects: Subject[] }>(this.session, 'subjects', 'subjects', () =>
    this.session.info.value ? {} : null,
  );

  /** The title of the panel that was chosen, if one was. */
  readonly panel = signal<string | undefined>(undefined);

  /** In CSS pixels from the top left of the canvas; null while it is elsewhere or drags. */
  readonly pointer = signal<{ x: number; y: number } | null>(null);

  readonly visibleRows = computed(() =>
    rowsIn(this.scroll.layout.value, this.camera.view.value, this.scroll.top.value, this.scroll.bottom.value),
  );
  readonly counters = computed(() => {
    const [loaded, rows, view] = [this.loader.loaded.value, this.visibleRows.value, this.camera.view.value];
    const lanes = new Set(rows.filter((row) => row.kind === 'counter').map((row) => row.lane));
    return new Map([...lanes].map((lane) => [lane, summarise(loaded, rows, lane, view)]));
  });
  readonly hovered = computed(() => (this.pointer.value ? this.hitAt(this.pointer.value) : null));
  readonly hoveredMark = new MarkContent(this.session, 'hovered', 1, () => {
    const hit = this.hovered.value;
    return hit?.kind === 'mark' ? hit : null;
  });

  start(): void {
    effect(() => {
      if (this.session.hasLiveSource.value && this.session.status.peek()?.growing) this.camera.startLive();
    });
    this.session.start();
  }

  hitAt({ x, y }: { x: number; y: number }): Hit | null {
    if (y < RULER_HEIGHT) return null;
    const [time, top] = [this.camera.timeAt(x), y - RULER_HEIGHT + this.scroll.top.value];
    return pick(this.loader.loaded.value, this.visibleRows.value, time, top, this.camera.nsPerPixel.value);
  }

  zoomToSelection(): void {
    const { measured, extent } = this.selection;
    const range = measured.value ?? extent.value;
    if (range && lengthOf(range) > 0) this.camera.show(range, measured.value ? 0.05 : 0.25);
    else if (range) this.camera.centre(range.start, true);
  }

  zoomToHit(hit: Hit): void {
    const { start, end } =
      hit.kind === 'span'
        ? { start: hit.item.longestStart, end: hit.item.longestStart + hit.item.longest }
        : hit.item;
    if (end > start) this.camera.show({ start, end }, 0.25);
  }

  showSlowest({ slowest, max_ns }: StatsRow): void {
    this.showSpan(slowest.track, slowest.depth, slowest.start_ns, max_ns);
  }

  showSpan(track: number, depth: number, time: number, length: number): void {
    batch(() => {
      this.selection.thing.value = { kind: 'span', track, depth, time };
      this.camera.show({ start: time, end: time + length }, 2);
      this.scroll.reveal(track, depth);
    });
  }

  /** Go to something that is no single span, such as a job. A moment keeps the zoom. */
  showStretch(title: string, track: number, item: Range): void {
    batch(() => {
      this.selection.thing.value = { kind: 'stretch', title, track, item };
      if (lengthOf(item) > 0) this.camera.show(item, 1);
      else this.camera.centre(item.start, true);
      this.scroll.reveal(track);
    });
  }

  showMessage(message: Message): void {
    batch(() => {
      this.selection.thing.value = { kind: 'message', message };
      this.camera.centre(message.time_ns, true);
      this.scroll.reveal(message.track);
    });
  }
}
