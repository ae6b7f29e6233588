/** Which lanes a trace has, and which belongs under which. */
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
  key: string;
  kind: TrackKind | 'source';
  role: string;
  name: string;
  /** A thread's `states` are drawn in its own lane. */
  members: { run: Run; track?: Track; states?: Track }[];
  hasStates: boolean;
  depth: number;
  parent?: Lane;
  children: Lane[];
  /** It is shown only while its parent is unfolded. */
  minor: boolean;
  collapsed: boolean;
  unfolded: boolean;
  top: number;
  height: number;
}

/** Among the keys that the user has toggled, a lane's own collapses it, and this one unfolds it. */
export const foldKey = (lane: { key: string }): string => `${lane.key}+`;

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
export function lanesOf(info: Info, toggled: ReadonlySet<string>): Lane[] {
  const lanes = new Map<string, Lane>();
  const laneFor = (path: unknown[], kind: Lane['kind'], name: string, parent?: Lane): Lane => {
    const key = JSON.stringify(path);
    let lane = lanes.get(key);
    if (!lane) {
      const shape = {
        collapsed: toggled.has(key),
        unfolded: toggled.has(foldKey({ key })),
        top: 0,
        height: 0,
      };
      const empty = { role: '', members: [], hasStates: false, depth: 0, children: [], minor: false };
      lanes.set(key, (lane = { key, kind, name, parent, ...empty, ...shape }));
      parent?.children.push(lane);
    }
    return lane;
  };
  const sourceOf = (run: Run): Lane => laneFor([run.source], 'source', run.source);
  for (const run of info.runs) sourceOf(run).members.push({ run });
  const sources = [...lanes.values()];

  // Tracks of one run never share a lane, even if they share a name: they may overlap in time.
  const namesakes = new Map<string, number>();
  const byTrack = new Map<number, Lane>();
  const add = (track: Track, run: Run, parent: Lane): Lane => {
    const nameInRun = `${run.id} ${parent.key} ${track.kind} ${track.name}`;
    const ordinal = namesakes.get(nameInRun) ?? 0;
    namesakes.set(nameInRun, ordinal + 1);
    const lane = laneFor([parent.key, track.kind, track.name, ordinal], track.kind, track.name, parent);
    lane.members.push({ run, track });
    lane.role ||= track.role;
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
    } else if (track.kind !== 'thread' || track.depth > 0) {
      // What is left out here is a thread's samples, which are not drawn.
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
