import { useComputed, useSignal, useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { App } from '../model/app';
import type { Session } from '../model/session';
import { Button } from './Button';
import { Help } from './Help';
import { listenToKeys } from './keys';
import { Open } from './Open';
import { Dock } from './panels/Dock';
import { Timeline } from './Timeline';
import { Toolbar } from './Toolbar';

function Banner({ session }: { session: Session }): VNode | null {
  if (session.gone.value) {
    const file = session.status.value?.saving_to;
    return (
      <div class="banner" role="alert">
        <span>
          {session.problem.value ? (
            <>
              <b>The server refuses this page:</b> {session.problem.value}.
            </>
          ) : (
            <>
              <b>The server has gone.</b> Only what was in view can still be shown.
              {file && ` It was saving the capture to ${file}.`} This page goes on when{' '}
              <code>tracewire view{file && ` ${file}`}</code> runs on this port again.
            </>
          )}
        </span>
      </div>
    );
  }
  if (!session.problem.value) return null;
  return (
    <div class="banner" role="alert">
      <span>{session.problem.value}</span>
      <Button label="Dismiss" icon="close" bare onClick={() => (session.problem.value = null)} />
    </div>
  );
}

/** What the recorder says of itself, and any error in the input, bear on all that the timeline shows. */
function Reports({ session }: { session: Session }): VNode | null {
  const dismissed = useSignal('');
  const text = useComputed(() => {
    const notices = session.info.value?.notices ?? [];
    const grave = notices.filter(
      ({ level, text }) => level === 'error' || text.startsWith('the recorder reports'),
    );
    return [...new Set(grave.map((notice) => notice.text))].slice(0, 3).join('\n');
  }).value;
  if (text === dismissed.value) return null;
  return (
    <div class="banner" role="status" aria-label="Reports">
      <span style={{ whiteSpace: 'pre-line' }}>{text}</span>
      <Button label="Dismiss" icon="close" bare onClick={() => (dismissed.value = text)} />
    </div>
  );
}

export function Page({ app }: { app: App }): VNode {
  useLayoutEffect(() => listenToKeys(app), [app]);
  useSignalEffect(() => {
    const title = [app.session.status.value?.title, 'Tracewire'].filter(Boolean).join(' · ');
    if (document.title !== title) document.title = title;
  });
  return (
    <>
      <Toolbar app={app} />
      <Banner session={app.session} />
      <Reports session={app.session} />
      <Timeline app={app} />
      <Dock app={app} />
      <Help />
      <Open app={app} />
    </>
  );
}
