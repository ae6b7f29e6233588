import { useComputed, useSignal } from '@preact/signals';
import type { ComponentType, VNode } from 'preact';
import type { App } from '../../model/app';
import { controlsOf } from '../../model/control';
import { roughly } from '../../model/format';
import { clamp } from '../../model/range';
import type { Info, Subject } from '../../model/types';
import { drag } from '../drag';
import { Details } from './Details';
import { LoadPanel, TemperaturePanel } from './ChartPanels';
import { MemoryPanel } from './MemoryPanel';
import { MessagesPanel } from './MessagesPanel';
import { ModelsPanel } from './ModelsPanel';
import { StatisticsPanel } from './StatisticsPanel';
import { TargetPanel } from './TargetPanel';
import { TracePanel } from './TracePanel';

const MIN_HEIGHT = 36;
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

/** A new panel is one file and one row. */
const PANELS: readonly Panel[] = [
  { title: 'Statistics', Body: StatisticsPanel },
  { title: 'Inferences', Body: ModelsPanel, needs: ['inference', 'layer'] },
  { title: 'Memory', Body: MemoryPanel, needs: ['memory'] },
  { title: 'CPU load', Body: LoadPanel, needs: ['cpu_load'] },
  { title: 'Temperature', Body: TemperaturePanel, needs: ['die_temp'] },
  { title: 'Messages', Body: MessagesPanel, alerts: ({ messages }) => messages.warn + messages.error },
  { title: 'Target', Body: TargetPanel, when: ({ session }) => controlsOf(session.status.value).length > 0 },
  { title: 'Trace', Body: TracePanel, alerts: (info) => info.notices.length + Number(info.truncated) },
];

function Alerts({ app, panel }: { app: App; panel: Panel }): VNode | null {
  const alerts = useComputed(() => app.session.info.value && panel.alerts?.(app.session.info.value)).value;
  return alerts ? <span class="alerts">{roughly(alerts)}</span> : null;
}

export function Dock({ app }: { app: App }): VNode {
  const chosen = useSignal(PANELS[0]);
  const height = useSignal<number | undefined>(undefined);
  const resize = (press: PointerEvent): void => {
    const before = innerHeight - press.clientY;
    drag(press, (_, dy) => (height.value = clamp(before - dy, MIN_HEIGHT, innerHeight - MIN_ABOVE)));
  };
  const subjects = app.subjects.latest.value?.subjects ?? [];
  const allowed = useComputed(() => PANELS.map(({ when }) => Number(when?.(app) ?? true)).join('')).value;
  const panels = PANELS.filter(
    ({ needs }, row) =>
      allowed[row] === '1' && (needs?.some((subject) => subjects.includes(subject)) ?? true),
  );
  const Body = chosen.value?.Body;
  return (
    <div class="dock" style={{ height: height.value }}>
      <div class="grip" role="separator" aria-label="Resize the panels" onPointerDown={resize} />
      <section class="panels">
        <nav role="tablist">
          {panels.map((panel) => (
            <button
              key={panel.title}
              type="button"
              role="tab"
              aria-selected={panel === chosen.value}
              onClick={() => (chosen.value = panel)}
            >
              {panel.title}
              <Alerts app={app} panel={panel} />
            </button>
          ))}
        </nav>
        {Body && <Body app={app} />}
      </section>
      <Details app={app} />
    </div>
  );
}
