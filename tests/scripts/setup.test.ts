import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import semver from "semver";
import { expect, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { clone } from "./support.ts";

test("start tries apt once, carries on without the packages, builds, and is then silent", async () => {
  const { setup, calls, path } = clone();
  expect(await setup("start")).toMatchObject({
    status: 0,
    stdout: "",
    stderr: expect.stringMatching(/apt install .*bubblewrap/),
  });
  expect(calls()).toMatch(/install --yes .*bubblewrap/);
  expect(statSync(path("dist/src/cli/main.js")).mode & 0o111).toBe(0o111);
  expect(await setup("start")).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("a person at the terminal is asked first, and a no is remembered", async () => {
  const { answer, calls, path } = clone();
  expect(await answer("n\n")).toContain("[Y/n]");
  expect(await answer("y\n")).not.toContain("[Y/n]");
  expect(calls()).toBe("");
  rmSync(path(".threadsmith/skipped-packages.txt"));
  await answer("y\n");
  expect(calls()).toContain("bubblewrap");
});

test("a removed source leaves the build, and a broken one fails it", async () => {
  const { setup, path } = clone();
  await setup("prepare");
  rmSync(path("src/old.ts"));
  expect((await setup("prepare")).status).toBe(0);
  expect(existsSync(path("dist/src/old.js"))).toBe(false);
  writeFileSync(path("src/cli/main.ts"), "const n: number = '';");
  for (const _ of [1, 2]) expect(await setup("prepare")).toMatchObject({ status: 1, stdout: "" });
});

test("a changed lockfile is installed", async () => {
  const { setup, calls, path } = clone();
  writeFileSync(path("package-lock.json"), JSON.stringify({ packages: { "node_modules/x": { version: "2.0.0" } } }));
  await setup("test");
  expect(calls()).toContain("install --no-save");
});

test("with no home to write in, npm's cache is in the clone", async () => {
  const { setup, calls, path } = clone({ env: { npm_config_cache: "/dev/null/home/.npm" } });
  writeFileSync(path("bin/npm"), '#!/bin/sh\necho "$npm_config_cache" >> calls');
  rmSync(path("node_modules/.package-lock.json"));
  await setup("image");
  expect(calls()).toBe(`${path(".threadsmith/npm-cache")}\n`);
});

test("every locked package accepts the oldest Node that we name", () => {
  const { packages } = JSON.parse(readFileSync(assetPath("package-lock.json"), "utf8"));
  const oldest = semver.minVersion(packages[""].engines.node);
  const refusing = Object.keys(packages).filter(
    (path) => !semver.satisfies(oldest, packages[path].engines?.node ?? "*"),
  );
  expect(refusing).toEqual([]);
});
