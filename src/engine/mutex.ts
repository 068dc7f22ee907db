/** Runs tasks that share a key one after another, within this process. */
export class Mutex {
  private readonly tails = new Map<string, Promise<unknown>>();

  run<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task);
    const tail: Promise<unknown> = result
      .catch(() => undefined)
      .then(() => this.tails.get(key) === tail && this.tails.delete(key));
    this.tails.set(key, tail);
    return result;
  }

  /** Resolves once the tasks given so far have ended. */
  async drained(): Promise<void> {
    await Promise.all(this.tails.values());
  }
}

/** Runs one task per key at a time. Any number of calls during a run lead to one more run. */
export class Reruns {
  private readonly running = new Map<string, { again: boolean; ended: Promise<void> }>();
  private readonly task: (key: string) => Promise<void>;

  /** The task must not reject. */
  constructor(task: (key: string) => Promise<void>) {
    this.task = task;
  }

  schedule(key: string): void {
    const current = this.running.get(key);
    if (current) {
      current.again = true;
      return;
    }
    const run = { again: true, ended: Promise.resolve() };
    this.running.set(key, run);
    run.ended = (async () => {
      while (run.again) {
        run.again = false;
        await this.task(key);
      }
      this.running.delete(key);
    })();
  }

  async ended(key: string): Promise<void> {
    await this.running.get(key)?.ended;
  }

  async allEnded(): Promise<void> {
    while (this.running.size > 0) await Promise.all([...this.running.values()].map((run) => run.ended));
  }
}
