import type { VNode } from 'preact';
import { Icon, type IconName } from './Icon';

interface Props {
  label: string;
  onClick: () => void;
  icon?: IconName;
  hint?: string;
  /** Show only the icon. */
  bare?: boolean;
  primary?: boolean;
  disabled?: boolean;
}

export function Button({ label, onClick, icon, hint, bare, primary, disabled }: Props): VNode {
  return (
    <button
      type="button"
      class={bare ? 'button bare' : primary ? 'button primary' : 'button'}
      aria-label={label}
      title={hint ?? label}
      disabled={disabled}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {!bare && <span>{label}</span>}
    </button>
  );
}
