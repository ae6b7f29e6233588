import type { Signal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { Button } from './Button';

interface Props {
  title: string;
  /** It is on the page only while this holds, and clears it when it closes. */
  open: Signal<boolean>;
  wide?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, open, wide, children }: Props): VNode | null {
  const dialog = useRef<HTMLDialogElement>(null);
  const isOpen = open.value;
  useLayoutEffect(() => dialog.current?.showModal(), [isOpen]);
  if (!isOpen) return null;
  return (
    <dialog
      ref={dialog}
      class={wide ? 'help wide' : 'help'}
      aria-label={title}
      onClose={() => (open.value = false)}
    >
      <header>
        <h2>{title}</h2>
        <Button label="Close" icon="close" bare onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}
