import type { ComponentChildren, VNode } from 'preact';

export interface Tab {
  title: string;
  /** A rule stands between tabs of different groups. */
  group: number;
  badge: ComponentChildren;
}

interface Props {
  tabs: readonly Tab[];
  chosen: string | undefined;
  onChoose: (title: string) => void;
}

/** They wrap rather than scroll, so that none is out of sight. Tab stops once, and the arrows go on from there. */
export function Tabs({ tabs, chosen, onChoose }: Props): VNode {
  const at = Math.max(
    0,
    tabs.findIndex(({ title }) => title === chosen),
  );
  const onKeyDown = (event: KeyboardEvent): void => {
    const targets: Record<string, number | undefined> = {
      ArrowLeft: at - 1,
      ArrowRight: at + 1,
      Home: 0,
      End: -1,
    };
    const wanted = targets[event.key];
    if (wanted === undefined || event.altKey) return;
    event.preventDefault();
    const index = (wanted + tabs.length) % tabs.length;
    (event.currentTarget as HTMLElement).querySelectorAll('button')[index]?.focus();
    onChoose(tabs[index]?.title ?? '');
  };
  return (
    <nav role="tablist" aria-label="Panels" onKeyDown={onKeyDown}>
      {tabs.map(({ title, group, badge }, index) => (
        <button
          key={title}
          type="button"
          role="tab"
          class={group > (tabs[index - 1]?.group ?? group) ? 'first' : undefined}
          tabIndex={index === at ? 0 : -1}
          aria-selected={title === chosen}
          onClick={() => onChoose(title)}
        >
          {title}
          {badge}
        </button>
      ))}
    </nav>
  );
}
