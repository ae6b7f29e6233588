import { batch, signal, useSignal, type Signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { Answer } from '../../model/answer';
import type { App } from '../../model/app';
import type { Params } from '../../model/client';
import type { Range } from '../../model/range';
import { LEVELS, type MessagePage } from '../../model/types';
import { Button } from '../Button';
import { SearchBox } from '../SearchBox';
import { isSame, MessageTable } from './MessageTable';

const PAGE_SIZE = 100;
const SETTLE_MS = 120;
const NEWEST = { before: 'end' };

// These outlive the panel, so that they are as they were when its tab is chosen again.
const level = signal('trace');
const text = signal('');
const chosenPage = signal<Params | null>(null);

const isFollowing = ({ session, camera }: App): boolean =>
  session.hasLiveSource.value && camera.tailing.value;

/** Until a page is chosen, a live trace shows its newest messages and a file its first. */
const pageWanted = ({ session }: App): Params =>
  chosenPage.value ?? (session.hasLiveSource.value ? NEWEST : {});

const pageAt = (time: number): Params => ({ time_ns: Math.floor(time) });

/** A page's places count only the messages that pass the filter, so a new filter starts afresh. */
function setFilter(app: App, filter: Signal<string>, value: string): void {
  batch(() => {
    filter.value = value;
    chosenPage.value = isFollowing(app) ? null : pageAt(app.camera.view.value.start);
  });
}

/** The timeline's view, once it has come to rest. */
function useSettledView(app: App): Signal<Range> {
  const settled = useSignal(app.camera.view.peek());
  useEffect(() => {
    let timer: number | undefined;
    const stop = app.camera.view.subscribe((view) => {
      clearTimeout(timer);
      timer = window.setTimeout(() => (settled.value = view), SETTLE_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [app]);
  return settled;
}

/** Bring the selected message into sight if the view has it, and otherwise the first from the view's start. */
function keepInStep(app: App, list: HTMLElement, page: MessagePage, view: Range): void {
  const { messages } = page;
  const message = app.selection.message.peek();
  const selected = message && message.time_ns >= view.start && message.time_ns <= view.end ? message : null;
  const time = selected?.time_ns ?? view.start;
  const rows = list.querySelectorAll('tbody tr');
  const own = rows[messages.findIndex((each) => isSame(each, selected))];
  const next = messages.findIndex((each) => each.time_ns >= time);
  const row = rows[next];
  if (own) own.scrollIntoView({ block: 'nearest' });
  else if (next < 0 ? page.newer || messages.length === 0 : next === 0 && page.older)
    chosenPage.value = pageAt(time);
  else
    list.scrollTop = row
      ? row.getBoundingClientRect().top - (rows[0]?.getBoundingClientRect().top ?? 0)
      : list.scrollHeight;
}

export function MessagesPanel({ app }: { app: App }): VNode {
  const answer = useMemo(() => {
    const question = (): Params => ({
      ...pageWanted(app),
      level: level.value,
      text: text.value.trim() || undefined,
      limit: PAGE_SIZE,
    });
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
    const key = JSON.stringify([wanted, level.value, text.value]);
    if (key !== shownPage.current) {
      body.current.scrollTop = 0;
      atEnd.current = 'before' in wanted;
    }
    shownPage.current = key;
    if (atEnd.current && 'before' in wanted) body.current.scrollTop = body.current.scrollHeight;
  }, [ready]);

  const settledView = useSettledView(app);
  const [following, selected] = [isFollowing(app), app.selection.message.value];
  useEffect(() => {
    if (following) chosenPage.value = null;
  }, [following]);
  useEffect(() => {
    if (!following && body.current && page) keepInStep(app, body.current, page, settledView.value);
  }, [settledView.value, selected?.time_ns, Boolean(page)]);

  const turn = (label: string, to: Params, possible: unknown): VNode => (
    <Button label={label} disabled={!possible} onClick={() => (chosenPage.value = to)} />
  );
  return (
    <>
      <div class="tools">
        <select
          aria-label="Level"
          value={level}
          onChange={(event) => setFilter(app, level, event.currentTarget.value)}
        >
          {LEVELS.map((name) => (
            <option key={name} value={name}>
              {name === 'trace' ? 'all levels' : name === 'error' ? name : `${name} and above`}
            </option>
          ))}
        </select>
        <SearchBox label="Filter" text={text.value} onText={(typed) => setFilter(app, text, typed)} />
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
        <MessageTable
          app={app}
          messages={page?.messages ?? []}
          view={isFollowing(app) ? undefined : settledView.value}
        />
        {page?.messages.length === 0 && (
          <p class="hint">{page.older ? 'No messages from here on.' : 'No messages here.'}</p>
        )}
      </div>
    </>
  );
}
