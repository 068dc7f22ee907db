import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { FORMAT } from "../../src/engine/store/records.ts";
import { openSqlite, sqlitePath } from "../../storage/sqlite.ts";
import { scratch, threadsmith } from "../support/process.ts";

async function open(dir = scratch()) {
  const store = await openSqlite(dir);
  onTestFinished(store.close);
  return store;
}

test("two processes that create and share one store lose no write", async () => {
  const dir = scratch();
  const writers = [0, 1].map(() =>
    fork(new URL("count.ts", import.meta.url), [dir, "200"], { execArgv: ["--import=tsx"] }),
  );
  onTestFinished(() => {
    for (const writer of writers) writer.kill();
  });
  await Promise.all(writers.map((writer) => once(writer, "message")));
  for (const writer of writers) writer.send("go");
  await Promise.all(writers.map((writer) => once(writer, "exit")));
  expect(await (await open(dir)).get("count")).toBe(400);
});

test("a new store can be flushed before its first write", async () => {
  await expect((await open()).flush()).resolves.toBeUndefined();
});

test("any text comes back as it went in, and a prefix reaches only its own keys", async () => {
  const store = await open();
  const texts = fc.sample(fc.string({ unit: fc.constantFrom("a", "'", "%", "\0", "\ud800", "😀", "\ufffd", ":") }), {
    seed: 1,
    numRuns: 30,
  });
  const entries = texts.map((text, index) => [`p:a_:${100 + index}`, { text }]);
  const neighbours = ["p:ab:1", "p:a_", "p:a_;", "p:A_:1"];
  for (const key of neighbours) await store.set(key, 1);
  for (const [key, value] of entries) await store.update(key, async () => value);
  expect(await store.list("p:a_:")).toEqual(entries);
  await store.erase("p:a_:");
  expect((await store.list("p:")).map(([key]) => key)).toEqual(neighbours.toSorted());
});

test("a store of a newer format, or a file that is no store, is refused and left untouched", async () => {
  const [newer, garbled] = [scratch(), scratch()];
  const store = await openSqlite(newer);
  await store.set("format", { format: FORMAT + 1 });
  await store.close();
  writeFileSync(sqlitePath(garbled), "This is no database. ".repeat(300));

  for (const [dir, reason] of [
    [newer, /has format \d+.*Upgrade Threadsmith/],
    [garbled, /cannot be opened.*not a database/],
  ]) {
    const before = readFileSync(sqlitePath(dir));
    const { status, stderr } = await threadsmith(["list"], dir, { THREADSMITH_DATA_DIR: dir });
    expect([status, stderr]).toEqual([2, expect.stringMatching(reason)]);
    expect(readFileSync(sqlitePath(dir)).equals(before)).toBe(true);
  }
});
