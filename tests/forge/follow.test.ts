import { expect, test } from "vitest";
import { forgeOf } from "../../src/forge/open.ts";
import { exampleOf, failure } from "../support/github/description.ts";
import { TOKEN } from "../support/github/server.ts";
import { scratch, threadsmith } from "../support/process.ts";
import { openSession } from "../support/session.ts";
import { file } from "../support/team.ts";
import { MEND, openHub, source, startWork } from "./support.ts";

const { signal } = new AbortController();
const coder = [
  MEND,
  file("script.py", source("a + b", "LAST = 1\n")),
  file("script.py", source("a + b", "LAST = 2\n")),
];
const stamped = (lines) => lines.map((line) => `2026-01-02T03:04:05.1234567Z ${line}\n`).join("");

test("comments and failed checks appear once, and reach a model only by a click", async () => {
  const { say, press, hub, heard, team, messages, head } = await startWork({ coder });
  await say("/pr");
  const comment = await hub.asRita("POST", "/pulls/1/comments", {
    body: "Raise LAST.\n!delete",
    path: "script.py",
    line: 12,
  });
  await heard(/`rita` commented on `script.py:12`.*Raise LAST/s);
  await hub.asRita("PATCH", `/pulls/comments/${comment.id}`, { body: "Swapped afterwards" });
  await say("coder: anything else?");
  expect(JSON.stringify(team.requests.map(({ body }) => body))).not.toContain("Raise LAST");

  await press("Hand to the Coder");
  expect(team.asked("coder").at(-1).user).toContain("by rita on script.py:12:\n> Raise LAST.\n> !delete");
  expect(await press("Hand to the Coder")).toContain("handed over already");

  const log = [
    ...Array(5_000).fill("Installing"),
    `token ${TOKEN}`,
    "E501 line too long",
    "##[error]Process completed",
    ...Array(300).fill("Cleaning up"),
  ];
  await hub.failCheck("lint", stamped(log));
  await heard(/The check `lint` failed/);
  await press("Hand to the Coder");
  const { user } = team.asked("coder").at(-1);
  expect(user).toMatch(
    /> token \[masked\]\n> E501 line too long\n> ##\[error\].*Mend what makes the check `lint` fail/s,
  );
  expect(user).not.toContain("Cleaning up");

  await say("/pr");
  const [{ body }] = await hub.pulls();
  expect(body).toContain("- Note 2: Address the review comment by rita on script.py:12 (`you`, on version 3)\n");

  await hub.merge(1);
  await heard(/`rita` merged pull request 1/);
  expect(messages.filter(({ text }) => text.includes("commented on"))).toHaveLength(1);
  expect((await head()).pull).toBeUndefined();
  expect(hub.requests.filter(({ status }) => status === 304).length).toBeGreaterThan(0);
});

test("following goes on after a restart, says a lasting fault once, and ends with the close", async () => {
  const { say, hub, close, env } = await startWork();
  await say("/pr");
  await close();
  hub.scripts["GET /pulls/{pull_number}"] = () => failure(404, "Not Found");
  const again = await openSession(env);
  const said = (wanted) => again.messages.filter(({ text }) => wanted.test(text)).length;
  const from = hub.requests.length;
  await expect.poll(() => hub.requests.length).toBeGreaterThan(from + 1);
  hub.scripts = {};
  await hub.asRita("POST", "/issues/1/comments", { body: "Not this way" });
  await hub.asRita("PATCH", "/pulls/1", { state: "closed" });
  await expect.poll(() => said(/closed without a merge/)).toBe(1);
  await expect.poll(() => again.app.core.projects.records.store.list("followed:")).toEqual([]);
  await again.close();
  expect([said(/cannot follow/), said(/Not this way/)]).toEqual([1, 1]);
});

async function openPull() {
  const hub = await openHub();
  hub.git("branch", "work");
  const forge = await forgeOf(hub.entry);
  await forge.openPull({ branch: "work", title: "Work", body: "", isDraft: false }, signal);
  return { hub, forge, news: () => forge.news(1, "Test <test@localhost>", signal) };
}

