import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import type { Sandbox } from "../../src/sandbox/sandbox.ts";
import { filesOf, folderWith, never, open, python, shell, sleepers, textsOf } from "./support.ts";

/** Small, so that a guard that fails does the machine no harm. */
const limits = { memoryMb: 128, diskMb: 32, processes: 40, outputBytes: 100_000 };
const uniqueSeconds = () => `100.${process.hrtime.bigint()}`;

function using(options) {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await open({ ...options, limits });
  });
  return (job, signal = never) => sandbox.run(job, signal);
}

/** What every kind of sandbox does, `host` included. */
export function runsJobs(options) {
  const run = using(options);

  test("takes files, input and variables, and brings back what is new or changed", async () => {
    vi.stubEnv("CANARY_TOKEN", "canary");
    const files = filesOf({ "same.txt": "a", "deep/é x.txt": "b", "go.sh": "#!/bin/sh\ncat; echo $WORD$CANARY_TOKEN" });
    const script = `./go.sh; echo c > "deep/é x.txt"; echo d > new; echo e > $OUT/report; touch $HOME/x; echo no >&2; exit 3`;
    const result = await run(shell(script, { files, stdin: Buffer.from("in "), env: { WORD: "$(word)" } }));
    expect(result).toMatchObject({ exitCode: 3, stdout: "in $(word)\n", stderr: "no\n", skipped: [] });
    expect(textsOf(result.written)).toEqual({ "deep/é x.txt": "c\n", new: "d\n" });
    expect(textsOf(result.out)).toEqual({ report: "e\n" });
  });

  test("copies a base less what is omitted, and brings back only what the job changed in it", async () => {
    const texts = { same: "1", "d/edit": "2", "d/touch": "3", "old/gone": "4", over: "5", "x/f": "6", "y/f": "7" };
    const folder = folderWith({ ...texts, tool: "echo ran" });
    chmodSync(join(folder, "tool"), 0o755);
    symlinkSync("d/edit", join(folder, "link"));
    const check = vi.fn();
    const job = { base: { folder, omit: ["old/gone"], check }, files: filesOf({ over: "new", old: "file" }) };
    const swap = "os.rename('x', 'z'); os.rename('y', 'x'); os.rename('z', 'y')";
    const script = `./tool; cat link over old; printf 9 > d/edit; touch d/touch made; python3 -c "import os; ${swap}"`;
    const changes = { "d/edit": "9", "x/f": "7", "y/f": "6" };
    const result = await run(shell(script, job));
    expect(result).toMatchObject({ exitCode: 0, stdout: "ran\n2newfile", skipped: [] });
    expect(textsOf(result.written)).toEqual({ ...changes, made: "" });
    expect(textsOf((await run(shell(script, { ...job, changesOnly: true }))).written)).toEqual(changes);
    expect(readFileSync(join(folder, "d/edit"), "utf8")).toBe("2");
    expect(check).toHaveBeenCalledWith(expect.objectContaining({ files: 9, bytes: 21 }));
  });

  test("a base does not count against the limit on disk", async () => {
    const base = { folder: folderWith({ big: "x".repeat(3_000_000) }), omit: [] };
    const result = await run(python("open('new', 'w').write('x' * 500_000)", { base, diskMb: 1 }));
    expect([result.exitCode, result.exceeded, [...result.written.keys()]]).toEqual([0, undefined, ["new"]]);
  });

  test("writes nothing through a link of the base", async () => {
    const folder = folderWith({ "real/a": "" });
    symlinkSync("real", join(folder, "link"));
    const job = shell("true", { base: { folder, omit: [] }, files: filesOf({ "link/b": "" }) });
    await expect(run(job)).rejects.toThrow("'link' clashes with another file");
  });

  test("reports a missing program, a signal and a wait for input", async () => {
    const missing = await run({ files: new Map(), command: ["no-such-program"] });
    expect(missing).toMatchObject({ exitCode: 127, stderr: "no-such-program: command not found\n" });
    expect((await run(shell("kill -TERM $$"))).exitCode).toBe(143);
    expect((await run(python("input()"))).stderr).toContain("EOFError");
  });

  test("ends an endless loop, and keeps what it had printed and written", async () => {
    const result = await run(shell("echo hi; echo x > f; trap '' TERM; while :; do :; done", { seconds: 2 }));
    expect(result).toMatchObject({ exitCode: 137, stdout: "hi\n", exceeded: { limit: "time" } });
    expect(result.exceeded.reason).toBe("The program was still running after 2 s, and was stopped.");
    expect([...result.written.keys()]).toEqual(["f"]);
  });

  test("ends a gigabyte of output", async () => {
    const result = await run(python("for _ in range(1000): print('x' * 1_000_000)"));
    expect(result.exceeded.limit).toBe("output");
    expect(result.stdout).toHaveLength(limits.outputBytes);
  });

  test("leaves behind links, pipes, odd names and oversized files", async () => {
    const secret = join(folderWith({ secret: "canary" }), "secret");
    const result = await run(
      python(`import os
os.symlink("${secret}", "link"); os.symlink("/", "root"); os.mkfifo("pipe"); open("a\\nb", "w")
open("big", "w").truncate(9 << 20); os.mkdir("shut"); open("shut/kept", "w"); os.chmod("shut", 0)
os.rmdir(os.environ["OUT"]); os.symlink("/etc", os.environ["OUT"])`),
    );
    expect([...result.written.keys(), ...result.out.keys()]).toEqual(["shut/kept"]);
    expect(result.skipped).toEqual([
      "a\\nb: its name is too long or not plain text",
      "big: larger than 8 MiB",
      "link: a symbolic link",
      "pipe: not a regular file",
      "root: a symbolic link",
    ]);
  });

  test("ends what the command left running", async () => {
    const seconds = uniqueSeconds();
    expect((await run(shell(`sleep ${seconds} & echo left`))).stdout).toBe("left\n");
    await expect.poll(() => sleepers(seconds)).toBe(0);
  });

  test("a cancelled run rejects with the reason, its processes ended", async () => {
    const seconds = uniqueSeconds();
    const stop = new AbortController();
    const running = run(shell(`trap '' TERM; sleep ${seconds}; true`), stop.signal);
    await expect.poll(() => sleepers(seconds)).toBe(1);
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    expect(sleepers(seconds)).toBe(0);
  });

  test("nothing outlives a kill -9 of the bot", async () => {
    const seconds = `3${uniqueSeconds()}`;
    const order = JSON.stringify({ options: { ...options, cacheDir: folderWith() }, command: ["sleep", seconds] });
    const bot = spawn(process.execPath, ["--import", "tsx", join(import.meta.dirname, "doomed-bot.ts"), order]);
    onTestFinished(() => bot.kill("SIGKILL"));
    await expect.poll(() => sleepers(seconds)).toBe(1);
    bot.kill("SIGKILL");
    await expect.poll(() => sleepers(seconds)).toBe(0);
  });
}

