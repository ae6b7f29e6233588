import { computed } from '@preact/signals';
import { Answer } from './answer';
import type { Hit } from './pick';
import type { Session } from './session';
import type { InstantPage, MessagePage } from './types';

type MarkHit = Extract<Hit, { kind: 'mark' }>;

/** What a mark stands for: the first of its most severe messages, and its first instants. */
export class MarkContent {
  private readonly messageAnswer: Answer<MessagePage>;
  private readonly instantAnswer: Answer<InstantPage>;

  readonly instants = computed(() => this.instantAnswer.value.value?.instants ?? []);
  /** A mark may be all instants, and the track's next message then lies beyond it. */
  readonly message = computed(() => {
    const message = this.messageAnswer.value.value?.messages[0];
    return message && message.time_ns <= (this.hit()?.item.end ?? -Infinity) ? message : null;
  });

  constructor(
    session: Session,
    slot: string,
    limit: number,
    private readonly hit: () => MarkHit | null,
  ) {
    this.messageAnswer = new Answer(session, 'messages', `${slot} message`, () => {
      const mark = hit();
      return mark && { track: mark.row.track, time_ns: mark.item.start, level: mark.item.level, limit: 1 };
    });
    this.instantAnswer = new Answer(session, 'instants', `${slot} instants`, () => {
      const mark = hit();
      return mark && { track: mark.row.track, start_ns: mark.item.start, end_ns: mark.item.end + 1, limit };
    });
  }
}
