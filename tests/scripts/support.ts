import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { assetPath } from "../../src/assets.ts";
import { folderWith } from "../sandbox/support.ts";

/** What bubblewrap says on Ubuntu 24.04, with a network of its own and without. */
export const APPARMOR_ERRORS = [
  "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
  "bwrap: setting up uid map: Permission denied",
];
export const failing = (message) => `#!/bin/sh\necho "${message}" >&2; exit 1`;

/** The start of a command that alone sees this machine as Ubuntu: with its name, and with `covered` in place of other paths. */
export function asUbuntu(covered: Record<string, string> = {}) {
  const view = folderWith({ "os-release": 'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\n' });
  const binds = { [realpathSync("/etc/os-release")]: join(view, "os-release"), ...covered };
  const options = Object.entries(binds).flatMap(([target, source]) => ["--bind", source, target]);
  return ["/usr/bin/bwrap", "--dev-bind", "/", "/", ...options];
}

export const restricted = () => ({ "/proc/sys/kernel": folderWith({ apparmor_restrict_unprivileged_userns: "1\n" }) });

export async function execute([program, ...args]: string[], options, input = "") {
  const child = spawn(program, args, options);
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { status, stdout, stderr };
}

export const RECORDER = '#!/bin/sh\necho "$*" >> calls';
/** What the set-up takes from the build. */
const SHARED = ["src/assets.ts", "src/sandbox/apparmor.ts", "src/verify/browser/headless-shell.ts"];

/** A tiny project with the real scripts and compiler. Its PATH holds no sandbox, and an apt and npm that take notes. */
export function clone({ files = {}, env = {}, within = [], PATH = "" } = {}) {
  const lock = JSON.stringify({ packages: { "": {}, "node_modules/x": { version: "1.0.0" } } });
  const options = { rootDir: ".", outDir: "dist", module: "nodenext", rewriteRelativeImportExtensions: true };
  const root = folderWith({
    "package-lock.json": lock,
    "node_modules/.package-lock.json": lock,
    "node_modules/sqlite3/build/Release/node_sqlite3.node": "",
    "tsconfig.json": JSON.stringify({
      compilerOptions: { ...options, lib: ["es2023"], types: ["node"], skipLibCheck: true },
      include: ["src"],
    }),
    "src/cli/main.ts": "export {};",
    "src/old.ts": "export {};",
    "bin/apt-get": RECORDER,
    "bin/npm": RECORDER,
    "bin/sudo": '#!/bin/sh\ncase "$1" in --*) shift; esac; exec "$@"',
    ...files,
  });
  const path = (name) => join(root, name);
  for (const name of ["scripts", "package.json", ...SHARED]) cpSync(assetPath(name), path(name), { recursive: true });
  for (const name of ["typescript", "@types"])
    symlinkSync(assetPath("node_modules", name), path(`node_modules/${name}`));
  // A copy, since a browser is installed in it.
  cpSync(assetPath("node_modules/playwright-core"), path("node_modules/playwright-core"), {
    recursive: true,
    filter: (source) => !source.endsWith(".local-browsers"),
  });
  for (const name of ["env", "true", "sh", "which"]) symlinkSync(`/usr/bin/${name}`, path(`bin/${name}`));
  const place = { cwd: root, env: { PATH: [path("bin"), PATH].filter(Boolean).join(":"), ...env } };
  const command = (goal) => [...within, process.execPath, "scripts/setup.mjs", goal];
  const inTerminal = ["/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])", ...command("start")];
  return {
    path,
    setup: (goal) => execute(command(goal), place),
    answer: async (input) => (await execute(inTerminal, place, input)).stdout,
    calls: () => (existsSync(path("calls")) ? readFileSync(path("calls"), "utf8") : ""),
  };
}
