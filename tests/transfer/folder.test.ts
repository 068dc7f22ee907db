import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { toBytes } from "../../src/files/files.ts";
import { exportFolder, importFolder } from "../../src/transfer/folder.ts";
import { AWKWARD_HISTORY, archiveOf, contentsOf, filesOf, folderOf } from "./samples.ts";

const HISTORY = [
  { "script.py": "print(1)\n", "lib/a.py": "A = 1\n" },
  { "script.py": "print(1)\n", "lib/a.py": "A = 2\n" },
];

async function exported(archive = archiveOf(HISTORY)) {
  const dir = join(folderOf(), "new", "clock");
  await exportFolder(archive, dir);
  return dir;
}

function edit(dir, name, change) {
  writeFileSync(join(dir, name), change(readFileSync(join(dir, name), "utf8")));
}

describe("export", () => {
  it("writes each file once for each version that changed it", async () => {
    const files = contentsOf(await exported());
    expect([...files.keys()].sort().join(" ")).toBe(
      "comments_v1.txt lib/a_v1.py lib/a_v2.py plan_v1.md script_v1.py threadsmith.json",
    );
    expect(files.get("lib/a_v2.py")).toEqual(toBytes("A = 2\n"));
  });

  it("refuses a folder that is not empty, or a file, and changes nothing", async () => {
    const dir = folderOf({ "script_v1.py": "mine" });
    await expect(exportFolder(archiveOf(HISTORY), dir)).rejects.toThrow(/is not empty/);
    await expect(exportFolder(archiveOf(HISTORY), join(dir, "script_v1.py"))).rejects.toThrow(/already exists/);
    expect(contentsOf(dir)).toEqual(filesOf({ "script_v1.py": "mine" }));
  });

  it("leaves nothing behind when a file cannot be written", async () => {
    const dir = folderOf();
    const archive = archiveOf([{ "a.py": "", [`${"z".repeat(300)}.py`]: "" }]);
    await expect(exportFolder(archive, dir)).rejects.toThrow(/name too long/);
    await expect(exportFolder(archive, join(dir, "a", "b"))).rejects.toThrow(/name too long/);
    expect(readdirSync(dir)).toEqual([]);
  });
});

