import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inert, inertMarkdown } from "../../src/forge/inert.ts";
import { forgeOf } from "../../src/forge/open.ts";
import { failure } from "../support/github/description.ts";
import { TOKEN } from "../support/github/server.ts";
import { SANDBOXED } from "../support/session.ts";
import { file, PLAN } from "../support/team.ts";
import { MEND, openHub, source, startWork } from "./support.ts";

const revised = (last) => file("script.py", source("a + b", last));

test("a pull request is one commit with its proof, a draft until PASS, and the same one when it is run again", async () => {
  const planner = `${PLAN}\n\n## Assumptions\n- It fixes #1, as @rita and @acme/all said. <!-- ![a](http://x/y.png)`;
  const { say, press, hub, team, messages } = await startWork(
    { planner },
    { ...SANDBOXED, THREADSMITH_PLANTED_FAULTS: "2" },
  );
  expect(await say("/pr")).toMatch(
    /Opened \*\*pull request 1\*\*: `fix: add two numbers`.*draft, since this version is not reviewed/s,
  );
  const [draft] = await hub.pulls();
  expect(draft).toMatchObject({ draft: true, title: "fix: add two numbers", base: { ref: "main" } });
  expect(draft.body).toContain("The Reviewer has not read this version");
  expect(team.asked("commit")[0].user).toMatch(/> Change files.*\+ {4}return a \+ b/s);

  await hub.asRita("PATCH", "/pulls/1", { title: "Her title", body: `Her words.\n${draft.body}` });
  await say("/next");
  await say("/next");
  expect(await press("Update the pull request")).toContain("Updated **pull request 1**");
  const [ready, ...others] = await hub.pulls();
  expect([ready.draft, ready.title, others]).toEqual([false, "Her title", []]);
  expect(ready.body).toMatch(
    /^Her words.*Verdict: PASS.*all 3 tests pass.*fail without the change: `test_script.py::test_/s,
  );
  expect(ready.body).toMatch(/caught \d of \d planted.*New tests: `test_script.py`.*## Not tested.*## Plan/s);
  expect(ready.body.replace(/<!-- \/?threadsmith -->/g, "")).not.toMatch(/#\d|@\w|<!|!\[/);
  expect(hub.git("log", "--format=%B", `main..${hub.branch()}`)).toBe(
    "fix: add two numbers\n\nThe sum was wrong.\n\nRequested-by: you",
  );
  expect(hub.git("diff", "--name-only", "main", hub.branch())).toBe("script.py\ntest_script.py");
  expect(team.asked("commit")).toHaveLength(1);
  expect(JSON.stringify([team.requests.map(({ body }) => body), messages, ready])).not.toContain(TOKEN);
});

test("a later version takes the commit's place, or goes on top where the server forbids that", async () => {
  const { say, hub } = await startWork({ coder: [MEND, revised("LAST = 1\n"), revised("LAST = 2\n")] });
  await say("/publish");
  await say("/pr");
  await say("Raise it");
  await say("/pr Mend the sum, closes #7");
  const subjects = () => hub.git("log", "--format=%s", `main..${hub.branch()}`).split("\n");
  expect(subjects()).toEqual([inert("Mend the sum, closes #7")]);
  expect((await hub.pulls()).map(({ title }) => title)).toEqual(subjects());
  hub.git("config", "receive.denyNonFastForwards", "true");
  await say("Raise it again");
  await say("/pr");
  expect(subjects()).toHaveLength(2);
  expect(hub.git("show", `${hub.branch()}:script.py`)).toContain("LAST = 2");
});

test("an answer that is lost, or another worker's being quicker, opens no second one", async () => {
  const { say, hub, head } = await startWork();
  hub.scripts["POST /pulls"] = async ({ pass }) => (await pass()) && { status: 0 };
  expect(await say("/pr")).toContain("pull request 1");
  await hub.asRita("PATCH", "/pulls/1", { state: "closed" });
  hub.scripts["POST /pulls"] = async ({ pass }) => void (await pass());
  expect(await say("/pr")).toContain("pull request 2");
  expect((await hub.pulls()).map(({ state }) => state).sort()).toEqual(["closed", "open"]);
  expect((await head()).pull.number).toBe(2);
});

test("GitHub's refusals name their cause, and the branch is not lost", async () => {
  const { say, hub } = await startWork();
  const needs = { "x-accepted-github-permissions": "pull_requests=write" };
  const noDrafts = [{ resource: "PullRequest", code: "custom", message: "Draft pull requests are not supported" }];
  const cases = [
    [
      failure(403, "Resource not accessible by personal access token", { headers: needs }),
      /forbids.*pull_requests=write/,
    ],
    [failure(404, "Not Found"), /hides it from the token/],
    [failure(422, "Validation Failed", { errors: noDrafts }), /Draft pull requests are not supported/],
    [failure(401, `Bad credentials ${TOKEN}`), /does not accept the token/],
    [
      failure(403, "You have exceeded a secondary rate limit", { headers: { "retry-after": "120" } }),
      /rate limit.*2 minutes/,
    ],
  ];
  for (const [answer, cause] of cases) {
    hub.scripts["POST /pulls"] = () => answer;
    const said = await say("/pr");
    expect(said).toMatch(cause);
    expect(said).toMatch(/The branch is pushed.*\/tree\/threadsmith\/sum-/);
  }
  const before = hub.requests.length;
  expect(await say("/pr")).toContain("rate limit");
  expect(hub.requests).toHaveLength(before);
});

test("another host gets the branch and a link, without an attached log, and a model is not needed", async () => {
  const options = { fields: { api: undefined }, uploads: { "crash.log": "Traceback", "rates.json": "{}" } };
  const coder = revised('LAST = "rates.json"\n');
  const { say, hub, read } = await startWork({ coder, commit: { status: 400, error: "No" } }, {}, options);
  expect(await say("/pr")).toMatch(/Pushed `Adder` to the branch.*\/tree\/threadsmith.*Left out.*`crash.log`/s);
  expect(hub.git("diff", "--name-only", "main", hub.branch())).toBe("rates.json\nscript.py");
  expect(read("pull_request.md")).toContain("## Proof");
  expect(hub.requests).toEqual([]);
});

test("a branch that the server rejects opens nothing", async () => {
  const { say, hub } = await startWork();
  writeFileSync(join(hub.dir, ".git/hooks/pre-receive"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  expect(await say("/pr")).toContain("rejected the branch");
  expect(await hub.pulls()).toEqual([]);
});

test.each([
  "fixes #12",
  "Closes acme/shop#3",
  "resolves GH-4 and GH\\-5",
  "fixes [it](https://github.com/acme/shop/issues\\/6)",
  "fix https://github.com/acme/shop/issues/5",
  "cc @rita, \\@ben and @acme/core",
  "&#64;rita &#x40;ben &commat;cy",
  "<img src=x> <!-- ![x](y)",
])("%s is inert", (text) => {
  const made = inertMarkdown(text);
  expect(made).not.toMatch(/#\d|#x|GH\\?-\d|issues\\?\/\d|@\w|&\w+;|<[a-z!]|!\[/);
  expect(made.replaceAll("\u2060", "")).toBe(text);
});

test("a refusal to make it a draft again is told as one", async () => {
  const hub = await openHub();
  const { signal } = new AbortController();
  hub.git("branch", "work");
  const forge = await forgeOf(hub.entry);
  const pull = await forge.openPull({ branch: "work", title: "Work", body: "", isDraft: false }, signal);
  hub.scripts.graphql = () => ({
    body: { data: null, errors: [{ type: "FORBIDDEN", message: "Resource not accessible" }] },
  });
  await expect(forge.updatePull(pull, { ...pull, isDraft: true }, signal)).rejects.toThrow(
    /GitHub refused.*not accessible/s,
  );
});
