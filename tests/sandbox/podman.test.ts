import { execFileSync, execSync } from "node:child_process";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { isolatesJobs, runsJobs } from "./contract.ts";
import { folderWith, never, open, quiet, shell } from "./support.ts";

const baseImage = `localhost/threadsmith-test-base:${process.pid}`;
const options = { choice: "podman", baseImage, imagePackages: [] };
const podman = (...args) => execFileSync("podman", args, { encoding: "utf8" }).trim();
const built = [];

// The base is made of this machine's Python and a few tools, so that no registry of images is needed.
beforeAll(async () => {
  const library = execSync(`/usr/bin/python3 -c "import os; print(os.path.dirname(os.__file__))"`).toString().trim();
  const programs = "/bin/sh /usr/bin/python3 /usr/bin/true /usr/bin/cat /usr/bin/sleep /usr/bin/touch";
  const shared = `$(ldd ${programs} ${library}/lib-dynload/_ctypes.* | grep -o '/[^ ]* (' | tr -d '(' | sort -u)`;
  const archive = `tar -ch --hard-dereference --exclude='config-*' --exclude=test ${programs} ${library} ${shared}`;
  execSync(`${archive} | podman import --quiet - ${baseImage}`, { stdio: "pipe" });
  await open({ ...options, log: { ...quiet, warn: ({ image }) => built.push(image) } });
});

afterAll(() => podman("rmi", "--force", ...built, baseImage));

runsJobs(options);
isolatesJobs(options);

test("the image is built once", async () => {
  await open({ ...options, log: { ...quiet, warn: ({ image }) => built.push(image) } });
  expect(built).toHaveLength(1);
});

test.each([
  ["is a snap", "*no-new-privileges*) echo 'exec /usr/bin/python3: operation not permitted' >&2; exit 255"],
  [
    "runs under SELinux",
    "*label=disable*) ;; run*) echo \"python3: can't open file '/supervisor/supervise.py': [Errno 13] Permission denied\" >&2; exit 2",
  ],
])("a job runs with an engine that %s", async (_, refusal) => {
  const real = execSync("command -v podman").toString().trim();
  vi.stubEnv(
    "PATH",
    `${folderWith({ podman: `#!/bin/sh\ncase "$*" in ${refusal};; esac\nexec ${real} "$@"` })}:${process.env.PATH}`,
  );
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await (await open(options)).run(shell("echo ran"), never)).stdout).toBe("ran\n");
});

test("no container is left, after the cancellation and the kill either", async () => {
  await expect.poll(() => podman("ps", "--all", "--quiet", "--filter", `ancestor=${built[0]}`)).toBe("");
});
