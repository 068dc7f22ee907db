import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { KeyvSqlite } from "@keyv/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { MIB } from "../../src/files/limits.ts";
import { openSqlite, sqlitePath } from "../../storage/sqlite.ts";
import { PLATFORMS, startCommunity } from "../support/community.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { copyFixture } from "../support/fixture-store.ts";
import { launch, threadsmith } from "../support/process.ts";
import { openSession, startSession } from "../support/session.ts";
import { gate, PLAN, script } from "../support/team.ts";
import { bulk, longReader, MARK, traces } from "./support.ts";

test.each(PLATFORMS)("on %s, a long reader holds up nobody, and delays 'erased' past a restart", async (_, start) => {
  const { stage, dir, sees, count, settled, newProject, restart } = await startCommunity(start);
  const data = join(dir, "threadsmith-data");
  const thread = await newProject({ request: "Add ZEBRA numbers", name: "savannah" });
  const other = await newProject();
  const endReader = await longReader(data);
  await stage.say("!delete", { thread });
  await stage.press(await sees(thread, /cannot be undone/), "Erase for good");
  await sees(thread, /deleted.* still on the bot's disk.* reading the store/);
  await settled(other);
  await restart();
  await settled(other);
  expect([count(thread, /is erased/), traces(data, ["ZEBRA"])]).toEqual([0, ["ZEBRA"]]);

  await endReader();
  await sees(thread, /is erased/);
  expect(traces(data, ["ZEBRA", "savannah"])).toEqual([]);
  await settled(other);
  expect([count(thread, /is erased/), count(thread, /still on the bot's disk/)]).toEqual([1, 1]);
});

test("the terminal goes on meanwhile, and a new project that takes the name keeps it", async () => {
  const { say, press, close, env } = await startSession();
  await say("/newproject name:twin Add ZEBRA numbers");
  const endReader = await longReader(env.THREADSMITH_DATA_DIR);
  await say("/delete");
  expect(await press("Erase for good")).toContain("still on the bot's disk");
  await say("/newproject name:twin Add two numbers");
  await close();
  await endReader();

  const next = await openSession(env);
  onTestFinished(next.close);
  await expect.poll(() => next.messages.map(({ text }) => text)).toEqual(["The project is erased."]);
  expect(await next.say("/resume twin")).toContain("**planning**");
  await next.close();
  expect(traces(env.THREADSMITH_DATA_DIR, ["ZEBRA"])).toEqual([]);
});

test("`threadsmith delete` beside the bot cancels the step, tells the threads, and leaves the others alone", async () => {
  const coder = { text: script(), hold: gate().hold };
  const { stage, team, dir, env, sees, settled, newProject } = await startCommunity(startDiscord, {
    coder,
    planner: PLAN,
  });
  const threads = [];
  for (const name of ["working", "resting", "other"])
    threads.push(await newProject({ name, request: name === "other" ? "Add" : "Add ZEBRA numbers" }));
  await stage.say("!next", { thread: threads[0] });
  await expect.poll(() => team.asked("coder")).toHaveLength(1);

  for (const [index, name] of ["working", "resting"].entries()) {
    expect(await threadsmith(["delete", name], dir, env)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`Erased ${name}`),
    });
    await sees(threads[index], /is erased/);
  }
  await team.asked("coder")[0].closed;
  await settled(threads[2]);
  expect(traces(join(dir, "threadsmith-data"), ["ZEBRA"])).toEqual([]);
  expect((await threadsmith(["list", "--sizes"], dir, env)).stdout).toMatch(/^name .* size\nother .* \d+ KiB\n$/);
  expect(await threadsmith(["delete", "resting"], dir, env)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no project named"),
  });
});

test("it waits for a reader and says so, and takes the terminal's folder too", async () => {
  const { say, close, env } = await startSession();
  const data = env.THREADSMITH_DATA_DIR;
  await say("/newproject name:savannah Add ZEBRA numbers");
  await close();
  const endReader = await longReader(data);
  const { output, exited } = launch(["delete", "savannah"], data, env);
  await expect.poll(() => output.stderr).toContain("is reading the store");
  expect(output.stdout).toBe("");
  await endReader();
  expect([await exited, output.stdout]).toEqual([0, expect.stringContaining("Erased savannah")]);
  expect([traces(data, ["ZEBRA", "savannah"]), existsSync(join(data, "projects/savannah"))]).toEqual([[], false]);
});

test("the released version's file shrinks, also for a project whose head is damaged", async () => {
  const data = copyFixture(1);
  const database = new KeyvSqlite(`sqlite://${sqlitePath(data)}`);
  const [{ id }] = await database.query(
    "SELECT value ->> '$.value.data' AS id FROM keyv WHERE key LIKE 'name:%:finished'",
  );
  for (const seed of ["a", "b", "c"])
    await database.query("INSERT INTO keyv VALUES (?, ?)", `p:${id}:blob:${seed}`, bulk(6, seed).toString("base64"));
  await database.query("UPDATE keyv SET value = '{' WHERE key = ?", `p:${id}:head`);
  await database.close();

  expect((await threadsmith(["delete", "finished"], data, { THREADSMITH_DATA_DIR: data })).stdout).toBe(
    "Erased finished (18 MiB).\n",
  );
  expect([statSync(sqlitePath(data)).size < MIB, traces(data, [MARK, "finished"])]).toEqual([true, []]);
  const store = await openSqlite(data);
  onTestFinished(store.close);
  expect(await store.list("project:")).toHaveLength(2);
});
