import { batch, computed, effect, signal } from '@preact/signals';
import { complaint, type Params } from './client';
import type { Session } from './session';
import { sleep } from './wait';

const REFRESH_MS = 250;

/**
 * The server's answer to a question, kept up to date. A new question drops the request in flight. New data
 * asks the same question again, a few times a second at most, and less often if it is slow to answer.
 */
export class Answer<T> {
  /** Null until the current question has been answered. */
  readonly value = signal<T | null>(null);
  /** The same, but kept until the next question is answered, for a list that should not blink. */
  readonly latest = signal<T | null>(null);
  /** Why the current question was refused. Only for one that `mayBeRefused`: the page tells of the others. */
  readonly refusal = signal<string | null>(null);
  readonly dispose: () => void;

  constructor(
    session: Session,
    route: string,
    slot: string,
    question: () => Params | null,
    mayBeRefused = false,
  ) {
    const text = computed(() => JSON.stringify(question()));
    this.dispose = effect(() => {
      const params = JSON.parse(text.value) as Params | null;
      this.value.value = this.refusal.value = null;
      if (!params) return;

      const abort = new AbortController();
      const isCurrent = (): boolean => !abort.signal.aborted;
      let asking = false;
      let answered: number | undefined;
      const refresh = async (): Promise<void> => {
        asking = true;
        while (answered !== session.revision.peek() && isCurrent()) {
          answered = session.revision.peek();
          const began = performance.now();
          try {
            const value = await session.client.json<T>(route, { ...params, slot }, { signal: abort.signal });
            abort.signal.throwIfAborted();
            batch(() => {
              this.value.value = this.latest.value = value;
              this.refusal.value = null;
            });
          } catch (error) {
            if (!mayBeRefused) session.report(error);
            else if (isCurrent()) this.refusal.value = complaint(error);
          }
          await sleep(Math.max(REFRESH_MS, 2 * (performance.now() - began)));
        }
        asking = false;
      };
      const unsubscribe = session.revision.subscribe(() => {
        if (!asking) void refresh();
      });
      return () => {
        unsubscribe();
        abort.abort();
      };
    });
  }
}
