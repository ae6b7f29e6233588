/** From the selected span or job to its explanation and its histogram. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { Button } from '../../Button';
import { explainInstance, findZone, type Which } from './state';

function instanceOf({ selection, session }: App): { which: Which; time_ns: number; track: number } | null {
  const [thing, span, tracks] = [
    selection.thing.value,
    selection.span.value,
    session.info.value?.tracks ?? [],
  ];
  const job = (thread: number, time_ns: number): ReturnType<typeof instanceOf> =>
    tracks[thread - 1]?.role !== 'idle' &&
    tracks.some(({ role, parent }) => role === 'thread_state' && parent === thread)
      ? { which: { thread }, time_ns, track: thread }
      : null;
  if (thing?.kind === 'stretch')
    return thing.title.startsWith('Job of ') ? job(thing.track, thing.item.start) : null;
  const track = thing?.kind === 'span' && tracks[thing.track - 1];
  if (!track || span?.state !== 'complete') return null;
  if (track.role === 'thread_state') return job(track.parent, span.start_ns);
  if (track.kind === 'cpu') return job(span.label, span.start_ns);
  const hasZones = track.kind === 'object' ? track.role === 'interval' : track.kind !== 'state';
  return hasZones ? { which: { site: span.label }, time_ns: span.start_ns, track: track.id } : null;
}

export function SelectionLinks({ app }: { app: App }): VNode | null {
  const instance = instanceOf(app);
  if (!instance) return null;
  const { which, time_ns, track } = instance;
  return (
    <div class="links">
      <Button
        label={'thread' in which ? 'Explain this job' : 'Explain this'}
        onClick={() => explainInstance(app, { ...which, time_ns, track })}
      />
      <Button
        label="Find all"
        hint="Show the histogram of all like it"
        onClick={() => findZone(app, which)}
      />
    </div>
  );
}
