import type { ComponentChildren, VNode } from 'preact';
import type { App } from '../../model/app';
import { count, duration, exact, scaled } from '../../model/format';
import { lengthOf, rangeOf } from '../../model/range';
import type { Run } from '../../model/types';
import { levelBadge } from '../describe';
import { Facts } from '../Facts';

/** Of runs and of notices, the latest are listed. */
const MAX_SHOWN = 200;

function Table(props: { title: string; head: string[]; rows: ComponentChildren[][] }): VNode | null {
  const { title, head, rows } = props;
  if (rows.length === 0) return null;
  return (
    <table aria-label={title}>
      <caption>
        {rows.length > MAX_SHOWN ? `${title}: the last ${MAX_SHOWN} of ${count(rows.length)}` : title}
      </caption>
      <thead>
        <tr>
          {head.map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.slice(-MAX_SHOWN).map((cells, row) => (
          <tr key={row}>
            {cells.map((cell, column) => (
              <td key={column}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function alignmentOf({ alignment: { by, error_ns, drift_ppm } }: Run): string {
  const way = { none: 'nothing', first: 'its own clock' }[by] ?? by;
  return [way, error_ns && `within ${duration(error_ns)}`, drift_ppm !== null && `drift ${drift_ppm} ppm`]
    .filter(Boolean)
    .join(', ');
}

export function TracePanel({ app: { session, camera } }: { app: App }): VNode | null {
  const [status, info] = [session.status.value, session.info.value];
  if (!status || !info) return null;
  const hasTwoClocks = new Set(info.runs.map(({ alignment }) => alignment.clock)).size > 1;
  const runsOfSource = new Map<string, number>();
  const runs = info.runs.map((run) => {
    const ordinal = (runsOfSource.get(run.source) ?? 0) + 1;
    runsOfSource.set(run.source, ordinal);
    return [
      <button type="button" class="jump" onClick={() => camera.show(rangeOf(run), 0.02)}>
        Run {ordinal}
      </button>,
      run.source,
      run.firmware,
      scaled(run.clock_hz, 'Hz'),
      duration(lengthOf(rangeOf(run))),
      count(run.events),
      count(run.lost),
      ...(hasTwoClocks ? [alignmentOf(run)] : []),
    ];
  });
  const origin = session.client.originNs ?? '0';
  return (
    <div class="body trace" role="tabpanel">
      <Facts
        facts={[
          ['Duration', exact(lengthOf(rangeOf(info)))],
          ['Events', count(info.events)],
          ['Lost events', count(info.lost)],
          ['Gaps', count(info.gaps)],
          ['Incomplete spans', count(info.incomplete_spans)],
          ['Unmatched ends', count(info.unmatched_ends)],
          ['Input', scaled(info.input_bytes, 'B')],
          ['Stored', scaled(info.file_bytes, 'B')],
          ['Saving to', status.saving_to],
          ['File', info.truncated && 'not closed properly; read up to where it ends'],
          ['Time zero', origin !== '0' && `${origin} ns`],
          ['Tracewire', status.version],
        ]}
      />
      <div>
        <Table
          title="Links"
          head={['Source', 'State', 'Received', 'Detail']}
          rows={status.links.map((link) => [link.source, link.state, scaled(link.bytes, 'B'), link.detail])}
        />
        <Table
          title="Runs"
          head={[
            'Run',
            'Source',
            'Firmware',
            'Clock',
            'Duration',
            'Events',
            'Lost',
            ...(hasTwoClocks ? ['Aligned by'] : []),
          ]}
          rows={runs}
        />
        <Table
          title="Notices"
          head={['Level', 'Input byte', 'Text']}
          rows={info.notices.map((notice) => [levelBadge(notice.level), count(notice.offset), notice.text])}
        />
      </div>
    </div>
  );
}
