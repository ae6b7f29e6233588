import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { duration, exact, place, scaled } from '../../model/format';
import { lengthOf, type Range } from '../../model/range';
import { rowsOf } from '../../model/statistics';
import type { Span, Track, TrackKind } from '../../model/types';
import { Button } from '../Button';
import {
  argumentFacts,
  describeHit,
  describeInstant,
  describeMessage,
  lengthName,
  spanTitle,
  STATE_NOTES,
  type Description,
} from '../describe';
import { Facts } from '../Facts';
import { describeLayer, describeOperator } from './describeLayer';
import { SelectionLinks } from './zones/SelectionLinks';

const STATS_OF: Partial<Record<TrackKind, string>> = { frames: 'frames', interrupt: 'interrupts' };

function againstMedian(app: App, span: Span, track: Track | undefined, depth: number): VNode | null {
  if (!track || track.kind === 'cpu' || span.state !== 'complete') return null;
  const stats = app.statistics.whole.latest.value;
  const rows = rowsOf(stats).filter((row) => row.site === span.label && row.count > 0);
  const row = rows.find(({ kind }) => depth === 0 && kind === STATS_OF[track.kind]) ?? rows[0];
  if (!row?.median_ns) return null;
  const ratio = span.duration_ns / row.median_ns;
  return (
    <>
      <b class={ratio >= 2 ? 'slow' : ''}>{ratio.toFixed(ratio < 10 ? 2 : 0)}×</b> the median of{' '}
      {stats?.exact ? '' : 'about '}
      {duration(row.median_ns)}
    </>
  );
}

function describeSpan(app: App, span: Span, trackId: number, depth: number): Description {
  const track = app.session.info.value?.tracks[trackId - 1];
  const nests = track?.kind === 'thread' || track?.kind === 'interrupt';
  return {
    title: spanTitle(app.loader.loaded.value.tintOf(trackId, span.label), span.name || (track?.name ?? '')),
    note: STATE_NOTES[span.state],
    facts: [
      [lengthName(span.state), exact(span.duration_ns)],
      ['Compared', againstMedian(app, span, track, depth)],
      ['Self time', nests && span.state === 'complete' && exact(span.self_ns)],
      ['Start', exact(span.start_ns)],
      ['Track', track?.name],
      ['Source', place(span)],
      ...argumentFacts(span.begin_args),
      ...argumentFacts(span.end_args, ' (end)'),
    ],
  };
}

function describeSelected(app: App): (Description | null)[] {
  const { mark } = app.selection;
  const [thing, span] = [app.selection.thing.value, app.selection.span.value];
  const layer = app.models.selected.value;
  if (!thing) return [];
  switch (thing.kind) {
    case 'span':
      return [span && describeSpan(app, span, thing.track, thing.depth), layer && describeOperator(layer)];
    case 'layer':
      return layer ? [describeOperator(layer), describeLayer(layer)] : [];
    case 'stretch':
      return [describeStretch(thing.title, thing.item)];
    case 'message':
      return [describeMessage(thing.message)];
    default:
      return [
        describeHit(thing, mark),
        ...mark.instants.value.slice(mark.message.value ? 0 : 1).map(describeInstant),
      ];
  }
}

const describeStretch = (title: string, range: Range): Description => ({
  title,
  facts:
    lengthOf(range) === 0
      ? [['Time', exact(range.start)]]
      : [
          ['Duration', exact(lengthOf(range))],
          ['Start', exact(range.start)],
          ['End', exact(range.end)],
          ['As a period', scaled(1e9 / lengthOf(range), 'Hz')],
        ],
});

export function Details({ app }: { app: App }): VNode {
  const { measured, thing } = app.selection;
  const parts = [
    ...describeSelected(app),
    measured.value && describeStretch('Measured range', measured.value),
  ];
  const chosen = Boolean(thing.value ?? measured.value);
  return (
    <aside class="details" aria-label="Details">
      <header>
        <h2>Details</h2>
        {chosen && <Button label="Clear selection" icon="close" bare onClick={() => app.selection.clear()} />}
      </header>
      <div class="body" aria-live="polite">
        {parts.map(
          (part, index) =>
            part && (
              <section key={index}>
                <h3>{part.title}</h3>
                {index === 0 && <SelectionLinks app={app} />}
                {part.note && <p class="note">{part.note}</p>}
                <Facts facts={part.facts} />
              </section>
            ),
        )}
        {!chosen && (
          <p class="hint">
            Click anything on the timeline to see it here, or a <b>Max</b> in the statistics to go to the
            slowest one. Drag along the ruler to measure.
          </p>
        )}
      </div>
    </aside>
  );
}
