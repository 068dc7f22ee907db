import { afterEach, describe, expect, test, vi } from "vitest";
import { openSandbox } from "../../src/sandbox/open.ts";
import { runsJobs } from "./contract.ts";
import { folderWith, open, quiet } from "./support.ts";

const attempt = (choice) => openSandbox({ choice, seconds: 5, cacheDir: folderWith(), log: quiet });
afterEach(() => vi.unstubAllEnvs());

describe("host", () => {
  runsJobs({ choice: "host" });

  test("comes with a warning", async () => {
    const warnings = [];
    await open({ choice: "host", log: { ...quiet, warn: (_, message) => warnings.push(message) } });
    expect(warnings).toEqual([expect.stringContaining("Nothing isolates it")]);
  });
});

test("auto prefers bubblewrap", async () => {
  expect((await open({ choice: "auto" })).kind).toBe("bwrap");
});

test("off says how to turn it on", async () => {
  expect((await attempt("off")).advice).toContain("THREADSMITH_SANDBOX=auto");
});

test("with no working sandbox, auto gives each one's cause and remedy, and never takes the host", async () => {
  const bwrap = "#!/bin/sh\necho 'bwrap: No permissions to create a new namespace' >&2; exit 1";
  vi.stubEnv("PATH", folderWith({ bwrap, docker: "#!/bin/sh\necho 'Cannot connect to the daemon' >&2; exit 1" }));
  const { advice } = await attempt("auto");
  expect(advice).toMatch(/No permissions to create a new namespace.*apt install bubblewrap/);
  expect(advice).toContain("docker (Cannot connect to the daemon)");
  expect(advice).toContain("podman (not installed)");
});
