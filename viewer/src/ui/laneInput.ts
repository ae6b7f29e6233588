/** The keys and the mouse on a lane's name. */
import { batch, signal, type Signal } from '@preact/signals';
import type { App } from '../model/app';
import { lineageOf } from '../model/arrangement';
import type { Lane } from '../model/lanes';
import { drag } from './drag';

const SLOP = 5;

/** The key of a lane whose name is to take the focus once it is on the page. */
export const wantsFocus = signal<string | null>(null);

export function focusLane({ scroll }: App, lane: Lane | undefined): void {
  if (!lane) return;
  batch(() => {
    wantsFocus.value = scroll.current.value = lane.key;
    scroll.approach(lane.key);
  });
}

const isWithin = (lane: Lane, owner: Lane): boolean => lineageOf(lane).some(({ key }) => key === owner.key);

/** The focus goes to the lane that takes its place. */
export function hideLane(app: App, lane: Lane): void {
  const { lanes } = app.scroll.layout.value;
  const index = lanes.findIndex(({ key }) => key === lane.key);
  app.scroll.hide(lane);
  focusLane(app, lanes.slice(index).find((each) => !isWithin(each, lane)) ?? lanes[index - 1]);
}

/** For the keys that act on the lane under the pointer, or else on the one last focused or clicked in. */
export function laneInQuestion({ scroll, pointer, hovered }: App): Lane | undefined {
  const pointed =
    document.activeElement?.matches('.lane:focus-visible') || !pointer.value ? undefined : hovered.value;
  const key = pointed?.row.lane.parent ? pointed.row.lane.key : scroll.current.value;
  return scroll.layout.value.lanes.find((lane) => lane.key === key);
}

export function onLaneKey(app: App, lane: Lane, event: KeyboardEvent): void {
  const { scroll } = app;
  const lanes = event.shiftKey ? scroll.siblingsOf(lane) : scroll.layout.value.lanes;
  const index = lanes.findIndex(({ key }) => key === lane.key);
  const page = Math.max(1, Math.floor(scroll.height.value / lane.height) - 1);
  const targets: Record<string, number | undefined> = {
    ArrowUp: index - 1,
    ArrowDown: index + 1,
    PageUp: index - page,
    PageDown: index + page,
    Home: 0,
    End: Infinity,
  };
  const wanted = targets[event.key];
  if (wanted === undefined || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const to = Math.max(0, Math.min(wanted, lanes.length - 1));
  if (event.shiftKey && to !== index) scroll.move(lane, lanes[to > index ? to + 1 : to]);
  focusLane(app, event.shiftKey ? lane : lanes[to]);
}

/** A lane lands before the first of its siblings whose middle is below the pointer. */
export function dragLane(
  app: App,
  lane: Lane,
  press: PointerEvent,
  landing: Signal<number | null>,
  onDragged: () => void,
): void {
  if (press.button !== 0 || press.pointerType === 'touch') return;
  const { scroll } = app;
  const box = (press.currentTarget as HTMLElement).getBoundingClientRect();
  const pressedAt = lane.top + press.clientY - box.top - scroll.top.value;
  let before: Lane | undefined;
  drag(
    press,
    (_, dy) => {
      if (landing.value === null && Math.abs(dy) < SLOP) return;
      const y = scroll.top.value + pressedAt + dy;
      const siblings = scroll.siblingsOf(lane);
      const last = siblings.at(-1) ?? lane;
      const end =
        scroll.layout.value.lanes.findLast((each) => each.pinned === last.pinned && isWithin(each, last)) ??
        last;
      before = siblings.find(({ top, height }) => top + height / 2 > y);
      landing.value = before?.top ?? end.top + end.height;
    },
    () => {
      if (landing.value === null) return;
      onDragged();
      batch(() => {
        landing.value = null;
        scroll.move(lane, before);
      });
    },
  );
}
