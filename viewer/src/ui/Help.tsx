import { useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { Button } from './Button';
import { helpOpen } from './keys';

const SECTIONS: Record<string, [action: string, ...keys: string[]][]> = {
  Move: [
    ['Zoom in and out', 'W', 'S', 'Wheel'],
    ['Pan', 'A', 'D', 'Drag', 'Shift + wheel'],
    ['Scroll the tracks', '↑', '↓', 'Alt + wheel'],
    ['Fit the whole trace', '0'],
    ['Zoom to the selection', 'F', 'Double-click'],
  ],
  Select: [
    ['Show details', 'Click'],
    ['Measure a range', 'Shift + drag', 'Drag the ruler'],
    ['Measure the selected span', 'M'],
    ['Clear', 'Esc'],
  ],
  Live: [
    ['Stop or start streaming', 'P'],
    ['Collect what has arrived', 'C'],
    ['Stop or resume tailing', 'T'],
  ],
};

export function Help(): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const close = (): void => void (helpOpen.value = false);
  useSignalEffect(() => (helpOpen.value ? dialog.current?.showModal() : dialog.current?.close()));
  return (
    <dialog ref={dialog} class="help" aria-label="Keys and mouse" onClose={close}>
      <header>
        <h2>Keys and mouse</h2>
        <Button label="Close" icon="close" bare onClick={close} />
      </header>
      {Object.entries(SECTIONS).map(([title, lines]) => (
        <section key={title}>
          <h3>{title}</h3>
          {lines.map(([action, ...keys]) => (
            <p key={action}>
              <span>{action}</span>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </p>
          ))}
        </section>
      ))}
      <footer>
        Spans that share a pixel are merged: the stronger the colour, the busier the time. ▼ marks one that is
        unusually long. A hatched span is incomplete, and one that fades out has not ended yet.
      </footer>
    </dialog>
  );
}
