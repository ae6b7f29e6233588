/** Sends the user's files to the server, and goes to the trace that it makes of them. */
import { batch, signal } from '@preact/signals';
import { Refusal } from './client';
import { scaled } from './format';
import type { Session } from './session';

/** `path` is the file's name, or its place in a folder that was dropped. */
export interface Given {
  path: string;
  file: File;
}

/** The server's limits. A browser cannot read a refusal that comes while it is still sending. */
const MAX_BYTES = 2 ** 31;
const MAX_FILES = 1024;

async function filesIn(entry: FileSystemEntry, found: Given[]): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail));
    found.push({ path: entry.fullPath.slice(1), file });
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  while (found.length <= MAX_FILES) {
    const children = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail));
    if (children.length === 0) return;
    for (const child of children) await filesIn(child, found);
  }
}

/** Call it during the drop's event, after which the browser empties the transfer. */
export async function dropped({ items }: DataTransfer): Promise<Given[]> {
  const found: Given[] = [];
  for (const { entry, file } of [...items].map((each) => ({
    entry: each.webkitGetAsEntry(),
    file: each.getAsFile(),
  }))) {
    if (entry?.isDirectory) await filesIn(entry, found);
    else if (file) found.push({ path: file.name, file });
  }
  return found;
}

/** Of the page that shows a trace that was opened, or with no id the one that the program was started on. */
export function addressOfTrace(id?: string): string {
  const query = new URLSearchParams(location.search);
  if (id === undefined) query.delete('trace');
  else query.set('trace', id);
  return location.pathname + (query.size > 0 ? `?${query.toString()}` : '');
}

export class Opening {
  /** What is being opened, in words. */
  readonly busy = signal<string | null>(null);

  constructor(private readonly session: Session) {}

  async open(given: Given[] | Promise<Given[]>): Promise<void> {
    if (this.busy.value) return;
    let problem: string | null = null;
    try {
      await this.send(await given);
    } catch (error) {
      const why = error instanceof Refusal ? error.message : 'the files could not be read and sent';
      problem = `Not opened: ${why}`;
    }
    batch(() => {
      this.busy.value = null;
      this.session.problem.value = problem;
    });
  }

  private async send(given: Given[]): Promise<void> {
    const size = given.reduce((sum, { file }) => sum + file.size, 0);
    const list = `${JSON.stringify(given.map(({ path, file }) => ({ name: path, size: file.size })))}\n`;
    const body = new Blob([list, ...given.map(({ file }) => file)]);
    if (given.length === 0) throw new Refusal(400, 'there is no file in that');
    if (given.length > MAX_FILES || body.size > MAX_BYTES) {
      throw new Refusal(413, 'the limit here is 2 GiB in 1,024 files; give larger traces to tracewire view');
    }
    const names = new Set(given.map(({ path }) => path.replace(/\/.*/s, '')));
    this.busy.value = `${[...names].join(', ')} (${scaled(size, 'B')})`;
    const init = { method: 'POST', body };
    const { trace } = await this.session.client.json<{ trace: string }>('open', { trace: undefined }, init);
    location.assign(addressOfTrace(trace));
  }
}
