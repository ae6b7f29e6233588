/** What each thread does from being woken until it next waits, as figures and job by job. */
import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import type { Bar, Bars, JobRow, Jobs, Measure } from '../../../model/kernel';
import { trackTint } from '../../../model/tint';
import { BAR_COLUMNS, BarChart } from '../BarChart';
import { longest, number, own, time } from '../columns';
import { Choice, Scoped, useScoped } from '../scoped';
import { Table, type Column } from '../Table';

const MEASURES: Record<Measure, [title: string, stretch: string, hint: string]> = {
  execution: ['Execution', 'Job', 'time on a CPU, less interrupts'],
  response: ['Response', 'Job', 'time from being woken to the end'],
  ready: ['Ready', 'Ready time', 'time from being woken to running'],
  period: ['Period', 'Period', 'time from start to start'],
};
const NAMES = Object.keys(MEASURES) as Measure[];

const plotted = signal<Measure>('response');
const chosenTrack = signal(0);

const showBar = (app: App, row: JobRow, measure: Measure, bar: Bar): void =>
  app.showStretch(`${MEASURES[measure][1]} of ${row.name}`, row.track, {
    start: bar.max_at_ns,
    end: bar.max_end_at_ns,
  });

/** A job lasts longer than it executes, and the table does not say when it ended. */
async function showLongestExecution(app: App, row: JobRow): Promise<void> {
  const range = app.selection.settled.value;
  const params = {
    slot: 'longest job',
    track: row.track,
    columns: 1,
    start_ns: range?.start,
    end_ns: range?.end,
  };
  const [bar] = (await app.session.client.json<Bars>('jobs', params)).bars;
  if (bar) showBar(app, row, 'execution', bar);
}

function columnsOf(app: App, measure: Measure): Column<JobRow>[] {
  const [title, stretch, hint] = MEASURES[measure];
  const max = longest<JobRow>(app, `Max ${measure}`, (row) => ({
    spread: row[measure],
    what: `${stretch} of ${row.name}`,
    track: row.track,
    go:
      measure === 'execution'
        ? () => void showLongestExecution(app, row).catch((error: unknown) => app.session.report(error))
        : undefined,
  }));
  return [time(title, (row) => row[measure].median_ns, { hint: `The median ${hint}` }), max];
}

function JobChart({ app, row }: { app: App; row: JobRow }): VNode | null {
  const measure = plotted.value;
  const result = useScoped<Bars>(app, 'jobs', { track: row.track, measure, columns: BAR_COLUMNS });
  return (
    result && (
      <BarChart
        app={app}
        label="Job by job"
        heading={
          <>
            <b>{row.name}</b> {MEASURES[measure][2]}, job by job
          </>
        }
        result={result}
        tint={trackTint(app.session.info.value, row.track)}
        onChoose={(bar) => showBar(app, row, measure, bar)}
      />
    )
  );
}

export function JobsPanel({ app }: { app: App }): VNode {
  const result = useScoped<Jobs>(app, 'table', { name: 'jobs' });
  const chosen = result?.jobs.find((row) => row.track === chosenTrack.value) ?? result?.jobs[0];
  const tools = (
    <Choice
      label="Plot"
      options={NAMES.map((name) => [name, `plot ${name}`] as const)}
      value={plotted.value}
      onChange={(name) => (plotted.value = name)}
    />
  );
  return (
    <Scoped app={app} results={[result]} loss="job" tools={tools}>
      <Table<JobRow>
        label="Jobs"
        rows={result?.jobs ?? []}
        empty="No job lies wholly in this time."
        chosen={chosen}
        onChoose={(row) => (chosenTrack.value = row.track)}
        columns={[
          { ...own(app, 'Thread'), kind: 'wide' },
          number('Jobs', (row) => row.count),
          ...NAMES.flatMap((measure) => columnsOf(app, measure)),
          time('Jitter', (row) => row.jitter_ns, { hint: 'The longest period less the shortest' }),
        ]}
      />
      <div class="figures below">{chosen && <JobChart app={app} row={chosen} />}</div>
    </Scoped>
  );
}
