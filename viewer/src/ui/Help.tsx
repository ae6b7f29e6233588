import type { VNode } from 'preact';
import { Dialog } from './Dialog';
import { helpOpen, SHORTCUTS } from './shortcuts';

export function Help(): VNode {
  return (
    <Dialog title="Keys and mouse" open={helpOpen} wide>
      <div class="columns">
        {Object.entries(SHORTCUTS).map(([title, lines]) => (
          <section key={title}>
            <h3>{title}</h3>
            {lines.map(({ does, keys = {}, also = [] }) => (
              <p key={does}>
                <span>{does}</span>
                {[...Object.keys(keys), ...also].map((key) => (
                  <kbd key={key}>{key}</kbd>
                ))}
              </p>
            ))}
          </section>
        ))}
      </div>
      <footer>
        Spans that share a pixel are merged: the stronger the colour, the busier the time. ▼ marks one that is
        unusually long. A hatched span is incomplete, and one that fades out has not ended yet. The page's
        address holds the view, the tracks' arrangement and the bookmarks.
      </footer>
    </Dialog>
  );
}
