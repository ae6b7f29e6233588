import { useComputed, useSignal } from '@preact/signals';
import type { ComponentType, VNode } from 'preact';
import type { App } from '../../model/app';
import { controlsOf } from '../../model/control';
import { roughly } from '../../model/format';
import { clamp } from '../../model/range';
import { referencesOf } from '../../model/references';
import { QUICK_SCAN_EVENTS } from '../../model/statistics';
import type { Info, Subject, Track } from '../../model/types';
import { drag } from '../drag';
import { BudgetsPanel } from './budgets/BudgetsPanel';
import { DiffPanel } from './budgets/DiffPanel';
import { QueryPanel } from './budgets/QueryPanel';
import { Details } from './Details';
import { LoadPanel, TemperaturePanel } from './ChartPanels';
import { FlowsPanel } from './fleet/FlowsPanel';
import { ServicesPanel } from './fleet/ServicesPanel';
import { FramesPanel } from './FramesPanel';
import { CpuPanel } from './kernel/CpuPanel';
import { HeapPanel } from './kernel/HeapPanel';
import { JobsPanel } from './kernel/JobsPanel';
import { LocksPanel, ObjectsPanel } from './kernel/ObjectsPanel';
import { IntervalsPanel, StatesPanel } from './kernel/StatesPanel';
import { StacksPanel, ThreadsPanel } from './kernel/ThreadsPanel';
import { WakeupsPanel } from './kernel/WakeupsPanel';
import { MemoryPanel } from './MemoryPanel';
import { MessagesPanel } from './MessagesPanel';
import { ModelsPanel } from './ModelsPanel';
import { FlamePanel } from './profile/FlamePanel';
import { SamplesPanel } from './profile/SamplesPanel';
import { StatisticsPanel } from './StatisticsPanel';
import { Tabs } from './Tabs';
import { TargetPanel } from './TargetPanel';
import { TracePanel } from './TracePanel';
import { ExplainPanel } from './zones/ExplainPanel';
import { FindingsPanel } from './zones/FindingsPanel';
import { FindZonePanel } from './zones/FindZonePanel';
import { SearchPanel } from './zones/SearchPanel';
import { explained } from './zones/state';

const MIN_HEIGHT = 32;
const MIN_ABOVE = 160;

interface Panel {
  title: string;
  /** Mounted only while its tab is chosen. */
  Body: ComponentType<{ app: App }>;
  /** How many things in it deserve a look. */
  alerts?: (info: Info) => number;
  /** It is shown only for a trace that has one of these. */
  needs?: Subject[];
  /** Or only while this holds. */
  when?: (app: App) => boolean;
}

const having =
  (test: (track: Track) => boolean) =>
  ({ session }: App): boolean =>
    session.info.value?.tracks.some(test) ?? false;
const havingRole = (...roles: string[]): ((app: App) => boolean) =>
  having(({ role }) => roles.includes(role));
const havingSpans = (kind: Track['kind']): ((app: App) => boolean) =>
  having((track) => track.kind === kind && track.depth > 0);
const hasSchedule = (app: App): boolean => havingSpans('cpu')(app) && havingRole('thread_state')(app);
/** A process may have ids in its messages and zones, which a rule can find. */
const mayHaveFlows = ({ session, subjects }: App): boolean =>
  Boolean(subjects.latest.value?.subjects.includes('flows')) ||
  Boolean(session.info.value?.runs.some(({ alignment }) => alignment.clock !== 0));
const hasNoSource = ({ session }: App): boolean => session.status.value?.title === '';
const takesServices = ({ session }: App): boolean =>
  Boolean(session.status.value?.growing) &&
  (session.hasLiveSource.value || session.info.value?.runs.length === 0);
const OTHER_OBJECTS = 'semaphore queue buffer condition event notification timer work work_queue slab'.split(
  ' ',
);

