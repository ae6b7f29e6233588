import type { VNode } from 'preact';
import type { App } from '../model/app';
import { duration, quantity } from '../model/format';
import { lanesBetween, laneSeries, RULER_HEIGHT, type Lane } from '../model/layout';
import { lengthOf } from '../model/range';
import { Icon, Swatch } from './Icon';

const TAGS: Record<Lane['kind'], string> = {
  source: '',
  frames: 'frames',
  cpu: 'cpu',
  interrupt: 'irq',
  thread: 'thread',
  state: 'state',
  object: '',
  counter: '',
};

function CounterFigures({ app, lane }: { app: App; lane: Lane }): VNode | null {
  const summary = app.counters.value.get(lane);
  if (!summary) return null;
  return (
    <>
      <span
        class="value"
        title={summary.doubtful ? 'Set before a gap, which may hide a later value' : undefined}
      >
        {quantity(summary.value, 4)}
        {summary.doubtful && '?'}
      </span>
      {!lane.collapsed && summary.min < summary.max && (
        <span class="range">
          {quantity(summary.min, 4)} to {quantity(summary.max, 4)}
        </span>
      )}
    </>
  );
}

function ViewLength({ app }: { app: App }): VNode {
  return <b>{duration(lengthOf(app.camera.view.value))}</b>;
}

/** The names of the lanes that are in view. */
export function Gutter({ app }: { app: App }): VNode {
  const { scroll } = app;
  const top = scroll.top.value;
  const lanes = lanesBetween(scroll.layout.value, top, scroll.bottom.value);
  return (
    <div class="gutter">
      <div class="corner" style={{ height: RULER_HEIGHT }}>
        {lanes.length > 0 && (
          <span>
            <ViewLength app={app} /> in view
          </span>
        )}
      </div>
      {lanes.map((lane) => (
        <button
          key={lane.key}
          type="button"
          class={`lane ${lane.kind}`}
          style={{ top: RULER_HEIGHT + lane.top - top, height: lane.height }}
          title={lane.name}
          aria-label={lane.name}
          aria-expanded={!lane.collapsed}
          onClick={() => scroll.toggle(lane.key)}
        >
          <Icon name={lane.collapsed ? 'right' : 'down'} />
          <span class="name">
            {(lane.kind === 'counter' || lane.kind === 'object') && <Swatch id={laneSeries(lane)} />}
            {lane.name}
          </span>
          {lane.kind === 'counter' ? (
            <CounterFigures app={app} lane={lane} />
          ) : (
            <span class="tag">{TAGS[lane.kind]}</span>
          )}
        </button>
      ))}
    </div>
  );
}
