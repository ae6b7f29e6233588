import { useComputed } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../model/app';
import { THREAD_STATES, type ThreadState } from '../model/tint';
import { Swatch } from './Icon';

const MEANINGS: Record<ThreadState, [label: string, hint: string]> = {
  running: ['running', 'On a CPU. Interrupts do not end it'],
  ready: ['ready', 'Woken, and not yet running'],
  preempted: ['preempted', 'Switched out, and able to run'],
  contending: ['blocked in a job', 'Waits for a lock, for room or for memory'],
  blocked: ['blocked', 'Waits for something to do'],
  sleeping: ['sleeping', 'Waits for a time'],
  suspended: ['suspended', 'Waits to be resumed'],
};

/** The colours of thread states, and the switch for the arrows of wakeups. */
export function Legend({ app: { scroll, wakeups } }: { app: App }): VNode {
  const hasStates = useComputed(() => scroll.layout.value.lanes.some((lane) => lane.hasStates)).value;
  const isCrowded = useComputed(() => wakeups.enabled.value && !wakeups.shown.value).value;
  if (!hasStates) return <div class="legend" />;
  return (
    <div class="legend" role="group" aria-label="Legend">
      {THREAD_STATES.map((state) => (
        <span key={state} class={state} title={MEANINGS[state][1]}>
          <Swatch id={state} />
          {MEANINGS[state][0]}
        </span>
      ))}
      <label>
        {isCrowded && <small>zoom in to see them</small>}
        <input
          type="checkbox"
          aria-label="Wakeup arrows"
          checked={wakeups.enabled}
          onChange={(event) => (wakeups.enabled.value = event.currentTarget.checked)}
        />
        Wakeup arrows
      </label>
    </div>
  );
}
