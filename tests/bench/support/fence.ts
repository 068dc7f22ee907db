import { once } from "node:events";
import { realpathSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { folderWith, type Program, startProgram } from "./programs.ts";

export interface Fence {
  /** Its working folder. Only that and `home` can be written. */
  dir: string;
  home: string;
  /** What it may read besides, and besides the system's programs. */
  readable: string[];
  /** The loopback servers that it may reach. It has no other network. */
  urls: string[];
  /** All of its variables. */
  env: Record<string, string>;
}

const SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd"];
const ISOLATION = "--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --new-session --die-with-parent";
const INSIDE = join(import.meta.dirname, "fence-inside.mjs");

/** A virtual environment, and the Python that it was made from. */
export const withItsPython = (venv: string) => [venv, dirname(dirname(realpathSync(join(venv, "bin/python"))))];

/** Starts a program in bubblewrap. It has a network of its own, so each server is brought in through a socket file. */
export async function startFenced(command: string[], { dir, home, readable, urls, env }: Fence): Promise<Program> {
  const sockets = folderWith();
  const servers = urls.map((url) => {
    const { port } = new URL(url);
    const server = createServer((inner) => pipeline(inner, connect(Number(port), "127.0.0.1"), inner, () => {}));
    return server.listen(join(sockets, port));
  });
  await Promise.all(servers.map((server) => once(server, "listening")));

  const variables = { PATH: "/usr/local/bin:/usr/bin:/bin", LANG: "C.UTF-8", ...env, HOME: home };
  const fence = [
    ...["bwrap", ...ISOLATION.split(" "), "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--clearenv"],
    ...Object.entries(variables).flatMap((variable) => ["--setenv", ...variable]),
    ...[...SYSTEM, process.execPath, INSIDE, sockets, ...readable].flatMap((path) => ["--ro-bind-try", path, path]),
    ...[dir, home].flatMap((path) => ["--bind", path, path]),
    ...["--remount-ro", "/", "--chdir", dir],
  ];
  const program = startProgram([...fence, process.execPath, INSIDE, sockets, ...command], dir, {});
  const close = () => servers.map((server) => server.close());
  program.exited.then(close, close);
  return program;
}
