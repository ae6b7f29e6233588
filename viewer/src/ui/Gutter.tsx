import type { VNode } from 'preact';
import type { App } from '../model/app';
import { duration, quantity } from '../model/format';
import { foldKey, shortName, type Lane } from '../model/lanes';
import { lanesBetween, laneSeries, RULER_HEIGHT } from '../model/layout';
import { lengthOf } from '../model/range';
import { trackTint } from '../model/tint';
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

function LaneName({ app, lane, top }: { app: App; lane: Lane; top: number }): VNode {
  const { scroll } = app;
  const isPart = Boolean(lane.parent?.parent);
  const minors = lane.collapsed ? [] : lane.children.filter((child) => child.minor);
  const hasThreadTint =
    lane.kind === 'thread' && !isPart && lane.parent?.children.some(({ kind }) => kind === 'cpu');
  const tag = lane.kind === 'object' ? lane.role.replace('_', ' ') : isPart ? '' : TAGS[lane.kind];
  return (
    <>
      <button
        type="button"
        class={`lane ${lane.kind}${isPart ? ' part' : ''}${minors.length > 0 ? ' folds' : ''}`}
        style={{ top, height: lane.height }}
        title={lane.name}
        aria-label={lane.name}
        aria-expanded={!lane.collapsed}
        onClick={() => scroll.toggle(lane.key)}
      >
        <Icon name={lane.collapsed ? 'right' : 'down'} />
        <span class="name">
          {(lane.kind === 'counter' || lane.kind === 'object') && !isPart && <Swatch id={laneSeries(lane)} />}
          {hasThreadTint && <Swatch id={trackTint(scroll.info.value, laneSeries(lane))} />}
          {shortName(lane)}
        </span>
        {lane.kind === 'counter' ? (
          <CounterFigures app={app} lane={lane} />
        ) : (
          <span class="tag">{!lane.name.startsWith(`${tag} 0x`) && tag}</span>
        )}
      </button>
      {minors.length > 0 && (
        <button
          type="button"
          class="fold"
          style={{ top: top + 6 }}
          title={`${lane.unfolded ? 'Hide' : 'Show'} ${minors.map(shortName).join(' and ')}`}
          aria-label={`More of ${lane.name}`}
          aria-expanded={lane.unfolded}
          onClick={() => scroll.toggle(foldKey(lane))}
        >
          {lane.unfolded ? '−' : '+'}
          {minors.length}
        </button>
      )}
    </>
  );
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
        <LaneName key={lane.key} app={app} lane={lane} top={RULER_HEIGHT + lane.top - top} />
      ))}
    </div>
  );
}
