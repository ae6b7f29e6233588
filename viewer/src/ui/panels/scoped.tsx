/** What the panels share that follow the measured range: the question, and the frame round the answer. */
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useMemo } from 'preact/hooks';
import { Answer } from '../../model/answer';
import type { App } from '../../model/app';
import type { Params } from '../../model/client';
import { duration, plural } from '../../model/format';
import type { Result } from '../../model/kernel';
import { lengthOf, type Range } from '../../model/range';

/** Null until it is answered. `within` narrows the question further, if it is given. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- as Client.json
export function useScoped<T>(app: App, route: string, params: Params = {}, within?: Range): T | null {
  const key = JSON.stringify([route, params, within]);
  const answer = useMemo(
    () =>
      new Answer<T>(app.session, route, `${route} ${params.name ?? params.track ?? ''}`, () => {
        const range = within ?? app.selection.settled.value;
        return { ...params, start_ns: range?.start, end_ns: range?.end };
      }),
    [app, key],
  );
  useLayoutEffect(() => answer.dispose, [answer]);
  return answer.value.value;
}

function GapNote({ results, loss }: { results: (Result | null)[]; loss: string }): VNode | null {
  const gaps = Math.max(0, ...results.map((result) => result?.gaps ?? 0));
  const leftOut = results.reduce((sum, result) => sum + (result?.left_out ?? 0), 0);
  if (gaps + leftOut === 0) return null;
  return (
    <p class="gap-note" role="note">
      {gaps > 0 && `Events may be missing in ${plural(gaps, 'gap')}. `}
      {leftOut > 0 && `Left out: ${plural(leftOut, loss)} whose end was not recorded.`}
    </p>
  );
}

interface Props {
  app: App;
  results: (Result | null)[];
  /** What a gap can cut. */
  loss: string;
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Scoped({ app, results, loss, tools, children }: Props): VNode {
  const range = app.selection.settled.value;
  return (
    <>
      <div class="tools">
        <span class="scope" data-testid="scope">
          {range ? `Measured ${duration(lengthOf(range))}` : 'Whole trace'}
        </span>
        {tools}
      </div>
      <div class="body scoped" role="tabpanel" aria-busy={results.includes(null)}>
        <GapNote results={results} loss={loss} />
        {results.length > 0 && results.every((result) => !result) ? <p class="hint">Counting…</p> : children}
      </div>
    </>
  );
}

interface ChoiceProps<Value> {
  label: string;
  options: readonly (readonly [Value, string])[];
  value: Value;
  onChange: (value: Value) => void;
}

export function Choice<Value>({ label, options, value, onChange }: ChoiceProps<Value>): VNode | null {
  if (options.length < 2) return null;
  return (
    <select
      aria-label={label}
      onChange={(event) => {
        const option = options[event.currentTarget.selectedIndex];
        if (option) onChange(option[0]);
      }}
    >
      {options.map(([each, text], index) => (
        <option key={index} selected={each === value}>
          {text}
        </option>
      ))}
    </select>
  );
}
