// Starts the program, and notices when it listens on a port.
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";

// Taken now, since tests mock the timers and the environment.
const [sleep, { now }, { APP_START, SCRATCH, RUNNER }, ENV] = [setTimeout, Date, process.env, { ...process.env }];
/** The app is no test, and must not report as one. */
const OF_TESTS =
  /^(EVENTS|LAYOUT|SCRIPT_STEP|TEST_FILE|NODE_TEST_CONTEXT|PYTEST_\w+|npm_config_script_shell|LIVE_(IN|OUT))$/;
const LISTENING = "0A";
const LOG_CHARS = 20_000;

function orNone(read) {
  try {
    return read();
  } catch {
    return [];
  }
}

function family(pid) {
  const parents = orNone(() => readdirSync("/proc")).flatMap((id) =>
    orNone(() => [[Number(id), Number(/\) \S (\d+)/.exec(readFileSync(`/proc/${id}/stat`, "utf8"))[1])]]),
  );
  const found = [pid];
  for (const parent of found) found.push(...parents.filter(([, above]) => above === parent).map(([id]) => id));
  return found;
}

/** Where these processes listen. */
function addresses(pids) {
  const links = pids.flatMap((pid) =>
    orNone(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) => orNone(() => [readlinkSync(`/proc/${pid}/fd/${fd}`)])),
  );
  return Object.entries({ tcp: "127.0.0.1", tcp6: "::1" }).flatMap(([table, host]) =>
    orNone(() => readFileSync(`/proc/net/${table}`, "utf8").split("\n"))
      .map((row) => row.trim().split(/\s+/))
      .filter((row) => row[3] === LISTENING && links.includes(`socket:[${row[9]}]`))
      .map(([, local]) => ({
        host: /^0+:/.test(local) ? "127.0.0.1" : host,
        port: Number.parseInt(local.split(":")[1], 16),
      })),
  );
}

/** For a test, so that each begins with no data and none can touch the tests. */
function freshCopy() {
  const [clean, copy] = [join(SCRATCH, "clean"), join(SCRATCH, "app")];
  execFileSync("sh", [join(RUNNER, "browser/harness/copy.sh"), existsSync(clean) ? clean : ENV.APP_ROOT, copy]);
  return copy;
}

/** With `echo`, it has this process's input and output. `address` is unset if it ended or did not listen in time. */
export async function startApp({ args = [], seconds = 30, echo = false, isCopy = false } = {}) {
  const wanted = randomInt(20_000, 30_000);
  const env = Object.fromEntries(Object.entries(ENV).filter(([name]) => !OF_TESTS.test(name)));
  env.NODE_OPTIONS = env.NODE_OPTIONS?.replace(/--require "[^"]*hook\.cjs"/, "") ?? "";
  const cwd = isCopy ? freshCopy() : undefined;
  const stdio = [echo ? "inherit" : "ignore", "pipe", "pipe"];
  const child = spawn("sh", ["-c", APP_START, "sh", ...args], { cwd, stdio, env: { PORT: String(wanted), ...env } });
  const app = { log: "", status: undefined, address: undefined, url: undefined, stop };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      app.log = (app.log + text).slice(-LOG_CHARS);
      if (echo) process[name].write(text);
    });
  }
  const closed = once(child, "close");
  app.ended = once(child, "exit").then(async ([status]) => {
    await Promise.race([closed, sleep(200)]);
    app.status = status ?? 137;
  });

  async function stop() {
    for (const pid of app.status === undefined ? family(child.pid) : []) orNone(() => process.kill(pid, "SIGKILL"));
    await app.ended;
  }

  for (const end = now() + seconds * 1000; !app.address && app.status === undefined && now() < end; ) {
    await Promise.race([sleep(50), app.ended]);
    const found = addresses(family(child.pid));
    app.address = found.find(({ port }) => port === wanted) ?? found[0];
  }
  if (app.address) app.url = `http://${app.address.host === "::1" ? "[::1]" : app.address.host}:${app.address.port}`;
  return app;
}

/** For whoever needs the app, and cannot do without. */
export async function listeningApp(options) {
  const app = await startApp(options);
  if (app.url) return app;
  const how =
    app.status === undefined
      ? "did not listen on a port"
      : `ended with status ${app.status}, and never listened on a port`;
  await app.stop();
  throw new Error(`The app ${how}.\n${app.log.slice(-1500)}`);
}
