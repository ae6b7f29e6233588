import { computed, signal, type ReadonlySignal } from '@preact/signals';
import { Answer } from './answer';
import type { Camera } from './camera';
import type { Wakeup } from './kernel';
import type { Loader } from './loader';
import type { Session } from './session';

/** Arrows any closer than this on average would hide the threads. */
const MIN_PIXELS_APART = 14;
const LIMIT = 1000;
/** With more states than this in the loaded rows there are too many wakeups to ask for. */
const MAX_STATES = 5000;

/** The wakeups that are drawn as arrows. */
export class Wakeups {
  readonly enabled = signal(true);
  /** Those in view; null while there are too many, or they are not known. */
  readonly shown: ReadonlySignal<Wakeup[] | null>;

  constructor(session: Session, camera: Camera, loader: Loader) {
    const range = computed(() => {
      const loaded = loader.loaded.value;
      if (!this.enabled.value || !loaded.window || (session.live.value && camera.tailing.value)) return null;
      const items = loaded.window.rows.flatMap((row) => (row.isStates ? loaded.of('spans', row) : []));
      const states = items.reduce((sum, item) => sum + item.count, 0);
      return states > 0 && states <= MAX_STATES ? loaded.window.range : null;
    });
    const answer = new Answer<{ arrows: Wakeup[]; more: boolean }>(
      session,
      'arrows',
      'arrows',
      () => range.value && { start_ns: range.value.start, end_ns: range.value.end, limit: LIMIT },
    );
    this.shown = computed(() => {
      const found = range.value && answer.latest.value;
      if (!found || found.more) return null;
      const { start, end } = camera.view.value;
      const near = found.arrows.filter(({ time_ns }) => time_ns >= start && time_ns <= end);
      return near.length * MIN_PIXELS_APART <= camera.width.value ? near : null;
    });
  }
}
