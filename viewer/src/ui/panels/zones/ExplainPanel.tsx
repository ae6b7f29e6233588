/** Where all the time of one instance went, beside the median one. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import type { Params } from '../../../model/client';
import type { Explanation } from '../../../model/zones';
import { Button } from '../../Button';
import { Parts } from './Parts';
import { explained, explainInstance, findZone, measuredRange, showInstance, useAnswer } from './state';

/** An instance outside the measured range is compared with the whole trace. */
function question(app: App): Params | null {
  const [which, range] = [explained.value, app.selection.settled.value];
  const time = which?.time_ns;
  const isOutside = range && time !== undefined && (time < range.start || time >= range.end);
  return which && { ...which, ...(isOutside ? {} : measuredRange(app)) };
}

function Account({ app, result }: { app: App; result: Explanation }): VNode {
  const { subject, sentences } = result;
  const notes = [...result.notes, ...result.lacks];
  const which = { subject: subject.selector };
  return (
    <div class="beside">
      <div class="story">
        {sentences.map((sentence, index) => (
          <p key={index} class={notes.includes(sentence) ? 'note' : undefined}>
            {sentence}
          </p>
        ))}
        <div class="links">
          <Button label="Go to it" onClick={() => showInstance(app, subject, result.instance)} />
          <Button label="Go to the median" onClick={() => showInstance(app, subject, result.median)} />
          {explained.value?.time_ns !== undefined && (
            <Button label="Explain the slowest" onClick={() => explainInstance(app, which)} />
          )}
          <Button label="Histogram" onClick={() => findZone(app, which)} />
        </div>
      </div>
      <Parts app={app} parts={result.parts} />
    </div>
  );
}

export function ExplainPanel({ app }: { app: App }): VNode {
  const answer = useAnswer<Explanation>(app, 'explain', 'explain', () => question(app));
  const [result, refusal] = [answer.value.value, answer.refusal.value];
  return (
    <div class="body" role="tabpanel" aria-busy={Boolean(explained.value) && !result && !refusal}>
      {result ? (
        <Account app={app} result={result} />
      ) : (
        <p class="hint">
          {refusal ??
            (explained.value ? 'Adding up…' : 'Select a span, and press “Explain this” in its details.')}
        </p>
      )}
    </div>
  );
}
