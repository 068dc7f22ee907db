import pg from "pg";
import { Mutex, Reruns } from "../../src/engine/mutex.ts";
import type { Queue } from "../../src/engine/queue.ts";
import type { PostgresBus } from "./bus.ts";
import { clientOptions, isPassing, type Link, reasonOf, repeat } from "./connection.ts";

interface Job {
  project: string;
  /** New each time that the job is handed out, so that a worker who lost it cannot touch its successor's. */
  lease: string;
}

/** A job whose worker is silent for this long is handed out again. */
const LEASE = "interval '10 seconds'";
const TICK_MS = 1_000;
/** After an outage or a stall every lease has run out. Living workers get this long to renew theirs. */
const AMNESTY_MS = 4_000;
/** Small, so that a burst is spread over the workers. */
const BATCH = 4;

/** A row for each project that has work. `again` says that it was pushed since a worker last took it. */
const CREATE_TABLE = `
  SELECT pg_advisory_xact_lock(hashtext('threadsmith table'));
  CREATE TABLE IF NOT EXISTS public.threadsmith_jobs (
    project TEXT PRIMARY KEY,
    queued_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    again BOOLEAN NOT NULL DEFAULT false,
    lease UUID,
    leased_until TIMESTAMPTZ)`;
const PUSH = "INSERT INTO public.threadsmith_jobs VALUES ($1) ON CONFLICT (project) DO UPDATE SET again = true";
const TAKE = `
  UPDATE public.threadsmith_jobs SET again = false, lease = gen_random_uuid(), leased_until = clock_timestamp() + ${LEASE}
  WHERE project = ANY(ARRAY(
    SELECT project FROM public.threadsmith_jobs WHERE leased_until IS NULL OR ($2 AND leased_until < statement_timestamp())
    ORDER BY queued_at LIMIT $1 FOR UPDATE SKIP LOCKED))
  RETURNING project, lease`;
const RENEW = `UPDATE public.threadsmith_jobs SET leased_until = clock_timestamp() + ${LEASE} WHERE lease = ANY($1)`;
const FINISH = "DELETE FROM public.threadsmith_jobs WHERE project = $1 AND lease = $2 AND NOT again";
const REQUEUE = `
  UPDATE public.threadsmith_jobs SET queued_at = now(), lease = NULL, leased_until = NULL
  WHERE project = $1 AND lease = $2`;
const LIST = `
  SELECT project, coalesce(leased_until > now(), false) AS attended, queued_at < now() - interval '3 seconds' AS overdue
  FROM public.threadsmith_jobs`;

/** The cluster's queue. A worker runs up to `capacity` jobs at once. */
export class PostgresQueue implements Queue {
  private readonly link: Link;
  private readonly bus: PostgresBus;
  private readonly capacity: number;
  /** Not the store's, where a lease could run out behind large writes. */
  private readonly pool: pg.Pool;
  private readonly held = new Map<string, Promise<void>>();
  /** A job whose lease ran out may come back to the worker that still runs it. */
  private readonly projects = new Mutex();
  private readonly fetching = new Reruns(() => this.fill().catch((error) => this.note(error)));
  private run?: (project: string) => Promise<void>;
  private doubtedAt = 0;

  constructor(link: Link, bus: PostgresBus, capacity: number) {
    this.link = link;
    this.bus = bus;
    this.capacity = capacity;
    this.pool = new pg.Pool({ ...clientOptions(link.url), max: 3 }).on("error", (error) => this.note(error));
  }

  async open(): Promise<void> {
    await this.pool.query(CREATE_TABLE);
  }

  /** Never fails: the head already says that there is a step to run, and the sweep finds it. */
  async push(project: string): Promise<void> {
    try {
      await this.pool.query(PUSH, [project]);
      this.bus.ring();
    } catch (error) {
      this.note(error);
    }
  }

  async list(): Promise<{ project: string; attended: boolean; overdue: boolean }[]> {
    return (await this.pool.query(LIST)).rows;
  }

  async work(run: (project: string) => Promise<void>): Promise<void> {
    this.run = run;
    this.doubtedAt = Date.now();
    this.bus.onRing(() => this.look());
    void repeat(this.link, TICK_MS, async () => this.look());
    void repeat(this.link, TICK_MS, () => this.renewLeases());
  }

  async drain(): Promise<void> {
    this.run = undefined;
    await this.fetching.allEnded();
    await Promise.all(this.held.values());
  }

  close(): Promise<void> {
    this.run = undefined;
    return this.pool.end();
  }

  private look(): void {
    this.fetching.schedule("jobs");
  }

  private async fill(): Promise<void> {
    for (let { run } = this; run && this.held.size < this.capacity; { run } = this) {
      const wanted = Math.min(BATCH, this.capacity - this.held.size);
      const asked = Date.now();
      const { rows } = await this.pool.query<Job>(TAKE, [wanted, asked - this.doubtedAt > AMNESTY_MS]);
      if (Date.now() - asked > AMNESTY_MS) this.doubtedAt = Date.now();
      for (const job of rows) this.held.set(job.lease, this.perform(job, run));
      if (rows.length < wanted) return;
    }
  }

  private async perform({ project, lease }: Job, run: (project: string) => Promise<void>): Promise<void> {
    try {
      await this.projects.run(project, () => run(project));
      const { rowCount } = await this.pool.query(FINISH, [project, lease]);
      if (rowCount === 0) {
        await this.pool.query(REQUEUE, [project, lease]);
        this.bus.ring();
      }
    } catch (error) {
      // Its lease runs out, and it is handed out again.
      this.note(error);
    }
    this.held.delete(lease);
    this.look();
  }

  private async renewLeases(): Promise<void> {
    if (this.held.size > 0) await this.pool.query(RENEW, [[...this.held.keys()]]).catch((error) => this.note(error));
  }

  /** An outage is the store's to report. */
  private note(error: unknown): void {
    this.doubtedAt = Date.now();
    this.link.log[isPassing(error) ? "debug" : "error"]({ error: reasonOf(error) }, "The queue failed");
  }
}
