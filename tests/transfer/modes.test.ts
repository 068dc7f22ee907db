import { randomBytes } from "node:crypto";
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { exportFolder, importFolder } from "../../src/transfer/folder.ts";
import { exportGit, formatPatch, zipGit } from "../../src/transfer/history.ts";
import { fetchRepository } from "../../src/transfer/remote.ts";
import { openZip } from "../../src/transfer/unzip.ts";
import { readPaths, unpack } from "../../src/transfer/upload.ts";
import { writeFolder } from "../../src/transfer/write-folder.ts";
import { zip, zipWithin } from "../../src/transfer/zip.ts";
import { commitFiles, git, startGitServer } from "../support/git-server.ts";
import { archiveOf, filesOf, folderOf, POINTER, publish, withLinks } from "./samples.ts";

const { signal } = new AbortController();
const FIRST = { "run.sh": "echo 1\n", "a.txt": "a", "b.txt": "b", start: "run.sh", "lib/up": "..", gone: "a.txt" };
const SECOND = {
  "run.sh": "echo 2\n",
  "a.txt": "a",
  "b.txt": "a.txt",
  start: "own\n",
  "lib/up": "../lib",
  "new.sh": "",
};
const MODES = [
  { "run.sh": "executable", start: "link", "lib/up": "link", gone: "link" },
  { "run.sh": "executable", "a.txt": "executable", "b.txt": "link", "lib/up": "link", "new.sh": "executable" },
].map((modes) => new Map(Object.entries(modes)));
const LISTING = "100755 a.txt\n120000 b.txt\n120000 lib/up\n100755 new.sh\n100755 run.sh\n100644 start";

const listing = (dir, commit = "HEAD") => git(dir, "ls-tree", "-r", "--format=%(objectmode) %(path)", commit);
const whole = ({ files, modes }) => ({ files: new Map(files), modes });

function history(existing = false) {
  const archive = archiveOf([FIRST, SECOND], { existing });
  return { ...archive, versions: archive.versions.map((version, index) => ({ ...version, modes: MODES[index] })) };
}

async function host(files) {
  const server = await startGitServer();
  onTestFinished(server.close);
  const { dir, url } = server.host("shop", files);
  return { dir, repository: { name: "shop", url, users: [], roles: [] } };
}

describe("on the way in", () => {
  it("a folder, its zip and its repository give the same modes and links", async () => {
    const { dir, repository } = await host({ "run.sh": "echo 1\n", "a.txt": "a", "b.txt": "b" });
    chmodSync(join(withLinks(dir, { start: "run.sh", "lib/up": "..", gone: "a.txt" }), "run.sh"), 0o755);
    commitFiles(dir, {});
    git(dir, "archive", "--output=.git/a.zip", "HEAD");
    const uploads = [readPaths([dir]), readPaths([join(dir, ".git/a.zip")]), fetchRepository(repository, signal)];
    for (const upload of await Promise.all(uploads))
      expect(whole(upload)).toEqual({ files: filesOf(FIRST), modes: MODES[0] });
  });

  it.each([
    [{ a: "/etc/hostname", b: "../x", "d/c": "../../x", e: "C:/x", f: ".git/config" }, []],
    [{ "d/up": "..", a: "d/up/..", b: "a/x" }, ["d/up"]],
    [{ "d/UP": "..", a: "d/up/.." }, ["d/UP"]],
    [{ a: "b", b: "a" }, []],
    [{ a: "d/../b", b: "not-built-yet", readme: "README" }, ["a", "b", "readme"]],
  ])("of the links %j, only %j are kept, and the rest are named", async (links, kept) => {
    const names = Object.keys(links);
    const bytes = await zip(filesOf(links), new Map(names.map((name) => [name, "link"])));
    const { files, leftOut } = await unpack([{ name: "a.zip", bytes }]);
    expect([...files.keys()]).toEqual(kept);
    expect(leftOut.map((line) => line.split(" (a link")[0])).toEqual(
      names.filter((name) => !kept.includes(name)).sort(),
    );
  });

  it("a link out of a Python package's folder is left out", async () => {
    const dir = withLinks(folderOf({ "pkg/__init__.py": "", secret: "" }), { "pkg/a": "../secret" });
    expect((await readPaths([join(dir, "pkg")])).leftOut).toEqual([expect.stringContaining("pkg/a (a link")]);
  });

  it("a zip with a file below a link is refused", async () => {
    const bytes = await zip(filesOf({ a: "b", "a/c": "" }), new Map([["a", "link"]]));
    await expect(unpack([{ name: "a.zip", bytes }])).rejects.toThrow(/both a file and a folder/);
  });
});

