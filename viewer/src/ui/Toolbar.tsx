import { useComputed } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../model/app';
import { count, plural, roughly } from '../model/format';
import { addressOfTrace } from '../model/opening';
import type { Session } from '../model/session';
import { Bookmarks } from './Bookmarks';
import { Button } from './Button';
import { ExportDialog } from './ExportDialog';
import { chooseFiles } from './Open';
import { helpOpen } from './shortcuts';
import { theme, toggleTheme } from './theme';

function linkState(session: Session): { tone: string; text: string; detail: string } {
  const status = session.status.value;
  if (session.gone.value)
    return { tone: 'error', text: session.problem.value ? 'Refused' : 'Server gone', detail: '' };
  if (!status) return { tone: '', text: 'Connecting', detail: '' };
  const { links } = status;
  const detail = links.map((link) => `${link.source}: ${link.detail || link.state}`).join('\n');
  const connected = links.filter((link) => link.state === 'connected').length;
  if (links.length === 0)
    return { tone: '', text: status.growing ? (status.title ? 'Reading' : 'No source') : 'File', detail };
  if (connected === links.length) return { tone: 'good', text: 'Connected', detail };
  if (connected > 0) return { tone: 'warn', text: `${connected} of ${links.length} connected`, detail };
  if (links.some((link) => link.state === 'waiting')) return { tone: 'warn', text: 'Waiting', detail };
  return { tone: '', text: 'Ended', detail };
}

/** The capture as it is now, even while this viewer has stopped streaming. */
function Health({ session }: { session: Session }): VNode {
  const status = session.status.value;
  const link = linkState(session);
  const [lost, gaps] = [status?.lost ?? 0, status?.gaps ?? 0];
  return (
    <div class="health">
      <span class={`link ${link.tone}`} title={link.detail} data-testid="link">
        {link.text}
      </span>
      {status?.growing && !session.gone.value && (
        <span class="figure" data-testid="rate">
          <b>{roughly(session.rate.perSecond.value)}</b> events/s
        </span>
      )}
      <span class="figure total" data-testid="events" title={plural(status?.events ?? 0, 'event')}>
        <b>{roughly(status?.events ?? 0)}</b> events
      </span>
      <span class={lost + gaps > 0 ? 'figure loss' : 'figure'} data-testid="lost">
        <b>{count(lost)}</b> lost{gaps > 0 && `, ${plural(gaps, 'gap')}`}
      </span>
    </div>
  );
}

function LiveControls({ app: { session, camera } }: { app: App }): VNode | null {
  const shown = useComputed(() => session.growing.value && !session.gone.value);
  const [streaming, tailing] = [session.streaming.value, camera.tailing.value];
  if (!shown.value) return null;
  return (
    <div class="group live">
      <Button
        label={streaming ? 'Stop streaming' : 'Start streaming'}
        hint="Whether this viewer takes new data; the capture goes on saving either way (P)"
        icon={streaming ? 'pause' : 'play'}
        primary={!streaming}
        onClick={() => session.setStreaming(!streaming)}
      />
      <Button
        label="Collect"
        hint="While stopped, take what has arrived so far (C)"
        icon="collect"
        disabled={streaming}
        onClick={() => session.collect()}
      />
      <Button
        label={tailing ? 'Stop tailing' : 'Resume tailing'}
        hint="Whether the view follows the newest data (T)"
        icon="tail"
        primary={streaming && !tailing}
        onClick={() => camera.setTailing(!tailing)}
      />
      {!streaming && <Backlog session={session} />}
    </div>
  );
}

function Backlog({ session }: { session: Session }): VNode {
  return (
    <span class="figure" data-testid="behind">
      <b>{roughly(Math.max(0, session.behind.value))}</b> new
    </span>
  );
}

export function Toolbar({ app }: { app: App }): VNode {
  const { session, selection, camera } = app;
  const title = useComputed(() => session.status.value?.title ?? '');
  const selected = useComputed(() => Boolean(selection.measured.value ?? selection.extent.value));
  const dark = theme.value === 'dark';
  return (
    <header class="toolbar">
      <div class="brand">
        <img src="icon.svg" alt="" />
        <h1>Tracewire</h1>
        <span title={title}>{title}</span>
        {session.client.trace && (
          <a class="jump" href={addressOfTrace()}>
            Back to the first trace
          </a>
        )}
      </div>
      <LiveControls app={app} />
      <Health session={session} />
      <div class="group">
        <Button
          label="Zoom to selection"
          hint="Zoom to selection (F)"
          icon="zoom"
          bare
          disabled={!selected.value}
          onClick={() => app.zoomToSelection()}
        />
        <Button label="Fit all" hint="Fit all (0)" icon="fit" bare onClick={() => camera.fit()} />
        <ExportDialog app={app} />
        <Bookmarks app={app} />
        <Button
          label="Open a trace"
          hint="Open a trace (O), or drop its files here"
          icon="open"
          bare
          onClick={chooseFiles}
        />
        <Button
          label={dark ? 'Light theme' : 'Dark theme'}
          icon={dark ? 'sun' : 'moon'}
          bare
          onClick={toggleTheme}
        />
        <Button label="Keys" hint="Keys (?)" icon="help" bare onClick={() => (helpOpen.value = true)} />
      </div>
    </header>
  );
}
