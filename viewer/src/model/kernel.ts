/** What the kernel's tables hold; docs/rtos.md describes each field. */
import type { Instant } from './types';

export interface Result {
  start_ns: number;
  end_ns: number;
  gaps: number;
  left_out: number;
}

export interface Named {
  name: string;
  track: number;
  run: number;
}

/** Another track, by name and id. */
export type Refers<Key extends string> = Record<Key, string | null> & Record<`${Key}_track`, number | null>;

export interface Spread {
  count: number;
  total_ns: number;
  min_ns: number | null;
  mean_ns: number | null;
  max_ns: number | null;
  max_at_ns: number | null;
}

export interface Core {
  name: string | null;
  track: number | null;
  run: number;
  load: number | null;
  unknown_ns: number;
  known_buckets: number[];
}

export interface Share extends Named, Refers<'core'> {
  count: number;
  cpu_ns: number;
  load: number | null;
  idle?: boolean;
  buckets: number[];
}

export interface Load extends Result {
  bucket_ns: number;
  cores: Core[];
  threads: Share[];
  interrupts: Share[];
}

export const TIMED_STATES = ['running', 'ready', 'preempted', 'blocked', 'sleeping', 'suspended'] as const;

export type ThreadRow = Named &
  Record<`${(typeof TIMED_STATES)[number] | 'unknown'}_ns`, number> &
  Record<'priority' | 'min_priority' | 'max_priority', number | null>;

export interface Threads extends Result {
  threads: ThreadRow[];
  blocked_on: (Named & Refers<'object'> & Spread)[];
}

export interface Stacks extends Result {
  stacks: (Named & { headroom_bytes: number; size_bytes: number | null; at_ns: number })[];
}

export type Measure = 'execution' | 'response' | 'ready' | 'period';
export type JobRow = Named &
  Record<Measure, Spread & Record<'median_ns' | 'p99_ns', number | null>> & {
    count: number;
    jitter_ns: number | null;
  };

export interface Jobs extends Result {
  jobs: JobRow[];
}

export type ObjectRow = Named &
  Record<'calls' | 'blocked' | 'failed', number> &
  Record<'waits' | 'holds', Spread & Refers<'max_thread'>> &
  Record<'min_level' | 'max_level' | 'capacity', number | null> & { role: string };

export interface Objects extends Result {
  objects: ObjectRow[];
  inversions: (Named & Refers<'waiter' | 'holder'> & Spread)[];
}

export type Stay = Refers<'thread'> & { start_ns: number; end_ns: number; complete: boolean };

export interface History extends Result {
  calls: Instant[];
  waits: Stay[];
  holds: (Stay & { name: string })[];
  levels: { time_ns: number; level: number | null }[];
  more: boolean;
}

export type HeapRow = Named &
  Record<'allocations' | 'frees' | 'failures' | `${'unfreed' | 'unsure'}_${'blocks' | 'bytes'}`, number> &
  Record<'size_bytes' | 'used_bytes' | 'peak_bytes' | 'peak_at_ns', number | null> & {
    peak_is_exact: boolean;
  };

export interface Unfreed extends Named {
  blocks: number;
  bytes: number;
}

export interface Heaps extends Result {
  heaps: HeapRow[];
  by_thread: (Unfreed & Refers<'thread'>)[];
  by_stack: (Unfreed & { stack: { name: string; file: string; line: number }[] })[];
  blocks: (Named & Refers<'thread'> & { address: string; bytes: number; time_ns: number })[];
}

export type Edge = Refers<'waker' | 'thread' | 'object'> & { count: number; ready: Spread };

export interface Edges extends Result {
  wakeups: Edge[];
}

export interface Wakeup {
  time_ns: number;
  waker_track: number;
  thread_track: number;
}

export interface States extends Result {
  states: (Named & Spread & { state?: string; site?: number })[];
}

export interface Intervals extends Result {
  intervals: (Named & Spread)[];
}

export interface Bar {
  start_ns: number;
  end_ns: number;
  count: number;
  mean_ns: number;
  max_ns: number;
  max_at_ns: number;
  max_end_at_ns: number;
  complete: boolean;
}

export interface Bars extends Result {
  bars: Bar[];
}
