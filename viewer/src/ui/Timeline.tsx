import { useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { App } from '../model/app';
import { scaled } from '../model/format';
import { clamp, lengthOf } from '../model/range';
import { Canvas } from './Canvas';
import { drag } from './drag';
import { Gutter } from './Gutter';
import { Legend } from './Legend';
import { Tooltip } from './Tooltip';

function Empty({ app: { session } }: { app: App }): VNode | null {
  const [status, info] = [session.status.value, session.info.value];
  if (info?.runs.length || (!info && !session.gone.value)) return null;
  const waiting = status?.growing && !session.gone.value;
  return (
    <div class="empty" role="status">
      <h2>{waiting ? 'Waiting for data' : 'No events'}</h2>
      {status?.links.map(({ source, state, detail, bytes }, index) => (
        <p key={index}>
          <b>{source}</b> {detail || state}
          {bytes > 0 && `; ${scaled(bytes, 'B')} received, but no event in it yet`}
        </p>
      ))}
      {info?.notices.slice(-3).map((notice, index) => (
        <p key={index}>{notice.text}</p>
      ))}
      {waiting && (
        <p>
          {session.streaming.value ? 'The timeline appears with the first event.' : 'Streaming is stopped.'}
        </p>
      )}
    </div>
  );
}

/** Where the view lies in the whole trace. Pressing or dragging moves it there. */
function Position({ app: { camera } }: { app: App }): VNode {
  const [view, bounds] = [camera.view.value, camera.bounds.value];
  const part = (time: number): number => clamp((time - bounds.start) / Math.max(1, lengthOf(bounds)), 0, 1);
  const width = `max(12px, ${100 * (part(view.end) - part(view.start))}%)`;
  const onPress = (press: PointerEvent): void => {
    const box = (press.currentTarget as HTMLElement).getBoundingClientRect();
    const timeAt = (x: number): number => bounds.start + ((x - box.left) / box.width) * lengthOf(bounds);
    const onThumb = press.target !== press.currentTarget;
    const grip = onThumb ? (view.start + view.end) / 2 - timeAt(press.clientX) : 0;
    if (!onThumb) camera.centre(timeAt(press.clientX), false);
    drag(press, (dx) => camera.centre(timeAt(press.clientX + dx) + grip, false));
  };
  return (
    <div class="position" onPointerDown={onPress}>
      {lengthOf(bounds) > 0 && (
        <div style={{ width, left: `min(${100 * part(view.start)}%, 100% - ${width})` }} />
      )}
    </div>
  );
}

/** The browser scrolls an empty element of the right height; the canvas and the names stay in place. */
export function Timeline({ app }: { app: App }): VNode {
  const { scroll } = app;
  const scroller = useRef<HTMLDivElement>(null);
  useSignalEffect(() => {
    const top = scroll.top.value;
    if (scroller.current && Math.abs(scroller.current.scrollTop - top) >= 1) scroller.current.scrollTop = top;
  });
  return (
    <section class="timeline">
      <div ref={scroller} class="scroller" onScroll={(event) => scroll.to(event.currentTarget.scrollTop)}>
        <div class="window">
          <Gutter app={app} />
          <div class="area">
            <Canvas app={app} />
            <Tooltip app={app} />
          </div>
        </div>
        <div style={{ height: Math.max(0, scroll.contentHeight.value - scroll.height.value) }} />
      </div>
      <Position app={app} />
      <Legend app={app} />
      <Empty app={app} />
    </section>
  );
}
