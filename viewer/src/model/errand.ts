import { batch, signal } from '@preact/signals';
import { Refusal, type Client, type Params } from './client';

/** A question that is asked when the user says so, may take long, and may be refused or cancelled. */
export class Errand<T> {
  readonly value = signal<T | null>(null);
  readonly problem = signal<string | null>(null);
  readonly isRunning = signal(false);
  private abort = new AbortController();

  constructor(private readonly route: string) {}

  async ask(client: Client, params: Params): Promise<void> {
    this.abort.abort();
    const { signal: aborted } = (this.abort = new AbortController());
    this.isRunning.value = true;
    try {
      const value = await client.json<T>(this.route, { ...params, slot: this.route }, { signal: aborted });
      if (!aborted.aborted) this.finish(value, null);
    } catch (error) {
      const problem = error instanceof Refusal ? error.message : 'The server did not answer.';
      if (!aborted.aborted) this.finish(null, problem);
    }
  }

  cancel(client: Client): void {
    this.abort.abort();
    this.finish(null, 'Cancelled.');
    // A question that costs nothing, in the same slot, stops the server's work.
    client.json('references', { slot: this.route }).catch(() => undefined);
  }

  private finish(value: T | null, problem: string | null): void {
    batch(() => {
      this.value.value = value;
      this.problem.value = problem;
      this.isRunning.value = false;
    });
  }
}
