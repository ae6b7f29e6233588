import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { App } from '../model/app';
import { duration, exact } from '../model/format';
import { lengthOf } from '../model/range';
import { Button } from './Button';
import { Dialog } from './Dialog';

/** The toolbar's button, and the list that it opens. */
export function Bookmarks({ app }: { app: App }): VNode {
  const { bookmarks } = app;
  const open = useSignal(false);
  return (
    <>
      <Button
        label="Bookmarks"
        hint="Bookmarks (B adds one)"
        icon="bookmark"
        bare
        onClick={() => (open.value = true)}
      />
      <Dialog title="Bookmarks" open={open}>
        {bookmarks.all.value.map((bookmark) => (
          <p key={`${bookmark.start} ${bookmark.end}`}>
            <input
              aria-label="Name"
              maxLength={200}
              value={bookmark.name}
              onInput={(event) => bookmarks.rename(bookmark, event.currentTarget.value)}
            />
            <button
              type="button"
              class="jump"
              title="Go to it"
              onClick={() => {
                open.value = false;
                app.showBookmark(bookmark);
              }}
            >
              {exact(bookmark.start)}
              {lengthOf(bookmark) > 0 && ` for ${duration(lengthOf(bookmark))}`}
            </button>
            <Button
              label={`Remove ${bookmark.name}`}
              icon="close"
              bare
              onClick={() => bookmarks.remove(bookmark)}
            />
          </p>
        ))}
        <footer>
          <span>
            <kbd>B</kbd> bookmarks what is measured or selected, or else the time at the pointer. Bookmarks
            are part of the page's address: keep that to keep them.
          </span>
          <Button label="Add one" onClick={() => app.toggleBookmark()} />
        </footer>
      </Dialog>
    </>
  );
}
