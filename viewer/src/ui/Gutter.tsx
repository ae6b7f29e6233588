import { useSignal, type Signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { App } from '../model/app';
import { quantity } from '../model/format';
import { foldKey, shortName, tagOf, type Lane } from '../model/lanes';
import { lanesBetween, RULER_HEIGHT } from '../model/layout';
import { Icon, Swatch } from './Icon';
import { dragLane, focusLane, hideLane, onLaneKey, wantsFocus } from './laneInput';

export const FILTER_ID = 'track-filter';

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

interface LaneProps {
  app: App;
  lane: Lane;
  top: number;
  /** One lane is, and the arrow keys lead to the others. */
  isTabStop: boolean;
  /** Where a lane that is being dragged would land. */
  landing: Signal<number | null>;
}

/** These have keys of their own, so Tab passes them by. */
function LaneTools({ app, lane }: { app: App; lane: Lane }): VNode {
  const isPin = app.scroll.arrangement.value.pinned.includes(lane.key);
  const pin = isPin ? 'Unpin' : 'Pin';
  return (
    <span class="lane-tools">
      {lane.parent && (
        <button
          type="button"
          tabIndex={-1}
          title={`${pin} (K)`}
          aria-label={`${pin} ${lane.name}`}
          aria-pressed={isPin}
          onClick={() => app.scroll.togglePin(lane)}
        >
          <Icon name="pin" />
        </button>
      )}
      <button
        type="button"
        tabIndex={-1}
        title="Hide (H)"
        aria-label={`Hide ${lane.name}`}
        onClick={() => hideLane(app, lane)}
      >
        <Icon name="hide" />
      </button>
    </span>
  );
}

function LaneName({ app, lane, top, isTabStop, landing }: LaneProps): VNode {
  const { scroll } = app;
  const button = useRef<HTMLButtonElement>(null);
  const wasDragged = useRef(false);
  const takesFocus = wantsFocus.value === lane.key;
  useLayoutEffect(() => {
    if (!takesFocus) return;
    button.current?.focus({ preventScroll: true });
    wantsFocus.value = null;
  });

  const isPart = Boolean(lane.parent?.parent) && !scroll.arrangement.value.pinned.includes(lane.key);
  const minors = lane.collapsed ? [] : lane.children.filter((child) => child.minor);
  const hasSwatch =
    !isPart &&
    (lane.kind === 'thread'
      ? lane.parent?.children.some(({ kind }) => kind === 'cpu')
      : ['counter', 'object', 'interrupt'].includes(lane.kind));
  const tag = lane.kind === 'object' || (lane.parent && !isPart) ? tagOf(lane) : '';
  return (
    <div
      class={`lane-box${lane.pinned ? ' pinned' : ''}${minors.length > 0 ? ' folds' : ''}`}
      style={{ top, height: lane.height }}
    >
      <button
        ref={button}
        type="button"
        class={`lane ${lane.kind}${isPart ? ' part' : ''}`}
        tabIndex={isTabStop ? 0 : -1}
        title={lane.name}
        aria-label={lane.name}
        aria-expanded={!lane.collapsed}
        onFocus={() => (scroll.current.value = lane.key)}
        onKeyDown={(event) => onLaneKey(app, lane, event)}
        onPointerDown={(event) => {
          wasDragged.current = false;
          dragLane(app, lane, event, landing, () => (wasDragged.current = true));
        }}
        onClick={(event) => (event.detail === 0 || !wasDragged.current) && scroll.toggle(lane.key)}
      >
        <Icon name={lane.collapsed ? 'right' : 'down'} />
        <span class="name">
          {hasSwatch && <Swatch id={lane.tint} />}
          <bdi>{isPart ? shortName(lane) : lane.name}</bdi>
        </span>
        {lane.kind === 'counter' ? (
          <CounterFigures app={app} lane={lane} />
        ) : (
          <span class="tag">{!lane.name.startsWith(`${tag} 0x`) && tag}</span>
        )}
      </button>
      <LaneTools app={app} lane={lane} />
      {minors.length > 0 && (
        <button
          type="button"
          class="fold"
          tabIndex={isTabStop ? 0 : -1}
          title={`${lane.unfolded ? 'Hide' : 'Show'} ${minors.map(shortName).join(' and ')}`}
          aria-label={`More of ${lane.name}`}
          aria-expanded={lane.unfolded}
          onClick={() => scroll.toggle(foldKey(lane))}
        >
          {lane.unfolded ? '−' : '+'}
          {minors.length}
        </button>
      )}
    </div>
  );
}

function Filter({ app }: { app: App }): VNode {
  const { scroll } = app;
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') scroll.setFilter('');
    else if (event.key !== 'Enter' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    focusLane(
      app,
      scroll.layout.value.lanes.find((lane) => lane.parent && !lane.pinned),
    );
  };
  return (
    <input
      id={FILTER_ID}
      type="search"
      placeholder="Filter tracks"
      aria-label="Filter tracks"
      title="By name or kind (L). A comma separates choices, and a minus leaves out: irq, worker, -idle"
      autocomplete="off"
      spellcheck={false}
      value={scroll.arrangement.value.filter}
      onInput={(event) => scroll.setFilter(event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}

/** The names of the lanes that are in view. The current one is kept when it scrolls away, as it may have the focus. */
export function Gutter({ app }: { app: App }): VNode {
  const { scroll } = app;
  const landing = useSignal<number | null>(null);
  const [layout, top] = [scroll.layout.value, scroll.top.value];
  const inView = new Set(lanesBetween(layout, top, scroll.bottom.value));
  const current = layout.lanes.find(({ key }) => key === scroll.current.value);
  const [first] = inView;
  const tabStop = current && inView.has(current) ? current : first;
  return (
    <div class="gutter" role="group" aria-label="Tracks">
      <div class="corner" style={{ height: RULER_HEIGHT }}>
        <Filter app={app} />
      </div>
      {layout.lanes
        .filter((lane) => inView.has(lane) || lane === current)
        .map((lane) => (
          <LaneName
            key={lane.key}
            app={app}
            lane={lane}
            top={RULER_HEIGHT + lane.top - top}
            isTabStop={lane === tabStop}
            landing={landing}
          />
        ))}
      {landing.value !== null && <div class="landing" style={{ top: RULER_HEIGHT + landing.value - top }} />}
    </div>
  );
}