describe("on the way out", () => {
  it("a folder can be written twice, but never through a link", async () => {
    const dir = folderOf();
    for (const _ of [1, 2]) await writeFolder(dir, filesOf(FIRST), MODES[0]);
    expect(whole(await readPaths([dir]))).toEqual({ files: filesOf(FIRST), modes: MODES[0] });
    for (const path of ["start", "lib/up/run.sh"]) {
      await expect(writeFolder(dir, filesOf({ [path]: "x" }))).rejects.toThrow(/is a link/);
    }
    expect(readFileSync(join(dir, "run.sh"), "utf8")).toBe("echo 1\n");
  });

  it("an export comes back the same, except for a link that was edited to leave", async () => {
    const dir = folderOf();
    await exportFolder(history(), dir);
    expect(await importFolder(dir)).toEqual({ archives: [history()], leftOut: [] });
    expect(readdirSync(dir, { withFileTypes: true }).some((entry) => entry.isSymbolicLink())).toBe(false);
    writeFileSync(join(dir, "b_v2.txt"), "../outside");
    const { archives, leftOut } = await importFolder(dir);
    expect(archives[0].versions[1].files.has("b.txt")).toBe(false);
    expect(leftOut).toContainEqual(expect.stringContaining("b.txt of version 2 (a link"));
  });

  it("a repository, its zip and a patch hold them", async () => {
    const [exported, patched] = [folderOf(), folderOf()];
    await exportGit(history(), exported);
    git(patched, "init");
    git(patched, "am", join(folderOf({ patch: await formatPatch(history()) }), "patch"));
    expect([listing(exported), git(exported, "status", "--porcelain")]).toEqual([LISTING, ""]);
    const trees = (dir) => git(dir, "log", "--format=%T");
    expect(trees(patched)).toBe(trees(exported));
    const { entries } = await openZip({ name: "git.zip", bytes: await zipGit(history()) });
    expect(new Map(entries.flatMap(({ path, mode }) => (mode ? [[path, mode]] : [])))).toEqual(MODES[1]);
  });

  it("a branch holds them", async () => {
    const { dir, repository } = await host({ "a.txt": "a" });
    await writeFolder(dir, filesOf(FIRST), MODES[0]);
    const commit = commitFiles(dir, {});
    await publish(history(true), { repository, commit, branch: "b" });
    expect([listing(dir, "b"), git(dir, "rev-parse", "b~")]).toEqual([LISTING, commit]);
  });

  it("a branch keeps a masked value and an LFS pointer as the repository has them", async () => {
    const real = `ID = "AKIA${"A".repeat(16)}"\nN = 1`;
    const { dir, repository } = await host({ "a.py": real, "zones.csv": POINTER });
    const target = { repository, commit: git(dir, "rev-parse", "HEAD"), branch: "b" };
    const push = (...texts) => {
      const versions = texts.map((text) => ({ "a.py": text, "zones.csv": "zone\nUTC\n" }));
      return publish(archiveOf(versions, { existing: true }), target);
    };
    const masked = (number) => `ID = "[masked]"\nN = ${number}`;
    await expect(push(masked(1), 'KEY = "[masked]"\nN = 1')).rejects.toThrow(/a.py where a secret was masked/);
    await push(masked(1), masked(2), masked(3));
    expect(git(dir, "diff", "--name-only", "main", "b")).toBe("a.py");
    expect(git(dir, "show", "b:a.py")).toBe(real.replace("N = 1", "N = 3"));
  });

  it("a zip is given up once it passes its limit, with the other files unread", async () => {
    const read = vi.fn(async () => randomBytes(100_000));
    const files = Array.from({ length: 50 }, (_, at) => ({ path: `f${at}`, read }));
    const { length } = await zipWithin(Infinity, files.slice(0, 2));
    expect(await zipWithin(length, files.slice(0, 2))).toHaveLength(length);
    expect(await zipWithin(length, files)).toBeUndefined();
    expect(read.mock.calls.length).toBeLessThan(10);
  });
});
