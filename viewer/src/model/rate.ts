import { signal } from '@preact/signals';

const PERIOD_MS = 1000;

/** The rate at which a total grows. Its timer runs only while the total does. */
export class RateMeter {
  readonly perSecond = signal(0);
  private total: number | undefined;
  private running = false;

  add(total: number): void {
    const before = this.total ?? total;
    this.total = total;
    if (total !== before && !this.running) this.measureFrom(before);
  }

  private measureFrom(before: number): void {
    const began = performance.now();
    this.running = true;
    setTimeout(() => {
      const total = this.total ?? before;
      this.perSecond.value = ((total - before) * 1000) / (performance.now() - began);
      this.running = false;
      if (total !== before) this.measureFrom(total);
    }, PERIOD_MS);
  }
}
