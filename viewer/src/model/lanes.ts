/** Which lanes a trace has, and which belongs under which. */
import { headingOf, serviceOf } from './services';
import { trackTint } from './tint';
import type { Info, Run, Track, TrackKind } from './types';

const KIND_ORDER: readonly Lane['kind'][] = [
  'frames',
  'cpu',
  'interrupt',
  'thread',
  'state',
  'object',
  'counter',
];
const ROLE_ORDER = ['interval', 'mutex', 'queue', 'buffer', 'semaphore', 'heap'];
const MINOR_ROLES = ['priority', 'stack_headroom'];

/** One line of the timeline: a source, or one of its tracks through all of its runs. */
export interface Lane {
  /** SOURCE/KIND:NAME, and so on for a part. It has no comma, and links keep it. */
  key: string;
  kind: TrackKind | 'source';
  role: string;
  name: string;
  /** A thread's `states` are drawn in its own lane. */
  members: { run: Run; track?: Track; states?: Track }[];
  /** Of its first track. */
  tint: number;
  hasStates: boolean;
  hasSamples: boolean;
  depth: number;
  parent?: Lane;
  children: Lane[];
  /** It is shown only while its parent is unfolded. */
  minor: boolean;
  collapsed: boolean;
  unfolded: boolean;
  /** It lies among the pinned lanes, as one of them or as a part of one. */
  pinned: boolean;
  top: number;
  height: number;
}

/** Among the keys that the user has toggled, a lane's own collapses it, and this one unfolds it. */
export const foldKey = (lane: { key: string }): string => `${lane.key}/more`;

const escaped = (name: string): string => name.replace(/[%/:,]/g, encodeURIComponent);

/** What kind of lane it is, in a word. */
export const tagOf = ({ kind, role }: Lane): string =>
  kind === 'object' ? role.replace('_', ' ') : kind === 'interrupt' ? 'irq' : kind;

function compare(a: Lane, b: Lane): number {
  const role = (lane: Lane): number =>
    lane.kind === 'object' ? ROLE_ORDER.indexOf(lane.role) + 1 || 9 : Number(lane.role === 'idle');
  return (
    Number(a.minor) - Number(b.minor) ||
    KIND_ORDER.indexOf(a.kind) - KIND_ORDER.indexOf(b.kind) ||
    role(a) - role(b)
  );
}

/** An interrupt names its CPU, but keeps a lane of its own. Lanes nest one deep, whatever a file says. */
function ownerOf(info: Info, track: Track): Track | undefined {
  const owner = track.kind === 'interrupt' ? undefined : info.tracks[track.parent - 1];
  return owner?.run === track.run && (owner.parent === 0 || owner.kind === 'interrupt') ? owner : undefined;
}

/** The lane of each source, whose children are the lanes of its tracks. None has its place yet. */
export function lanesOf(info: Info, toggled: ReadonlySet<string>, sampled: ReadonlySet<number>): Lane[] {
  const lanes = new Map<string, Lane>();
  const laneFor = (key: string, kind: Lane['kind'], name: string, parent?: Lane): Lane => {
    let lane = lanes.get(key);
    if (!lane) {
      const shape = {
        collapsed: toggled.has(key),
        unfolded: toggled.has(foldKey({ key })),
        pinned: false,
        top: 0,
        height: 0,
      };
      const empty = {
        role: '',
        tint: 0,
        members: [],
        hasStates: false,
        hasSamples: false,
        depth: 0,
        children: [],
        minor: false,
      };
      lanes.set(key, (lane = { key, kind, name, parent, ...empty, ...shape }));
      parent?.children.push(lane);
    }
    return lane;
  };
  const sourceOf = (run: Run): Lane => laneFor(escaped(run.source), 'source', run.source);
  for (const run of info.runs) sourceOf(run).members.push({ run });
  const sources = [...lanes.values()];
  for (const lane of sources) {
    const services = lane.members.map(({ run }) => serviceOf(run));
    lane.name = headingOf(lane.name, services);
  }

  // Tracks of one run never share a lane, even if they share a name: they may overlap in time.
  const namesakes = new Map<string, number>();
  const byTrack = new Map<number, Lane>();
  const add = (track: Track, run: Run, parent: Lane): Lane => {
    const nameInRun = `${run.id} ${parent.key} ${track.kind} ${track.name}`;
    const ordinal = namesakes.get(nameInRun) ?? 0;
    namesakes.set(nameInRun, ordinal + 1);
    const key = `${parent.key}/${track.kind}:${escaped(track.name)}${ordinal > 0 ? `:${ordinal}` : ''}`;
    const lane = laneFor(key, track.kind, track.name, parent);
    if (lane.members.push({ run, track }) === 1) lane.tint = trackTint(info, track.id);
    lane.role ||= track.role;
    lane.hasSamples ||= sampled.has(track.id);
    lane.depth = Math.max(lane.depth, track.depth);
    return lane;
  };
  for (const track of info.tracks) {
    const run = info.runs[track.run - 1];
    if (run && !ownerOf(info, track)) byTrack.set(track.id, add(track, run, sourceOf(run)));
  }
  for (const track of info.tracks) {
    const parent = byTrack.get(ownerOf(info, track)?.id ?? 0);
    const member = parent?.members.findLast(({ run }) => run.id === track.run);
    if (!parent || !member) continue;
    if (track.role === 'thread_state' && !member.states) {
      member.states = track;
      parent.hasStates = true;
    } else if (track.kind !== 'thread' || track.depth > 0 || sampled.has(track.id)) {
      add(track, member.run, parent).minor =
        MINOR_ROLES.includes(track.role) || (track.role === 'fill_level' && parent.role === 'semaphore');
    }
  }
  for (const lane of lanes.values()) lane.children.sort(compare);
  return sources;
}

/** Under its owner, a lane need not repeat the owner's name. */
export function shortName({ name, parent }: Lane): string {
  const isPart = parent?.parent && name.startsWith(parent.name);
  return (isPart && name.slice(parent.name.length).replace(/^:? /, '')) || name;
}
