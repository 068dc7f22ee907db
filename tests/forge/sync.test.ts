import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/process.ts";
import { SANDBOXED, startSession } from "../support/session.ts";
import { file, TESTS } from "../support/team.ts";
import { MEND, OLD_TEST, openHub, source, startWork } from "./support.ts";

const WITH_EXTRA = `${MEND}\n${file("extra.py", "A = 1")}`;
const filesOn = (hub) => hub.git("ls-tree", "--name-only", hub.branch()).split("\n");
const isOn = (hub, commit) => hub.git("branch", "--contains", commit).includes(hub.branch());

test("sync takes in the new tip and a teammate's commit, tests all again, and loses nothing", async () => {
  const { say, press, hub, heard, head, team } = await startWork({}, SANDBOXED);
  await say("/next");
  await say("/pr");
  expect(await say("/sync")).toContain("no new commits");
  const theirs = hub.push(hub.branch(), { "script.py": source("a + b", "LAST = 9\n"), "test_more.py": OLD_TEST });
  // Upstream renames a test, and brings one that fails and one that is skipped.
  const broken =
    "import pytest\n\n\ndef test_broken():\n    assert False\n\n\n@pytest.mark.skip\ndef test_later():\n    pass\n";
  rmSync(join(hub.dir, "README.md"));
  const tip = hub.push("main", {
    "test_old.py": OLD_TEST.replace("zero", "nought"),
    "test_new.py": broken,
    ".env": "A=1",
  });
  await heard(/`Test` pushed to the branch/);
  expect(await say("/pr")).toMatch(/1 commit by `Test`.*`!sync` takes it in/);
  expect(await say("/publish")).toContain("`!sync` takes it in");

  const said = await press("Sync");
  expect(said).toMatch(/Version 3\*\* is `shop` at.*1 commit further on.*Version 4.*1 commit that `Test` pushed/s);
  expect(said).toMatch(/Set aside, since they fail on the new tip.*test_broken.*VERDICT: PASS.*4 tests pass/s);
  expect(team.asked("reviewer").at(-1).user).toMatch(/-LAST = 0\n\+LAST = 9/);
  expect((await head()).repository.commit).toBe(tip);
  expect(await say("/rollback 3")).toContain("would undo other people's commits");
  expect(await say("/fork 2")).toContain("would undo other people's commits");

  await press("Update the pull request");
  expect([isOn(hub, theirs), isOn(hub, tip)]).toEqual([true, true]);
  expect(hub.git("diff", "--name-only", "main", hub.branch())).toBe("script.py\ntest_more.py\ntest_script.py");
  expect(hub.git("show", `${hub.branch()}:script.py`)).toBe(source("a + b", "LAST = 9"));
  expect(await say("/sync")).toContain("no new commits");
  expect(hub.git("fsck", "--strict", "--no-dangling")).toBe("");
});

test("conflicts go to the Coder and the Tester, and markers are never passed or pushed", async () => {
  const marked = ({ user }) => /<{12} theirs\n[^>]*>{12} ours\n/.exec(user.split("The current files")[1])[0];
  const resolve = (asked) =>
    `Both.\n\nscript.py\n\`\`\`\n<<<<<<< SEARCH\n${marked(asked)}=======\n    return int(a + b)\n>>>>>>> REPLACE\n\`\`\`\n`;
  const script = { coder: [MEND, "ANSWER: Later.", resolve], tester: file("test_script.py", TESTS) };
  const { say, hub, team } = await startWork(script, SANDBOXED);
  await say("/pr");
  hub.push("main", { "script.py": source("int(a - b)"), "test_script.py": OLD_TEST });
  expect(await say("/sync")).toMatch(
    /The Coder resolves the conflicts in `script.py`.*The Tester resolves the conflicts in `test_script.py`/s,
  );
  expect(team.asked("tester").at(-1).user).toMatch(/<{12} theirs.*both sides changed these files: test_script.py/s);
  expect(await say("/pr")).toContain("Conflict markers remain in `script.py`");
  expect(await say("/test")).toContain("Conflict markers remain in script.py");
  expect(await say("/auto")).toContain("verdict PASS");
  expect(team.asked("reviewer").at(-1).user).toMatch(
    /keeps what both sides meant.*<{12} theirs\n {4}return int\(a - b\)/s,
  );
  await say("/pr");
  expect(hub.git("rev-list", "--count", `main..${hub.branch()}`)).toBe("1");
  expect(hub.git("show", `${hub.branch()}:script.py`)).toBe(source("int(a + b)").trim());
});

test("what this project has undone since its push stays undone, and what a teammate deleted stays deleted", async () => {
  const coder = [WITH_EXTRA, "Gone.\nDELETE: extra.py"];
  const { say, hub } = await startWork({ coder });
  await say("/pr");
  await say("Drop extra.py");
  hub.git("checkout", "--quiet", hub.branch());
  rmSync(join(hub.dir, "README.md"));
  hub.push(hub.branch(), { "docs.md": "Hers\n", "pytest.ini": "[pytest]\n" });
  await say("/sync");
  await say("/pr");
  expect(hub.git("ls-tree", "--name-only", hub.branch()).split("\n")).toEqual([
    "docs.md",
    "pytest.ini",
    "script.py",
    "test_old.py",
  ]);
});

