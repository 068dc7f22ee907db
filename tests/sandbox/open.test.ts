import { symlinkSync } from "node:fs";
import { join } from "node:path";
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

test("a Docker that is a snap is named when it fails, and its pointer to the help is not the cause", async () => {
  const complaint = "bind source path does not exist: /opt/threadsmith\nRun 'docker run --help' for more information";
  const folder = folderWith({ snap: `#!/bin/sh\n[ $1 = run ] || exec echo image\necho "${complaint}" >&2; exit 125` });
  symlinkSync("snap", join(folder, "docker"));
  vi.stubEnv("PATH", `${folder}:/usr/bin`);
  expect((await attempt("docker")).advice).toMatch(/path does not exist.*is a snap.*`sudo apt install podman`/);
});

test("a user who may not use Docker is not told to install it", async () => {
  const docker = "#!/bin/sh\necho 'permission denied while trying to connect to the Docker daemon socket' >&2; exit 1";
  vi.stubEnv("PATH", folderWith({ docker }));
  expect((await attempt("docker")).advice).toContain("usermod -aG docker");
});

test("a cache that cannot be written is named, and not bubblewrap", async () => {
  const cacheDir = join(folderWith({ file: "" }), "file", "cache");
  const { advice } = await openSandbox({ choice: "bwrap", seconds: 5, cacheDir, log: quiet });
  expect(advice).toContain("Set THREADSMITH_CACHE_DIR");
});
