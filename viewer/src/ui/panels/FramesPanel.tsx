/** The time that each frame of a set took. */
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { duration } from '../../model/format';
import type { Bars } from '../../model/kernel';
import { trackTint } from '../../model/tint';
import { rangeOf, touches } from '../../model/range';
import type { Track } from '../../model/types';
import { BAR_COLUMNS, BarChart } from './BarChart';
import { runNote } from './columns';
import { Choice, Scoped, useScoped } from './scoped';

const chosenTrack = signal(0);

function Frames({ app, track, tools }: { app: App; track: Track; tools: VNode }): VNode {
  const info = app.session.info.value;
  const [scope, run] = [app.selection.settled.value, info?.runs[track.run - 1]];
  const result = useScoped<Bars>(app, 'lengths', { track: track.id, columns: BAR_COLUMNS });
  const single = result?.bars.filter((bar) => bar.complete) ?? [];
  const longest = Math.max(0, ...single.map((bar) => bar.max_ns));
  const shown =
    result && run && (!scope || touches(scope, rangeOf(run)))
      ? {
          ...result,
          start_ns: Math.max(result.start_ns, run.start_ns),
          end_ns: Math.min(result.end_ns, run.end_ns),
        }
      : result;
  return (
    <Scoped app={app} results={[result]} loss="frame" tools={tools}>
      <div class="figures whole">
        {shown && (
          <BarChart
            app={app}
            label="Frame times"
            heading={
              <>
                <b>{track.name}</b> {runNote(info, track.run)} {longest > 0 && `longest ${duration(longest)}`}
              </>
            }
            result={shown}
            tint={trackTint(info, track.id)}
            onChoose={(bar) => app.showSpan(track.id, 0, bar.max_at_ns, bar.max_ns)}
          />
        )}
      </div>
    </Scoped>
  );
}

export function FramesPanel({ app }: { app: App }): VNode | null {
  const info = app.session.info.value;
  const sets = info?.tracks.filter((track) => track.kind === 'frames' && track.depth > 0) ?? [];
  const track = sets.find(({ id }) => id === chosenTrack.value) ?? sets[0];
  if (!track) return null;
  const tools = (
    <Choice
      label="Frame set"
      options={sets.map(
        ({ id, name, run }) => [id, [name, runNote(info, run)].filter(Boolean).join(', ')] as const,
      )}
      value={track.id}
      onChange={(id) => (chosenTrack.value = id)}
    />
  );
  return <Frames app={app} track={track} tools={tools} />;
}
