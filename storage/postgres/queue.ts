import { type Job, PgBoss } from "pg-boss";
import { Mutex, Reruns } from "../../src/engine/mutex.ts";
import type { Queue } from "../../src/engine/queue.ts";
import type { PostgresBus } from "./bus.ts";
import { clientOptions, isPassing, type Link, reasonOf, repeat } from "./connection.ts";

type StepJob = Job<{ project: string }>;

export const QUEUE = "steps";
/** A job whose worker is silent for this long is handed out again. pg-boss allows no less. */
export const LEASE_SECONDS = 10;
const TICK_MS = 1_000;
/** After an outage every lease has run out. Living workers get this long to renew theirs. */
const AMNESTY_MS = 4_000;
/** Small, so that a burst is spread over the workers. */
const BATCH = 4;

/** The cluster's queue, on pg-boss. A worker runs up to `capacity` jobs at once. */
export class PostgresQueue implements Queue {
  private readonly link: Link;
  private readonly bus: PostgresBus;
  private readonly capacity: number;
  private readonly boss: PgBoss;
  private readonly held = new Map<StepJob, Promise<void>>();
  /** A job whose lease ran out may come back to the worker that still runs it. */
  private readonly projects = new Mutex();
  private readonly fetching = new Reruns(() => this.fill().catch((error) => this.note(error)));
  private run?: (project: string) => Promise<void>;
  private failedAt = 0;

  constructor(link: Link, bus: PostgresBus, capacity: number) {
    this.link = link;
    this.bus = bus;
    this.capacity = capacity;
    this.boss = new PgBoss({
      ...clientOptions(link.url),
      max: 3,
      schedule: false,
      supervise: false,
      monitorIntervalSeconds: 1,
      registerInstance: false,
    }).on("error", (error) => this.note(error));
  }

  async open(): Promise<void> {
    await this.boss.start();
    await this.boss.createQueue(QUEUE, {
      // Per project one job runs and one waits, further pushes are dropped, and a failed job blocks nothing.
      policy: "stately",
      heartbeatSeconds: LEASE_SECONDS,
      // The lease and the engine's count of claims are the real limits.
      expireInSeconds: 12 * 3_600,
      retryLimit: 100,
      deleteAfterSeconds: 3_600,
    });
  }

  /** Never fails: the head already says that there is a step to run, and the sweep finds it. */
  async push(project: string): Promise<void> {
    try {
      if (await this.boss.send(QUEUE, { project }, { singletonKey: project })) this.bus.ring();
    } catch (error) {
      this.note(error);
    }
  }

  /** pg-boss's own `work` would poll once for each job that may run, and most of a step is waiting. */
  async work(run: (project: string) => Promise<void>): Promise<void> {
    this.run = run;
    const look = () => this.fetching.schedule(QUEUE);
    this.bus.onRing(look);
    void repeat(this.link, TICK_MS, async () => look());
    void repeat(this.link, TICK_MS, () => this.renewLeases());
    void repeat(this.link, TICK_MS / 2, () => this.reclaimLapsed());
  }

  async drain(): Promise<void> {
    this.run = undefined;
    await this.fetching.allEnded();
    await Promise.all(this.held.values());
  }

  close(): Promise<void> {
    return this.boss.stop({ graceful: false });
  }

  private async fill(): Promise<void> {
    for (let { run } = this; run && this.held.size < this.capacity; { run } = this) {
      const batchSize = Math.min(BATCH, this.capacity - this.held.size);
      const jobs = await this.boss.fetch<StepJob["data"]>(QUEUE, { batchSize });
      for (const job of jobs) this.held.set(job, this.perform(job, run));
      if (jobs.length < batchSize) return;
    }
  }

  private async perform(job: StepJob, run: (project: string) => Promise<void>): Promise<void> {
    const { project } = job.data;
    try {
      await this.projects.run(project, () => run(project));
      // Given the job and not just its id, pg-boss touches this attempt only, never that of a worker who took over.
      await this.boss.deleteJob(QUEUE, job);
    } catch (error) {
      // Its lease runs out, and it is handed out again.
      this.note(error);
    }
    this.held.delete(job);
    this.fetching.schedule(QUEUE);
  }

  private async renewLeases(): Promise<void> {
    if (this.held.size > 0) await this.boss.touch(QUEUE, [...this.held.keys()]).catch((error) => this.note(error));
  }

  private async reclaimLapsed(): Promise<void> {
    if (Date.now() - this.failedAt > AMNESTY_MS) await this.boss.supervise(QUEUE);
  }

  /** An outage is the store's to report. */
  private note(error: unknown): void {
    this.failedAt = Date.now();
    this.link.log[isPassing(error) ? "debug" : "error"]({ error: reasonOf(error) }, "The queue failed");
  }
}
