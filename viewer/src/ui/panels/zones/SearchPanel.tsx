/** The names and messages that hold a text. */
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { App } from '../../../model/app';
import { shortPlace } from '../../../model/format';
import type { Matches, Named } from '../../../model/zones';
import { SearchBox } from '../../SearchBox';
import { MessageTable } from '../MessageTable';
import { Table } from '../Table';
import { explainInstance, findZone, measuredRange, scopeName, useAnswer } from './state';

const LIMIT = 200;

const text = signal('');

function Names({ app, names }: { app: App; names: Named[] }): VNode | null {
  const link = (label: string, go: () => void): VNode => (
    <button type="button" class="jump" onClick={go}>
      {label}
    </button>
  );
  return (
    <Table<Named>
      label="Names"
      rows={names}
      columns={[
        {
          title: 'Name',
          kind: 'wide',
          value: (row) => row.name,
          show: (row) => link(row.name, () => findZone(app, { subject: row.selector })),
        },
        { title: 'Kind', kind: 'text', value: (row) => row.kind },
        { title: 'Source', kind: 'text', value: shortPlace, optional: true },
        {
          title: 'Slowest',
          kind: 'text',
          value: (row) => row.selector,
          show: (row) => link('explain', () => explainInstance(app, { subject: row.selector })),
        },
      ]}
    />
  );
}

export function SearchPanel({ app }: { app: App }): VNode {
  const answer = useAnswer<Matches>(app, 'search', 'search', () =>
    text.value.trim() ? { text: text.value.trim(), limit: LIMIT, ...measuredRange(app) } : null,
  );
  const result = text.value.trim() ? answer.latest.value : null;
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <div class="body searched" role="tabpanel" aria-busy={Boolean(text.value.trim()) && !answer.value.value}>
      <div class="heading">
        <SearchBox
          label="Search zones and messages"
          text={text.value}
          onText={(typed) => (text.value = typed)}
          inputRef={input}
        />
        <span>
          {scopeName(app)}
          {result?.more && ` · the first ${LIMIT}; measure a range to see later ones`}
        </span>
      </div>
      {result && <Names app={app} names={result.subjects} />}
      {result && result.messages.length > 0 && <MessageTable app={app} messages={result.messages} />}
      {result && result.subjects.length + result.messages.length === 0 && (
        <p class="hint">Nothing matches.</p>
      )}
    </div>
  );
}
