import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { App } from '../../../model/app';
import { Errand } from '../../../model/errand';
import { count, plural } from '../../../model/format';
import { referencesOf } from '../../../model/references';
import { SearchBox } from '../../SearchBox';
import { Histograms, type Bins } from './Histograms';
import { amount, goTo, isOfSpans, Problem, type Spot, type Unit } from './shared';

type Bound = 'change' | 'low' | 'high';
type Figure = Record<'before' | 'after' | Bound | `${Bound}_percent`, number | null> & { beyond?: number };

interface Side {
  count: number;
  min: number;
  max: number;
  min_at: Spot | null;
  max_at: Spot | null;
}

interface Row {
  kind: string;
  name: string;
  measure: string;
  unit: Unit;
  verdict: string;
  figure: string;
  figures: Record<string, Figure>;
  before: Side | null;
  after: Side | null;
  histograms: Bins;
}

interface Report {
  counts: Record<string, number>;
  before: { gaps: number };
  after: { gaps: number };
  rows: Row[];
}

const MAX_SHOWN = 500;

const threshold = signal('5');
const filter = signal('');
const chosen = signal('');
const errand = new Errand<Report>('diff');

const keyOf = ({ kind, measure, name }: Row): string => `${kind} ${measure} ${name}`;

function change(figure: Figure | undefined, bound: Bound, unit: Unit): string {
  const percent = figure?.[`${bound}_percent`] ?? null;
  return percent === null
    ? amount(figure?.[bound] ?? null, unit)
    : `${percent > 0 ? '+' : ''}${percent.toFixed(1)}%`;
}

function interval(figure: Figure | undefined, unit: Unit): string {
  if (figure?.beyond !== undefined) return `${count(figure.beyond)} far out`;
  return figure?.low === null ? '–' : `${change(figure, 'low', unit)} to ${change(figure, 'high', unit)}`;
}

function Line({ row, isChosen }: { row: Row; isChosen: boolean }): VNode {
  const { unit } = row;
  const figure = row.figures[row.figure];
  const choose = (): string => (chosen.value = keyOf(row));
  return (
    <tr tabIndex={0} aria-selected={isChosen} onClick={choose} onFocus={choose}>
      <td class={`verdict ${row.verdict}`}>{row.verdict}</td>
      <td title={keyOf(row)}>
        <bdi>{row.name}</bdi>
        <small>{`${row.kind} ${row.measure} ${row.figure}`}</small>
      </td>
      <td class="number">{amount(figure?.before ?? null, unit)}</td>
      <td class="number">{amount(figure?.after ?? null, unit)}</td>
      <td class="number">{change(figure, 'change', unit)}</td>
      <td class="number">{interval(figure, unit)}</td>
    </tr>
  );
}

function Pair({ app, row }: { app: App; row: Row }): VNode {
  const [worst, reach] = row.figure === 'min' ? (['min', 'down to'] as const) : (['max', 'up to'] as const);
  const caption = (title: string, side: Side | null): string =>
    `${title}: ${side ? `${plural(side.count, 'sample')}, ${reach} ${amount(side[worst], row.unit)}` : 'none'} `;
  const spot = row.after?.[`${worst}_at`];
  const isSpan = isOfSpans(row.kind) && row.measure === 'duration';
  const after = (
    <>
      {caption('After', row.after)}
      {spot && (
        <button type="button" class="jump" onClick={() => goTo(app, row.name, spot, isSpan)}>
          show
        </button>
      )}
    </>
  );
  return (
    <Histograms
      bins={row.histograms}
      unit={row.unit}
      captions={[<>{caption('Before', row.before)}</>, after]}
    />
  );
}

export function DiffPanel({ app }: { app: App }): VNode {
  const { client, status } = app.session;
  const isGrowing = status.value?.growing ?? true;
  const events = isGrowing ? -1 : app.session.info.value?.events;
  const asked = threshold.value;
  const run = (): void => void errand.ask(client, { threshold: asked });
  useEffect(run, [client, asked, events]);
  const report = errand.value.value;
  const rows =
    report?.rows.filter((row) => keyOf(row).toLowerCase().includes(filter.value.toLowerCase())) ?? [];
  const shown = rows.find((row) => keyOf(row) === chosen.value) ?? rows[0];
  const counts = Object.entries(report?.counts ?? {}).flatMap(([verdict, n]) =>
    n > 0 ? `${n} ${verdict}` : [],
  );
  const gaps = report ? report.before.gaps + report.after.gaps : 0;
  return (
    <>
      <div class="tools">
        <label class="threshold" title="The least change that counts">
          ≥
          <input
            aria-label="Threshold"
            value={asked}
            onChange={(event) => (threshold.value = event.currentTarget.value)}
          />
          %
        </label>
        <SearchBox label="Filter" text={filter.value} onText={(text) => (filter.value = text)} />
      </div>
      <div class="halves" role="tabpanel">
        <div class="body">
          <Problem errand={errand} />
          <p class="tally">
            Against <bdi>{referencesOf(app.session)?.baseline}</bdi>:{' '}
            {errand.isRunning.value ? 'comparing…' : counts.join(', ')}
            {gaps > 0 && `; ${plural(gaps, 'gap')} may hide samples`}{' '}
            {isGrowing && (
              <button type="button" class="jump" onClick={run}>
                compare again
              </button>
            )}
          </p>
          <table class="answer">
            <thead>
              <tr>
                {['Verdict', 'Name', 'Before', 'After', 'Change', '99% interval'].map((title, column) => (
                  <th key={title} class={column > 1 ? 'number' : undefined}>
                    {title}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {rows.slice(0, MAX_SHOWN).map((row) => (
                <Line key={keyOf(row)} row={row} isChosen={row === shown} />
              ))}
            </tbody>
          </table>
          {rows.length > MAX_SHOWN && (
            <p class="hint">{rows.length - MAX_SHOWN} more; filter to find them.</p>
          )}
        </div>
        {shown && <Pair app={app} row={shown} />}
      </div>
    </>
  );
}
