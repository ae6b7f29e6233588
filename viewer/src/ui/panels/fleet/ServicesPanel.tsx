/** The services that can be traced, by device. The server searches only while this asks. */
import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { App } from '../../../model/app';
import { complaint } from '../../../model/client';
import { controlsOf } from '../../../model/control';
import { Button } from '../../Button';
import { text } from '../columns';
import { Table } from '../Table';
import './fleet.css';

const REFRESH_MS = 500;

interface Service {
  address: string;
  device: string | null;
  name: string | null;
  pid: number;
  kind: 'tracewire' | 'tracy';
  busy: boolean;
  source: string;
  attached: boolean;
  followed: boolean;
  refusal?: string;
}

const stateOf = ({ refusal, attached, busy }: Service): string =>
  refusal ?? (attached ? 'attached' : busy ? 'has another host' : 'free');

function Device({ services, attach }: { services: Service[]; attach: () => void }): VNode {
  const { address, device } = services[0] ?? {};
  return (
    <section class="device" aria-label={device ?? address}>
      <header>
        <h3>
          <bdi>{device ?? address}</bdi>
        </h3>
        {device && <span class="scope">{address}</span>}
        {services.every(({ followed }) => followed) ? (
          <span class="scope">Following its services as they start</span>
        ) : (
          <Button label="Attach to all" hint="Also to those that start later" primary onClick={attach} />
        )}
      </header>
      <Table<Service>
        label="Services"
        rows={services}
        columns={[
          text('Name', (row) => row.name),
          text('Recorder', (row) => (row.kind === 'tracy' ? 'Tracy' : 'Tracewire')),
          { title: 'Process', value: (row) => row.pid },
          text('Source', (row) => row.source),
          { ...text('State', stateOf), kind: 'wide' },
        ]}
      />
    </section>
  );
}

export function ServicesPanel({ app: { session } }: { app: App }): VNode {
  const services = useSignal<Service[]>([]);
  const problem = useSignal<string | null>(null);
  const ask = (attach?: string): void => {
    session.client.json<{ services: Service[] }>('services', { attach }, { method: 'POST' }).then(
      (answer) => {
        services.value = answer.services;
        problem.value = null;
      },
      (error: unknown) => (problem.value = complaint(error)),
    );
  };
  useLayoutEffect(() => {
    ask();
    const timer = setInterval(ask, REFRESH_MS);
    return () => clearInterval(timer);
  }, [session]);
  const controls = controlsOf(session.status.value);
  const rows = services.value.map((service) => ({
    ...service,
    refusal: controls.find(({ source }) => source === service.source)?.refusal,
  }));
  const addresses = [...new Set(services.value.map(({ address }) => address))];
  return (
    <div class="body scoped" role="tabpanel">
      {addresses.map((address) => (
        <Device
          key={address}
          services={rows.filter((service) => service.address === address)}
          attach={() => ask(address)}
        />
      ))}
      {(problem.value !== null || addresses.length === 0) && (
        <p class="hint">
          {problem.value ??
            'Searching… A service needs TRACEWIRE=true, and on another device TRACEWIRE_ADDRESS=0.0.0.0.'}
        </p>
      )}
    </div>
  );
}
