/** What these panels are about, which outlives them, and the ways to them from elsewhere. */
import { batch, signal } from '@preact/signals';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { Answer } from '../../../model/answer';
import type { App } from '../../../model/app';
import type { Params } from '../../../model/client';
import { duration } from '../../../model/format';
import { lengthOf, rangeOf } from '../../../model/range';
import type { Named, Place } from '../../../model/zones';
import './zones.css';

/** A name, the site of a span, or a thread for its jobs. */
export type Which = { subject: string } | { site: number } | { thread: number };

export const found = signal<Which | null>(null);
export const grouping = signal('');
/** Without a time, the slowest. */
export const explained = signal<(Which & { time_ns?: number; track?: number }) | null>(null);

export function findZone(app: App, which: Which): void {
  batch(() => {
    found.value = which;
    if (grouping.value.startsWith('arg:')) grouping.value = '';
    app.panel.value = 'Find zone';
  });
}

export function explainInstance(app: App, instance: NonNullable<typeof explained.value>): void {
  batch(() => {
    explained.value = instance;
    app.panel.value = 'Explain';
  });
}

export function openSearch(app: App): void {
  app.panel.value = 'Search';
  document.querySelector<HTMLElement>('.searched input')?.focus();
}

export function showPlace(app: App, title: string, place: Place, isSpan: boolean): void {
  const range = rangeOf(place);
  if (isSpan) app.showSpan(place.track, place.depth, range.start, lengthOf(range));
  else app.showStretch(title, place.track, range);
}

export function showInstance(app: App, { kind, name }: Named, place: Place): void {
  const isSpan = kind !== 'job' && kind !== 'flow';
  showPlace(app, kind === 'job' ? `Job of ${name}` : `Flow ${name}`, place, isSpan);
}

export function measuredRange({ selection }: App): Params {
  const range = selection.settled.value;
  return { start_ns: range?.start, end_ns: range?.end };
}

export function scopeName({ selection }: App): string {
  const range = selection.settled.value;
  return range ? `Measured ${duration(lengthOf(range))}` : 'Whole trace';
}

/** The question may read signals, but nothing else that changes. */
export function useAnswer<T>(
  app: App,
  route: string,
  slot: string,
  question: () => Params | null,
): Answer<T> {
  const answer = useMemo(() => new Answer<T>(app.session, route, slot, question, true), [app]);
  useLayoutEffect(() => answer.dispose, [answer]);
  return answer;
}
