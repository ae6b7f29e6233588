/** The parts of an account: each links to its longest stretch, and has a bar beside that of the median. */
import type { VNode } from 'preact';
import type { App } from '../../../model/app';
import { duration, exact, plural } from '../../../model/format';
import type { Part } from '../../../model/zones';
import { showPlace } from './state';

const MAX_DETAILS = 5;

/** Waits have the colours of the timeline's thread states. */
const COLOURS: Record<string, string> = {
  own: 'running',
  child: 'running',
  thread: 'running',
  interrupt: 'preempted',
  preempted: 'preempted',
  ready: 'ready',
  blocked: 'contending',
  transit: 'blocked',
  suspended: 'suspended',
};

const change = (ns: number): string => (ns === 0 ? '' : `${ns > 0 ? '+' : ''}${duration(ns)}`);

interface RowProps {
  app: App;
  part: Part;
  scale: number;
  isDetail: boolean;
  isCompared: boolean;
}

function Row({ app, part, scale, isDetail, isCompared }: RowProps): VNode {
  const { place, median_ns: median, label } = part;
  const width = (ns: number): string => `${(100 * ns) / scale}%`;
  const title = label.charAt(0).toUpperCase() + label.slice(1);
  return (
    <tr class={isDetail ? 'detail' : 'part'}>
      <td class="wide" title={label}>
        {place ? (
          <button
            type="button"
            class="jump"
            onClick={() => showPlace(app, title, place, part.calls !== null)}
          >
            {label}
          </button>
        ) : (
          label
        )}
        {part.calls !== null && part.calls > 1 && <small>{plural(part.calls, 'call')}</small>}
      </td>
      <td class="number" title={exact(part.ns)}>
        {part.ns > 0 ? duration(part.ns) : '–'}
      </td>
      {median === undefined && isCompared && <td colSpan={2} />}
      {median !== undefined && (
        <>
          <td class="number none" title={exact(median)}>
            {median > 0 ? duration(median) : '–'}
          </td>
          <td class={part.ns - median > scale / 10 ? 'number slow' : 'number none'}>
            {change(part.ns - median)}
          </td>
        </>
      )}
      <td class="share">
        <i style={{ width: width(part.ns), background: `var(--${COLOURS[part.kind] ?? 'sleeping'})` }} />
        {median !== undefined && <i class="usual" style={{ width: width(median) }} />}
      </td>
    </tr>
  );
}

function detailsOf({ details, sender_details: sender, label }: Part): Part[] {
  const of = (who: string, list: Part[]): Part[] =>
    list.slice(0, MAX_DETAILS).map((detail) => ({ ...detail, label: who + detail.label }));
  if (sender) return [...of('the sender ', sender), ...of('the receiver ', details)];
  return details.length === 1 && details[0]?.label === label ? [] : of('', details);
}

export function Parts({ app, parts }: { app: App; parts: Part[] }): VNode {
  const total = parts.reduce((sum, part) => sum + part.ns, 0);
  const usual = parts.reduce((sum, part) => sum + (part.median_ns ?? 0), 0);
  const isCompared = parts[0]?.median_ns !== undefined;
  const scale = Math.max(total, usual, 1);
  return (
    <div class="sheet account">
      <table aria-label="Parts">
        <thead>
          <tr>
            <th class="wide">Time spent</th>
            <th class="number">This one</th>
            {isCompared && <th class="number">Median</th>}
            {isCompared && <th class="number">Change</th>}
            <th />
          </tr>
        </thead>
        <tbody>
          {parts.flatMap((part, index) =>
            [part, ...detailsOf(part)].map((each, row) => (
              <Row
                key={`${index} ${row}`}
                app={app}
                part={each}
                scale={scale}
                isDetail={row > 0}
                isCompared={isCompared}
              />
            )),
          )}
        </tbody>
        <tfoot>
          <tr>
            <td>in all</td>
            <td class="number" title={exact(total)}>
              {duration(total)}
            </td>
            {isCompared && <td class="number">{duration(usual)}</td>}
            {isCompared && <td class="number">{change(total - usual)}</td>}
            <td />
          </tr>
        </tfoot>
      </table>
    </div>
  );
}
