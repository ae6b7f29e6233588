import { useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { App } from '../model/app';
import { clamp, lengthOf } from '../model/range';
import { Canvas } from './Canvas';
import { drag } from './drag';
import { Empty } from './Empty';
import { Footer } from './Footer';
import { Gutter } from './Gutter';
import { Tooltip } from './Tooltip';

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
    <section class="timeline" aria-label="Timeline and tracks">
      <div
        ref={scroller}
        class="scroller"
        tabIndex={-1}
        onScroll={(event) => scroll.to(event.currentTarget.scrollTop)}
      >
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
      <Footer app={app} />
      <Empty app={app} />
    </section>
  );
}
