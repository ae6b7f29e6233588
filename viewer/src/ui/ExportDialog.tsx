import { useSignal, useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import type { App } from '../model/app';
import { Export, FORMATS, TABLES, type Scope } from '../model/export';
import { bytes, count, duration, plural } from '../model/format';
import { lengthOf } from '../model/range';
import { Button } from './Button';
import { SearchBox } from './SearchBox';
import './export.css';

const SCOPES: [Scope, string][] = [
  ['all', 'Whole trace'],
  ['view', 'View'],
  ['selection', 'Selection'],
];
const LISTED_TRACKS = 500;

function Format({ choice: { format, table } }: { choice: Export }): VNode {
  return (
    <div class="line">
      <select
        aria-label="Format"
        value={format.value}
        onChange={(event) => (format.value = event.currentTarget.value)}
      >
        {Object.entries(FORMATS).map(([name, label]) => (
          <option key={name} value={name}>
            {label}
          </option>
        ))}
      </select>
      {format.value === 'csv' && (
        <select
          aria-label="Table"
          value={table.value}
          onChange={(event) => (table.value = event.currentTarget.value)}
        >
          {TABLES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
    </div>
  );
}

function Scopes({ choice: { ranges, scope } }: { choice: Export }): VNode {
  return (
    <div class="line" role="radiogroup" aria-label="Range">
      {SCOPES.map(([name, label]) => {
        const range = ranges.value?.[name];
        return (
          <label key={name}>
            <input
              type="radio"
              name="scope"
              checked={scope.value === name}
              disabled={name !== 'all' && !range}
              onChange={() => (scope.value = name)}
            />
            {label}
            {range && <small>{duration(lengthOf(range))}</small>}
          </label>
        );
      })}
    </div>
  );
}

function Tracks({ choice }: { choice: Export }): VNode {
  const filter = useSignal('');
  const wanted = filter.value.trim().toLowerCase();
  const shown = choice.tracks.value.filter((track) => track.name.toLowerCase().includes(wanted));
  const ids = shown.map((track) => track.id);
  const severalRuns = new Set(choice.tracks.value.map((track) => track.run)).size > 1;
  return (
    <div>
      <div class="line">
        <SearchBox label="Find tracks" text={filter.value} onText={(text) => (filter.value = text)} />
        <Button label="All" hint="Choose the listed tracks" onClick={() => choice.choose(ids, true)} />
        <Button label="None" hint="Leave out the listed tracks" onClick={() => choice.choose(ids, false)} />
      </div>
      <div class="tracks" role="group" aria-label="Tracks">
        {shown.slice(0, LISTED_TRACKS).map(({ id, name, kind, run }) => (
          <label key={id}>
            <input
              type="checkbox"
              checked={!choice.leftOut.value.has(id)}
              onChange={(event) => choice.choose([id], event.currentTarget.checked)}
            />
            <bdi>{name}</bdi>
            <small>{severalRuns ? `${kind}, run ${run}` : kind}</small>
          </label>
        ))}
        {shown.length > LISTED_TRACKS && <small>and {count(shown.length - LISTED_TRACKS)} more</small>}
      </div>
    </div>
  );
}

function Form({ app, choice }: { app: App; choice: Export }): VNode {
  const [params, preview] = [choice.params.value, choice.preview.value.value];
  const waiting = params ? 'Measuring…' : 'No track is chosen.';
  return (
    <>
      <div class="choices">
        <h3>Format</h3>
        <Format choice={choice} />
        <h3>Range</h3>
        <Scopes choice={choice} />
        <h3>Tracks</h3>
        <Tracks choice={choice} />
        <h3>Not held</h3>
        <ul aria-label="What the format cannot hold">
          {preview?.losses.map((loss) => (
            <li key={loss.kind}>
              {loss.text} ({count(loss.count)})
            </li>
          ))}
          {preview?.losses.length === 0 && <li>nothing</li>}
        </ul>
      </div>
      <div class="line result">
        <span role="status">
          {preview ? `${plural(preview.events, 'event')}, ${bytes(preview.file_bytes)}` : waiting}
        </span>
        {params && (
          <a class="button primary" href={app.session.client.address('export', params)} download>
            Download
          </a>
        )}
      </div>
    </>
  );
}

/** A button, and the dialog that it opens. */
export function ExportDialog({ app }: { app: App }): VNode {
  const choice = useMemo(() => new Export(app), [app]);
  const dialog = useRef<HTMLDialogElement>(null);
  useSignalEffect(() => (choice.ranges.value ? dialog.current?.showModal() : dialog.current?.close()));
  return (
    <>
      <Button
        label="Export"
        hint="Export for another tool"
        icon="export"
        bare
        disabled={app.session.gone.value}
        onClick={() => choice.open()}
      />
      <dialog ref={dialog} class="help export" aria-label="Export the trace" onClose={() => choice.close()}>
        <header>
          <h2>Export</h2>
          <Button label="Close" icon="close" bare onClick={() => choice.close()} />
        </header>
        {choice.ranges.value && <Form app={app} choice={choice} />}
      </dialog>
    </>
  );
}
