import { spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { folderWith } from "../sandbox/support.ts";

const RECORDER = '#!/bin/sh\necho "$*" >> calls';

/** A tiny project with the real scripts and compiler. Its PATH holds no sandbox, and an apt and npm that take notes. */
function clone() {
  const lock = JSON.stringify({ packages: { "": {}, "node_modules/x": { version: "1.0.0" } } });
  const root = folderWith({
    "package-lock.json": lock,
    "node_modules/.package-lock.json": lock,
    "node_modules/sqlite3/build/Release/node_sqlite3.node": "",
    "tsconfig.json": JSON.stringify({
      compilerOptions: { rootDir: ".", outDir: "dist", lib: ["es5"] },
      include: ["src"],
    }),
    "src/cli/main.ts": "export {};",
    "src/old.ts": "export {};",
    "bin/apt-get": RECORDER,
    "bin/npm": RECORDER,
    "bin/sudo": '#!/bin/sh\n[ "$1" = --non-interactive ] && shift; exec "$@"',
  });
  cpSync(assetPath("scripts"), join(root, "scripts"), { recursive: true });
  symlinkSync(assetPath("node_modules", "typescript"), join(root, "node_modules/typescript"));
  for (const name of ["env", "true"]) symlinkSync(`/usr/bin/${name}`, join(root, "bin", name));
  const path = (name) => join(root, name);
  const options = { cwd: root, env: { PATH: path("bin") }, encoding: "utf8" };
  const command = (goal) => [process.execPath, "scripts/setup.mjs", goal];
  const inTerminal = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...command("start")];
  return {
    path,
    setup: (goal) => spawnSync(process.execPath, command(goal).slice(1), options),
    answer: (input) => spawnSync("/usr/bin/python3", inTerminal, { ...options, input }).stdout,
    calls: () => (existsSync(path("calls")) ? readFileSync(path("calls"), "utf8") : ""),
  };
}

test("start tries apt once, carries on without the packages, builds, and is then silent", () => {
  const { setup, calls, path } = clone();
  expect(setup("start")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringMatching(/apt install .*bubblewrap/),
  });
  expect(calls()).toMatch(/install --yes .*bubblewrap/);
  expect(statSync(path("dist/src/cli/main.js")).mode & 0o111).toBe(0o111);
  expect(setup("start")).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("a person at the terminal is asked first, and a no is remembered", () => {
  const { answer, calls, path } = clone();
  expect(answer("n\n")).toContain("[Y/n]");
  expect(answer("y\n")).not.toContain("[Y/n]");
  expect(calls()).toBe("");
  rmSync(path(".threadsmith/skipped-packages.txt"));
  answer("y\n");
  expect(calls()).toContain("bubblewrap");
});

test("a removed source leaves the build, and a broken one fails it", () => {
  const { setup, path } = clone();
  setup("prepare");
  rmSync(path("src/old.ts"));
  expect(setup("prepare").status).toBe(0);
  expect(existsSync(path("dist/src/old.js"))).toBe(false);
  writeFileSync(path("src/cli/main.ts"), "const n: number = '';");
  for (const _ of [1, 2]) expect(setup("prepare")).toMatchObject({ status: 1, stdout: "" });
});

test("a changed lockfile is installed", () => {
  const { setup, calls, path } = clone();
  writeFileSync(path("package-lock.json"), JSON.stringify({ packages: { "node_modules/x": { version: "2.0.0" } } }));
  setup("test");
  expect(calls()).toContain("install --no-save");
});
