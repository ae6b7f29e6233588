/** Which colour a thing has, on the timeline and in the panels alike. */
import type { Info } from './types';

export const THREAD_STATES = [
  'running',
  'ready',
  'preempted',
  'contending',
  'blocked',
  'sleeping',
  'suspended',
] as const;
export type ThreadState = (typeof THREAD_STATES)[number];

/** A number picks from the series, which repeats. Its first colour is grey. */
export type Tint = number | ThreadState;
export const SERIES = 10;

const known = new WeakMap<Info, number[]>();

/** Threads and then interrupts take the colours in turn, by name, and idle threads are grey. */
function assign(info: Info): number[] {
  const tints = [0, ...info.tracks.map((track) => track.id)];
  const byName = new Map<string, number>();
  for (const wanted of ['thread', 'interrupt']) {
    for (const { id, name, role, parent } of info.tracks.filter((track) => track.kind === wanted)) {
      if (role === 'idle') tints[id] = 0;
      else if (wanted === 'interrupt' || parent === 0) {
        byName.set(name, (tints[id] = byName.get(name) ?? 1 + (byName.size % (SERIES - 1))));
      }
    }
  }
  return tints;
}

export function trackTint(info: Info | null | undefined, track: number | null): number {
  if (!info) return 0;
  const tints = known.get(info) ?? assign(info);
  known.set(info, tints);
  return tints[track ?? 0] ?? 0;
}
