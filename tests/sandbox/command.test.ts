import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { threadsmith } from "../support/process.ts";
import { folderWith } from "./support.ts";

const prepare = (folder, env) => threadsmith(["prepare", "report", "--file", "sales.csv"], folder, env);
const SALES = { "sales.csv": "region,units\nNorth,3\n" };

test("a command warns that the host isolates nothing", async () => {
  const { status, stderr } = await prepare(folderWith(SALES), { THREADSMITH_SANDBOX: "host" });
  expect([status, stderr]).toEqual([0, expect.stringContaining("Nothing isolates it")]);
});

test("the image's settings reach its build, which is announced, and whose failure is explained", async () => {
  const docker = '#!/bin/sh\n[ "$1" = build ] || exit 0\necho "$@" >build.txt; echo "no such base" >&2; exit 1';
  const folder = folderWith({ ...SALES, docker });
  const { stderr } = await prepare(folder, {
    PATH: folder,
    THREADSMITH_SANDBOX: "docker",
    THREADSMITH_SANDBOX_BASE_IMAGE: "localhost/base:1",
    THREADSMITH_SANDBOX_APT_PACKAGES: "none",
  });
  expect(readFileSync(join(folder, "build.txt"), "utf8")).toContain(
    "BASE_IMAGE=localhost/base:1 --build-arg PACKAGES= ",
  );
  expect(stderr).toContain("Building the sandbox's image");
  expect(stderr).toMatch(/no such base.*THREADSMITH_SANDBOX_BASE_IMAGE/);
});
