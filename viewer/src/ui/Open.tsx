/** Opening other traces, by dropping or choosing their files. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { App } from '../model/app';
import { dropped } from '../model/opening';

const CHOOSER_ID = 'file-chooser';

export const chooseFiles = (): void => document.getElementById(CHOOSER_ID)?.click();

export function Open({ app: { opening } }: { app: App }): VNode {
  /** How many elements the files are over: the next is entered before the last is left. */
  const entered = useSignal(0);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const on = (
      type: 'dragenter' | 'dragover' | 'dragleave' | 'drop',
      act: (transfer: DataTransfer) => void,
    ): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        act(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on('dragenter', () => entered.value++);
    on('dragleave', () => (entered.value = Math.max(0, entered.value - 1)));
    on('dragover', (transfer) => (transfer.dropEffect = 'copy'));
    on('drop', (transfer) => {
      entered.value = 0;
      void opening.open(dropped(transfer));
    });
    return () => listening.abort();
  }, [opening]);

  const onChosen = (input: HTMLInputElement): void => {
    const given = [...(input.files ?? [])].map((file) => ({ path: file.name, file }));
    if (given.length > 0) void opening.open(given);
    input.value = '';
  };
  const busy = opening.busy.value;
  return (
    <>
      <input
        id={CHOOSER_ID}
        type="file"
        multiple
        hidden
        onChange={(event) => onChosen(event.currentTarget)}
      />
      {(busy ?? entered.value > 0) && (
        <div class="empty dropping" role="status" aria-label="Opening">
          {busy && <i class="spinner" />}
          <h2>{busy ? `Opening ${busy}` : 'Drop to open'}</h2>
          {!busy && (
            <p>
              A trace of any format with its ELF, if it needs one; a CTF folder; or several sources together.
            </p>
          )}
          <p>What is shown now stays open, and a capture goes on.</p>
        </div>
      )}
    </>
  );
}
