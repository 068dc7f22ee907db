import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { assetPath } from "../../src/assets.ts";
import { folderWith } from "../sandbox/support.ts";
import { threadsmith } from "../support/process.ts";
import { clone, execute } from "./support.ts";

const MAIN = assetPath("dist/src/cli/main.js");
/** Winds up as the bot does, for longer than it takes to notice that npm has gone. */
const BOT = `import { untilSignal } from "./signals.ts";
const alive = setInterval(() => {}, 1000);
const stopping = untilSignal();
console.log("ready");
await stopping;
setTimeout(() => { console.log("wound up"); clearInterval(alive); }, 1500);`;

const outside = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm|THREADSMITH)_/.test(name)));

async function npmStart(shell, env = {}) {
  const signals = readFileSync(assetPath("src/cli/signals.ts"), "utf8");
  const { path, setup } = clone({ files: { "src/cli/main.ts": BOT, "src/cli/signals.ts": signals } });
  await setup("start");
  const options = { cwd: path("."), env: { ...outside, ...env }, detached: true };
  const npm = spawn("npm", ["start", "--silent", `--script-shell=${shell}`], options);
  onTestFinished(() => void npm.kill());
  let said = "";
  npm.stdout.on("data", (chunk) => (said += chunk));
  const closed = once(npm.stdout, "close").then(() => said);
  await expect.poll(() => said).toBe("ready\n");
  return { pid: npm.pid, closed };
}

test.each([
  ["SIGTERM", "npm", "dash"],
  ["SIGTERM", "npm", "bash"],
  ["SIGKILL", "npm", "bash"],
  ["SIGTERM", "the group", "dash"],
  ["SIGINT", "the group", "dash"],
  ["SIGINT", "the group", "bash"],
])("%s to %s lets the bot wind up and end, under %s", async (signal, target, shell) => {
  const { pid, closed } = await npmStart(shell);
  process.kill(target === "npm" ? pid : -pid, signal);
  expect(await closed).toBe("ready\nwound up\n");
});

test("it starts where the home folder does not exist", async () => {
  const { pid, closed } = await npmStart("sh", { HOME: "/dev/null/home" });
  process.kill(pid);
  expect(await closed).toContain("wound up");
});

test("with no home, the cache is in the data folder, and the sandbox still has the machine's Go", async () => {
  const dir = folderWith();
  const { stdout } = await threadsmith(["doctor"], dir, { HOME: "/dev/null/home", THREADSMITH_MODEL: "local" });
  expect(stdout).toMatch(/^ok +Sandbox: bwrap works[\s\S]*^ok +Go:/m);
  expect(existsSync(join(dir, "threadsmith-data/cache/supervisor"))).toBe(true);
});

/** PowerShell turns `npm start -- ARGS` into this. */
function withoutDashes(...args) {
  const cwd = folderWith();
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ scripts: { start: `node ${MAIN}` } }));
  return execute(["npm", "start", "--silent", ...args], { cwd, env: outside });
}

test("an option's value that npm kept is not taken for a part of the request", async () => {
  expect(await withoutDashes("run", "Add two numbers", "--out", "DIR")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/npm kept --out for itself.*npm\.cmd start -- run/),
  });
});

test("a switch that npm kept still counts", async () => {
  expect(await withoutDashes("list", "--json")).toMatchObject({ status: 0, stdout: "[]\n" });
});
