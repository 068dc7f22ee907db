import { expect, test } from "vitest";
import { isolatesJobs, runsJobs } from "./contract.ts";
import { filesOf, never, open, python, shell } from "./support.ts";

const options = { choice: "bwrap" };
runsJobs(options);
isolatesJobs(options);

test("the machine's toolchains are on the PATH", async () => {
  const sandbox = await open(options);
  const result = await sandbox.run(shell("node -v && go version && cargo -V && rustc -V && cc --version"), never);
  expect(result).toMatchObject({ exitCode: 0, stdout: expect.stringContaining(process.version) });
});

test("a hidden folder under /usr is empty", async () => {
  const sandbox = await open({ ...options, hidden: ["/usr/share", "/usr/share/doc", "/no/such/folder"] });
  expect(await sandbox.run(shell("ls /usr/share"), never)).toMatchObject({ exitCode: 0, stdout: "" });
});

test("a crowd of busy processes is moved to one core", async () => {
  const code = `import os, time
for _ in range(4): os.fork()
end = time.time() + 20
while len(os.sched_getaffinity(0)) > 1 and time.time() < end: pass
os.write(1, b"%d" % len(os.sched_getaffinity(0)))`;
  expect((await (await open(options)).run(python(code), never)).stdout).toMatch(/^1+$/);
});

test("more files than one run may write are counted, not listed", async () => {
  const result = await (await open(options)).run(python("for n in range(2100): open(str(n), 'w')"), never);
  expect([result.written.size, result.skipped.length, result.unnamed]).toEqual([2000, 20, 80]);
});

test.each([
  [{ files: filesOf({ "../x": "" }) }, "not a path inside the project"],
  [{ files: filesOf({ "/etc/x": "" }) }, "not a path inside the project"],
  [{ files: filesOf({ a: "", "a/b": "" }) }, "both a file and a folder"],
  [{ command: [] }, "no command"],
  [{ command: ["echo", "a\0b"] }, "NUL"],
])("a malformed job is refused: %#", async (job, message) => {
  await expect((await open(options)).run(shell("true", job), never)).rejects.toThrow(message);
});
