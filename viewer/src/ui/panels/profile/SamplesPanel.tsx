/** Where the samples fell: by function, by line, and by call stack. */
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { place, plural, shortPlace } from '../../../model/format';
import type { Profile, ProfileRow } from '../../../model/profile';
import { functionTint } from '../../../model/tint';
import { number, runNote, text } from '../columns';
import { Meter } from '../Meter';
import { Choice, Scoped, useScoped } from '../scoped';
import { Table } from '../Table';
import { FlameGraph } from './FlameGraph';

const FORMS = [
  ['functions', 'by function'],
  ['lines', 'by line'],
  ['tree', 'flame graph'],
] as const;

const form = signal<(typeof FORMS)[number][0]>('functions');
const chosenTrack = signal<number | undefined>(undefined);

function Flat({ profile, rows }: { profile: Profile; rows: ProfileRow[] }): VNode {
  return (
    <Table<ProfileRow>
      label="Profile"
      rows={rows}
      columns={[
        text('Function', (row) => row.name),
        {
          title: 'Source',
          kind: 'text',
          optional: true,
          value: (row) => place({ line: 0, ...row }),
          show: (row) => (
            <span class="none" title={place({ line: 0, ...row })}>
              {shortPlace({ line: 0, ...row })}
            </span>
          ),
        },
        {
          title: `Share of ${plural(profile.samples, 'sample')}`,
          kind: 'wide',
          value: (row) => row.self,
          show: (row) => (
            <Meter
              series={functionTint(row.name)}
              part={row.self / profile.samples}
              peak={row.total / profile.samples}
            />
          ),
        },
        number('Self', (row) => row.self, { hint: 'Samples that fell in it' }),
        number('Total', (row) => (profile.has_stacks ? row.total : null), {
          optional: true,
          hint: 'Samples in which it was on the stack',
        }),
      ]}
    />
  );
}

export function SamplesPanel({ app }: { app: App }): VNode {
  const profile = useScoped<Profile>(app, 'profile', { track: chosenTrack.value });
  const tracks = (profile?.tracks ?? []).map(
    ({ track, name, run }) =>
      [track, [name, runNote(app.session.info.value, run)].filter(Boolean).join(', ')] as const,
  );
  const tools = (
    <>
      <Choice<number | undefined>
        label="Thread"
        options={tracks.length > 1 ? [[undefined, 'all threads'], ...tracks] : []}
        value={chosenTrack.value}
        onChange={(track) => (chosenTrack.value = track)}
      />
      <Choice label="Form" options={FORMS} value={form.value} onChange={(value) => (form.value = value)} />
    </>
  );
  return (
    <Scoped app={app} results={[profile]} loss="sample" tools={tools}>
      {!profile?.samples ? (
        <p class="hint">No sample lies in this time.</p>
      ) : form.value === 'tree' ? (
        <FlameGraph
          tree={profile.tree}
          format={(n) => plural(n, 'sample')}
          nameOf={(node) => node.name}
          tintOf={({ name }) => functionTint(name)}
        />
      ) : (
        <Flat profile={profile} rows={profile[form.value]} />
      )}
    </Scoped>
  );
}
