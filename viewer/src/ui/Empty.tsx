/** What stands in the timeline's place while there is none: why, and what to do. */
import { useComputed } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../model/app';
import { scaled } from '../model/format';
import type { Session } from '../model/session';
import { Button } from './Button';
import { chooseFiles } from './Open';

function Loading({ session }: { session: Session }): VNode {
  const title = session.status.value?.title;
  return (
    <div class="empty loading" role="status">
      <i class="spinner" />
      <h2>{title ? `Reading ${title}` : 'Connecting'}</h2>
    </div>
  );
}

function NoEvents({ session }: { session: Session }): VNode {
  const [status, info] = [session.status.value, session.info.value];
  const waiting = status?.growing && !session.gone.value;
  const source = status?.links[0]?.source;
  const title = !waiting ? (info ? 'No events' : 'No trace') : source ? 'Waiting for data' : 'No source yet';
  return (
    <div class="empty" role="status">
      <h2>{title}</h2>
      {status?.links.map(({ source, state, detail, bytes }, index) => (
        <p key={index}>
          <b>{source}</b> {detail || state}
          {bytes > 0 && `; ${scaled(bytes, 'B')} received, but no event in it yet`}
        </p>
      ))}
      {info?.notices.slice(-3).map((notice, index) => (
        <p key={index}>{notice.text}</p>
      ))}
      {waiting && !source && <p>Add a running service in the Services panel below.</p>}
      {waiting && source && (
        <p>
          {session.streaming.value ? 'The timeline appears with the first event.' : 'Streaming is stopped.'}
        </p>
      )}
      {waiting && source && (
        <p>
          If none comes, stop this capture and run <code>tracewire doctor {source}</code> to learn why.
        </p>
      )}
      {!session.gone.value && (
        <p>
          To open a saved trace, drop it here. <Button label="Choose files" onClick={chooseFiles} />
        </p>
      )}
    </div>
  );
}

export function Empty({ app: { session, scroll, loader } }: { app: App }): VNode | null {
  const state = useComputed(() => {
    const [status, info] = [session.status.value, session.info.value];
    if (scroll.info.value) return scroll.layout.value.lanes.length === 0 ? 'filtered' : 'shown';
    if (session.gone.value) return 'none';
    if (info?.runs.length) return loader.busy.value ? 'loading' : 'shown';
    return !info || (status?.growing && status.title && status.links.length === 0) ? 'loading' : 'none';
  }).value;
  if (state === 'loading') return <Loading session={session} />;
  if (state === 'none') return <NoEvents session={session} />;
  if (state === 'shown') return null;
  return (
    <div class="empty beside" role="status">
      <h2>{scroll.arrangement.value.filter ? 'No track passes the filter' : 'Every track is hidden'}</h2>
      <p>
        <Button label="Show all tracks" onClick={() => scroll.arrange({ filter: '', hidden: [] })} />
      </p>
    </div>
  );
}
