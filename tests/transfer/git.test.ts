import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import AdmZip from "adm-zip";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { exportGit, formatPatch, zipGit } from "../../src/transfer/history.ts";
import { commitFiles, git } from "../support/git-server.ts";
import { AWKWARD_HISTORY, archiveOf, contentsOf, filesOf, folderOf } from "./samples.ts";

function expectHistory(dir, history) {
  const commits = git(dir, "rev-list", "--reverse", "HEAD").split("\n");
  expect(commits).toHaveLength(history.length);
  for (const [index, commit] of commits.entries()) {
    git(dir, "checkout", commit);
    expect(contentsOf(dir)).toEqual(filesOf(history[index]));
  }
}

function expectSound(dir) {
  expect(git(dir, "fsck", "--strict", "--full")).toBe("");
  expect(git(dir, "status", "--porcelain", "--branch")).toBe("## main");
}

async function applyPatch(archive, prepare = (_dir) => {}) {
  const dir = folderOf();
  git(dir, "init");
  prepare(dir);
  git(dir, "am", join(folderOf({ patch: await formatPatch(archive) }), "patch"));
  return dir;
}

describe("exportGit", () => {
  it("makes a sound repository with a commit per version", async () => {
    const dir = folderOf();
    await exportGit(archiveOf(AWKWARD_HISTORY), dir);
    expectSound(dir);
    expect(git(dir, "log", "-1", "--format=%at %B")).toBe(
      "1700000240 Version 4: Step 4\n\nWritten to revision 1 of the plan.\nTests: 3 passed, 1 failed.\nVerdict: PARTIAL.",
    );
    expectHistory(dir, AWKWARD_HISTORY);
  });

  it("zips the same repository, with ignored and awkward files checked out", async () => {
    const history = [{ ...AWKWARD_HISTORY[0], ".gitignore": "*.png\n" }];
    const dir = folderOf();
    new AdmZip(Buffer.from(await zipGit(archiveOf(history)))).extractAllTo(dir);
    expectSound(dir);
    expectHistory(dir, history);
  });

  it("refuses existing files, and a project with no version", async () => {
    const dir = folderOf({ mine: "" });
    await expect(exportGit(archiveOf(AWKWARD_HISTORY), dir)).rejects.toThrow(/not empty/);
    await expect(exportGit(archiveOf([]), join(dir, "new"))).rejects.toThrow(/no version/);
    expect(readdirSync(dir)).toEqual(["mine"]);
  });
});

describe("formatPatch", () => {
  it("applies on an empty repository, and skips a version that changed nothing", async () => {
    expectHistory(await applyPatch(archiveOf(AWKWARD_HISTORY)), AWKWARD_HISTORY.slice(0, 3));
  });

  it("applies on the original files, and keeps their modes", async () => {
    const dir = await applyPatch(archiveOf(AWKWARD_HISTORY, { existing: true }), (original) => {
      commitFiles(original, AWKWARD_HISTORY[0]);
      for (const name of ["script.py", "mail.txt"]) chmodSync(join(original, name), 0o755);
      git(original, "commit", "--all", "--amend", "--no-edit");
    });
    expect(git(dir, "ls-files", "--stage", "script.py")).toMatch(/^100755/);
    expectHistory(dir, AWKWARD_HISTORY.slice(0, 3));
  });

  it("shows text as a readable diff", async () => {
    expect(String(await formatPatch(archiveOf([{ a: "1\n" }, { a: "2\n" }])))).toContain(
      "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n",
    );
  });

  it("keeps a summary as text", async () => {
    const archive = archiveOf([{ a: "1" }]);
    archive.versions[0].summary = "Größe =?UTF-8?Q?x?=\nFrom: other\n---";
    expect(git(await applyPatch(archive), "log", "--format=%an|%s")).toBe(
      "Threadsmith|Version 1: Größe =?UTF-8?Q?x?= From: other ---",
    );
  });

  it("carries any run of edits", async () => {
    const pieces = fc.constantFrom("a", "\n", "\n", "\n", " ", "-- ", "\\", "é", "\f", "\u2028", "+++ b", "@@");
    const texts = fc.sample(fc.string({ unit: pieces, maxLength: 30, size: "max" }), { seed: 7, numRuns: 200 });
    const history = [0, 100].map((start) => ({ ...texts.slice(start, start + 100) }));
    expectHistory(await applyPatch(archiveOf(history)), history);
  });

  it("refuses when there is nothing to apply", async () => {
    await expect(formatPatch(archiveOf([{ a: "1" }], { existing: true }))).rejects.toThrow(/no changes/);
  });
});
