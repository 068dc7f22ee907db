// npm and pnpm as other machines have them.
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { managerOf } from "../../../src/verify/node/packages/choice.ts";
import { NEWER_NPM, obtain, runManager } from "../../../src/verify/node/packages/managers.ts";
import { folderWith } from "../../sandbox/support.ts";
import { signal, treeOf } from "../harness.ts";
import { startNpmRegistry } from "./npm-registry.ts";

const cacheDir = join(tmpdir(), `threadsmith-runner-tests-${process.getuid?.()}`);
const [npm10] = await Promise.all(["npm@10.8.2", NEWER_NPM].map((release) => obtain(release, cacheDir, signal)));
const registry = await startNpmRegistry();
const [cog, linked] = ["cog", "linked"].map((name) => `${name}${Date.now()}`);
registry.publish(cog, "1.0.0");
registry.publish(linked, "1.0.0", { dependencies: { far: `${registry.url}/elsewhere/far.tgz` } });

beforeEach(() => {
  vi.unstubAllEnvs();
  for (const [name, value] of Object.entries(registry.settings)) vi.stubEnv(name, value);
  registry.state.requests = [];
});
afterAll(() => registry.close());

async function install(name) {
  const folder = folderWith({ "package.json": JSON.stringify({ dependencies: { [name]: "1" } }) });
  const choice = managerOf(treeOf({}), ".");
  await runManager({ choice, folder, cacheDir, forLinux: true, lockOnly: false, signal });
  return existsSync(join(folder, "node_modules", name, "index.js"));
}

/** Node 20 as its installer for Windows lays it out: with npm 10, and no `npm` that can be started without a shell. */
function asOnWindows() {
  const { execPath } = process;
  const folder = folderWith({ "npm.cmd": "@echo off" });
  symlinkSync(execPath, join(folder, "node.exe"));
  symlinkSync(join(npm10, "node_modules"), join(folder, "node_modules"));
  vi.stubEnv("PATH", folder);
  process.execPath = join(folder, "node.exe");
  onTestFinished(() => {
    process.execPath = execPath;
  });
}

test("packages are fetched where npm is a batch file", async () => {
  asOnWindows();
  expect(await install(cog)).toBe(true);
});

test("no address of a package is asked where npm is too old to refuse it", async () => {
  asOnWindows();
  await expect(install(linked)).rejects.toThrow("EALLOWREMOTE");
  expect(registry.state.requests.filter((path) => !path.startsWith("/npm/"))).toEqual([]);
});

test("a mirror that is set for the whole machine is used", async () => {
  const prefix = folderWith({ "etc/npmrc": `registry=${registry.settings.npm_config_registry}` });
  // npm finds the machine's settings from where its Node lies.
  const cli = join(npm10, "node_modules/npm/bin/npm-cli.js");
  writeFileSync(join(prefix, "npm"), `#!/bin/sh\nPREFIX=${prefix} exec ${process.execPath} ${cli} "$@"`, {
    mode: 0o755,
  });
  vi.stubEnv("PATH", prefix);
  for (const name of ["npm_config_registry", "npm_config_globalconfig"]) vi.stubEnv(name, undefined);
  // Should the mirror be missed, nothing but this server is asked.
  vi.stubEnv("HTTPS_PROXY", registry.url);
  expect(await install(cog)).toBe(true);
});

test.each([
  ["8.1.0", "pnpm@8"],
  ["8.3.1", "pnpm@8.3.1"],
  ["10.20.0", "pnpm@10.20.0"],
])("a project that names pnpm %s gets one that works on Node 20", (version, release) => {
  const manifest = JSON.stringify({ packageManager: `pnpm@${version}` });
  const project = treeOf({ "package.json": manifest, "pnpm-lock.yaml": "lockfileVersion: '6.0'\n" });
  expect(managerOf(project, ".").release).toBe(release);
});
