/** Zones, merged by those that they lie in. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { duration, plural } from '../../../model/format';
import type { Flame, StackNode } from '../../../model/profile';
import { spanTint } from '../../../model/tint';
import { Jump, runNote } from '../columns';
import { Scoped, useScoped } from '../scoped';
import { FlameGraph } from './FlameGraph';

export function FlamePanel({ app }: { app: App }): VNode {
  const result = useScoped<Flame>(app, 'flame');
  const nameOf = ({ name, depth, run = 0 }: StackNode): string =>
    [name, depth === 0 && runNote(app.session.info.value, run)].filter(Boolean).join(', ');
  const slowest = ({ count, track = 0, depth, max_ns, max_at_ns }: StackNode): VNode | null =>
    count ? (
      <>
        · {plural(count, 'zone')} ·{' '}
        <Jump hint="Go to it" go={() => app.showSpan(track, depth - 1, max_at_ns ?? 0, max_ns ?? 0)}>
          longest {duration(max_ns ?? 0)}
        </Jump>
      </>
    ) : null;
  return (
    <Scoped app={app} results={[result]} loss="zone">
      {result?.tree.length ? (
        <FlameGraph
          tree={result.tree}
          format={duration}
          nameOf={nameOf}
          tintOf={(node) => spanTint(app.session.info.value, node.track ?? 0, node.site ?? 0, node.name)}
          more={slowest}
        />
      ) : (
        <p class="hint">No zone that began in this time has ended.</p>
      )}
    </Scoped>
  );
}
