import { expect, onTestFinished, test } from "vitest";
import { keys } from "../../src/engine/store/keys.ts";
import { MIB } from "../../src/files/limits.ts";
import { openSqlite } from "../../storage/sqlite.ts";
import { startCommunity } from "../support/community.ts";
import { startDiscord } from "../support/discord/stage.ts";
import { copyFixture } from "../support/fixture-store.ts";
import { threadsmith } from "../support/process.ts";
import { openSession, SANDBOXED, startSession } from "../support/session.ts";
import { adder, file, startTeam } from "../support/team.ts";
import { bulk } from "./support.ts";

const WRITER = `import os, sys
for n in range(int(sys.argv[1]) if sys.argv[1:] else 0):
    open(f"out{n}.bin", "wb").write(os.urandom(int(sys.argv[2])))
print("written")
`;

async function withWriter(settings) {
  const session = await startSession(
    { coder: file("script.py", WRITER) },
    { ...SANDBOXED, THREADSMITH_TESTER: "off", ...settings },
  );
  await session.say("/newproject Write files");
  await session.say("/next");
  const { id } = await session.head();
  return { ...session, used: () => session.app.core.projects.room.used(id) };
}

test("uploads count over all versions, equal contents once, and the one too many is refused with the remedy", async () => {
  const { say, head, bytes } = await startSession({}, { THREADSMITH_PROJECT_MIB: "3" });
  await say("/newproject Add two numbers", { "script.py": adder(), "a.bin": bulk(1, "1") });
  await say("", { "script.py": adder("b + a"), "a.bin": bulk(1, "2") });
  const before = await head();
  expect(await say("", { "script.py": adder("0"), "a.bin": bulk(1, "3") })).toMatch(
    /Nothing was added: .* may store 3 MiB\. Every version is kept.*THREADSMITH_PROJECT_MIB/,
  );
  expect((await head()).version).toEqual(before.version);
  expect(await say("", { "script.py": adder("1"), "a.bin": bulk(1, "1") })).not.toContain("Nothing was added");
  await say("/files 1");
  expect(bytes(`${before.name}_v1.zip`).includes("a.bin")).toBe(true);
  expect(await say("/newproject Too large", { "a.bin": bulk(4) })).toContain("Nothing was added");
});

test("a full project of format 1 pays no model and keeps its versions, and goes on once the limit is raised", async () => {
  const team = await startTeam();
  const env = { ...team.env, THREADSMITH_DATA_DIR: copyFixture(1) };
  const store = await openSqlite(env.THREADSMITH_DATA_DIR);
  const { id } = (await store.list("project:")).map(([, { data }]) => data).find(({ name }) => name === "finished");
  await store.set(keys.blob(id, "old-output").key, { format: 1, data: bulk(2).toString("base64") });
  await store.close();
  const [largest] = JSON.parse(
    (await threadsmith(["list", "--sizes", "--json"], env.THREADSMITH_DATA_DIR, env)).stdout,
  );
  expect([largest.name, largest.bytes / MIB]).toEqual(["finished", expect.closeTo(2, 1)]);

  const full = await openSession({ ...env, THREADSMITH_PROJECT_MIB: "1" });
  onTestFinished(full.close);
  await full.quiet();
  await full.say("/resume finished");
  const calls = team.requests.length;
  for (const line of ["coder: Name the operands x and y", "/auto"])
    expect(await full.say(line)).toMatch(/This project is full.* stores 2 MiB .* may store 1 MiB/);
  expect(team.requests).toHaveLength(calls);
  for (const line of ["/files git", "/files git", "/files 1"]) await full.say(line);
  expect(full.fileNames().slice(-3)).toEqual(["finished_git.zip", "finished_git.zip", "finished_v1.zip"]);
  await full.close();

  const raised = await openSession(env);
  onTestFinished(raised.close);
  await raised.say("/resume finished");
  await raised.say("coder: Name the operands x and y");
  expect(team.requests.length).toBeGreaterThan(calls);
});

test("what runs write and what `files git` makes is delivered and not kept, and what does not fit is refused", async () => {
  const { say, used, bytes, fileNames } = await withWriter({ THREADSMITH_PROJECT_MIB: "3" });
  const before = await used();
  for (let run = 0; run < 3; run++) {
    expect(await say("/run 2 1000000")).not.toContain("not attached");
    expect(bytes("out1.bin")).toHaveLength(1_000_000);
  }
  await say("/files git");
  expect((await used()) - before).toBeLessThan(2_000);

  expect(await say("/run 4 1000000")).toMatch(/written[\s\S]*Its files are not attached: .*THREADSMITH_PROJECT_MIB/);
  expect(fileNames()).not.toContain("out3.bin");
  expect(await say("/run 3000 1")).toMatch(/Left out: .* and 995 more\./);
});

test("an attachment is kept for as long as its message waits", async () => {
  const { say, head, app } = await startSession();
  await say("/newproject Add two numbers");
  const { projects } = app.core;
  const { id } = await head();
  const contents = projects.contents(id);
  const [waiting, sent] = [await contents.attach("a", bulk(1, "a")), await contents.attach("b", bulk(1, "b"))];
  const files = [{ name: "a", hash: waiting.hash }];
  const message = { number: 9, at: 0, from: "bot", text: "", files, buttons: [], notify: [], sent: 0 };
  await projects.records.update(keys.head(id), (current) => ({ ...current, outbox: [message] }));
  await contents.dropDelivered();
  expect(await contents.bytes(waiting.hash)).toHaveLength(MIB);
  await expect(contents.bytes(sent.hash)).rejects.toThrow();
});

test("a file that is one byte too large is not said to be as large as it may be", async () => {
  const { say } = await startSession();
  expect(await say("/newproject Add", { "a.bin": Buffer.alloc(8 * MIB + 1) })).toContain(
    "`a.bin` is 8,388,609 bytes, and a file may have 8 MiB",
  );
});

test("a person has only so many projects: those they were invited to do not count, and deleting frees a place", async () => {
  const settings = { THREADSMITH_PROJECTS_PER_PERSON: "2" };
  const { stage, sees, told, newProject } = await startCommunity(startDiscord, {}, settings);
  const { ada, ben } = stage.users;
  const thread = await newProject();
  await Promise.all(["a", "b", "c"].map((name) => stage.command("newproject", { request: "Add", name })));
  await told(/may have 2 projects.*THREADSMITH_PROJECTS_PER_PERSON/, ada);
  await expect.poll(() => stage.answers(ada).filter(({ text }) => /may have 2/.test(text))).toHaveLength(2);
  await expect.poll(() => stage.threads()).toHaveLength(2);

  await stage.say(`!invite <@${ben}>`, { thread });
  await sees(thread, /manager/);
  for (const name of ["x", "y"]) await newProject({ request: "Add", name }, { user: ben });

  await stage.say("!delete", { thread });
  await stage.press(await sees(thread, /cannot be undone/), "Erase for good");
  await sees(thread, /is erased/);
  await newProject();

  const terminal = await startSession({}, { THREADSMITH_PROJECTS_PER_PERSON: "1" });
  for (const name of ["a", "b"]) await terminal.say(`/newproject name:${name} Add`);
  expect(await terminal.app.core.projects.all()).toHaveLength(2);
});