test("a teammate's secret reaches no model, and a file that no project holds is not undone", async () => {
  const { say, hub, team } = await startWork();
  await say("/pr");
  const key = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
  hub.push(hub.branch(), { "script.py": source("a + b", `TOKEN = "${key}"\n`) });
  await say("/sync");
  await say("coder: is it fine?");
  expect(team.asked("coder").at(-1).user).toContain("TOKEN = ");
  expect(JSON.stringify(team.requests.map(({ body }) => body))).not.toContain(key);
  const tip = hub.push(hub.branch(), { ".env": "A=1" });
  expect(await say("/sync")).toContain("changes `.env`, which a project cannot hold");
  await say("/pr");
  expect(hub.git("rev-parse", hub.branch())).toBe(tip);
});

test("after the merge, sync leaves nothing of ours, and the next change is another pull request", async () => {
  const { say, hub } = await startWork({ coder: [WITH_EXTRA, file("script.py", source("b + a", "LAST = 1\n"))] });
  await say("/pr");
  // She takes a file out before the merge, deletes the branch, and then changes the same line again.
  hub.git("checkout", "--quiet", hub.branch());
  hub.git("rm", "extra.py");
  hub.push(hub.branch(), {});
  await hub.merge(1);
  hub.git("branch", "-D", hub.branch());
  hub.git("gc", "--quiet", "--prune=now");
  hub.push("main", { "script.py": source("b + a") });
  expect(await say("/pr")).toContain("was merged");
  expect(await say("/sync")).toContain("Nothing of this project's differs");
  await say("Raise LAST");
  expect(await say("/pr")).toContain("Opened **pull request 2**");
  expect(hub.git("diff", "--shortstat", `main...${hub.branch()}`)).toMatch(/1 insertion.*1 deletion/);
});

test("publish names each commit by what it does, and credits the requester", async () => {
  const { say, hub } = await startWork({ coder: [MEND, file("script.py", source("a + b", "LAST = 1\n"))] });
  await say("Raise LAST, which fixes #3");
  await say("/rollback 2");
  expect(await say("/publish")).toContain("Pushed 3 commits");
  expect(hub.git("log", "--format=%s", `main..${hub.branch()}`).split("\n")).toEqual([
    'Go back to "Adder"',
    "Raise LAST, which fixes #\u20603",
    "Adder",
  ]);
  expect(hub.git("log", "-1", "--format=%(trailers:key=Requested-by,valueonly)", hub.branch())).toBe("you");
  expect(await say("/publish")).toContain("has every version already");
});

test("after a sync over many commits and an old side branch, the base's own commits are nobody's on the branch", async () => {
  const hub = await openHub();
  hub.git("branch", "side");
  const empty = () => hub.git("commit", "--quiet", "--allow-empty", "--message", "More");
  for (const _ of [1, 2, 3]) empty();
  const { say } = await startSession({ coder: MEND }, hub.settings(scratch()));
  for (const line of ["/newproject repo:shop Mend the sum", "/next", "/pr"]) await say(line);
  for (const _ of Array(35)) empty();
  hub.push("side", { "side.py": "" });
  hub.git("merge", "--no-edit", "side");
  await say("/sync");
  expect(await say("/pr")).toContain("Updated");
});

test("what a teammate amends away, or takes off the branch again, stays gone", async () => {
  const { say, press, hub } = await startWork({ coder: WITH_EXTRA });
  await say("/pr");
  hub.git("checkout", "--quiet", hub.branch());
  hub.git("rm", "extra.py");
  hub.git("commit", "--amend", "--no-edit");
  hub.git("checkout", "--quiet", "main");
  expect(await say("/pr")).toContain("Someone has rewritten the branch");
  expect(await press("Sync")).toContain("1 commit that `Test` pushed");
  await say("/pr");
  expect(filesOn(hub)).toEqual(["README.md", "script.py", "test_old.py"]);

  hub.push(hub.branch(), { "customers.py": "" });
  await say("/sync");
  hub.git("branch", "--force", hub.branch(), `${hub.branch()}~`);
  expect(await say("/publish")).toContain("Someone has rewritten the branch");
  expect(await say("/sync")).toContain("leaves out what was taken off the branch");
  await say("/pr");
  expect(filesOn(hub)).toEqual(["README.md", "script.py", "test_old.py"]);
});

test("a test that was set aside for the tip's own failure counts again once that is mended", async () => {
  const { say, hub, head } = await startWork({}, SANDBOXED);
  hub.push("main", { "test_old.py": OLD_TEST.replace("== 1", "== 7") });
  expect(await say("/sync")).toContain(
    "Set aside, since they fail on the new tip without this work: `test_old.py::test_zero`",
  );
  hub.push("main", { "README.md": "Still red" });
  expect(await say("/sync")).toContain("all 2 tests pass");
  hub.push("main", { "test_old.py": OLD_TEST });
  expect(await say("/sync")).toContain("all 3 tests pass");
  expect((await head()).tests.setAside).toEqual([]);
});

test("the Coder is told which side deleted a file", async () => {
  const { say, hub, team } = await startWork({
    coder: [`${MEND}\n${file("README.md", "# Mine")}`, "Gone.\nDELETE: README.md"],
  });
  hub.git("rm", "README.md");
  hub.push("main", {});
  await say("/sync");
  expect(team.asked("coder")[1].user).toContain("README.md, which the others have deleted");
});
