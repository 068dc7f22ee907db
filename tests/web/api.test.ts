import { once } from "node:events";
import { get } from "node:http";
import { unzipSync, zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { keys } from "../../src/engine/store/keys.ts";
import { toBytes } from "../../src/files/files.ts";
import { LIMITS } from "../../src/files/limits.ts";
import { APPROVAL, adder, gate, objection, PLAN, script } from "../support/team.ts";
import { startDashboard } from "./support.ts";

const answerOf = async (response: Response) => [response.status, await response.text()];

describe("access", () => {
  test("every piece of data and every action needs the token", async () => {
    const { origin, token, start, get } = await startDashboard({ planner: { text: PLAN, hold: gate().hold } });
    const { id } = await start("Add two numbers");
    const project = `projects/${id}`;
    const reads = [
      "events",
      "recipes",
      "projects",
      project,
      ...["diffs", "zips", "outputs", "tests", "posts/1/files"].map((part) => `${project}/${part}/1`),
      ...["posts", "proof", "turns"].map((part) => `${project}/${part}`),
    ];
    const writes = ["stop", "posts", "preview"].map((part) => `${project}/${part}`);
    for (const [method, paths] of Object.entries({ GET: reads, POST: ["projects", ...writes] })) {
      for (const path of paths) {
        const bare = await fetch(`${origin}/api/${path}`, { method });
        const wrong = await fetch(`${origin}/api/${path}?token=x`, { method, headers: { authorization: "Bearer x" } });
        expect([path, bare.status, wrong.status]).toEqual([path, 401, 401]);
      }
    }
    expect((await fetch(`${origin}/api/projects?token=${token}`)).status).toBe(200);
    expect((await fetch(`${origin}/api/${project}/stop?token=${token}`, { method: "POST" })).status).toBe(401);
    expect((await get(project)).state).toBe("running");
  });

  test("it listens on loopback, and answers only to loopback's names", async () => {
    const { origin } = await startDashboard();
    expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const statusFor = async (host: string) => {
      const [response] = await once(get(`${origin}/healthz`, { headers: { host } }), "response");
      return response.resume().statusCode;
    };
    const hosts = ["localhost:9000", "[::1]", "example.test", "localhost.example.test"];
    expect(await Promise.all(hosts.map(statusFor))).toEqual([200, 200, 403, 403]);
  });

  test("the page has a strict policy, and nothing beside its own files is served", async () => {
    const { origin, api } = await startDashboard();
    const policy = (await fetch(origin)).headers.get("content-security-policy");
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';/);
    expect(policy).not.toContain("unsafe");
    for (const path of ["/tsconfig.json", "/server.ts", "//"]) expect((await fetch(origin + path)).status).toBe(404);
    expect(await answerOf(await api("projects/nothing"))).toEqual([404, "There is no such project."]);
  });
});

describe("projects", () => {
  test("one runs to its verdict, with its timeline, diffs, tokens and zip", async () => {
    const { start, atRest, get, api } = await startDashboard({
      coder: [script("a - b"), script("a + b")],
      reviewer: [objection(), APPROVAL],
    });
    const { id, notices } = await start("Add two numbers", { "notes.txt": "Use plus.", ".env": "A=1" });
    expect(notices.join()).toMatch(/Left out.*\.env/);
    const project = await atRest(id);
    expect(project).toMatchObject({ phase: "done", verdict: "UNVERIFIED", platform: "web", actions: [] });
    expect(project.timeline).toMatchObject([
      { number: 2, review: { verdict: "UNVERIFIED" } },
      { number: 1, review: { verdict: "PARTIAL" } },
      { revision: 1 },
    ]);
    expect(project.spending.filter(({ prompt }) => prompt > 0)).toHaveLength(3);
    const [diff] = await get(`projects/${id}/diffs/2`);
    expect(diff).toMatchObject({ path: "script.py", added: 1, removed: 1 });
    expect(diff.lines.slice(1)).toEqual([
      { kind: "same", number: 1, text: "def add(a, b):" },
      { kind: "removed", text: "    return a - b" },
      { kind: "added", number: 2, text: "    return a + b" },
    ]);
    const files = unzipSync(new Uint8Array(await (await api(`projects/${id}/zips/1`)).arrayBuffer()));
    expect(files).toEqual({ "notes.txt": toBytes("Use plus."), "script.py": toBytes(adder("a - b")) });
    expect((await api(`projects/${id}/diffs/3`)).status).toBe(404);
    expect((await get("projects?search=TWO")).projects).toHaveLength(1);
    expect((await get("projects?search=clock")).projects).toEqual([]);
  });

  test("a bad order is refused with its cause, and starts nothing", async () => {
    const { order, api, get } = await startDashboard();
    const refusals: [Promise<Response>, number, RegExp][] = [
      [order("  "), 400, /Say what to build/],
      [order("Add", {}, "program", "fast"), 400, /auto or steps/],
      [order("Add", {}, "poem"), 400, /no recipe `poem`/],
      [order("Add", { "a.zip": zipSync({ "../up.py": toBytes("x") }) }), 400, /climbs out/],
      [order("Add", { "big.csv": new Uint8Array(LIMITS.fileBytes + 1) }), 400, /big\.csv is over the limit/],
      [order("Add", { "huge.csv": new Uint8Array(LIMITS.attachedBytes * 1.1) }), 413, /may hold 32 MiB/],
      [api("projects", { method: "POST", body: "{}" }), 400, /not a form/],
    ];
    for (const [asked, status, cause] of refusals) {
      expect(await answerOf(await asked)).toEqual([status, expect.stringMatching(cause)]);
    }
    expect((await get("projects")).projects).toEqual([]);
  });

  test("a BLOCKED one says why, and can be tried again", async () => {
    const { start, atRest, api } = await startDashboard({ planner: [{ status: 401, error: "Bad key" }, PLAN] });
    const { id } = await start("Add two numbers");
    expect(await atRest(id)).toMatchObject({ verdict: "BLOCKED", status: expect.stringMatching(/OPENAI_API_KEY/) });
    expect(await answerOf(await api(`projects/${id}/stop`, { method: "POST" }))).toEqual([400, "Nothing is running."]);
    await api(`projects/${id}/auto`, { method: "POST" });
    const project = await atRest(id);
    expect([project.phase, project.status]).toEqual(["done", undefined]);
  });

  test("a damaged one costs only itself", async () => {
    const { start, atRest, app, get, api } = await startDashboard();
    const [damaged, sound] = [await start("Add"), await start("Sum")];
    await Promise.all([atRest(damaged.id), atRest(sound.id)]);
    await app.core.projects.records.store.set(keys.head(damaged.id).key, "?");
    expect((await get("projects")).projects).toMatchObject([{ id: sound.id }]);
    expect(await (await api(`projects/${damaged.id}`)).text()).toMatch(/damaged/);
  });

  test("an output that a browser could run is only ever a download", async () => {
    const { start, atRest, app, api } = await startDashboard();
    const { id } = await start("Add two numbers");
    await atRest(id);
    const contents = app.core.projects.contents(id);
    const paths = ["report.html", "chart.svg", "chart.png"];
    const outputs = await Promise.all(paths.map((path) => contents.save(path, toBytes(`<b>${path}</b>`), "coder")));
    const evidence = { version: 1, testsRevision: 0, passed: [], failed: [], skipped: [], setAside: [], outputs };
    await app.core.projects.records.update(keys.head(id), async (head) => {
      const fact = { kind: "evidence" as const, evidence, tests: [] };
      return head && { ...head, history: await contents.append(head.history, [{ at: 0, step: 0, fact }]) };
    });
    const served = await Promise.all(outputs.map(({ hash }) => api(`projects/${id}/outputs/${hash}`)));
    expect(served.map(({ headers }) => [headers.get("content-type"), headers.has("content-disposition")])).toEqual([
      ["application/octet-stream", true],
      ["application/octet-stream", true],
      ["image/png", false],
    ]);
    expect(served[2].headers.get("x-content-type-options")).toBe("nosniff");
  });
});

describe("threads", () => {
  test("a bad message is refused with its cause, and is not kept", async () => {
    const { start, sees, say, post, api } = await startDashboard();
    const { id } = await start("Add two numbers", {}, "program", "steps");
    const before = await sees(id, /approve it/);
    const refusals: [Promise<Response>, number, RegExp][] = [
      [say(id, " "), 400, /Write a reply/],
      [say(id, "a".repeat(LIMITS.messageChars + 1)), 400, /a message may have 32,000/],
      [post(`projects/${id}/posts`, { text: "Hi", button: "b" }), 400, /button by itself/],
      [api(`projects/${id}/posts?from=-1`), 400, /whole number/],
      [api(`projects/${id}/posts/${before[0].key}/files/9`), 404, /no such file/],
      [api(`projects/${id}/tests/0a`), 404, /no such file/],
    ];
    for (const [asked, status, cause] of refusals) {
      expect(await answerOf(await asked)).toEqual([status, expect.stringMatching(cause)]);
    }
    expect(await sees(id, /./)).toEqual(before);
  });

  test("a secret is masked and a left-out file only named, and the thread is erased with its project", async () => {
    const { start, sees, say, post, app, get } = await startDashboard();
    const { store } = app.core.projects.records;
    const { id } = await start("Add two numbers", {}, "program", "steps");
    await sees(id, /approve it/);
    const used = await app.core.projects.room.used(id);
    await say(id, `!aside ${"note ".repeat(2_000)}`);
    expect(await app.core.projects.room.used(id)).toBeGreaterThan(used + 10_000);

    await say(id, "My password is hunter2hunter2hunter2", { ".env": "KEY=zebra" });
    const posts = await sees(id, /The plan stays/);
    expect(posts.findLast(({ from }) => from === "operator")).toMatchObject({ text: "My password is [masked]" });
    expect(posts.flatMap(({ files }) => files)).toContainEqual({ name: ".env", size: "1 KiB", isPicture: false });
    expect(JSON.stringify(await store.list(`p:${id}:`))).not.toMatch(new RegExp(`hunter2|${btoa("KEY=zebra")}`));
    expect((await get(`projects/${id}/posts?from=${posts.length - 1}`)).posts).toEqual(posts.slice(-1));

    await say(id, "/delete");
    const [erase] = (await sees(id, /This conversation goes too/)).at(-1).buttons;
    await post(`projects/${id}/posts`, { button: erase.id });
    await expect.poll(() => store.list(`p:${id}:`)).toEqual([]);
  });
});

describe("monitoring", () => {
  test("the metrics count the work, and hold no project text", async () => {
    const usage = { prompt: 700, completion: 30 };
    const { origin, start, atRest } = await startDashboard({ planner: { text: PLAN, usage } });
    await atRest((await start("Add two zebras")).id);
    const metrics = await (await fetch(`${origin}/metrics`)).text();
    expect(metrics).toContain('threadsmith_tokens_total{persona="planner",model="planner",kind="prompt"} 700');
    expect(metrics).toMatch(/threadsmith_step_seconds_count\{step="plan",outcome="\w+"\} 1/);
    expect(metrics).toContain('threadsmith_up{part="store"} 1');
    expect(metrics).not.toContain("zebra");
  });

  test("health fails with the reason once the store is gone", async () => {
    const { origin, app } = await startDashboard();
    expect(await answerOf(await fetch(`${origin}/healthz`))).toEqual([200, "ok\n"]);
    await app.core.projects.records.store.close();
    expect(await answerOf(await fetch(`${origin}/healthz`))).toEqual([503, "the store does not answer\n"]);
  });
});
