import { generateKeyPairSync } from "node:crypto";
import { existsSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { screen } from "../../src/engine/uploads.ts";
import { toBytes } from "../../src/files/files.ts";
import { readPaths, unpack } from "../../src/transfer/upload.ts";
import { commitFiles, git } from "../support/git-server.ts";
import { filesOf, folderOf, withLinks, zip } from "./samples.ts";

const namesOf = ({ files }) => [...files.keys()].sort();
const zipped = (contents) => unpack([{ name: "work.zip", bytes: zip(filesOf(contents)) }]);
const empty = (paths) => Object.fromEntries(paths.map((path) => [path, ""]));

function checkoutOf(contents) {
  const dir = folderOf();
  git(dir, "init");
  commitFiles(dir, contents);
  return dir;
}

describe(".gitignore", () => {
  it("leaves out a password and a log that is over the limit, and takes the rest", async () => {
    const contents = {
      ".gitignore": "\uFEFFlocal_settings.py\r\n*.log\r\n",
      "app.py": "",
      "local_settings.py": 'PASSWORD = "hunter2"',
      "debug.log": new Uint8Array(10_000_000),
    };
    for (const upload of [await readPaths([folderOf(contents)]), await zipped(contents)]) {
      expect(namesOf(upload)).toEqual([".gitignore", "app.py"]);
      expect(upload.leftOut.sort()).toEqual(["debug.log (in .gitignore)", "local_settings.py (in .gitignore)"]);
    }
  });

  it("agrees with git on nested files and negation, in a folder and in a zip", async () => {
    const paths = ["a.log", "A.LOG", "b", "out/a.log", "out/b", "[x]/a.log", "[x]/out/b", "[x]/y/out", "[x]/y/b", "#c"];
    const pattern = fc.constantFrom(
      "*.log",
      "/a.log",
      "out/",
      "out",
      "/out/*",
      "y/b",
      "**/b",
      "b ",
      "\\#c",
      "#c",
      "*/",
    );
    const line = fc.tuple(fc.constantFrom("", "", "!"), pattern).map((parts) => parts.join(""));
    const file = fc.array(line, { minLength: 1, maxLength: 4 }).map((lines) => lines.join("\n"));
    const dir = folderOf(empty(paths));
    git(dir, "init");
    for (const [outer, inner] of [["out/", "!out/"], ...fc.sample(fc.tuple(file, file), { seed: 3, numRuns: 40 })]) {
      const rules = { ".gitignore": outer, "[x]/.gitignore": inner };
      for (const [path, text] of Object.entries(rules)) writeFileSync(join(dir, path), text);
      const expected = git(dir, "ls-files", "--others", "--exclude-standard").split("\n").sort();
      expect(namesOf(await readPaths([dir])), JSON.stringify(rules)).toEqual(expected);
      expect(namesOf(await zipped({ ...empty(paths), ...rules })), JSON.stringify(rules)).toEqual(expected);
    }
  });

  it("keeps what a checkout tracks, and runs none of its configuration", async () => {
    const dir = checkoutOf({ ".gitignore": "logs/\n", "logs/golden.txt": "" });
    git(dir, "archive", "--output=.git/work.zip", "HEAD");
    git(dir, "config", "core.fsmonitor", "touch ran");
    writeFileSync(join(dir, ".git/info/exclude"), "mine.txt");
    for (const path of ["logs/today.txt", "mine.txt", "new.py"]) writeFileSync(join(dir, path), "");
    expect(namesOf(await readPaths([dir]))).toEqual([".gitignore", "logs/golden.txt", "new.py"]);
    expect(namesOf(await readPaths([join(dir, ".git/work.zip")]))).toEqual([".gitignore", "logs/golden.txt"]);
    expect(existsSync(join(dir, "ran"))).toBe(false);
  });

  it("knows what a worktree tracks, and a checkout with a newer index", async () => {
    const dir = checkoutOf({ ".gitignore": "*.log", "a.log": "" });
    const worktree = join(folderOf(), "tree");
    git(dir, "worktree", "add", worktree);
    git(dir, "update-index", "--index-version", "4");
    for (const path of [dir, worktree]) expect(namesOf(await readPaths([path]))).toEqual([".gitignore", "a.log"]);
  });

  it("heeds the checkout around a folder, unless that ignores the folder itself", async () => {
    const dir = checkoutOf({
      ".gitignore": "*.log\ntmp/\n",
      "apps/.gitignore": "/a/b",
      "apps/a/kept.log": "",
      "tmp/x/a.log": "",
    });
    git(dir, "rm", "-r", "--cached", "tmp");
    for (const path of ["b", "c", "today.log"]) writeFileSync(join(dir, "apps/a", path), "");
    expect(namesOf(await readPaths([join(dir, "apps/a")]))).toEqual(["c", "kept.log"]);
    expect(namesOf(await readPaths([join(dir, "tmp/x")]))).toEqual(["a.log"]);
  });

  it("reads no patterns through a link, and refuses those that would take too long", async () => {
    const linked = withLinks(folderOf({ rules: "*.py", "a.py": "" }), { ".gitignore": "rules" });
    expect(namesOf(await readPaths([linked]))).toContain("a.py");
    await expect(zipped({ ".gitignore": "**/a/".repeat(9), a: "" })).rejects.toThrow(/\.gitignore has a pattern/);
    const huge = folderOf({ ".gitignore": "" });
    truncateSync(join(huge, ".gitignore"), 2 ** 32);
    await expect(readPaths([huge])).rejects.toThrow(/over the limit/);
  });
});

describe("fixtures and secrets", () => {
  const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });

  it("keeps whole what a repository commits for its tests, and no other secret", async () => {
    const kept = { ...empty(["test/node_modules/x/index.js", ".env.test", "tests/.env"]), "tests/server.key": key };
    const dir = checkoutOf({ ...kept, ...empty(["node_modules/x/index.js", ".env"]), "deploy/server.key": key });
    writeFileSync(join(dir, "tests/.env.local"), "");
    writeFileSync(join(dir, "tests/mine.key"), key);
    expect(new Map((await screen("", await readPaths([dir]), [])).files)).toEqual(filesOf(kept));
  });

  it("without git, keeps only what lies in a folder of fixtures", async () => {
    const kept = ["a.py", "tests/fixtures/.env.test", "tests/fixtures/node_modules/x/a.js"];
    const others = [".env.test", "tests/.env", "tests/node_modules/x/a.js"];
    expect(namesOf(await zipped({ ...empty([...kept, ...others]), "tests/fixtures/a.key": key }))).toEqual(kept);
  });

  it.each([
    [".npmrc", "package-lock=false\nalways-auth=true\n", true],
    [".npmrc", "//registry.example/:_authToken=$" + "{TOKEN}\n", true],
    [".yarnrc.yml", "npmAlwaysAuth: true\nnodeLinker: node-modules\n", true],
    [".npmrc", "//registry.example/:_authToken = abc\n", false],
    [".npmrc", '_auth="YTpi"\n', false],
    [".npmrc", "registry=https://me:word@registry.example/\n", false],
    [".yarnrc.yml", "npmAuthToken: abc\n", false],
  ])("judges %s by what it holds: %j", async (name, text, isKept) => {
    expect((await unpack([{ name, bytes: toBytes(text) }])).leftOut).toEqual(isKept ? [] : [`${name} (holds a login)`]);
  });
});
