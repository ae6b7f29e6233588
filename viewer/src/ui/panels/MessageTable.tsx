import type { VNode } from 'preact';
import type { App } from '../../model/app';
import { place, shortPlace, timestamp } from '../../model/format';
import type { Range } from '../../model/range';
import type { Message } from '../../model/types';
import { levelBadge } from '../describe';

export const isSame = (message: Message, other: Message | null): boolean =>
  message.time_ns === other?.time_ns && message.text === other.text;

/** Those outside `view` are dimmed. */
export function MessageTable({
  app,
  messages,
  view,
}: {
  app: App;
  messages: Message[];
  view?: Range;
}): VNode {
  const selected = app.selection.message.value;
  return (
    <table class="messages">
      <thead>
        <tr>
          <th class="number time">Time</th>
          <th class="severity">Level</th>
          <th>Message</th>
          <th class="track">Track</th>
          <th class="place">Source</th>
        </tr>
      </thead>
      <tbody>
        {messages.map((message, index) => (
          <tr
            key={index}
            class={
              view && (message.time_ns < view.start || message.time_ns > view.end) ? 'outside' : undefined
            }
            aria-selected={isSame(message, selected)}
            onClick={() => app.showMessage(message)}
          >
            <td class="number">
              <button type="button">{timestamp(message.time_ns)}</button>
            </td>
            <td>{levelBadge(message.level)}</td>
            <td class="text" title={message.text}>
              {message.text}
            </td>
            <td class="track">{message.track_name}</td>
            <td class="place" title={place(message)}>
              {shortPlace(message)}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
