/** The view in the address, after its `#`. docs/viewer.md lists the fields: people keep these links. */
import { batch, effect, signal, untracked } from '@preact/signals';
import type { App } from './app';
import type { Move } from './arrangement';
import type { Range } from './range';

/** A browser limits how often a page may rewrite its address. */
const WRITE_MS = 200;

/** Times in the address are the trace's own, so that they do not depend on the viewer's origin. */
class Times {
  private readonly origin: bigint;

  constructor(app: App) {
    this.origin = BigInt(app.session.client.originNs ?? 0);
  }

  write(...times: number[]): string {
    return times.map((time) => BigInt(Math.round(time)) + this.origin).join();
  }

  read(text: string | undefined): number {
    return text !== undefined && /^-?\d{1,19}$/.test(text) ? Number(BigInt(text) - this.origin) : NaN;
  }

  range(text: string | null): Range | null {
    const [start = NaN, end = NaN] = (text ?? '').split(',', 2).map((part) => this.read(part));
    return start <= end ? { start, end } : null;
  }
}

function addressOf(app: App): string {
  const { camera, scroll, selection, bookmarks } = app;
  const times = new Times(app);
  const span = ({ start, end }: Range): string => times.write(start, end);
  const { filter, pinned, hidden, toggled, moves } = scroll.arrangement.value;
  const [thing, measured] = [selection.thing.value, selection.settled.value];
  const fields: Record<string, readonly (string | false | null | undefined)[]> = {
    view: [!camera.tailing.value && span(camera.view.value)],
    scroll: [scroll.top.value > 0 && String(scroll.top.value)],
    panel: [app.panel.value],
    span: [thing?.kind === 'span' && `${thing.track},${thing.depth},${times.write(thing.time)}`],
    range: [measured && span(measured)],
    filter: [filter],
    pin: pinned,
    hide: hidden,
    fold: toggled,
    move: moves.map((move) => move.join()),
    bookmark: bookmarks.all.value.map((each) => `${span(each)},${each.name}`),
  };
  const readable = (text: string): string =>
    encodeURIComponent(text).replace(/%(2C|2F|3A)/g, decodeURIComponent);
  return Object.entries(fields)
    .flatMap(([name, values]) => values.flatMap((value) => (value ? `${name}=${readable(value)}` : [])))
    .join('&');
}

/** What is malformed, or names nothing in this trace, is passed over. */
function adopt(app: App, address: string): void {
  const { camera, scroll, selection, bookmarks, session } = app;
  const [fields, times] = [new URLSearchParams(address), new Times(app)];
  const [view, measured] = [times.range(fields.get('view')), times.range(fields.get('range'))];
  const [, track, depth, at] = /^(\d{1,9}),(\d{1,4}),(.*)$/.exec(fields.get('span') ?? '') ?? [];
  const span = { kind: 'span', track: Number(track), depth: Number(depth), time: times.read(at) } as const;
  const isSpan = !Number.isNaN(span.time) && session.info.value?.tracks[span.track - 1];
  batch(() => {
    if (view) camera.jump(view);
    else if (!camera.tailing.value) camera.follow();
    scroll.to(Number(fields.get('scroll')) || 0);
    app.panel.value = fields.get('panel') ?? undefined;
    selection.thing.value = isSpan ? span : null;
    selection.measure(measured);
    scroll.arrangement.value = {
      filter: fields.get('filter') ?? '',
      pinned: [...new Set(fields.getAll('pin'))],
      hidden: [...new Set(fields.getAll('hide'))],
      toggled: fields.getAll('fold'),
      moves: fields.getAll('move').map((text): Move => {
        const [key = '', before = ''] = text.split(',');
        return [key, before];
      }),
    };
    bookmarks.set(
      fields.getAll('bookmark').flatMap((text) => {
        const range = times.range(text);
        return range ? { ...range, name: text.split(',').slice(2).join() } : [];
      }),
    );
  });
}

/** From the first drawing on, the address and the view follow each other. */
export function keepAddress(app: App): void {
  const isAdopted = signal(false);
  const read = (): void => {
    if (location.hash !== '') adopt(app, location.hash.slice(1));
    isAdopted.value = true;
  };
  effect(() => {
    if (!isAdopted.value && app.scroll.info.value?.runs.length) untracked(read);
  });
  // By the time of the event, a write that was due may have replaced the address that it tells of.
  addEventListener('hashchange', ({ newURL }) => {
    if (isAdopted.value) adopt(app, new URL(newURL).hash.slice(1));
  });

  // It reads the state once to be told of a change, and then not until it has written.
  const isDue = signal(false);
  let watching = false;
  effect(() => {
    if (!isAdopted.value || isDue.value) return;
    if (watching) {
      isDue.value = true;
      setTimeout(() => (isDue.value = watching = false), WRITE_MS);
      return;
    }
    watching = true;
    const address = addressOf(app);
    if (address !== location.hash.slice(1)) {
      history.replaceState(null, '', location.pathname + location.search + (address && `#${address}`));
    }
  });
}
