/** Runs jobs one at a time, in order. A job that fails does not affect the next. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve();

  run<T>(job: () => Promise<T> | T): Promise<T> {
    const result = this.tail.then(job);
    this.tail = result.catch(() => undefined);
    return result;
  }

  /** Resolves when all earlier jobs have finished. Later jobs wait until the lock is disposed. */
  acquireLock(): Promise<Disposable> {
    return new Promise((resolve) => {
      void this.run(() => new Promise<void>((release) => resolve({ [Symbol.dispose]: release })));
    });
  }
}
