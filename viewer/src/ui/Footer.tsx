/** The line under the timeline: how much is in view, the legend, and what is kept out of view. */
import { useComputed, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../model/app';
import { lineageOf, UNARRANGED, without } from '../model/arrangement';
import { count, duration } from '../model/format';
import { lengthOf } from '../model/range';
import { Button } from './Button';
import { Dialog } from './Dialog';
import { Legend } from './Legend';

function Hidden({ app: { scroll } }: { app: App }): VNode {
  const { hidden } = scroll.arrangement.value;
  const lanes = scroll.layout.value.all.filter(({ key }) => hidden.includes(key));
  return (
    <>
      {lanes.map((lane) => (
        <p key={lane.key}>
          <span>
            {lineageOf(lane)
              .map(({ name }) => name)
              .join(' › ')}
          </span>
          <Button
            label={`Show ${lane.name}`}
            onClick={() => scroll.arrange({ hidden: without(hidden, lane.key) })}
          />
        </p>
      ))}
      {lanes.length === 0 && <p class="note">No track is hidden.</p>}
    </>
  );
}

/** A track that is out of sight must not pass for one that the trace lacks. */
function Arranged({ app }: { app: App }): VNode {
  const { scroll } = app;
  const open = useSignal(false);
  const summary = useComputed(() => {
    const { hidden, pinned, moves, filter } = scroll.arrangement.value;
    const { all, lanes } = scroll.layout.value;
    const known = (keys: readonly string[]): number =>
      keys.length && all.filter(({ key }) => keys.includes(key)).length;
    const tracks = (list: typeof all): string => count(list.filter(({ parent }) => parent).length);
    return [
      filter.trim() && `${tracks(lanes)} of ${tracks(all)} tracks`,
      known(hidden) && `${count(known(hidden))} hidden`,
      known(pinned) && `${count(known(pinned))} pinned`,
      moves.length && 'reordered',
    ]
      .filter(Boolean)
      .join(', ');
  }).value;
  const reset = (): void => {
    scroll.arrangement.value = UNARRANGED;
    open.value = false;
  };
  return (
    <>
      {summary && (
        <button type="button" class="jump" data-testid="arranged" onClick={() => (open.value = true)}>
          {summary}
        </button>
      )}
      <Dialog title="Hidden tracks" open={open}>
        <Hidden app={app} />
        <footer>
          <span>Show every track, unpinned and in its first order.</span>
          <Button label="Reset the tracks" onClick={reset} />
        </footer>
      </Dialog>
    </>
  );
}

export function Footer({ app }: { app: App }): VNode {
  const length = useComputed(() => duration(lengthOf(app.camera.view.value)));
  return (
    <div class="footer">
      <span class="in-view">
        <b>{length}</b> in view
      </span>
      <Legend app={app} />
      <Arranged app={app} />
    </div>
  );
}
