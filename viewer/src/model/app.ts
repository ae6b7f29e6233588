import { batch, computed, effect, signal } from '@preact/signals';
import { keepAddress } from './address';
import { Answer } from './answer';
import { Bookmarks, type Bookmark } from './bookmarks';
import { Camera } from './camera';
import { summarise } from './counter';
import { Flows } from './flows';
import { isCovered, RULER_HEIGHT, rowsIn } from './layout';
import { Loader } from './loader';
import { MarkContent } from './marks';
import { Models } from './models';
import { Opening } from './opening';
import { extentOf, pick, snapped, type Hit } from './pick';
import { lengthOf, type Range } from './range';
import { Scroll } from './scroll';
import { Selection } from './selection';
import { Session } from './session';
import { Statistics } from './statistics';
import { Steps } from './steps';
import type { Message, StatsRow, Subject } from './types';
import { Wakeups } from './wakeups';

/** The viewer's whole state, and the actions that concern several of its parts. */
export class App {
  readonly session: Session = new Session(() => this.loader.caughtUp());
  readonly camera = new Camera(() => this.session.live.value);
  /** What the trace has that calls for a panel of its own, and the tracks that have samples. */
  readonly subjects = new Answer<{ subjects: Subject[]; sampled: number[] }>(
    this.session,
    'subjects',
    'subjects',
    () => (this.session.info.value ? {} : null),
  );
  private readonly sampledText = computed(() => JSON.stringify(this.subjects.latest.value?.sampled ?? []));
  private readonly sampled = computed(() => JSON.parse(this.sampledText.value) as number[]);
  readonly scroll = new Scroll(() => this.sampled.value);
  readonly loader = new Loader(this.session, this.camera, this.scroll);
  readonly selection = new Selection(this.session);
  readonly statistics = new Statistics(this.session, this.selection);
  readonly models = new Models(this.session, this.selection);
  readonly wakeups = new Wakeups(this.session, this.camera, this.loader);
  readonly flows = new Flows(this.session, this.camera, this.loader, this.selection, () =>
    Boolean(this.subjects.latest.value?.subjects.includes('flows')),
  );
  readonly bookmarks = new Bookmarks();
  readonly steps = new Steps(this);
  readonly opening = new Opening(this.session);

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
    keepAddress(this);
    this.session.start();
  }

  hitAt({ x, y }: { x: number; y: number }): Hit | null {
    if (y < RULER_HEIGHT) return null;
    const [time, top] = [this.camera.timeAt(x), y - RULER_HEIGHT + this.scroll.top.value];
    const rows = this.visibleRows.value.filter(({ lane }) => !isCovered(this.scroll.layout.value, lane, top));
    return pick(this.loader.loaded.value, rows, time, top, this.camera.nsPerPixel.value);
  }

  /** For measuring: it snaps to the edges of what lies there. */
  timeAt(point: { x: number; y: number }): number {
    return snapped(this.hitAt(point), this.camera.timeAt(point.x), this.camera.nsPerPixel.value);
  }

  /** What is measured or selected, or else the time at the pointer or in the middle of the view. */
  private here(): Range {
    const time = Math.round(this.camera.timeAt(this.pointer.value?.x ?? this.camera.width.value / 2));
    return this.selection.measured.value ?? this.selection.extent.value ?? { start: time, end: time };
  }

  toggleBookmark(): void {
    const { measured, span, message } = this.selection;
    this.bookmarks.toggle(
      this.here(),
      measured.value ? '' : (span.value?.name ?? message.value?.text.slice(0, 60) ?? ''),
    );
  }

  stepToBookmark(direction: 1 | -1): void {
    const bookmark = this.bookmarks.beside(this.here(), direction);
    if (bookmark) this.showBookmark(bookmark);
  }

  showBookmark(bookmark: Bookmark): void {
    batch(() => {
      this.selection.clear();
      this.showStretch(bookmark.name, 0, bookmark);
    });
  }

  zoomToSelection(): void {
    const { measured, extent } = this.selection;
    const range = measured.value ?? extent.value;
    if (range && lengthOf(range) > 0) this.camera.show(range, measured.value ? 0.05 : 0.25);
    else if (range) this.camera.centre(range.start, true);
  }

  zoomToHit(hit: Hit): void {
    const { start, end } = extentOf(hit);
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
