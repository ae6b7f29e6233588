/** Every key and gesture. The shortcut sheet and the keys themselves both come from this table. */
import { signal } from '@preact/signals';
import type { App } from '../model/app';
import type { Lane } from '../model/lanes';
import { FILTER_ID } from './Gutter';
import { focusLane, hideLane, laneInQuestion } from './laneInput';
import { chooseFiles } from './Open';
import { openSearch } from './panels/zones/state';

export const helpOpen = signal(false);

export type Command = (app: App) => void;

interface Shortcut {
  does: string;
  /** By the name that the sheet shows. */
  keys?: Record<string, Command>;
  /** What is handled elsewhere: held keys, the mouse, and keys on one element. */
  also?: string[];
  /** A held key does it again and again. */
  repeats?: boolean;
}

const onLane =
  (act: (app: App, lane: Lane) => void): Command =>
  (app) => {
    const lane = laneInQuestion(app);
    if (lane) act(app, lane);
  };

function togglePin(app: App, lane: Lane): void {
  app.scroll.togglePin(lane);
  focusLane(app, lane);
}

export const SHORTCUTS: Record<string, Shortcut[]> = {
  Move: [
    { does: 'Zoom in and out', also: ['W', 'S', 'Wheel'] },
    { does: 'Pan', also: ['A', 'D', 'Drag', 'Shift + wheel'] },
    { does: 'Scroll the tracks', also: ['↑', '↓', 'Alt + wheel'] },
    { does: 'Fit the whole trace', keys: { '0': ({ camera }) => camera.fit() } },
    { does: 'Zoom to the selection', keys: { F: (app) => app.zoomToSelection() }, also: ['Double-click'] },
  ],
  Select: [
    { does: 'Show details', also: ['Click'] },
    {
      does: 'Previous or next span',
      keys: { ',': ({ steps }) => steps.take('previous'), '.': ({ steps }) => steps.take('next') },
      repeats: true,
    },
    {
      does: 'Its parent, or first child',
      keys: { '<': ({ steps }) => steps.take('parent'), '>': ({ steps }) => steps.take('child') },
    },
    { does: 'Clear', keys: { Esc: ({ selection }) => selection.clear() } },
  ],
  Measure: [
    { does: 'A range', also: ['Shift + drag', 'Drag the ruler'] },
    { does: 'From the selection to a point', also: ['Shift + click'] },
    {
      does: 'The selection, and mark its start',
      keys: { M: ({ selection }) => selection.measureSelected() },
    },
    {
      does: 'From that mark to the selection',
      keys: { 'Shift + M': ({ selection }) => selection.measureFromMark() },
    },
  ],
  Bookmarks: [
    { does: 'Add or remove one', keys: { B: (app) => app.toggleBookmark() } },
    {
      does: 'Next or previous',
      keys: { N: (app) => app.stepToBookmark(1), 'Shift + N': (app) => app.stepToBookmark(-1) },
    },
  ],
  Tracks: [
    { does: 'Filter', keys: { L: () => document.getElementById(FILTER_ID)?.focus() } },
    { does: 'From name to name', also: ['Tab', '↑', '↓', 'Home', 'End'] },
    { does: 'Collapse', also: ['Enter', 'Click the name'] },
    { does: 'Pin or unpin', keys: { K: onLane(togglePin) } },
    { does: 'Hide', keys: { H: onLane(hideLane) } },
    { does: 'Reorder', also: ['Shift + ↑', 'Shift + ↓', 'Drag the name'] },
  ],
  Live: [
    {
      does: 'Stop or start streaming',
      keys: { P: ({ session }) => session.setStreaming(!session.streaming.value) },
    },
    { does: 'Collect what has arrived', keys: { C: ({ session }) => session.collect() } },
    { does: 'Stop or resume tailing', keys: { T: ({ camera }) => camera.setTailing(!camera.tailing.value) } },
  ],
  Page: [
    { does: 'Search zones and messages', keys: { '/': openSearch } },
    { does: 'Open a trace', keys: { O: chooseFiles }, also: ['Drop files'] },
    { does: 'This sheet', keys: { '?': () => (helpOpen.value = true) } },
  ],
};

/** A key's name in the table. Caps Lock makes no difference. */
function nameOf({ key, shiftKey }: KeyboardEvent): string {
  if (key === 'Escape') return 'Esc';
  return /^[a-z]$/i.test(key) ? `${shiftKey ? 'Shift + ' : ''}${key.toUpperCase()}` : key;
}

export function commandFor(event: KeyboardEvent): Command | undefined {
  const name = nameOf(event);
  const shortcut = Object.values(SHORTCUTS)
    .flat()
    .find(({ keys = {} }) => Object.hasOwn(keys, name));
  return event.repeat && !shortcut?.repeats ? undefined : shortcut?.keys?.[name];
}
