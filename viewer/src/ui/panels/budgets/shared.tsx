/** What the panels for queries, diffs and budgets share. */
import type { Signal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import type { Errand } from '../../../model/errand';
import { bytes, duration, quantity } from '../../../model/format';
import { Button } from '../../Button';
import './budgets.css';

export type Unit = '' | 'ns' | 'bytes' | 'percent';

export interface Spot {
  start_ns: number;
  end_ns: number;
  track: number | null;
  depth: number | null;
}

export function amount(value: number | null, unit: Unit): string {
  if (value === null) return '–';
  if (unit === 'ns') return duration(value);
  return unit === 'bytes' ? bytes(value) : quantity(value, 4) + (unit === 'percent' ? '%' : '');
}

/** Go to a span if that is known to be one, and otherwise to the stretch or moment. */
export function goTo(app: App, title: string, spot: Spot, isSpan: boolean): void {
  const { start_ns: start, end_ns: end, track, depth } = spot;
  if (track === null && end > start) app.camera.show({ start, end }, 1);
  else if (track === null) app.camera.centre(start, true);
  else if (isSpan && depth !== null && end > start) app.showSpan(track, depth, start, end - start);
  else app.showStretch(title, track, { start, end });
}

export const isOfSpans = (kind: string): boolean => ['zone', 'interrupt', 'frame', 'interval'].includes(kind);

interface EditorProps {
  app: App;
  label: string;
  text: Signal<string>;
  errand: Errand<unknown>;
  run: () => void;
}

export function Editor({ app, label, text, errand, run }: EditorProps): VNode {
  return (
    <div class="editor">
      <textarea
        aria-label={label}
        spellcheck={false}
        value={text}
        onInput={(event) => (text.value = event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Escape') event.stopPropagation();
          if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) run();
        }}
      />
      {errand.isRunning.value ? (
        <Button label="Cancel" onClick={() => errand.cancel(app.session.client)} />
      ) : (
        <Button label="Run" hint="Ctrl+Enter" primary onClick={run} />
      )}
    </div>
  );
}

export function Problem({ errand }: { errand: Errand<unknown> }): VNode | null {
  const problem = errand.problem.value;
  return problem === null ? null : (
    <p class="hint refused" role="status">
      {problem}
    </p>
  );
}
