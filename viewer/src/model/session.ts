import { batch, computed, signal } from '@preact/signals';
import { Client, complaint } from './client';
import { RateMeter } from './rate';
import type { Info, Status } from './types';
import { nextFrame, sleep } from './wait';

const RETRY_MS = 1000;

/** Follows the server's status, and takes snapshots of the trace no faster than they are shown. */
export class Session {
  readonly client = new Client();
  readonly rate = new RateMeter();
  /** The capture as it is now, whether or not this viewer is streaming. */
  readonly status = signal<Status | null>(null);
  /** The snapshot that this viewer holds. */
  readonly info = signal<Info | null>(null);
  readonly streaming = signal(true);
  readonly gone = signal(false);
  readonly problem = signal<string | null>(null);

  readonly revision = computed(() => this.info.value?.revision);
  readonly growing = computed(() => this.info.value?.growing ?? false);
  readonly hasLiveSource = computed(() => Boolean(this.status.value?.links.length));
  readonly live = computed(() => this.growing.value && this.streaming.value && !this.gone.value);
  /** Events that have arrived and that this viewer has not taken. */
  readonly behind = computed(() => (this.status.value?.events ?? 0) - (this.info.value?.events ?? 0));

  private taking = false;
  private takeOnce = false;
  private poll = new AbortController();

  /** `shown` resolves when the last snapshot is ready to draw. */
  constructor(private readonly shown: () => Promise<void>) {}

  start(): void {
    this.client.onForgotten = () => {
      if (!this.streaming.value) {
        this.problem.value =
          'The server dropped the data that this viewer had stopped at, so it collected again.';
      }
      this.collect();
    };
    addEventListener('pagehide', () => this.client.leave());
    // A browser has six connections to a server for all of its tabs.
    document.addEventListener('visibilitychange', () => {
      if (document.hidden) this.poll.abort();
    });
    void this.followStatus();
  }

  setStreaming(streaming: boolean): void {
    this.streaming.value = streaming;
    void this.take();
  }

  collect(): void {
    this.takeOnce = true;
    void this.take();
  }

  private async followStatus(): Promise<void> {
    for (;;) {
      const { signal } = (this.poll = new AbortController());
      try {
        const after = this.gone.value ? undefined : this.status.value?.change;
        this.accept(await this.client.json<Status>('status', { after, slot: 'status' }, { signal }));
      } catch (error) {
        if (!signal.aborted) {
          batch(() => {
            this.gone.value = true;
            this.problem.value = complaint(error);
          });
          await sleep(RETRY_MS);
        }
      }
      if (document.hidden) await nextFrame();
    }
  }

  private accept(status: Status): void {
    if (this.status.value && this.status.value.instance !== status.instance) {
      // Another program has the port now. Nothing known about this trace holds for that one.
      location.reload();
      return;
    }
    this.client.originNs ??= status.origin_ns ?? undefined;
    this.rate.add(status.events);
    batch(() => {
      this.status.value = status;
      if (this.gone.value) this.problem.value = null;
      this.gone.value = false;
    });
    void this.take();
  }

  private wantsSnapshot(): boolean {
    const [status, info] = [this.status.value, this.info.value];
    if (!status || this.gone.value) return false;
    if (!info || this.takeOnce) return true;
    return this.streaming.value && (status.revision > info.revision || (info.growing && !status.growing));
  }

  private async take(): Promise<void> {
    if (this.taking) return;
    this.taking = true;
    while (this.wantsSnapshot()) {
      this.takeOnce = false;
      try {
        const origin = this.client.originNs;
        const info = await this.client.json<Info>('take', {}, { method: 'POST' });
        if (origin === undefined && info.runs.length > 0) {
          // The first run began after the last status: learn where its times count from, and ask again.
          this.accept(await this.client.json<Status>('status', {}));
          this.takeOnce = true;
          continue;
        }
        this.info.value = info;
        await this.shown();
      } catch (error) {
        this.report(error);
        await sleep(RETRY_MS);
      }
    }
    this.taking = false;
  }

  report(error: unknown): void {
    this.problem.value = complaint(error) ?? this.problem.value;
  }
}