const forks = (count, child) => `import os, time
for _ in range(${count}):
    if os.fork() == 0:
        ${child}; time.sleep(30); os._exit(0)
time.sleep(30)`;

/** What a real sandbox adds. */
export function isolatesJobs(options) {
  const run = using(options);

  test("shows none of the machine's files or servers, but has a loopback of its own", async () => {
    const canary = join(folderWith({ canary: "x" }), "canary");
    const server = createServer((socket) => socket.end()).listen(0, "127.0.0.1");
    onTestFinished(() => server.close());
    await once(server, "listening");
    const result = await run(
      python(`import os, socket
print(os.path.exists("${canary}"), socket.socket().connect_ex(("127.0.0.1", ${server.address().port})) == 0)
own = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(("localhost", own.getsockname()[1])) == 0, os.getuid() == 0)`),
    );
    expect(result.stdout).toBe("False False\nTrue False\n");
  });

  test("lends private folders read-only, without the hidden paths in them", async () => {
    const home = folderWith({ "kit/tool": "lent\n", "kit/data/store": "canary", "kit/.env": "canary" });
    const sandbox = await open({ ...options, hidden: [home, join(home, "kit/data"), join(home, "kit/.env")] });
    const script = "cat $KIT/tool $KIT/data/store $KIT/.env $HOUSE/kit/tool $HOUSE/kit/data/store; echo x > $KIT/tool";
    const result = await sandbox.run(shell(script, { lend: { KIT: join(home, "kit"), HOUSE: home } }), never);
    expect(result.stdout).toBe("lent\nlent\n");
    expect(result.exitCode).not.toBe(0);
  });

  test("a program can gain no privileges", async () => {
    expect((await run(shell("cat /proc/self/status"))).stdout).toMatch(/CapEff:\t0+\n[\s\S]*NoNewPrivs:\t1\n/);
  });

  test("only the sized folders are writable, and the supervisor is out of reach", async () => {
    const script = `for f in /x /usr/x /dev/x /run/x /var/tmp/x /tmp/x /dev/shm/x; do (echo > $f) && echo $f; done
      cat /proc/1/environ; kill -KILL 1; kill -INT 1; kill -STOP 1; echo alive`;
    expect((await run(shell(script))).stdout).toBe("/tmp/x\n/dev/shm/x\nalive\n");
  });

  test.each([
    ["processes", "a fork loop", forks(200, "pass")],
    ["memory", "one hog", "import time; x = b'x' * (300 << 20); time.sleep(30)"],
    ["memory", "hogs that are each within the limit", forks(6, "x = b'x' * (50 << 20)")],
    [
      "memory",
      "a memory file",
      "import os, time\nf = os.memfd_create('m')\nfor _ in range(150): os.write(f, bytes(1 << 20))\ntime.sleep(30)",
    ],
    ["disk", "a full disk", "f = open('big', 'wb')\nfor _ in range(100): f.write(bytes(1 << 20))"],
    [
      "disk",
      "files spread over folders",
      "for d in '.', '/tmp', '/dev/shm': open(d + '/f', 'wb').write(bytes(15 << 20))",
    ],
  ])("the %s limit ends %s", async (limit, _, code) => {
    expect((await run(python(code))).exceeded?.limit).toBe(limit);
  });

  test("memory that forked processes share counts once", async () => {
    const code = `x = b'x' * (60 << 20)\n${forks(4, "pass").replaceAll("30", "1")}`;
    expect((await run(python(code))).exceeded).toBeUndefined();
  });

  test("runs at the same time each have their own quota of processes", async () => {
    const sandboxes = await Promise.all([1, 2].map(() => open({ ...options, limits })));
    const job = shell("for i in 1 2 3; do for j in 0 1 2 3 4 5 6 7 8 9 0 1; do sleep 2 & done; done; wait");
    for (const result of await Promise.all(sandboxes.map((sandbox) => sandbox.run(job, never)))) {
      expect(result).toMatchObject({ exitCode: 0, stderr: "" });
    }
  });
}
