import { signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { App } from '../../../model/app';
import { Errand } from '../../../model/errand';
import { referencesOf } from '../../../model/references';
import { Editor, goTo, isOfSpans, Problem, type Spot } from './shared';

interface Result {
  kind: string;
  name: string;
  figure: string;
  status: 'pass' | 'fail' | 'unproven';
  message: string;
  worst: Spot | null;
  explanation?: string[];
}

interface Report {
  passed: boolean;
  counts: Record<Result['status'], number>;
  results: Result[];
}

const MAX_SHOWN = 1000;
const ORDER = ['fail', 'unproven', 'pass'];

const text = signal('zone *:\n  p99: 1 ms\nlosses:\n  events: 0\n');
const errand = new Errand<Report>('check');
let isGivenShown = false;

function Row({ app, result }: { app: App; result: Result }): VNode {
  const { kind, name, figure, status, message, worst, explanation } = result;
  const isSpan = isOfSpans(kind) && /^(duration|self) /.test(figure);
  return (
    <tr>
      <td class={`verdict ${status}`}>{status}</td>
      <td>
        <small>{kind}</small> <bdi>{name}</bdi> <small>{figure}</small>
      </td>
      <td class="prose">
        {message}{' '}
        {worst && (
          <button type="button" class="jump" onClick={() => goTo(app, `${name}: ${figure}`, worst, isSpan)}>
            worst case
          </button>
        )}
        {explanation && <p>{explanation.join(' ')}</p>}
      </td>
    </tr>
  );
}

export function BudgetsPanel({ app }: { app: App }): VNode {
  const given = referencesOf(app.session)?.budgets ?? null;
  const report = errand.value.value;
  // The server has the given ones, which may be too long for an address.
  const run = (): void =>
    void errand.ask(app.session.client, { budgets: text.value === given ? undefined : text.value });
  useEffect(() => {
    if (given === null || isGivenShown) return;
    isGivenShown = true;
    text.value = given;
    run();
  });
  const results = [...(report?.results ?? [])].sort(
    (a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status),
  );
  return (
    <div class="halves" role="tabpanel">
      <Editor app={app} label="Budgets" text={text} errand={errand} run={run} />
      <div class="body">
        <Problem errand={errand} />
        <table class="answer">
          <tbody>
            {results.slice(0, MAX_SHOWN).map((result, index) => (
              <Row key={index} app={app} result={result} />
            ))}
          </tbody>
        </table>
        <p class="hint">
          {report
            ? `${report.counts.fail} failed, ${report.counts.unproven} unproven, ${report.counts.pass} passed.`
            : 'Write limits as for tracewire check --budgets.'}
        </p>
      </div>
    </div>
  );
}