describe("import of an export", () => {
  it.each([
    ["awkward files", AWKWARD_HISTORY],
    ["names that the export uses too", [{ "plan.md": "a", "comments.txt": "b", "threadsmith.json/a": "c" }]],
    ["no version", []],
  ])("gives the same project, with %s", async (_, history) => {
    const archive = archiveOf(history);
    archive.plans.push({ revision: 4, text: "\uFEFFa\r\nb", at: 5 });
    archive.reviews.push({ version: 1, text: "Second thoughts", at: 6 });
    const dir = await exported(archive);
    expect(await importFolder(dir)).toEqual({ archives: [archive], leftOut: [] });
    expect(readFileSync(join(dir, "comments_v1.txt"), "utf8")).toBe("Second thoughts");
  });

  it("reads documents that an editor saved with a byte order mark and CRLF", async () => {
    const dir = await exported();
    for (const name of ["threadsmith.json", "plan_v1.md", "comments_v1.txt"]) {
      edit(dir, name, (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`);
    }
    expect(await importFolder(dir)).toEqual({ archives: [archiveOf(HISTORY)], leftOut: [] });
  });

  it("takes edited code without its old results, and names added files", async () => {
    const dir = await exported();
    edit(dir, "lib/a_v2.py", () => "A = 3\n");
    writeFileSync(join(dir, "lib/a_v3.py"), "");
    const { archives, leftOut } = await importFolder(dir);
    expect(archives[0].versions.map(({ verdict }) => verdict)).toEqual(["PARTIAL", undefined]);
    expect(archives[0].versions[1].files.get("lib/a.py")).toEqual(toBytes("A = 3\n"));
    expect(leftOut).toEqual([
      "the results of version 2 (lib/a_v2.py was edited)",
      "lib/a_v3.py (not listed in threadsmith.json)",
    ]);
  });

  it.each([
    ['"format": 1', '"format": 3', /newer Threadsmith/],
    ['"format": 1', "format", /not JSON in UTF-8 at position/],
    ['"number": 2', '"number": 1', /versions: must be in order/],
    ['"path": "script.py"', '"path": "../script.py"', /inside the project/],
    ['"path": "script.py"', '"path": ".git/config"', /inside the project/],
    ['"file": "script_v1.py"', '"file": "../outside"', /not an ordinary file inside/],
    ['"file": "script_v1.py"', '"file": "gone.py"', /gone.py: no such file/],
  ])("refuses a manifest in which %s became %s", async (from, to, cause) => {
    const dir = await exported();
    writeFileSync(join(dir, "../outside"), "");
    edit(dir, "threadsmith.json", (text) => text.replace(from, to));
    await expect(importFolder(dir)).rejects.toThrow(cause);
  });

  it("refuses a file that a failed copy left empty", async () => {
    const dir = await exported();
    edit(dir, "plan_v1.md", () => "");
    await expect(importFolder(dir)).rejects.toThrow(/plan_v1.md is empty/);
  });

  it("mends a name that no project may have", async () => {
    const dir = await exported({ ...archiveOf(HISTORY), name: "../Wall Clock" });
    expect((await importFolder(dir)).archives[0].name).toBe("wall-clock");
  });

  it("follows no link out of the folder", async () => {
    const dir = await exported();
    rmSync(join(dir, "plan_v1.md"));
    symlinkSync(join(folderOf({ other: "" }), "other"), join(dir, "plan_v1.md"));
    await expect(importFolder(dir)).rejects.toThrow(/plan_v1.md is not an ordinary file inside/);
  });
});

describe("import of IterativeCoding", () => {
  const importOne = async (contents) => (await importFolder(folderOf(contents))).archives[0];

  it("orders by number, reads every kind of comments, and names strays", async () => {
    const { archives, leftOut } = await importFolder(
      folderOf({
        "MasterPlan.txt": "1. A face.\r\n2. Hands.",
        "script_v1.py": "one",
        "script_v2.py": "two",
        "script_v10.py": "ten",
        "comments_v1.log": "log",
        "comments_v2.txt": "txt",
        "comments_v10.py": "py",
        "script_v2 - Copy.py": "",
      }),
    );
    expect(archives).toMatchObject([
      {
        phase: "reviewing",
        plans: [{ revision: 1, text: "1. A face.\n2. Hands." }],
        versions: [
          { number: 1, planRevision: 1 },
          { number: 2 },
          { number: 10, files: filesOf({ "script.py": "ten" }) },
        ],
        reviews: [{ text: "log" }, { text: "txt" }, { version: 10, text: "py" }],
      },
    ]);
    expect(leftOut).toEqual(["script_v2 - Copy.py (not part of the project)"]);
    expect((await importFolder(await exported(archives[0]))).archives).toEqual(archives);
  });

  it("copes with series of different lengths", async () => {
    const start = { "MasterPlan.txt": "1. A.", "script_v1.py": "", "comments_v1.log": "first" };
    expect(await importOne({ ...start, "script_v2.py": "" })).toMatchObject({ phase: "coding" });
    expect(await importOne({ ...start, "comments_v2.log": "latest" })).toMatchObject({
      phase: "reviewing",
      reviews: [{ text: "first" }, { version: 1, text: "latest" }],
    });
    expect(await importOne({ "MasterPlan.txt": "1. A." })).toMatchObject({ phase: "planning", versions: [] });
    expect(await importOne({ ...start, "MasterPlan.txt": "\n" })).toMatchObject({ phase: "planning", plans: [] });
  });

  it("reads a whole folder of projects, and names those it cannot", async () => {
    const { archives, leftOut } = await importFolder(
      folderOf({
        "Analog Clock/MasterPlan.txt": "1. A.",
        "Analog Clock/notes.md": "",
        "Old/MasterPlan.txt": Buffer.from("1. Café", "latin1"),
        "Snake/script_v1.py": "",
        "photos/a.png": "",
      }),
    );
    expect(archives.map(({ name }) => name)).toEqual(["Analog Clock", "Snake"]);
    expect(leftOut).toEqual([
      "Old (MasterPlan.txt is not UTF-8 text. Save it as UTF-8 and import again.)",
      "Analog Clock: notes.md (not part of the project)",
      "photos (not a project)",
    ]);
  });

  it("refuses what is no project", async () => {
    const dir = folderOf({ "main.py": "", "lib/a.py": "" });
    await expect(importFolder(dir)).rejects.toThrow(/is not a project/);
    await expect(importFolder(join(dir, "main.py"))).rejects.toThrow(/not a directory/);
    await expect(importFolder(join(dir, "gone"))).rejects.toThrow(/no such file/);
  });
});
