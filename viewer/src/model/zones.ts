/** The answers of Find zone, search, explanations and findings, as docs/explain.md gives them. */
import type { Message } from './types';

export interface Named {
  kind: 'zone' | 'interrupt' | 'frame' | 'job' | 'flow';
  name: string;
  selector: string;
  file: string;
  line: number;
}

export interface Place {
  track: number;
  depth: number;
  start_ns: number;
  end_ns: number;
  /** Of a histogram's instance, the time that is being measured. */
  duration_ns: number;
}

export interface Group {
  name: string;
  count: number;
  total_ns: number;
  mean_ns: number | null;
  min: Place | null;
  median: Place | null;
  p99: Place | null;
  max: Place | null;
  bars: { count: number; longest: Place | null }[];
}

export interface Histogram {
  subject: Named;
  left_out: number;
  unmeasured: number;
  arguments: string[];
  edges_ns: number[];
  all: Group;
  groups: Group[];
}

export interface Matches {
  subjects: Named[];
  messages: Message[];
  more: boolean;
}

export interface Part {
  kind: string;
  label: string;
  ns: number;
  /** Left out where there is nothing to compare with. */
  median_ns?: number;
  calls: number | null;
  place: Place | null;
  details: Part[];
  sender_details?: Part[];
}

export interface Explanation {
  subject: Named;
  instance: Place;
  median: Place;
  parts: Part[];
  sentences: string[];
  notes: string[];
  lacks: string[];
}

export interface Finding {
  kind: string;
  severity: 'error' | 'warn' | 'info';
  title: string;
  sentences: string[];
  place: Place;
  selector: string | null;
  parts: Part[];
}

export interface Findings {
  findings: Finding[];
  notes: string[];
}
