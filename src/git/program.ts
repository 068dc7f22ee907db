import { spawn } from "node:child_process";
import { once } from "node:events";
import { devNull } from "node:os";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Refusal, SetupError } from "../errors.ts";

/** These outrank a repository's own settings, so that none of its programs run. */
const INERT = [
  `core.hooksPath=${devNull}`,
  "core.fsmonitor=false",
  "core.alternateRefsCommand=true",
  "maintenance.auto=false",
  "gc.auto=0",
  // Git distrusts a folder of another user's only because of those programs.
  "safe.directory=*",
].flatMap((setting) => ["-c", setting]);

/** No settings or logins of the machine's apply, nobody is asked anything, and no server is reached unless a call allows it. */
const ALONE = {
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_TERMINAL_PROMPT: "0",
  SSH_ASKPASS: "",
  HOME: devNull,
  XDG_CONFIG_HOME: devNull,
  LC_ALL: "C",
};

/** Variables such as GIT_DIR would point git at another repository. */
const STEERING = /^GIT_(?!SSL_|EXEC_PATH$)/;

/** Git ended with an error, which is this one's message. */
export class GitFailure extends Refusal {}

export interface GitOptions {
  input?: Iterable<string | Uint8Array>;
  env?: Record<string, string>;
  signal?: AbortSignal;
  /** A status besides 0 that is an answer, and no failure. */
  allow?: number;
  /** Ends it with this error once it has printed more than so many bytes. */
  most?: { bytes: number; error: Error };
}

/** The one way to git. */
export async function gitBytes(dir: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input = [], signal, most } = options;
  signal?.throwIfAborted();
  const inherited = Object.entries(process.env).filter(([name]) => !STEERING.test(name));
  const env = { ...Object.fromEntries(inherited), ...ALONE, ...options.env };
  // In a group of its own, so that Ctrl-C cannot cut a commit in half, and a stop reaches its helpers.
  const child = spawn("git", ["-C", dir, ...INERT, ...args], { env, detached: true, windowsHide: true });
  const end = () => child.pid && child.exitCode === null && kill(child.pid);
  signal?.addEventListener("abort", end);
  Readable.from(input)
    .pipe(child.stdin)
    .on("error", () => {});
  const printed: Buffer[] = [];
  let size = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (most && size > most.bytes) end();
    else printed.push(chunk);
  });
  try {
    const [complaint] = await Promise.all([text(child.stderr), once(child, "close")]);
    signal?.throwIfAborted();
    if (most && size > most.bytes) throw most.error;
    if (child.exitCode === 0 || child.exitCode === options.allow) return Buffer.concat(printed);
    throw new GitFailure(complaint.trim() || `git ${args[0]} ended with status ${child.exitCode}`);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
    throw new SetupError("That needs the git program, which is not installed where the bot runs.");
  } finally {
    signal?.removeEventListener("abort", end);
  }
}

export async function git(dir: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString().replace(/\n$/, "");
}

/** Undefined where git itself says no. */
export function unlessFailed<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error) => (error instanceof GitFailure ? undefined : Promise.reject(error)));
}

function kill(pid: number): void {
  try {
    process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}
