import { signal } from '@preact/signals';
import type { Range } from './range';

/** A moment has the same start and end. */
export interface Bookmark extends Range {
  name: string;
}

/** The places that the user has named, in time order. */
export class Bookmarks {
  readonly all = signal<readonly Bookmark[]>([]);

  set(bookmarks: readonly Bookmark[]): void {
    this.all.value = [...bookmarks].sort((a, b) => a.start - b.start || a.end - b.end);
  }

  /** A place that has a bookmark already loses it. */
  toggle({ start, end }: Range, name: string): void {
    const all = this.all.value;
    const there = all.find((each) => each.start === start && each.end === end);
    let number = 1;
    while (all.some((each) => each.name === `Bookmark ${number}`)) number++;
    if (there) this.remove(there);
    else this.set([...all, { start, end, name: name || `Bookmark ${number}` }]);
  }

  rename(bookmark: Bookmark, name: string): void {
    this.set(this.all.value.map((each) => (each === bookmark ? { ...each, name } : each)));
  }

  remove(bookmark: Bookmark): void {
    this.set(this.all.value.filter((each) => each !== bookmark));
  }

  /** The next one after a place, or before it, going round at the ends. */
  beside(place: Range, direction: 1 | -1): Bookmark | undefined {
    const all = direction > 0 ? this.all.value : [...this.all.value].reverse();
    return all.find((each) => direction * (each.start - place.start || each.end - place.end) > 0) ?? all[0];
  }
}
