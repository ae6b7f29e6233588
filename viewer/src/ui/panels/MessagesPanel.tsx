import { batch, signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { Answer } from '../../model/answer';
import type { App } from '../../model/app';
import type { Params } from '../../model/client';
import { place, shortPlace, timestamp } from '../../model/format';
import { LEVELS, type MessagePage } from '../../model/types';
import { Button } from '../Button';
import { levelBadge } from '../describe';

const PAGE_SIZE = 100;
const NEWEST = { before: 'end' };

// These outlive the panel, so that they are as they were when its tab is chosen again.
const level = signal('trace');
const chosenPage = signal<Params | null>(null);

/** Until a page is chosen, a live trace shows its newest messages and a file its first. */
const pageWanted = ({ session }: App): Params =>
  chosenPage.value ?? (session.hasLiveSource.value ? NEWEST : {});

/** A page's places count only the messages that pass the filter, so a new filter starts afresh. */
function setLevel(name: string): void {
  batch(() => {
    level.value = name;
    chosenPage.value = null;
  });
}

export function MessagesPanel({ app }: { app: App }): VNode {
  const answer = useMemo(() => {
    const question = (): Params => ({ ...pageWanted(app), level: level.value, limit: PAGE_SIZE });
    return new Answer<MessagePage>(app.session, 'messages', 'message list', question);
  }, [app]);
  useEffect(() => answer.dispose, [answer]);
  const [page, ready] = [answer.latest.value, answer.value.value];

  // A page opens at the end that it was entered from, and the newest page stays at its end.
  const body = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const shownPage = useRef('');
  useLayoutEffect(() => {
    if (!body.current || !ready) return;
    const wanted = pageWanted(app);
    const key = JSON.stringify([wanted, level.value]);
    if (key !== shownPage.current) {
      body.current.scrollTop = 0;
      atEnd.current = 'before' in wanted;
    }
    shownPage.current = key;
    if (atEnd.current && 'before' in wanted) body.current.scrollTop = body.current.scrollHeight;
  }, [ready]);

  const turn = (label: string, to: Params, possible: unknown): VNode => (
    <Button label={label} disabled={!possible} onClick={() => (chosenPage.value = to)} />
  );
  const selected = app.selection.message.value;
  return (
    <>
      <div class="tools">
        <select aria-label="Level" value={level} onChange={(event) => setLevel(event.currentTarget.value)}>
          {LEVELS.map((name) => (
            <option key={name} value={name}>
              {name === 'trace' ? 'all levels' : name === 'error' ? name : `${name} and above`}
            </option>
          ))}
        </select>
        <Button
          label="From view"
          hint="List the messages from the timeline's left edge on"
          onClick={() => (chosenPage.value = { time_ns: Math.floor(app.camera.view.value.start) })}
        />
        <div class="group pager">
          {turn('Oldest', {}, ready?.older)}
          {turn('Older', { before: ready?.older ?? '' }, ready?.older)}
          {turn('Newer', { after: ready?.newer ?? '' }, ready?.newer)}
          {turn('Newest', NEWEST, ready?.newer)}
        </div>
      </div>
      <div
        ref={body}
        class="body"
        role="tabpanel"
        aria-busy={!ready}
        onScroll={({ currentTarget: list }) => {
          atEnd.current = list.scrollHeight - list.scrollTop - list.clientHeight < 2;
        }}
      >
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
            {page?.messages.map((message, index) => (
              <tr
                key={index}
                aria-selected={message.time_ns === selected?.time_ns && message.text === selected.text}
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
        {page?.messages.length === 0 && <p class="hint">No messages here.</p>}
      </div>
    </>
  );
}
