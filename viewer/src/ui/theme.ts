import { computed, effect, signal } from '@preact/signals';

type Theme = 'light' | 'dark';

const systemQuery = matchMedia('(prefers-color-scheme: dark)');
const system = signal<Theme>(systemQuery.matches ? 'dark' : 'light');
systemQuery.addEventListener('change', () => (system.value = systemQuery.matches ? 'dark' : 'light'));

const chosen = signal(localStorage.getItem('theme'));

export const theme = computed<Theme>(() =>
  chosen.value === 'light' || chosen.value === 'dark' ? chosen.value : system.value,
);

/** Toggling back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme.value === 'dark' ? 'light' : 'dark';
  chosen.value = next === system.value ? 'system' : next;
  localStorage.setItem('theme', chosen.value);
}

/** The theme that the document's styles have, for whatever reads its colours from them. */
export const appliedTheme = signal<Theme | null>(null);
effect(() => {
  appliedTheme.value = document.documentElement.dataset.theme = theme.value;
});
