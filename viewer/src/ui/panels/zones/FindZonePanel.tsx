/** The durations of one zone, interrupt, frame set, job or flow, whole and in groups. */
import { signal, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { App } from '../../../model/app';
import { count, duration, exact, place } from '../../../model/format';
import type { Group, Histogram, Matches } from '../../../model/zones';
import { Button } from '../../Button';
import { Choice } from '../scoped';
import { Table, type Column } from '../Table';
import { Bars } from './Bars';
import {
  explainInstance,
  findZone,
  found,
  grouping,
  measuredRange,
  scopeName,
  showInstance,
  useAnswer,
} from './state';

const MEASURES = [
  ['total', 'total time'],
  ['self', 'self time'],
  ['cpu', 'time on a CPU'],
] as const;
const EXTREMES = { min: 'Min', median: 'Median', p99: 'P99', max: 'Max' } as const;

/** Every name matches an empty text, and so short a range spares the messages. */
const ALL_NAMES = { text: '', limit: 1000, start_ns: -1, end_ns: 0 };

const measure = signal<string>('total');

function columnsOf(app: App, { subject, all }: Histogram): Column<Group>[] {
  const extreme = (key: keyof typeof EXTREMES): Column<Group> => ({
    title: EXTREMES[key],
    value: (group) => group[key]?.duration_ns ?? null,
    show: ({ [key]: instance }) =>
      instance && (
        <button
          type="button"
          class="jump"
          title={`Go to this one: ${exact(instance.duration_ns)}`}
          onClick={() => showInstance(app, subject, instance)}
        >
          {duration(instance.duration_ns)}
        </button>
      ),
  });
  return [
    { title: 'Group', kind: 'wide', value: (group) => (group === all ? 'all' : group.name) },
    { title: 'Count', value: (group) => group.count, show: (group) => count(group.count) },
    { title: 'Mean', value: (group) => group.mean_ns, show: (group) => duration(group.mean_ns ?? 0) },
    ...(Object.keys(EXTREMES) as (keyof typeof EXTREMES)[]).map(extreme),
  ];
}

function Figures({ app, result }: { app: App; result: Histogram }): VNode {
  const { subject, all, groups, left_out: leftOut, unmeasured } = result;
  const picked = useSignal<string | null>(null);
  const chosen = groups.find(({ name }) => name === picked.value) ?? all;
  return (
    <>
      {leftOut + unmeasured > 0 && (
        <p class="gap-note" role="note">
          {leftOut > 0 && `Left out: ${count(leftOut)} that a gap or the end of a run has cut. `}
          {unmeasured > 0 && `Left out: ${count(unmeasured)} whose time on a CPU the trace does not give.`}
        </p>
      )}
      {all.count === 0 ? (
        <p class="hint">It has no instance to measure here.</p>
      ) : (
        <div class="beside">
          <Bars edges={result.edges_ns} group={chosen} onChoose={(one) => showInstance(app, subject, one)} />
          <Table<Group>
            label="Groups"
            rows={[all, ...groups]}
            columns={columnsOf(app, result)}
            chosen={groups.length > 0 ? chosen : undefined}
            onChoose={(group) => (picked.value = group === all ? null : group.name)}
          />
        </div>
      )}
    </>
  );
}

export function FindZonePanel({ app }: { app: App }): VNode {
  const names = useAnswer<Matches>(app, 'search', 'names', () => ALL_NAMES).latest.value?.subjects;
  const answer = useAnswer<Histogram>(
    app,
    'histogram',
    'histogram',
    () =>
      found.value && {
        ...found.value,
        ...measuredRange(app),
        by: measure.value,
        group: grouping.value || undefined,
      },
  );
  const first = names?.[0]?.selector;
  useEffect(() => {
    if (first !== undefined) found.value ??= { subject: first };
  }, [first]);

  const [result, latest] = [answer.value.value, answer.latest.value];
  const subject = latest?.subject;
  const isListed = !subject || names?.some(({ selector }) => selector === subject.selector);
  const choices = [...(isListed ? [] : [subject]), ...(names ?? [])];
  const groupings = ['thread', 'parent', ...(latest?.arguments ?? []).map((name) => `arg:${name}`)];
  return (
    <div class="body find" role="tabpanel" aria-busy={!result}>
      <div class="heading">
        <Choice
          label="Zone"
          options={choices.map(
            ({ selector, kind }) => [selector, `${selector.replace(`${kind}:`, '')} (${kind})`] as const,
          )}
          value={subject?.selector}
          onChange={(selector) => selector !== undefined && findZone(app, { subject: selector })}
        />
        <Choice
          label="Time"
          options={MEASURES}
          value={measure.value}
          onChange={(by) => (measure.value = by)}
        />
        <Choice
          label="Group by"
          options={[
            ['', 'no groups'],
            ...groupings.map((key) => [key, `by ${key.replace('arg:', 'argument ')}`] as const),
          ]}
          value={grouping.value}
          onChange={(key) => (grouping.value = key)}
        />
        <span>{[scopeName(app), subject && place(subject)].filter(Boolean).join(' · ')}</span>
        {subject && (
          <Button
            label="Explain the slowest"
            onClick={() => explainInstance(app, { subject: subject.selector })}
          />
        )}
      </div>
      {result ? (
        <Figures app={app} result={result} />
      ) : (
        <p class="hint">
          {answer.refusal.value ?? (names?.length === 0 ? 'No span has ended.' : 'Counting…')}
        </p>
      )}
    </div>
  );
}
