import { execFile } from "node:child_process";
import { holdDownloads } from "../../sandbox/cache.ts";
import { ManifestProblem, Unavailable } from "./ecosystem.ts";

export interface Tool {
  program: string;
  /** The operator's variables that it may see, beyond the common ones: its mirror, chiefly. */
  settings: RegExp;
  /** How its output shows that it could not reach the registry. */
  outage: RegExp;
  /** How its output shows that the manifest is at fault. */
  mistake: RegExp;
  remedy: string;
  complainsOnStdout?: boolean;
}

interface Call {
  folder: string;
  signal: AbortSignal;
  env?: Record<string, string>;
}

const MINUTES = 10;
/** Enough to find the tool, its configuration and the network. None of the bot's keys or tokens. */
const COMMON_SETTINGS =
  /^(PATH|HOME|USERPROFILE|(LOCAL)?APPDATA|SYSTEMROOT|TMPDIR|TEMP|XDG_CONFIG_HOME|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR))$/i;

/** A mirror's address may hold a password, and these lines go to the thread and the model. */
function excerpt(stderr: string, folder: string): string {
  return stderr
    .replace(/^Traceback[\s\S]*/m, "")
    .replaceAll(folder, ".")
    .replace(/\b[a-z+]+:\/\/\S+/g, "<address>")
    .split("\n")
    .filter((line) => line.trim() && !/^go: (downloading|finding)|^\s+Download|complete log/.test(line))
    .slice(0, 12)
    .map((line) => (line.length > 400 ? `${line.slice(0, 200)} ... ${line.slice(-200)}` : line))
    .join("\n");
}

/** Runs a package manager on a manifest of our own writing, and returns its standard output. */
export async function runTool(tool: Tool, args: string[], { folder, signal, env }: Call): Promise<string> {
  await holdDownloads([...args, ...Object.values(env ?? {})]);
  const passed = Object.entries(process.env).filter(([name]) => COMMON_SETTINGS.test(name) || tool.settings.test(name));
  const options = {
    cwd: folder,
    env: { ...Object.fromEntries(passed), ...env },
    signal,
    timeout: MINUTES * 60_000,
    killSignal: "SIGKILL",
    maxBuffer: 256 * 1024 * 1024,
  } as const;
  return new Promise((resolve, reject) => {
    execFile(tool.program, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      if (signal.aborted) return reject(signal.reason);
      if (error.code === "ENOENT") return reject(new Unavailable(`Packages cannot be fetched. ${tool.remedy}`));
      const faults = stdout.split("\n").filter((line) => tool.outage.test(line) || tool.mistake.test(line));
      const complaint = tool.complainsOnStdout
        ? [...(faults.length > 0 ? faults : [stdout]), stderr].join("\n")
        : stderr;
      const said = error.killed ? `It took more than ${MINUTES} minutes.` : excerpt(complaint, folder);
      if (!tool.outage.test(stdout + stderr) && tool.mistake.test(complaint)) {
        return reject(
          new ManifestProblem(`The packages could not be installed. Check each name and version.\n${said}`),
        );
      }
      reject(new Unavailable(`Packages could not be fetched. Check the network and the registry's mirror.\n${said}`));
    });
  });
}