/** A new panel is one file and one row. */
const PANELS: readonly Panel[] = [
  { title: 'Statistics', Body: StatisticsPanel },
  { title: 'Findings', Body: FindingsPanel },
  { title: 'Explain', Body: ExplainPanel, when: () => explained.value !== null },
  { title: 'Find zone', Body: FindZonePanel },
  { title: 'Frames', Body: FramesPanel, when: havingSpans('frames') },
  { title: 'Flame graph', Body: FlamePanel, when: havingSpans('thread') },
  { title: 'Flows', Body: FlowsPanel, when: mayHaveFlows },
  { title: 'Samples', Body: SamplesPanel, needs: ['samples'] },
  { title: 'CPU', Body: CpuPanel, when: havingSpans('cpu') },
  { title: 'Threads', Body: ThreadsPanel, when: havingRole('thread_state') },
  { title: 'Jobs', Body: JobsPanel, when: hasSchedule },
  { title: 'Wakeups', Body: WakeupsPanel, when: hasSchedule },
  { title: 'Locks', Body: LocksPanel, when: havingRole('mutex') },
  { title: 'Objects', Body: ObjectsPanel, when: havingRole(...OTHER_OBJECTS) },
  { title: 'Heap', Body: HeapPanel, when: havingRole('heap') },
  { title: 'Stacks', Body: StacksPanel, when: havingRole('stack_headroom') },
  { title: 'States', Body: StatesPanel, when: havingRole('state_machine', 'cpu_state') },
  { title: 'Intervals', Body: IntervalsPanel, when: havingRole('interval') },
  { title: 'Inferences', Body: ModelsPanel, needs: ['inference', 'layer'] },
  { title: 'Memory', Body: MemoryPanel, needs: ['memory'] },
  { title: 'CPU load', Body: LoadPanel, needs: ['cpu_load'] },
  { title: 'Temperature', Body: TemperaturePanel, needs: ['die_temp'] },
  { title: 'Messages', Body: MessagesPanel, alerts: ({ messages }) => messages.warn + messages.error },
  { title: 'Search', Body: SearchPanel },
  { title: 'Diff', Body: DiffPanel, when: ({ session }) => Boolean(referencesOf(session)?.baseline) },
  { title: 'Budgets', Body: BudgetsPanel },
  { title: 'Query', Body: QueryPanel },
  { title: 'Services', Body: ServicesPanel, when: takesServices },
  { title: 'Target', Body: TargetPanel, when: ({ session }) => controlsOf(session.status.value).length > 0 },
  { title: 'Trace', Body: TracePanel, alerts: (info) => info.notices.length + Number(info.truncated) },
];

/** After the zones come the kernel, models, text, comparisons, and the capture itself. */
const GROUP_STARTS = ['CPU', 'Inferences', 'Messages', 'Diff', 'Services'];

/** A kernel's trace with no zones has little for Statistics. The CPU panel scans, so a large one waits to be asked. */
function firstPanel(app: App): Panel | undefined {
  const given = referencesOf(app.session);
  const asked = given?.budgets
    ? BudgetsPanel
    : given?.baseline
      ? DiffPanel
      : hasNoSource(app)
        ? ServicesPanel
        : null;
  if (asked) return PANELS.find(({ Body }) => Body === asked);
  const isSmall =
    (app.session.info.value?.events ?? 0) <= QUICK_SCAN_EVENTS && !app.session.hasLiveSource.value;
  const isKernels = isSmall && hasSchedule(app) && !havingSpans('thread')(app);
  return PANELS.find(({ Body }) => Body === (isKernels ? CpuPanel : StatisticsPanel));
}

function Alerts({ app, panel }: { app: App; panel: Panel }): VNode | null {
  const alerts = useComputed(() => app.session.info.value && panel.alerts?.(app.session.info.value)).value;
  return alerts ? <span class="alerts">{roughly(alerts)}</span> : null;
}

export function Dock({ app }: { app: App }): VNode {
  const first = useComputed(() => firstPanel(app)).value;
  const height = useSignal<number | undefined>(undefined);
  const resize = (press: PointerEvent): void => {
    const before = innerHeight - press.clientY;
    drag(press, (_, dy) => (height.value = clamp(before - dy, MIN_HEIGHT, innerHeight - MIN_ABOVE)));
  };
  const resizeByKey = (event: KeyboardEvent): void => {
    if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
    event.preventDefault();
    const before = (event.currentTarget as HTMLElement).parentElement?.offsetHeight ?? 0;
    height.value = clamp(before + (event.key === 'ArrowUp' ? 40 : -40), MIN_HEIGHT, innerHeight - MIN_ABOVE);
  };
  const subjects = app.subjects.latest.value?.subjects ?? [];
  const allowed = useComputed(() => PANELS.map(({ when }) => Number(when?.(app) ?? true)).join('')).value;
  const panels = PANELS.filter(
    ({ needs }, row) =>
      allowed[row] === '1' && (needs?.some((subject) => subjects.includes(subject)) ?? true),
  );
  const tabs = panels.map((panel) => ({
    title: panel.title,
    group: PANELS.slice(0, PANELS.indexOf(panel) + 1).filter(({ title }) => GROUP_STARTS.includes(title))
      .length,
    badge: <Alerts app={app} panel={panel} />,
  }));
  // A link may name a panel that this trace does not have.
  const chosen = panels.find(({ title }) => title === app.panel.value) ?? first;
  const Body = chosen?.Body;
  return (
    <div class="dock" style={{ height: height.value }}>
      <div
        class="grip"
        role="separator"
        aria-label="Resize the panels"
        tabIndex={0}
        onPointerDown={resize}
        onKeyDown={resizeByKey}
      />
      <Tabs tabs={tabs} chosen={chosen?.title} onChoose={(title) => (app.panel.value = title)} />
      <section class="panels">{Body && <Body app={app} />}</section>
      <Details app={app} />
    </div>
  );
}
