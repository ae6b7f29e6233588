import type { Ref, VNode } from 'preact';

interface Props {
  label: string;
  text: string;
  onText: (text: string) => void;
  inputRef?: Ref<HTMLInputElement>;
}

export function SearchBox({ label, text, onText, inputRef = null }: Props): VNode {
  return (
    <input
      ref={inputRef}
      type="search"
      placeholder={label}
      aria-label={label}
      value={text}
      onInput={(event) => onText(event.currentTarget.value)}
    />
  );
}
