import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../../support/process.ts";
import { openWorkshop } from "./arms/mini.ts";
import { readFixes } from "./fixes.ts";
import { harness } from "./harness.ts";
import { createJudge } from "./judge.ts";
import { digestOf } from "./task.ts";

const OLD_TESTS =
  "from mean import mean\n\n\ndef test_pair():\n    assert mean([1, 3]) == 2\n\n\ndef test_needs_a_server():\n    assert False\n";
const NEW_TESTS = `${OLD_TESTS}\n\ndef test_fraction():\n    assert mean([4217, 4218]) == 4217.5\n`;
const mean = (body) => `def mean(items):\n    return ${body}\n`;

/** A folder with a real fix, and a commit that fixes nothing. One test fails throughout. */
function folderOfFixes() {
  const folder = scratch();
  const clone = join(folder, "clone");
  mkdirSync(clone);
  const git = (...args) =>
    execFileSync("git", ["-C", clone, "-c", "user.name=A", "-c", "user.email=a@localhost", ...args]);
  function commit(files) {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(clone, path), text);
    git("add", "-A");
    git("commit", "-qm", "Change");
    return String(git("rev-parse", "HEAD")).trim();
  }
  const describe = (name, fix) =>
    writeFileSync(
      join(folder, `${name}.json`),
      JSON.stringify({ repository: "clone", request: "mean rounds down.", ...fix }),
    );
  git("init", "-q");
  commit({ "mean.py": mean("sum(items) // len(items)"), "test_mean.py": OLD_TESTS });
  describe("rounding", { commit: commit({ "mean.py": mean("sum(items) / len(items)"), "test_mean.py": NEW_TESTS }) });
  describe("tidying", { commit: commit({ "test_mean.py": `${NEW_TESTS}# Tidy.\n` }) });
  return { folder, describe };
}

test("a fix is solved by its replayed commit, and commits that are missing or fix nothing are left out", async () => {
  const { folder, describe } = folderOfFixes();
  describe("typo", { commit: "deadbeef" });
  const { solve, results } = harness("--tasks", folder, "--arms", "threadsmith");
  const { stdout } = await solve("--replay", "right");
  expect(results()).toMatchObject([{ task: "rounding", solved: true }]);
  expect(stdout).toContain("tidying is left out: its tests pass with nothing changed.");
  expect(stdout).toMatch(/typo is left out: .*typo\.json: .*deadbeef/);
  expect(stdout).toMatch(/┘\nThe set-up works: every attempt is solved\.\n$/);
});

test("a fix with a byte order mark is the same task", () => {
  const { folder } = folderOfFixes();
  writeFileSync(join(folder, "marked.json"), `\uFEFF${readFileSync(join(folder, "rounding.json"))}\r\n`);
  const fixes = readFixes(folder);
  expect(digestOf(fixes.get("marked")())).toBe(digestOf(fixes.get("rounding")()));
});

test("a fix must pass the new test and the old, whatever it makes of the test files", async () => {
  const [task, judge] = [readFixes(folderOfFixes().folder).get("rounding")(), createJudge()];
  const solves = async (files) => (await judge.score(task, task.files.with(Object.entries(files)))).passed;
  expect(await solves({ "mean.py": mean("float(sum(items)) / len(items)") })).toBe(true);
  expect(await solves({ "mean.py": mean("4217.5") })).toBe(false);
  expect(await solves({ "test_mean.py": "def test_pair(): pass\ndef test_fraction(): pass\n" })).toBe(false);
});

test("mini-swe-agent's commands see the parent commit alone, and their changes are delivered", async () => {
  const { folder } = folderOfFixes();
  const workshop = await openWorkshop(readFixes(folder).get("rounding")(), createJudge());
  onTestFinished(workshop.close);
  const { output } = await workshop.run(`ls -A; cat *.py; ls ${folder}; python3 -m pytest -q`);
  expect(output).toMatch(/^mean\.py\ntest_mean\.py\n.*\/\/ len.*No such file.*1 failed, 1 passed/s);
  expect(output).not.toContain("4217");
  await workshop.run("mv mean.py average.py");
  expect(workshop.files().paths).toEqual(["average.py", "test_mean.py"]);
});

test.each([
  [{ commit: "main" }, /broken\.json: .*must be a commit's hash/],
  [{ commit: "abcdef0", tset: "make" }, /broken\.json: .*"tset"/],
  [{ commit: "abcdef0" }, /broken\.json: .*abcdef0/],
  [{ commit: "abcdef0", repository: "elsewhere" }, /broken\.json: .*elsewhere/],
])("names the file and the cause for %o", (fix, message) => {
  const { folder, describe } = folderOfFixes();
  describe("broken", fix);
  expect(() => readFixes(folder).get("broken")()).toThrow(message);
});
