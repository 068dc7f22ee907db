import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createLog } from "../../src/cli/logger.ts";
import type { Draft, Notice } from "../../src/engine/queue.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { Ledger } from "../../src/engine/store/ledger.ts";
import { Records } from "../../src/engine/store/records.ts";
import { newHead } from "../../src/project/head.ts";
import type { Role } from "../../storage/backend.ts";
import { openPostgres } from "../../storage/postgres/backend.ts";
import { sql } from "../support/postgres.ts";
import { gate } from "../support/team.ts";
import { until } from "./cluster.ts";
import { usePostgres } from "./fixture.ts";

const { postgres } = await usePostgres();

async function open(url: string, role?: Role) {
  const backend = await openPostgres({ url, role, capacity: 4, served: [], log: createLog("silent", []) });
  onTestFinished(backend.close);
  const heard: Notice[] = [];
  backend.bus.subscribe((notice) => heard.push(notice));
  return { ...backend, heard };
}

/** A way to the database that lets each new compare-and-set through, and cuts the line in place of its answer. */
async function loseAnswers(url: string) {
  const address = new URL(url);
  const port = Number(address.port);
  const written = new Set<string>();
  const proxy = createServer((client) => {
    const server = connect(port, "127.0.0.1");
    let isDoomed = false;
    client.on("data", (bytes) => {
      const write = /(INSERT INTO|UPDATE) keyv[\s\S]*/.exec(bytes.toString())?.[0];
      isDoomed = write !== undefined && !written.has(write);
      if (write) written.add(write);
      server.write(bytes);
    });
    server.on("data", (bytes) => (isDoomed ? client.destroy() : client.write(bytes)));
    for (const socket of [client, server]) {
      socket.on("error", () => {}).on("close", () => [client, server].map((each) => each.destroy()));
    }
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  address.port = `${(proxy.address() as AddressInfo).port}`;
  return { url: address.href, written };
}

test("two stores lose none of each other's updates", async () => {
  const url = await postgres.createDatabase();
  const backends = await Promise.all([open(url), open(url)]);
  const add = async (count: unknown) => Number(count ?? 0) + 1;
  await Promise.all(backends.flatMap(({ store }) => Array.from({ length: 50 }, () => store.update("count", add))));
  expect(await backends[0].store.get("count")).toBe(100);
});

test("prefixes, long keys and any text work, whatever the database's language", async () => {
  const { store } = await open(
    await postgres.createDatabase("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-u-ka-shifted'"),
  );
  const inside = ["p:a:B", "p:a:a", `p:a:${"long".repeat(100)}`, "p:a:é'%"];
  const outside = ["p:a", "p:ab:x", "p:A:x", "p:a;"];
  const text = "nul \0, half a pair \ud83d, 日本語";
  for (const key of [...outside, ...inside]) await store.set(key, text);
  expect(await store.list("p:a:")).toEqual(inside.map((key) => [key, text]));
  await store.erase("p:a:");
  expect((await store.list("p:")).map(([key]) => key).sort()).toEqual(outside.sort());
  expect(await store.get("name:nul \0")).toBeUndefined();
});

test("a database that cannot hold every text is refused", async () => {
  const url = await postgres.createDatabase("TEMPLATE template0 ENCODING 'LATIN1'");
  await expect(open(url)).rejects.toThrow(/only LATIN1 text/);
});

test("a call is held and booked once, though the answer to each write is lost", async () => {
  const { url, written } = await loseAnswers(await postgres.createDatabase());
  const records = new Records((await open(url)).store);
  const ledger = new Ledger(records, { project: 1_000, userDaily: 1_000, daily: 1_000 });
  const thread = { platform: "slack" as const, workspace: "W", channel: "C", thread: "T" };
  const creator = { id: "U", name: "ada" };
  const head = newHead({ id: "a", name: "adder", request: "Add", recipe: "program", thread, creator }, 0);
  const usage = { promptTokens: 100, completionTokens: 20, cachedTokens: 0, estimated: false };
  const call = { ...usage, at: 0, step: 0, persona: "coder" as const, model: "m", ms: 1, ending: "complete" };

  const reservation = await ledger.reserve(head, 100, 600);
  expect(reservation.outputTokens).toBe(600);
  await reservation.settle(call);
  expect(written.size).toBeGreaterThanOrEqual(7);
  expect(await records.get(keys.account("a"))).toEqual({ spent: 120, calls: 1, holds: [] });
  expect(await ledger.calls("a")).toEqual([call]);
  expect(await ledger.usageToday(thread)).toMatchObject([{ tokens: 120 }]);
});

test("a flood of long drafts arrives thinned, and the last one keeps its end", async () => {
  const url = await postgres.createDatabase();
  const [front, worker] = await Promise.all([open(url, "front"), open(url, "worker")]);
  for (let count = 1; count <= 500; count++) {
    const text = `${'日本語 "word" '.repeat(count * 5)}end ${count}`;
    worker.bus.publish({ kind: "draft", project: "a", slot: 1, from: "planner", text });
  }
  const drafts = () => front.heard.filter((notice): notice is Draft => notice.kind === "draft");
  const last = await until(() => drafts().find(({ text }) => text.endsWith("end 500")));
  expect(last.text.length).toBeGreaterThan(2_000);
  expect(drafts()).toHaveLength(2);
});

test("after a restart, listeners hear that anything may have changed, and then each other again", async () => {
  const url = await postgres.createDatabase();
  const [one, other] = await Promise.all([open(url), open(url)]);
  await postgres.restart(undefined, "SIGINT");
  await expect.poll(() => other.heard).toEqual([{ kind: "changed" }]);
  one.bus.publish({ kind: "changed", project: "a" });
  await expect.poll(() => other.heard.at(-1)).toEqual({ kind: "changed", project: "a" });
});

test("needless pushes leave one job behind the running one, which no other worker takes early", async () => {
  const url = await postgres.createDatabase();
  const workers = await Promise.all([open(url, "worker"), open(url, "worker")]);
  const { hold, open: release } = gate();
  const events: string[] = [];
  for (const { queue } of workers) {
    await queue.work(async (project) => {
      events.push(`${project} began`);
      if (project === "a") await hold;
      events.push(`${project} ended`);
    });
  }
  await workers[0].queue.push("a");
  await until(() => events.length);
  await Promise.all(workers.flatMap(({ queue }) => Array.from({ length: 20 }, () => queue.push("a"))));
  await workers[0].queue.push("b");
  await until(() => events.includes("b ended"));
  release();
  await expect.poll(() => sql(url, "SELECT 1 FROM threadsmith_jobs")).toEqual([]);
  expect(events).toEqual(["a began", "b began", "b ended", "a ended", "a began", "a ended"]);
});

test("a worker whose job was taken over does not end its successor's", async () => {
  const url = await postgres.createDatabase();
  const [slow, successor] = await Promise.all([open(url, "worker"), open(url, "worker")]);
  const gates = [gate(), gate()];
  let began = 0;
  const run = () => gates[began++].hold;
  await slow.queue.work(run);
  await slow.queue.push("a");
  await until(() => began === 1);
  const drained = slow.queue.drain();
  await sql(url, "UPDATE threadsmith_jobs SET lease = gen_random_uuid(), leased_until = now()");
  await successor.queue.work(run);
  await until(() => began === 2);
  gates[0].open();
  await drained;
  expect(await sql(url, "SELECT project FROM threadsmith_jobs WHERE leased_until > now()")).toEqual([{ project: "a" }]);
  gates[1].open();
  await expect.poll(() => sql(url, "SELECT 1 FROM threadsmith_jobs")).toEqual([]);
});

test("a database that stalls for longer than a lease takes no job from a living worker", async () => {
  const url = await postgres.createDatabase();
  const [first, second] = [await open(url, "worker"), await open(url, "worker")];
  const { hold, open: finish } = gate();
  const runs: string[] = [];
  await first.queue.work((project) => runs.push(`first ${project}`) && hold);
  await first.queue.push("long");
  await expect.poll(() => runs).toEqual(["first long"]);
  await second.queue.work(async (project) => void runs.push(`second ${project}`));
  await sql(url, "BEGIN; LOCK TABLE threadsmith_jobs; SELECT pg_sleep(11); COMMIT");
  // Whoever takes this has also passed over the first job.
  await second.queue.push("short");
  await expect.poll(() => runs.length).toBeGreaterThan(1);
  expect(runs.filter((run) => run.endsWith("long"))).toEqual(["first long"]);
  finish();
});
