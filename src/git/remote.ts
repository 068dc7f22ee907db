import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../errors.ts";
import { formatBytes, LIMITS } from "../files/limits.ts";
import { shellWord } from "../files/paths.ts";
import { shorten } from "../text/markdown.ts";
import { GitFailure, git } from "./program.ts";

/** Where a repository is, and how to log in there. It names its credential, and never holds it. */
export interface Address {
  name: string;
  url: string;
  credentialEnv?: string;
  username?: string;
  sshKey?: string;
}

// More than a project may hold, because files that will be left out are downloaded too.
const MAX_DOWNLOAD_BYTES = 1.25 * LIMITS.projectBytes;
const MEASURE_EVERY_MS = 100;
const TIMEOUT_MS = 300_000;
const ASK = "Ask the bot's operator to check its entry.";

/** What git and ssh print, and what it means. */
const CAUSES: [RegExp, string][] = [
  [/returned error: 30\d/, "answered with a redirect, which is never followed"],
  [/returned error: 40[13]|could not read (Username|Password)/, "denied access: the credential is missing or too weak"],
  [/Permission denied \(/, "denied access: it does not know the SSH key"],
  [/Host key verification failed/, "is not among the known SSH hosts, or its key has changed"],
  [/repository '.*' not found|does not appear to be a git repository/, "has no such repository"],
  [/is this a git repository\?/, "answered with something that is not a git repository"],
];

/** A server, as one scratch repository in `dir` reaches it. Any failure but a stop is a refusal, free of the credential. */
export class Remote {
  private readonly address: Address;
  private readonly dir: string;
  private readonly signal: AbortSignal;

  constructor(address: Address, dir: string, signal: AbortSignal) {
    this.address = address;
    this.dir = dir;
    this.signal = signal;
  }

  /** The commit that a ref, such as `HEAD`, is at there. */
  async tipOf(ref: string): Promise<string | undefined> {
    const rows = (await this.run(["ls-remote", "--", this.address.url, ref])).split("\n");
    return rows.map((row) => row.split("\t")).find(([, name]) => name === ref)?.[0];
  }

  /** Fetches the latest commits of a ref, and returns its tip. Undefined if there is no such ref. `beside` are fetched with it. */
  async fetch(ref: string, depth: number, ...beside: string[]): Promise<string | undefined> {
    const tooLarge = new AbortController();
    const measuring = setInterval(async () => {
      if ((await sizeOf(join(this.dir, "objects", "pack"))) <= MAX_DOWNLOAD_BYTES) return;
      const limit = formatBytes(MAX_DOWNLOAD_BYTES);
      tooLarge.abort(new Refusal(`The repository is over the download limit of ${limit}. Attach a zip of a part.`));
    }, MEASURE_EVERY_MS);
    try {
      const args = [
        "fetch",
        "--quiet",
        "--keep",
        "--no-tags",
        `--depth=${depth}`,
        "--",
        this.address.url,
        ref,
        ...beside,
      ];
      await this.run(args, tooLarge.signal);
      return await git(this.dir, ["rev-parse", "FETCH_HEAD"]);
    } catch (error) {
      if (error instanceof Refusal && error.message.includes("couldn't find remote ref")) return undefined;
      throw error;
    } finally {
      clearInterval(measuring);
    }
  }

  /** It takes the place of no commit but `replacing`, and of that only while the ref is still there. */
  async push(commit: string, ref: string, replacing?: string): Promise<void> {
    const lease = replacing ? [`--force-with-lease=${ref}:${replacing}`] : [];
    await this.run(["push", "--quiet", ...lease, "--", this.address.url, `${commit}:${ref}`]);
  }

  private async run(args: string[], ...signals: AbortSignal[]): Promise<string> {
    const { name, credentialEnv, username = "x-access-token", sshKey } = this.address;
    const token = credentialEnv && process.env[credentialEnv];
    const login = token && Buffer.from(`${username}:${token}`).toString("base64");
    const identity = sshKey ? ` -o IdentitiesOnly=yes -i ${shellWord(sshKey)}` : "";
    // In variables, which other users of the machine cannot read as they can arguments.
    const env = {
      GIT_ALLOW_PROTOCOL: "http:https:ssh",
      GIT_SSH_COMMAND: `${process.env.GIT_SSH_COMMAND || "ssh"} -o BatchMode=yes${identity}`,
      GIT_CONFIG_COUNT: "2",
      GIT_CONFIG_KEY_0: "http.followRedirects",
      GIT_CONFIG_VALUE_0: "false",
      GIT_CONFIG_KEY_1: "http.extraHeader",
      GIT_CONFIG_VALUE_1: login ? `Authorization: Basic ${login}` : "",
    };
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    try {
      return await git(this.dir, args, { env, signal: AbortSignal.any([this.signal, timeout, ...signals]) });
    } catch (error) {
      if (!(error instanceof GitFailure) && !timeout.aborted) throw error;
      // A server may echo what it was sent. For the same reason the error is not kept as a cause.
      const printed = error instanceof GitFailure ? error.message : "it took too long";
      throw new Refusal(
        explain(token && login ? printed.replaceAll(login, "***").replaceAll(token, "***") : printed, name),
      );
    }
  }
}

function explain(printed: string, name: string): string {
  const rejection = /^ ! \[(?:remote )?rejected\] [^(\n]*\((.*)\)$/m.exec(printed)?.[1];
  if (rejection && ["fetch first", "stale info", "non-fast-forward"].includes(rejection))
    return "Someone pushed to the branch just now, so nothing was pushed. `!sync` takes their commits in.";
  if (rejection?.includes("update workflow"))
    return `The token of ${name} may not push workflows. If the listed branch's have changed, \`!sync\` mends that. Else the token needs the right to.`;
  if (rejection) return `The server of ${name} rejected the branch: ${rejection}. Ask whoever keeps the repository.`;
  const cause = CAUSES.find(([pattern]) => pattern.test(printed))?.[1];
  if (cause) return `The server of ${name} ${cause}. ${ASK}`;
  const first = printed.split("\n")[0]?.replace(/^fatal: (unable to access '[^']*': )?/, "") ?? "";
  return `Could not use the repository ${name} (${shorten(first.trim(), 200)}). Try again later. ${ASK}`;
}

async function sizeOf(folder: string): Promise<number> {
  const names = await readdir(folder).catch(() => []);
  const found = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return found.reduce((sum, file) => sum + (file?.size ?? 0), 0);
}
