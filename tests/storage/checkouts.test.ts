import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createLog } from "../../src/cli/logger.ts";
import { Checkouts } from "../../src/engine/store/checkouts.ts";
import { keys } from "../../src/engine/store/keys.ts";
import { Projects } from "../../src/engine/store/projects.ts";
import { Records } from "../../src/engine/store/records.ts";
import { overlay } from "../../src/project/tree.ts";
import { Cache } from "../../src/sandbox/cache.ts";
import { openSqlite } from "../../storage/sqlite.ts";
import { filesOf, never, open, shell } from "../sandbox/support.ts";
import { scratch } from "../support/process.ts";

const MANY = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`d${n % 7}/f${n}`, `file ${n}`]));

async function setUp(texts = {}, modes = {}, mostBytes = 1e9) {
  const store = await openSqlite(scratch());
  onTestFinished(store.close);
  const shelf = join(scratch(), "checkouts");
  mkdirSync(shelf);
  const cache = new Cache(dirname(shelf), mostBytes, createLog("silent", []));
  onTestFinished(() => cache.close());
  const checkouts = new Checkouts(shelf, cache);
  const projects = new Projects(new Records(store), checkouts);
  const save = (id) =>
    projects.contents(id).saveAll(filesOf({ ...texts, ...MANY }), "manager", new Map(Object.entries(modes)));
  const sweep = () => checkouts.sweep((id) => projects.isErased(id));
  return { shelf, cache, checkouts, projects, save, sweep, contents: projects.contents("a"), refs: await save("a") };
}
const folderOf = (tree) => tree.layers().base.folder;

test("a small project stays in memory", async () => {
  const { contents, refs, shelf } = await setUp();
  expect((await contents.tree(refs.slice(0, 3))).layers().files.size).toBe(3);
  expect(readdirSync(shelf)).toEqual([]);
});

test("a large one is written once, privately, and its versions are changes to that", async () => {
  const { contents, refs, shelf } = await setUp({ tool: "true", link: "d0/f0" }, { tool: "executable", link: "link" });
  const [first, again] = await Promise.all([contents.tree(refs), contents.tree([...refs])]);
  expect(again).toBe(first);
  const folder = folderOf(first);
  expect([dirname(folder), folder, join(folder, "tool")].map((path) => statSync(path).mode & 0o777)).toEqual([
    0o700, 0o755, 0o755,
  ]);
  expect(readlinkSync(join(folder, "link"))).toBe("d0/f0");

  const edits = await contents.saveAll(filesOf({ "d1/f1": "edited", added: "", tool: "true" }), "coder");
  const next = overlay(refs, edits).filter(({ path }) => path !== "d2/f2");
  const second = await contents.tree(next);
  expect(second.changedSince(first)).toEqual(["added", "d1/f1", "d2/f2", "tool"]);
  expect(second.paths).toEqual(next.map(({ path }) => path));
  expect([second.text("d1/f1"), second.text("d3/f3"), second.layers().files.size]).toEqual(["edited", "file 3", 3]);
  expect(readdirSync(shelf)).toHaveLength(1);
});

test("nothing is written through a link or outside the folder", async () => {
  const outside = scratch();
  const { contents, refs } = await setUp({ link: outside, "link/x": "x", "../y": "y" }, { link: "link" });
  const tree = await contents.tree(refs);
  expect(lstatSync(join(folderOf(tree), "link")).isSymbolicLink()).toBe(true);
  expect([readdirSync(outside), existsSync(join(folderOf(tree), "../y"))]).toEqual([[], false]);
  expect(tree.text("link/x")).toBe("x");
});

const HARM = {
  "a file is changed": (folder) => writeFileSync(join(folder, "d0/f0"), "another text"),
  "a file is removed": (folder) => rmSync(join(folder, "d0/f0")),
  "all is removed": (folder) => rmSync(dirname(folder), { recursive: true }),
};

test.each(Object.keys(HARM))("if %s, a step that reads or runs it gets a new checkout", async (harm) => {
  const { contents, checkouts, refs } = await setUp();
  const sandbox = await open({ choice: "auto" });
  const run = async (tree) => (await sandbox.run(shell("cat d0/f0", tree.layers()), never)).stdout;
  for (const use of [(tree) => tree.text("d0/f0"), run]) {
    let tries = 0;
    const step = async () => {
      const tree = await contents.tree(refs);
      if (++tries === 1) HARM[harm](folderOf(tree));
      return use(tree);
    };
    expect([await checkouts.during("a", step), tries]).toEqual(["file 0", 2]);
  }
});

test("the cache's limit covers them, but evicts none under a step", async () => {
  const { contents, cache, checkouts, projects, refs, save } = await setUp({}, {}, 1);
  const held = await checkouts.during("a", async () => {
    const folder = folderOf(await contents.tree(refs));
    const other = folderOf(await checkouts.during("b", async () => projects.contents("b").tree(await save("b"))));
    await cache.close();
    expect([folder, other].map(existsSync)).toEqual([true, false]);
    return folder;
  });
  await cache.close();
  expect(existsSync(held)).toBe(false);
  expect((await contents.tree(refs)).text("d0/f0")).toBe("file 0");
});

test("a sweep removes those of erased projects and dead processes, and closing removes the rest", async () => {
  const { contents, checkouts, projects, refs, save, shelf, sweep } = await setUp();
  const [erased, live] = [await contents.tree(refs), await projects.contents("b").tree(await save("b"))].map(folderOf);
  const [dead, neighbours] = ["dead", "neighbour"].map((name) => join(shelf, name));
  for (const folder of [dead, neighbours]) mkdirSync(folder);
  for (const folder of [dead, dirname(live)]) utimesSync(folder, 0, 0);
  await projects.records.set(keys.erased("a"), true);
  await sweep();
  expect([erased, dead, live, neighbours].map(existsSync)).toEqual([false, false, true, true]);
  await checkouts.close();
  expect(readdirSync(shelf)).toEqual(["neighbour"]);
});
