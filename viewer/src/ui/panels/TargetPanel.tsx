import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { controlsOf, type Control } from '../../model/control';
import { headingOf } from '../../model/services';
import type { Session } from '../../model/session';
import { LEVELS } from '../../model/types';
import { Button } from '../Button';
import './target.css';

function Target({ session, control }: { session: Session; control: Control }): VNode {
  const { source, service, refusal, recording, level, categories, listens, pending } = control;
  const heading = headingOf(source, [service]);
  const set = (name: string, value: string | number): void => {
    session.client
      .send('control', { source, name, value }, { method: 'POST' })
      .catch((error: unknown) => session.report(error));
  };
  return (
    <fieldset class="target" aria-label={heading} disabled={!listens}>
      <legend>
        <h3>{heading}</h3>
      </legend>
      <div>
        <Button
          label={recording ? 'Stop recording' : 'Start recording'}
          hint="Whether the target itself records"
          icon={recording ? 'pause' : 'play'}
          primary={!recording}
          onClick={() => set('recording', recording ? 'off' : 'on')}
        />
        <label>
          Level
          <select value={level} onChange={(event) => set('target-level', event.currentTarget.value)}>
            {LEVELS.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <span class="scope" role="status">
          {refusal ??
            (!listens ? 'The target does not listen to commands.' : pending && 'Waiting for the target…')}
        </span>
      </div>
      <div>
        {categories.map(({ number, name, enabled }) => (
          <label key={number}>
            <input
              type="checkbox"
              checked={enabled}
              onChange={() => set(enabled ? 'disable' : 'enable', number)}
            />
            {name}
          </label>
        ))}
        {categories.length === 0 && <span class="scope">Categories that the program names appear here.</span>}
      </div>
    </fieldset>
  );
}

/** Shows each recorder as it last said it is, not as it was asked to be. */
export function TargetPanel({ app: { session } }: { app: App }): VNode {
  return (
    <div class="body" role="tabpanel">
      {controlsOf(session.status.value).map((control) => (
        <Target key={control.source} session={session} control={control} />
      ))}
    </div>
  );
}
