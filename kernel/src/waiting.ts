/** The work's outcome, unless `late` gives one first: it is called once `ms` have passed. */
export function within<T>(ms: number, work: Promise<T>, late: () => T): Promise<T> {
  let timer: ReturnType<typeof setTimeout>;
  const limit = new Promise((resolve) => (timer = setTimeout(resolve, ms))).then(late);
  return Promise.race([work, limit]).finally(() => clearTimeout(timer));
}

/** Stops waiting for work that outlasts an abort by more than `graceMs`. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal, graceMs = 0): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => void within(graceMs, work, () => signal.throwIfAborted() as never).catch(reject);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.finally(() => signal.removeEventListener("abort", giveUp)).then(resolve, reject);
  });
}
