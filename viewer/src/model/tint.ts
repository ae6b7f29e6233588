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

/**
 * Threads and then interrupts take the colours in turn, by name, and idle threads are grey. Any other track
 * keeps its colour from run to run, and an object shares it with its parts.
 */
function assign(info: Info): number[] {
  const tints = [0, ...info.tracks.map((track) => track.id)];
  const firsts = new Map<string, number>();
  for (const { id, kind, name } of info.tracks) {
    firsts.set(`${kind} ${name}`, (tints[id] = firsts.get(`${kind} ${name}`) ?? 1 + (id % (SERIES - 1))));
  }
  for (const { id, parent } of info.tracks) {
    if (info.tracks[parent - 1]?.kind === 'object') tints[id] = tints[parent] ?? 0;
  }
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

/** A zone or a state has its site's colour. An interrupt, a frame or an interval has that of its track. */
export function spanTint(info: Info | null | undefined, track: number, site: number, name = ''): number {
  const own = info?.tracks[track - 1];
  const isOwn =
    own?.kind === 'frames' || own?.role === 'interval' || (own?.kind === 'interrupt' && own.name === name);
  return isOwn || site === 0 ? trackTint(info, track) : site;
}

/** A function has many sites, one for each address that was sampled. */
export function functionTint(name: string): number {
  let hash = 0;
  for (let at = 0; at < name.length; at++) hash = (hash * 31 + name.charCodeAt(at)) >>> 0;
  return 1 + (hash % (SERIES - 1));
}
