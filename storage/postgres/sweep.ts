import type { PlatformName } from "../../src/chat/platform.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { Projects } from "../../src/engine/store/projects.ts";
import { Records } from "../../src/engine/store/records.ts";
import { runningStep } from "../../src/project/head.ts";
import type { Backend } from "../backend.ts";
import { type Link, repeat } from "./connection.ts";
import type { PostgresQueue } from "./queue.ts";

const SWEEP_EVERY_MS = 3_000;
const WARN_EVERY_MS = 60_000;

/**
 * A commit, its push and its notice are three writes, and a crash or an outage can come between them. This makes up
 * for the last two, from the heads of the busy projects. It also says so when work waits and nobody is working.
 */
export function keepSweeping(
  link: Link,
  { store, queue, bus }: Backend & { queue: PostgresQueue },
  served: PlatformName[],
): void {
  const projects = new Projects(new Records(store));
  let warnedAt = 0;

  void repeat(link, SWEEP_EVERY_MS, async () => {
    const busy = await Promise.all(served.map((platform) => projects.records.list(keys.busy(platform))));
    const jobs = await queue.list();
    const queued = new Set(jobs.map(({ project }) => project));
    for (const id of busy.flat().filter((each) => !queued.has(each))) {
      const head = await projects.head(id).catch(() => undefined);
      if (head && runningStep(head)) await queue.push(id);
      bus.publish({ kind: "changed", project: id });
    }

    const isUnattended = jobs.some(({ overdue }) => overdue) && !jobs.some(({ attended }) => attended);
    if (isUnattended && Date.now() - warnedAt > WARN_EVERY_MS) {
      warnedAt = Date.now();
      link.log.warn({ projects: queued.size }, "Work is waiting and no worker takes it. Run `threadsmith worker`.");
    }
  });
}
