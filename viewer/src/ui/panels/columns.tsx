/** The kinds of column that a Table has. */
import type { ComponentChildren, VNode } from 'preact';
import type { App } from '../../model/app';
import { bytes, count, duration, exact } from '../../model/format';
import type { Named, Spread } from '../../model/kernel';
import { serviceOf } from '../../model/services';
import { trackTint } from '../../model/tint';
import type { Info } from '../../model/types';
import { Swatch } from '../Icon';
import type { Column } from './Table';

type Figure<Row> = (row: Row) => number | null;

export function Jump(props: {
  hint: string;
  go: () => void;
  slow?: boolean;
  children: ComponentChildren;
}): VNode {
  return (
    <button type="button" class={props.slow ? 'jump slow' : 'jump'} title={props.hint} onClick={props.go}>
      {props.children}
    </button>
  );
}

/** What tells a run from the others: its service or source, its number there, both, or nothing. */
export function runNote(info: Info | null, id: number): string {
  const runs = info?.runs ?? [];
  const subject = runs[id - 1];
  if (!subject) return '';
  const { source } = subject;
  const own = runs.filter((run) => run.source === source);
  const ordinal = own.length > 1 && `run ${own.findIndex((run) => run.id === id) + 1}`;
  const service = serviceOf(subject);
  const namesakes = service ? runs.filter((run) => serviceOf(run) === service) : own;
  const needsSource = service ? namesakes.some((run) => run.source !== source) : own.length < runs.length;
  return [
    service && namesakes.length < runs.length && service,
    needsSource && source.replace(/^.*\//s, ''),
    ordinal,
  ]
    .filter(Boolean)
    .join(', ');
}

/** A track's name in its colour. A click brings its lane into view. */
export function TrackName(props: { app: App; track: number; name: string; run?: number }): VNode {
  const { app, track, name, run } = props;
  const info = app.session.info.value;
  const note = run === undefined ? '' : runNote(info, run);
  return (
    <button type="button" class="track" title={`${name}\n${note}`} onClick={() => app.scroll.reveal(track)}>
      <Swatch id={trackTint(info, track)} />
      <bdi>{name}</bdi>
      {note && <small>{note}</small>}
    </button>
  );
}

export const own = <Row extends Named>(app: App, title: string): Column<Row> => ({
  title,
  kind: 'text',
  value: (row) => row.name,
  show: ({ track, name, run }) => <TrackName app={app} track={track} name={name} run={run} />,
});

/** Another track that the row refers to. */
export function other<Row>(app: App, title: string, track: Figure<Row>, unknown = 'not known'): Column<Row> {
  const nameOf = (row: Row): string => app.session.info.value?.tracks[(track(row) ?? 0) - 1]?.name ?? '';
  return {
    title,
    kind: 'text',
    value: nameOf,
    show: (row) => {
      const id = track(row);
      return id ? <TrackName app={app} track={id} name={nameOf(row)} /> : <span class="none">{unknown}</span>;
    },
  };
}

export const text = <Row,>(title: string, value: (row: Row) => string | null): Column<Row> => ({
  title,
  kind: 'text',
  value,
  show: (row) => <bdi title={value(row) ?? ''}>{value(row)}</bdi>,
});

const figure =
  (format: (value: number) => string, fully?: (value: number) => string) =>
  <Row,>(title: string, value: Figure<Row>, more?: Partial<Column<Row>>): Column<Row> => ({
    title,
    value,
    show: (row) => <span title={fully?.(value(row) ?? 0)}>{format(value(row) ?? 0)}</span>,
    ...more,
  });

export const number = figure(count);
export const size = figure(bytes);
export const time = figure(duration, exact);

interface Extreme {
  spread: Spread;
  /** What the longest is, and the track on which it is framed. */
  what: string;
  track: number | null;
  /** Where it is longer than its figure, as a job is than its time on a CPU. */
  go?: () => void;
}

/** The longest of a spread, which a click goes to. */
export const longest = <Row,>(app: App, title: string, of: (row: Row) => Extreme): Column<Row> => ({
  title,
  value: (row) => of(row).spread.max_ns,
  show: (row) => {
    const { spread, what, track, go } = of(row);
    const [start, length] = [spread.max_at_ns ?? 0, spread.max_ns ?? 0];
    return (
      <Jump
        hint={`Go to the longest: ${exact(length)}`}
        slow={length > 2 * (spread.mean_ns ?? 0)}
        go={go ?? (() => app.showStretch(what, track ?? 0, { start, end: start + length }))}
      >
        {duration(length)}
      </Jump>
    );
  },
});

/** Of a row that is itself a spread. */
export const spreadColumns = <Row extends Spread>(
  app: App,
  of: (row: Row) => Omit<Extreme, 'spread'>,
): Column<Row>[] => [
  number('Count', (row) => row.count),
  time('Total', (row) => row.total_ns),
  time('Mean', (row) => row.mean_ns),
  longest(app, 'Max', (row) => ({ spread: row, ...of(row) })),
];
