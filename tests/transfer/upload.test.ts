import { generateKeyPairSync } from "node:crypto";
import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import AdmZip from "adm-zip";
import fc from "fast-check";
import { zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { Refusal } from "../../src/errors.ts";
import { toBytes } from "../../src/files/files.ts";
import { LIMITS } from "../../src/files/limits.ts";
import { readPaths, unpack } from "../../src/transfer/upload.ts";
import { zip } from "../../src/transfer/zip.ts";
import { commitFiles, git } from "../support/git-server.ts";
import { filesOf, folderOf, PICTURE } from "./samples.ts";

/** A zip whose names are spelled exactly as given, and whose entries `alter` may change. */
function zipOf(contents, alter = (_entry) => {}) {
  const archive = new AdmZip();
  for (const [index, [path, bytes]] of [...filesOf(contents)].entries()) {
    const entry = archive.addFile(`entry-${index}`, Buffer.from(bytes));
    entry.entryName = path;
    alter(entry);
  }
  return { name: "work.zip", bytes: archive.toBuffer() };
}

/** Changes a field of the first entry in a zip's central directory. */
function withField(file, offset, value) {
  file.bytes.writeUInt32LE(value, file.bytes.indexOf("PK\x01\x02") + offset);
  return file;
}

/** Makes every entry state this size. */
function stating(size, file) {
  for (let at = file.bytes.indexOf("PK\x01\x02"); at >= 0; at = file.bytes.indexOf("PK\x01\x02", at + 1)) {
    file.bytes.writeUInt32LE(size, at + 24);
  }
  return file;
}

const namesIn = async (contents) => [...(await unpack([zipOf(contents)])).files.keys()].sort();

describe("zip", () => {
  it("gives the same bytes in any order, and loses nothing", async () => {
    const files = filesOf({ "b/é.png": PICTURE, 10: "ten", a: "" }).set("__proto__", toBytes("x"));
    expect(await zip(new Map([...files].reverse()))).toEqual(await zip(files));
    expect(new Map((await unpack([{ name: "A.ZIP", bytes: await zip(files) }])).files)).toEqual(files);
  });
});

describe("unpack", () => {
  it("keeps a spreadsheet and a zip within a zip whole", async () => {
    const inner = await zip(filesOf({ "xl/a.xml": "<a/>" }));
    const { files } = await unpack([{ name: "data.xlsx", bytes: inner }, zipOf({ "inner.zip": inner })]);
    expect(new Map(files)).toEqual(filesOf({ "data.xlsx": inner, "inner.zip": inner }));
  });

  it.each([
    [{ "app/a.py": "", "app/lib/b.py": "", "__MACOSX/app/._a.py": "", ".DS_Store": "" }, ["a.py", "lib/b.py"]],
    [{ "app\\a.py": "", "app\\lib\\": "", "app\\lib\\b.py": "" }, ["a.py", "lib/b.py"]],
    [{ "./a.py": "", "./lib/b.py": "" }, ["a.py", "lib/b.py"]],
    [{ "src/a.py": "", "tests/b.py": "" }, ["src/a.py", "tests/b.py"]],
    [{ "node_modules/a/index.js": "" }, []],
  ])("finds the root of %j", async (contents, names) => expect(await namesIn(contents)).toEqual(names));

  it("reads a zip made by git", async () => {
    const dir = folderOf();
    git(dir, "init");
    commitFiles(dir, { "a.py": "A = 1\n".repeat(99), "lib/ü.py": "" });
    git(dir, "archive", "--prefix=app-main/", "--output=app.zip", "HEAD");
    const files = filesOf({ "a.py": "A = 1\n".repeat(99), "lib/ü.py": "" });
    expect(new Map((await readPaths([join(dir, "app.zip")])).files)).toEqual(files);
  });

  it("leaves out clutter and secrets, and names each folder once", async () => {
    const key = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });
    const kept = { ".env.example": "A=", ".gitignore": "", "pem.py": 'HEAD = "-----BEGIN PRIVATE KEY-----"' };
    const { files, leftOut } = await unpack([
      zipOf({
        ...kept,
        ".git/HEAD": "",
        ".git/config": "",
        "web/node_modules/a/b.js": "",
        "lib/__pycache__/a.pyc": "",
        "py311/pyvenv.cfg": "",
        "py311/lib/a.py": "",
        ".env": "A=1",
        ".env.production": "A=1",
        "server.pem": key,
        "account.json": JSON.stringify({ key }),
      }),
    ]);
    expect(new Map(files)).toEqual(filesOf(kept));
    expect(leftOut.sort()).toEqual([
      ".env (may hold secrets)",
      ".env.production (may hold secrets)",
      ".git (version control)",
      "account.json (holds a private key)",
      "lib/__pycache__ (a cache)",
      "py311 (a virtual environment)",
      "server.pem (holds a private key)",
      "web/node_modules (installed packages)",
    ]);
  });

  it.each(["../a.py", "a/../../b.py", "..\\a.py", "/etc/a.py", "C:\\a.py", "node_modules/../../a"])(
    "refuses a zip that holds %s",
    (name) => expect(namesIn({ "ok.py": "", [name]: "" })).rejects.toThrow(/climbs out/),
  );

  const large = new Uint8Array(LIMITS.fileBytes + 1);
  const many = (count, body) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`f${index}`, body]));
  it.each([
    ["is encrypted", () => withField(zipOf({ a: "text" }), 8, 0x80001), /encrypted/],
    ["is no zip", () => ({ name: "a.zip", bytes: toBytes("<html>") }), /damaged/],
    ["is empty", () => zipOf({}), /holds no files/],
    ["holds too large a file", () => zipOf({ large }), /large is over the limit of 8 MiB/],
    ["understates a size", () => withField(zipOf({ large }), 24, 10), /expands past/],
    ["states a size of nothing", () => withField(zipOf({ large }), 24, 0), /expands past/],
    ["is too large in all", () => stating(LIMITS.fileBytes, zipOf(many(33, "x"))), /limit of 256 MiB/],
    ["holds a very long name", () => zipOf({ [`${"a/".repeat(600)}b`]: "" }), /1024 characters/],
    ["holds a very deep name", () => zipOf({ [`${"a/".repeat(64)}b`]: "" }), /64 folders deep/],
    ["has entries that share their data", () => withField(zipOf({ a: "text" }), 20, 9_999), /damaged/],
    ["has too many patterns", () => zipOf({ ".gitignore": "a\n".repeat(2_001) }), /too many patterns/],
    ["holds a file and a folder of one name", () => zipOf({ a: "", "a/b": "" }), /both a file and a folder/],
  ])("refuses a zip that %s", (_, make, cause) => expect(unpack([make()])).rejects.toThrow(cause));

  it("counts the entries of all of a message's zips together, before it lists them", async () => {
    const ignored = (count) => ({
      "a.py": "",
      ...Object.fromEntries(Array.from({ length: count }, (_, at) => [`node_modules/${at}.js`, ""])),
    });
    const file = { name: "a.zip", bytes: zipSync(Object.fromEntries(filesOf(ignored(50_000))), { level: 0 }) };
    expect([...(await unpack([file])).files.keys()]).toEqual(["a.py"]);
    await expect(unpack([file, { ...file, name: "b.zip" }])).rejects.toThrow(/With b.zip, .* 100,000 entries/);
  });

  it("takes 20,000 files, and no more", async () => {
    const named = (count) => Array.from({ length: count }, (_, index) => ({ name: `f${index}`, bytes: toBytes("") }));
    expect((await unpack(named(20_000))).files.size).toBe(20_000);
    await expect(unpack(named(20_001))).rejects.toThrow(/20,000 files/);
  });

  it("refuses two different files of one name, but not the same file twice", async () => {
    const file = { name: "a.py", bytes: toBytes("1") };
    expect((await unpack([file, zipOf({ "a.py": "1" })])).files.size).toBe(1);
    await expect(unpack([file, zipOf({ "a.py": "2" })])).rejects.toThrow(/Two different files are named a.py/);
  });

  it("never gives wrong contents, or a crash, for a damaged zip", async () => {
    const text = "print('hello')\n".repeat(20);
    const whole = await zip(filesOf({ "a.py": text, "b.py": text }));
    const damage = fc.asyncProperty(fc.nat(whole.length - 1), fc.nat(255), async (at, value) => {
      let upload = { files: new Map() };
      try {
        upload = await unpack([{ name: "a.zip", bytes: whole.with(at, value) }]);
      } catch (error) {
        expect(error).toBeInstanceOf(Refusal);
      }
      for (const bytes of upload.files.values()) expect(bytes).toEqual(toBytes(text));
    });
    await fc.assert(damage, { seed: 7, numRuns: 1_000 });
  });
});

describe("readPaths", () => {
  it("joins files, folders and zips, and names what it leaves out", async () => {
    const dir = folderOf({
      "app/lib/a.py": "a",
      "app/.env": "A=1",
      "app/py/pyvenv.cfg": "",
      "data/t.csv": "t",
      "more.zip": await zip(filesOf({ "top/b.py": "b" })),
    });
    symlinkSync(join(dir, "data"), join(dir, "app/shortcut"));
    const { files, leftOut } = await readPaths(["app", "data/t.csv", "more.zip"].map((name) => join(dir, name)));
    expect(new Map(files)).toEqual(filesOf({ "lib/a.py": "a", "t.csv": "t", "b.py": "b" }));
    expect(leftOut).toEqual([
      ".env (may hold secrets)",
      "py (a virtual environment)",
      "shortcut (a link that does not stay inside the project)",
    ]);
  });

  it("refuses a missing path and a huge file by name", async () => {
    const dir = folderOf({ "huge.bin": "" });
    truncateSync(join(dir, "huge.bin"), 2 ** 32);
    await expect(readPaths([join(dir, "gone")])).rejects.toThrow(/Cannot use .*gone: no such file/);
    await expect(readPaths([dir])).rejects.toThrow(/huge.bin is over the limit/);
  });
});
