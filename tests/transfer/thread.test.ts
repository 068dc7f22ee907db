import { chmodSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, it } from "vitest";
import { converse } from "../../adapters/terminal/session.ts";
import { LOCAL_PERSON, LOCAL_PLACE } from "../../adapters/terminal/terminal.ts";
import { archiveOf } from "../../src/engine/archive.ts";
import { withContents } from "../../src/engine/outbox/contents.ts";
import { unarchive } from "../../src/engine/unarchive.ts";
import { toBytes } from "../../src/files/files.ts";
import { whyUnreadable } from "../../src/files/unreadable.ts";
import { baselineFiles, deliveredFiles } from "../../src/project/tree.ts";
import { exportFolder, importFolder } from "../../src/transfer/folder.ts";
import { startSession } from "../support/session.ts";
import { file } from "../support/team.ts";
import { contentsOf, filesOf, folderOf, PICTURE, POINTER, withLinks, zip } from "./samples.ts";

const latin1 = (text) => new Uint8Array(Buffer.from(text, "latin1"));

describe("in a thread", () => {
  it("an edited script is delivered executable, beside a link that still resolves", async () => {
    const dir = folderOf({ "greet.sh": "echo hello\n", "script.py": "", "config/rates.json": "{}" });
    chmodSync(join(withLinks(dir, { "tests/rates.json": "../config/rates.json" }), "greet.sh"), 0o755);
    const session = await startSession({ coder: file("greet.sh", "echo goodbye") });
    const typed = [`/attach ${dir}`, "/newproject name:greeter Say goodbye", "/next", "/files"];
    await converse(session.terminal, { typed, reader: { on() {}, close() {} } }, session.quiet);
    const { folder } = session.messages.flatMap(({ files }) => files).at(-1);
    expect(readFileSync(join(folder, "greet.sh"), "utf8")).toBe("echo goodbye\n");
    expect(statSync(join(folder, "greet.sh")).mode & 0o100).toBe(0o100);
    expect(readlinkSync(join(folder, "tests/rates.json"))).toBe("../config/rates.json");
  });

  it("pointers, submodules and other encodings are named, and a pointer is no table", async () => {
    const { say, head } = await startSession();
    const work = filesOf({
      "till.py": latin1("# coding: latin-1\nSIGN = '£'\n"),
      "data/zones.csv": POINTER,
      ".gitmodules": '[submodule "a"]\n\tpath = vendor/a\n[submodule "b"]\n\tpath = vendor/b\n',
      "vendor/b/b.py": "",
    });
    const said = await say('/newproject test:"pytest -q unit" Mend the till', { "work.zip": zip(work) });
    expect(said).toContain("`data/zones.csv` is a Git LFS pointer");
    expect(said).toContain("`till.py` is latin-1 text, not UTF-8. Save it as UTF-8");
    expect(said).toMatch(
      /`vendor\/a` is a submodule, whose files did not come.*\n`vendor\/b` is a submodule, whose files are/,
    );
    expect(said).not.toContain("The table");
    expect((await head()).tests.command).toBe("pytest -q unit");
  });

  it("a later upload cannot lead an earlier link out of the project", async () => {
    const { say } = await startSession();
    const linking = (path, target) => ({
      "a.zip": zip(filesOf({ "a.py": "", [path]: target }), new Map([[path, "link"]])),
    });
    await say("/newproject Tidy it", linking("a", "b/.."));
    expect(await say("More", linking("b", "."))).toContain("`a` would not stay inside");
  });

  it("a zip that cannot fit is named, with another way", async () => {
    const { say, head, app } = await startSession();
    await say("/newproject Tidy it", { "a.py": "", "face.bin": PICTURE });
    const message = { number: 1, text: "", files: [{ name: "a.zip", zip: deliveredFiles(await head()) }] };
    expect(await withContents(app.core, await head(), message, 300)).toMatchObject({
      files: [],
      text: expect.stringMatching(/`a.zip` would be too large.*`publish`/),
    });
  });
});

it.each([
  [1, undefined],
  [2, "./greet.sh"],
])("an export of format %i opens whole, and is exported the same again", async (format, setup) => {
  const { projects } = (await startSession()).app.core;
  const fixture = fileURLToPath(new URL(`../fixtures/exports/format-${format}`, import.meta.url));
  const { archives, leftOut } = await importFolder(fixture);
  const head = await unarchive({ projects }, archives[0], LOCAL_PLACE, LOCAL_PERSON);
  expect([leftOut, head.existingWork, head.tests.setup]).toEqual([[], true, setup]);
  const baseline = await projects.contents(head.id).read(baselineFiles(head));
  expect(Buffer.from(baseline.get("script.py")).toString()).toContain("a - b");
  const again = folderOf();
  await exportFolder(await archiveOf(projects, head), again);
  expect(contentsOf(again)).toEqual(contentsOf(fixture));
});

it.each([
  [toBytes("\uFEFFé"), undefined],
  [toBytes(`${POINTER}and prose about it`), undefined],
  [toBytes(POINTER.replaceAll("\n", "\r\n")), /^is a Git LFS pointer/],
  [latin1("x = '£'"), /^is not UTF-8 text/],
  [latin1("# coding: utf-8\nx = '£'"), /^is not UTF-8 text/],
  [latin1("#!/bin/python\n# -*- coding: cp1252 -*-\nx = '£'"), /^is cp1252 text/],
  [Buffer.from("\uFEFFx = 1", "utf16le"), /^is UTF-16 text/],
  [PICTURE, /^is a binary file/],
])("says why a file cannot be read, and guesses no encoding (%#)", (bytes, reason) => {
  expect(whyUnreadable(bytes)?.reason).toEqual(reason && expect.stringMatching(reason));
});
