export const sleep = (ms: number): Promise<void> => new Promise((done) => setTimeout(done, ms));

/** A hidden tab has no frames, so a loop that waits here costs nothing while nobody looks. */
export const nextFrame = (): Promise<number> => new Promise((done) => requestAnimationFrame(done));
