import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { App } from '../model/app';
import { describeHit } from './describe';
import { Facts } from './Facts';

const OFFSET = 14;

export function Tooltip({ app }: { app: App }): VNode | null {
  const element = useRef<HTMLDivElement>(null);
  const [hit, pointer] = [app.hovered.value, app.pointer.value];

  // Below and to the right of the pointer, or on the other side where the window ends.
  useLayoutEffect(() => {
    const [tip, area] = [element.current, element.current?.parentElement?.getBoundingClientRect()];
    if (!tip || !area || !pointer) return;
    const beside = (at: number, size: number, limit: number): string =>
      `${Math.max(0, at + OFFSET + size < limit ? at + OFFSET : at - OFFSET - size)}px`;
    tip.style.left = beside(area.left + pointer.x, tip.offsetWidth, innerWidth);
    tip.style.top = beside(area.top + pointer.y, tip.offsetHeight, innerHeight);
  });

  if (!hit) return null;
  const { title, note, facts } = describeHit(hit, app.hoveredMark);
  return (
    <div ref={element} class="tooltip" role="tooltip">
      <h3>{title}</h3>
      {note && <p class="note">{note}</p>}
      <Facts facts={facts} />
    </div>
  );
}