test("every page is read, also behind a full one that has not changed", async () => {
  const { hub, news } = await openPull();
  const route = "GET /pulls/{pull_number}/comments";
  const all = Array.from({ length: 100 }, (_, id) => ({ ...exampleOf(route)[0], id }));
  hub.scripts[route] = ({ query }) => ({ body: all.slice((query.get("page") - 1) * 100).slice(0, 100) });
  expect(await news()).toHaveLength(100);
  all.push({ ...all[0], id: 100, user: null });
  expect((await news()).at(-1)).toMatchObject({ key: "line-100", who: "ghost", where: "file1.txt:2" });
  expect(hub.requests.filter((each) => each.route === route).map(({ status }) => status)).toEqual([200, 200, 304, 200]);
});

test("a token that may not read check runs gets Actions' jobs and the statuses", async () => {
  const { hub, news } = await openPull();
  const failing = (route, key) => () => {
    const body = exampleOf(route);
    body[key] = [{ ...body[key][0], conclusion: "failure" }];
    return { body };
  };
  hub.scripts["GET /commits/{ref}/check-runs"] = () => failure(403, "Resource not accessible by personal access token");
  hub.scripts["GET /actions/runs"] = failing("GET /actions/runs", "workflow_runs");
  hub.scripts["GET /actions/runs/{run_id}/jobs"] = failing("GET /actions/runs/{run_id}/jobs", "jobs");
  const [status] = exampleOf("GET /commits/{ref}/status").statuses;
  hub.statuses = [status, { ...status, id: 9, state: "error" }];
  expect(await news()).toMatchObject([
    { kind: "check", who: "build", log: "399444496" },
    { key: "status-9", who: status.context },
  ]);
  const from = hub.requests.length;
  await news();
  expect(new Set(hub.requests.slice(from).map(({ status }) => status))).toEqual(new Set([304]));
});

test("a job that ran out of time is news, and one that a sibling's failure cancelled is not", async () => {
  const { hub, news } = await openPull();
  const route = "GET /commits/{ref}/check-runs";
  const failed = (...conclusions) => {
    const check_runs = conclusions.map((conclusion, id) => ({ ...exampleOf(route).check_runs[0], id, conclusion }));
    hub.scripts[route] = () => ({ body: { check_runs } });
    return news().then((all) => all.map(({ key }) => key));
  };
  expect(await failed("success", "cancelled")).toEqual(["check-1"]);
  expect(await failed("failure", "cancelled")).toEqual(["check-0"]);
});

test("polling leaves the last tenth of the rate limit to people, and nobody asks once it is spent", async () => {
  const { hub, forge, news } = await openPull();
  const limit = (left) => ({
    "x-ratelimit-limit": "5000",
    "x-ratelimit-remaining": left,
    "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 600),
  });
  hub.scripts["GET /pulls"] = async ({ pass }) => ({ ...(await pass()), headers: limit("400") });
  await forge.findPull("work", signal);
  const before = hub.requests.length;
  await expect(news()).rejects.toMatchObject({ isPassing: true });
  hub.scripts["GET /pulls"] = () => failure(403, "API rate limit exceeded", { headers: limit("0") });
  for (const _ of [1, 2]) await expect(forge.findPull("work", signal)).rejects.toThrow(/Try again in 10 minutes/);
  expect(hub.requests).toHaveLength(before + 1);
});

test("doctor names what the token lacks", async () => {
  const hub = await openHub();
  const dir = scratch();
  const doctor = async () =>
    (await threadsmith(["doctor"], dir, { ...hub.settings(dir), THREADSMITH_SANDBOX: "off" })).stdout;
  hub.scripts["GET /issues"] = () => failure(403, "Resource not accessible by personal access token");
  expect(await doctor()).toMatch(/Pull requests in shop.*lacks Issues: read\./s);
});
