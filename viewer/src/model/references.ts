import { signal } from '@preact/signals';
import type { Session } from './session';

/** What the command line gave to hold the trace against. */
export interface References {
  baseline: string | null;
  budgets: string | null;
}

const references = signal<References | null>(null);
let isAsked = false;

/** Null until the server has answered. They never change, so it is asked once. */
export function referencesOf(session: Session): References | null {
  if (!isAsked && session.info.value) {
    isAsked = true;
    session.client.json<References>('references', {}).then(
      (answer) => (references.value = answer),
      () => (isAsked = false),
    );
  }
  return references.value;
}
