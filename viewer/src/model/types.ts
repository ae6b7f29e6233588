/** What the server's JSON holds; docs/http-api.md describes it. */

export const LEVELS = ['trace', 'debug', 'info', 'warn', 'error'] as const;
export type Level = (typeof LEVELS)[number];

export interface Link {
  source: string;
  state: 'connected' | 'waiting' | 'ended';
  detail: string;
  bytes: number;
}

export interface Status {
  instance: string;
  version: string;
  title: string;
  saving_to: string | null;
  change: number;
  revision: number;
  growing: boolean;
  origin_ns: string | null;
  events: number;
  lost: number;
  gaps: number;
  links: Link[];
}

export interface Run {
  id: number;
  source: string;
  format: string;
  firmware: string;
  clock_hz: number;
  start_ns: number;
  end_ns: number;
  events: number;
  lost: number;
  alignment: { by: string; clock: number; error_ns: number | null; drift_ppm: number | null };
}

export type TrackKind = 'cpu' | 'interrupt' | 'thread' | 'object' | 'counter' | 'frames' | 'state';

export interface Track {
  id: number;
  name: string;
  kind: TrackKind;
  role: string;
  parent: number;
  run: number;
  depth: number;
}

export interface Info {
  revision: number;
  growing: boolean;
  truncated: boolean;
  start_ns: number;
  end_ns: number;
  events: number;
  lost: number;
  gaps: number;
  incomplete_spans: number;
  unmatched_ends: number;
  input_bytes: number;
  file_bytes: number;
  messages: Record<Level, number>;
  runs: Run[];
  tracks: Track[];
  notices: { level: Level; offset: number; text: string }[];
}

export const SPAN_STATES = ['complete', 'incomplete', 'open'] as const;
export type SpanState = (typeof SPAN_STATES)[number];

export interface Argument {
  name: string;
  text: string;
}

export interface Span {
  label: number;
  name: string;
  file: string;
  line: number;
  start_ns: number;
  end_ns: number;
  duration_ns: number;
  self_ns: number;
  state: SpanState;
  begin_args: Argument[];
  end_args: Argument[];
}

export interface StatsRow {
  site: number;
  name: string;
  file: string;
  line: number;
  count: number;
  incomplete: number;
  total_ns: number;
  self_ns: number;
  min_ns: number;
  mean_ns: number;
  median_ns: number;
  p99_ns: number;
  max_ns: number;
  slowest: { track: number; depth: number; start_ns: number };
}

export interface Stats {
  exact: boolean;
  zones: StatsRow[];
  interrupts: StatsRow[];
  frames: StatsRow[];
}

export interface Message {
  time_ns: number;
  level: Level;
  text: string;
  track: number;
  track_name: string;
  file: string;
  line: number;
}

export interface MessagePage {
  messages: Message[];
  older: string | null;
  newer: string | null;
}

export interface Instant {
  time_ns: number;
  name: string;
  track: number;
  track_name: string;
  args: Argument[];
}

export interface InstantPage {
  instants: Instant[];
  more: boolean;
}

export type GaugeSubject = 'memory' | 'cpu_load' | 'die_temp';
export type Subject = 'inference' | 'layer' | 'samples' | 'flows' | GaugeSubject;

/** With the arguments of its slowest span. */
export type ModelRow = StatsRow & { args: Argument[] };

export interface ModelRows {
  inferences: ModelRow[];
  layers: ModelRow[];
  omitted: number;
  /** As the trace has them, which may be anything. */
  descriptions: unknown;
}

interface Extremes {
  min: number | null;
  max: number | null;
  last: number | null;
}

export interface Gauge extends Extremes {
  track: number;
  run: number;
  name: string;
  region: string | null;
  count: number;
  /** Of the last sample. */
  args: Argument[];
  points: (Extremes & { start_ns: number; end_ns: number })[];
}

export interface GaugeList {
  gauges: Gauge[];
  more: boolean;
  static_memory: unknown;
}

export const argumentOf = (thing: { args: Argument[] }, name: string): string | undefined =>
  thing.args.find((argument) => argument.name === name)?.text;
