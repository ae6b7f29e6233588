/** Moves the selection from span to span, for those who use no pointer. */
import type { App } from './app';
import type { Client } from './client';
import { readTimeline, type SpanItem } from './items';
import type { Lane } from './lanes';
import { holds } from './layout';
import { Loaded } from './loader';
import { rangeOf, touches, type Range } from './range';
import type { Span } from './types';

/** Each request looks this many times as far as the last, so that the nearest span never shares an item. */
const GROWTH = 256;
const FIRST_REACH_NS = 4096;

interface Place {
  track: number;
  depth: number;
  time: number;
}

/** The spans of a lane, or its states if those are selected or are all that it has. */
function tracksOf(lane: Lane, selected: number, range: Range): number[] {
  const ofStates = lane.depth === 0 || lane.members.some(({ states }) => states?.id === selected);
  const members = lane.members.filter(({ run }) => touches(rangeOf(run), range));
  return members.flatMap(({ track, states }) => (ofStates ? states : track)?.id ?? []);
}

/** The first span that starts at or after `from` and by `limit`; or, backwards, the last that ends by `from`. */
async function nearest(
  client: Client,
  tracksIn: (range: Range) => number[],
  depth: number,
  [from, limit]: [number, number],
  isCurrent: (item: SpanItem) => boolean,
): Promise<Place | undefined> {
  const direction = limit >= from ? 1 : -1;
  for (let near = 0, far = FIRST_REACH_NS; near <= Math.abs(limit - from); near = far, far *= GROWTH) {
    const ends = [from + direction * near, from + direction * Math.min(far, Math.abs(limit - from))];
    const range = { start: Math.min(...ends) - 1, end: Math.max(...ends) + 1 };
    const tracks = direction > 0 ? tracksIn(range) : tracksIn(range).reverse();
    for (const track of tracks) {
      const row = { id: `spans.${track}.${depth}`, kind: 'spans' } as const;
      const window = { start_ns: range.start, end_ns: range.end, resolution_ns: far / FIRST_REACH_NS };
      const response = await client.send('timeline', { slot: 'step', rows: row.id, ...window }, {});
      const found = new Loaded();
      readTimeline(await response.arrayBuffer(), [row], found);
      const items = (found.items.get(row.id) as SpanItem[]).filter((item) => !isCurrent(item));
      const item =
        direction > 0
          ? items.find(({ start }) => start >= from && start <= limit)
          : items.findLast(({ end }) => end <= from);
      if (item) return { track, depth, time: direction > 0 || item.count === 1 ? item.start : item.end - 1 };
    }
  }
  return undefined;
}

export type Step = 'next' | 'previous' | 'child' | 'parent';

async function spanAt({ session }: App, { track, depth, time }: Place): Promise<Span | null> {
  return (await session.client.json<{ span: Span | null }>('span', { track, depth, time_ns: time })).span;
}

/** With no span selected in the current lane, the steps begin at the edges of the view. */
async function destination(app: App, step: Step): Promise<Place | undefined> {
  const { scroll, selection, camera, session } = app;
  const thing = selection.thing.value?.kind === 'span' ? selection.thing.value : undefined;
  const { lanes } = scroll.layout.value;
  const lane =
    lanes.find(({ key, parent }) => parent && key === scroll.current.value) ??
    lanes.find((each) => (thing ? holds(each, thing.track) : each.depth > 0 || each.hasStates));
  if (!lane) return undefined;
  const place = thing && holds(lane, thing.track) ? thing : undefined;
  const span = place && (await spanAt(app, place));
  const search = (depth: number, between: [number, number]): Promise<Place | undefined> =>
    nearest(
      session.client,
      (range) => tracksOf(lane, place?.track ?? 0, range),
      depth,
      between,
      (item) => depth === place?.depth && item.start === span?.start_ns && item.end === span.end_ns,
    );
  const [view, bounds] = [camera.view.value, camera.bounds.value];
  if (!place || !span) {
    return step === 'previous'
      ? search(0, [Math.ceil(view.end), bounds.start - 1])
      : search(0, [Math.floor(view.start), bounds.end]);
  }
  switch (step) {
    case 'next':
      return search(place.depth, [span.end_ns, bounds.end]);
    case 'previous':
      return search(place.depth, [span.start_ns, bounds.start - 1]);
    case 'child':
      return search(place.depth + 1, [span.start_ns, Math.max(span.start_ns, span.end_ns - 1)]);
    case 'parent':
      return place.depth > 0 ? { ...place, depth: place.depth - 1, time: span.start_ns } : undefined;
  }
}

/** Steps are taken in turn, however fast the keys come. The zoom stays, and the view follows if it must. */
export class Steps {
  private last = Promise.resolve();

  constructor(private readonly app: App) {}

  take(step: Step): void {
    const { selection, camera, scroll, session } = this.app;
    this.last = this.last
      .then(async () => {
        const place = await destination(this.app, step);
        const span = place && (await spanAt(this.app, place));
        if (!place || !span) return;
        selection.thing.value = { kind: 'span', ...place, time: span.start_ns };
        if (!touches(rangeOf(span), camera.view.value)) camera.centre(span.start_ns, true);
        else if (session.live.value) camera.setTailing(false);
        scroll.reveal(place.track, place.depth);
      })
      .catch((error: unknown) => session.report(error));
  }
}
