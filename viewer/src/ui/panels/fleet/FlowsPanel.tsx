/** The latency of flows, end to end and for each hop. */
import { useComputed, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { App } from '../../../model/app';
import type { Figures, FlowReport, Station } from '../../../model/flows';
import { duration, exact, plural } from '../../../model/format';
import { Button } from '../../Button';
import { Jump, number, text, time } from '../columns';
import { Scoped } from '../scoped';
import { Table, type Column } from '../Table';
import { explainInstance, measuredRange, useAnswer } from '../zones/state';
import './fleet.css';

type Row = Figures & { flow: string; way: string | null; crosses: string };

const EXAMPLE = String.raw`picture=message:frame (\d+)`;

const nameOf = ({ service, place }: Station): string => `${service}: ${place}`;

const rowsOf = ({ flows }: FlowReport): Row[] =>
  flows.flatMap((flow) => [
    { ...flow, flow: flow.name, way: null, crosses: '' },
    ...flow.hops.map((hop) => ({
      ...hop,
      flow: flow.name,
      way: `${nameOf(hop.from)} → ${nameOf(hop.to)}`,
      crosses: hop.crosses === 'nothing' ? '' : hop.crosses,
    })),
  ]);

function Slowest({ app, row }: { app: App; row: Row }): VNode | null {
  if (!row.slowest || row.max_ns === null) return null;
  const { id, track, start_ns: start, end_ns: end } = row.slowest;
  return (
    <Jump
      hint={`Go to the slowest, ${id}: ${exact(row.max_ns)}`}
      slow={row.max_ns > 2 * (row.median_ns ?? 0)}
      go={() => app.showStretch(`${row.flow} ${id}`, track, { start, end: Math.max(start, end) })}
    >
      {duration(row.max_ns)}
    </Jump>
  );
}

const columnsOf = (app: App): Column<Row>[] => [
  {
    title: 'Flow and its hops',
    kind: 'wide',
    value: (row) => row.flow,
    show: ({ flow, way }) =>
      way === null ? (
        <>
          <b>
            <bdi>{flow}</bdi>, end to end
          </b>{' '}
          {app.flows.rules.value === undefined && (
            <Jump
              hint="Why the slowest was slow"
              go={() => explainInstance(app, { subject: `flow:${flow}` })}
            >
              Explain
            </Jump>
          )}
        </>
      ) : (
        <bdi class="hop" title={way}>
          {way}
        </bdi>
      ),
  },
  { ...text('Crosses', (row) => row.crosses), optional: true },
  number('Count', (row) => row.count),
  time('Min', (row) => row.min_ns),
  time('Median', (row) => row.median_ns),
  time('P90', (row) => row.p90_ns),
  time('P99', (row) => row.p99_ns),
  { title: 'Max', value: (row) => row.max_ns, show: (row) => <Slowest app={app} row={row} /> },
  time('Clock error', (row) => (row.error_ns === 0 ? null : row.error_ns), {
    optional: true,
    hint: 'The most by which the alignment of two devices can falsify these times',
  }),
];

function notesOf({ flows }: FlowReport): string[] {
  return flows.flatMap(({ name, incomplete, past_limit, hops }) => {
    const unaligned = hops.reduce((sum, hop) => sum + hop.unaligned, 0);
    return [
      incomplete > 0 && `${name}: left out: ${plural(incomplete, 'flow')} whose start or end is missing.`,
      unaligned > 0 && `${name}: not timed: ${plural(unaligned, 'hop')} between clocks that are not aligned.`,
      past_limit > 0 && `${name}: ${plural(past_limit, 'flow')} went past a limit.`,
    ].filter((note) => note !== false);
  });
}

function Rules({ app: { flows }, rules }: { app: App; rules: string[] }): VNode {
  const draft = useSignal('');
  useLayoutEffect(() => {
    if (rules.includes(draft.peek().trim())) draft.value = '';
  }, [rules.join('\n')]);
  const set = (list: string[]): void => void (flows.rules.value = list.join('\n'));
  return (
    <form
      class="flow-rules"
      onSubmit={(event) => {
        event.preventDefault();
        if (draft.value.trim()) set([...new Set([...rules, draft.value.trim()])]);
      }}
    >
      {rules.map((rule) => (
        <span key={rule}>
          <code>{rule}</code>
          <Button
            label={`Remove ${rule}`}
            icon="close"
            bare
            onClick={() => set(rules.filter((other) => other !== rule))}
          />
        </span>
      ))}
      <input
        aria-label="Add a rule"
        placeholder={`Add a rule, such as ${EXAMPLE}`}
        title="NAME=KIND:REGEX, where KIND is message, text, zone or value. Enter adds it"
        spellcheck={false}
        value={draft}
        onInput={(event) => (draft.value = event.currentTarget.value)}
      />
    </form>
  );
}

export function FlowsPanel({ app }: { app: App }): VNode {
  const { flows } = app;
  const answer = useAnswer<FlowReport>(app, 'flows', 'flows', () => ({
    rules: flows.rules.value,
    ...measuredRange(app),
  }));
  const [report, refusal] = [answer.value.value, answer.refusal.value];
  const areArrowsHidden = useComputed(() => flows.enabled.value && !flows.shown.value).value;
  const tools = (
    <label class="flow-arrows">
      <input
        type="checkbox"
        checked={flows.enabled}
        onChange={(event) => (flows.enabled.value = event.currentTarget.checked)}
      />
      Arrows{areArrowsHidden && Boolean(report?.flows.length) && ' (zoom in)'}
    </label>
  );
  return (
    <Scoped app={app} results={[]} loss="flow" tools={tools}>
      {refusal !== null && (
        <p class="gap-note" role="alert">
          {refusal}
        </p>
      )}
      {report ? (
        <Table<Row>
          label="Flows"
          rows={rowsOf(report)}
          columns={columnsOf(app)}
          empty="No flows. Record them with TW_FLOW_BEGIN and TW_FLOW_END, or add a rule that finds ids in each message, text, zone or value."
        />
      ) : (
        refusal === null && <p class="hint">Joining…</p>
      )}
      {report && notesOf(report).length > 0 && (
        <p class="hint" role="note">
          {notesOf(report).join(' ')}
        </p>
      )}
      <Rules app={app} rules={answer.latest.value?.rules ?? []} />
    </Scoped>
  );
}
