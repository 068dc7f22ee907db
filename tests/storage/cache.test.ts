import { execFileSync, fork } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { createLog } from "../../src/cli/logger.ts";
import { MIB } from "../../src/files/limits.ts";
import { Cache, cached, cachedForGood } from "../../src/sandbox/cache.ts";
import { runTool } from "../../src/verify/packages/tool.ts";
import { scratch } from "../support/process.ts";

function write(folder, files, mode = 0o644) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode });
  }
}
const usedMib = (dir) => Number.parseInt(execFileSync("du", ["-sk", dir], { encoding: "utf8" }), 10) / 1024;

function setUp(mostMib) {
  const dir = scratch();
  const cache = new Cache(dir, mostMib * MIB, createLog("silent", []));
  const fetch = (key, files = { data: randomBytes(MIB) }) =>
    cached(join(dir, "packages"), key, async (folder) => write(folder, files));
  /** One job, and the trim after it. File times are coarse, so the next one waits a little. */
  const job = (work) => cache.during(work).finally(() => cache.close().then(() => sleep(20)));
  return { dir, fetch, job, use: (key, files) => job(() => fetch(key, files)) };
}

test("what was used longest ago goes first, and is fetched again when it is needed", async () => {
  const { dir, use } = setUp(2.5);
  const [a, b] = [await use("a"), await use("b")];
  await use("a");
  const c = await use("c");
  expect([a, b, c].map(existsSync)).toEqual([true, false, true]);
  expect(existsSync(join(await use("b"), "data"))).toBe(true);
  expect(usedMib(dir)).toBeLessThan(2.5);
});

test("equal files are stored and counted once, also if they are fetched at once, and others stay apart", async () => {
  const { dir, fetch, job } = setUp(2);
  const large = randomBytes(MIB);
  const keys = ["a", "b", "c"];
  const filesOf = (key) => ({ "shared/large": large, "shared/same-size": `${"x".repeat(300_000)}${key}` });
  const folders = await job(() => Promise.all(keys.map((key) => fetch(key, filesOf(key)))));
  expect(folders.map((folder) => statSync(join(folder, "shared/large")).nlink)).toEqual([3, 3, 3]);
  expect(folders.map((folder) => readFileSync(join(folder, "shared/same-size"), "utf8").at(-1))).toEqual(keys);

  const program = await cached(join(dir, "packages"), "d", async (folder) => write(folder, filesOf("a"), 0o755));
  expect([program, folders[0]].map((each) => statSync(join(each, "shared/large")).mode & 0o100)).toEqual([0o100, 0]);
});

test("Python's compiled files are shared too, and Python still uses them", async () => {
  const { dir } = setUp(1);
  const install = (key, time) =>
    cached(join(dir, "packages"), key, async (folder) => {
      write(folder, { "lib.py": "def where():\n    return where.__code__.co_filename\n" });
      utimesSync(join(folder, "lib.py"), time, time);
      execFileSync("python3", ["-m", "compileall", "-q", "--invalidation-mode", "timestamp", folder]);
    });
  const [, second] = [await install("a", 1_000), await install("b", 2_000)];
  const compiled = join(second, "__pycache__", readdirSync(join(second, "__pycache__"))[0]);
  const printed = execFileSync("python3", ["-c", "import lib; print(lib.where())"], { cwd: second, encoding: "utf8" });
  expect(printed.trim()).toBe(join(second, "lib.py"));
  // Python would have replaced a stale one.
  expect(statSync(compiled).nlink).toBe(2);
});

test("nothing goes under a running job, of this process or another, and a killed one holds nothing", async () => {
  const { dir, fetch, job, use } = setUp(0);
  const other = fork(new URL("use-cache.ts", import.meta.url), [dir, "theirs"], { execArgv: ["--import=tsx"] });
  onTestFinished(() => void other.kill());
  const [theirs] = await once(other, "message");
  const ours = await job(async () => {
    const folder = await fetch("ours");
    expect([await use("ended"), folder, theirs].map(existsSync)).toEqual([false, true, true]);
    return folder;
  });
  expect([ours, theirs].map(existsSync)).toEqual([false, true]);
  other.kill("SIGKILL");
  await once(other, "exit");
  await use("next");
  expect([readdirSync(join(dir, "packages")), readdirSync(join(dir, "leases"))]).toEqual([[], []]);
});

test("a package manager's downloads count, and go before packages do", async () => {
  const { dir, job, use } = setUp(1.5);
  const packages = await use("a");
  const downloads = join(dir, "downloads", "tool");
  const tool = { program: "sh", settings: /(?!)/, outage: /(?!)/, mistake: /(?!)/, remedy: "" };
  const script = 'mkdir -p "$TO/mod" && head -c 1000000 /dev/urandom > "$TO/mod/zip" && chmod 555 "$TO/mod"';
  await job(async () => {
    await runTool(tool, ["-c", script], { folder: dir, signal: new AbortController().signal, env: { TO: downloads } });
    expect(existsSync(downloads)).toBe(true);
  });
  expect([packages, downloads].map(existsSync)).toEqual([true, false]);
});

test("an earlier release's packages are evicted, and what is not the cache's own is neither counted nor touched", async () => {
  const { dir, job, use } = setUp(1.5);
  const old = [`packages/${"0".repeat(32)}/data`, `go-library/${"0".repeat(12)}/data`];
  const foreign = ["local-model/weights", "evolve-data/threadsmith.sqlite", "packages/notes/a", "downloads/film/a"];
  write(dir, Object.fromEntries([...old, ...foreign].map((path) => [path, randomBytes(MIB)])));
  const lasting = await job(() => cachedForGood(join(dir, "supervisor"), 1, async () => {}));
  const fresh = await use("a");
  expect([...old, ...foreign].filter((path) => existsSync(join(dir, path)))).toEqual(foreign);
  expect([lasting, fresh].map(existsSync)).toEqual([true, true]);
});

test("a limit that was lowered holds after the next job, even one that needs no package", async () => {
  const { dir, use } = setUp(5);
  const folder = await use("a");
  const smaller = new Cache(dir, MIB / 2, createLog("silent", []));
  await smaller.during(async () => {});
  await smaller.close();
  expect(existsSync(folder)).toBe(false);
});
