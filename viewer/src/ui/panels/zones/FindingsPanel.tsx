/** What is wrong in the trace or the measured range, worst first. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { rangeOf } from '../../../model/range';
import type { Finding, Findings } from '../../../model/zones';
import { Button } from '../../Button';
import { levelBadge } from '../../describe';
import { Parts } from './Parts';
import { explainInstance, findZone, measuredRange, scopeName, useAnswer } from './state';

function show(app: App, { title, place }: Finding): void {
  app.showStretch(title, place.track, rangeOf(place));
}

function Story({ app, finding }: { app: App; finding: Finding }): VNode {
  const { selector: subject, place } = finding;
  return (
    <div class="chosen">
      <div class="story">
        <p>{finding.sentences.join(' ')}</p>
        {subject !== null && (
          <div class="links">
            <Button
              label="Open in Explain"
              onClick={() => explainInstance(app, { subject, time_ns: place.start_ns, track: place.track })}
            />
            <Button label="Histogram" onClick={() => findZone(app, { subject })} />
          </div>
        )}
      </div>
      {finding.parts.length > 0 && <Parts app={app} parts={finding.parts} />}
    </div>
  );
}

export function FindingsPanel({ app }: { app: App }): VNode {
  const answer = useAnswer<Findings>(app, 'findings', 'findings', () => measuredRange(app));
  const result = answer.value.value;
  // A live trace rewords and reorders its findings, so one is known by what it is about.
  const keyOf = ({ kind, place, selector }: Finding): string => `${kind} ${place.track} ${selector ?? ''}`;
  const picked = useSignal<Finding | null>(null);
  const alike = result?.findings.filter((each) => picked.value && keyOf(each) === keyOf(picked.value)) ?? [];
  const chosen = alike.find(({ title }) => title === picked.value?.title) ?? alike[0] ?? result?.findings[0];
  return (
    <div class="body beside findings" role="tabpanel" aria-busy={!result}>
      <div>
        {!result && <p class="hint">{answer.refusal.value ?? 'Looking…'}</p>}
        {result && !chosen && <p class="hint">No findings.</p>}
        <ol aria-label="Findings">
          {result?.findings.map((finding, index) => (
            <li key={index}>
              <button
                type="button"
                aria-current={finding === chosen}
                onClick={() => {
                  picked.value = finding;
                  show(app, finding);
                }}
              >
                {levelBadge(finding.severity)}
                <span>{finding.title}</span>
              </button>
            </li>
          ))}
        </ol>
        {result && <p class="hint">{[`${scopeName(app)}.`, ...result.notes].join(' ')}</p>}
      </div>
      {chosen && <Story app={app} finding={chosen} />}
    </div>
  );
}
