import { once } from "node:events";
import { type ClientHttp2Session, connect } from "node:http2";
import { Duplex, PassThrough } from "node:stream";
import { Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { programOf } from "../../steps/baseline.ts";
import type { Tools } from "../../steps/context.ts";
import { masked } from "../../steps/masked.ts";
import { lines, printable, some } from "../../text/markdown.ts";
import { showsOf } from "../../verify/shows.ts";
import type { Projects } from "../store/projects.ts";
import { veilOf } from "../veiling.ts";

/** An app in its sandbox. */
export interface LiveApp {
  /** A new connection to its port. */
  connect(): Duplex;
  /** Where its page is, if not at the root. */
  home: string | undefined;
  ended: Promise<unknown>;
}

const programAt = (projects: Projects, tools: Tools, head: Head) =>
  programOf({ ...tools, head, contents: projects.contents(head.id) }, head.version?.files ?? []);

/** Node.js 20 corrupts a string that it writes to an HTTP/2 stream together with bytes, so only bytes are passed on. */
function connectionIn(session: ClientHttp2Session): Duplex {
  const [readable, writable] = [session.request({ ":method": "CONNECT", ":authority": "app" }), new PassThrough()];
  writable.pipe(readable);
  return Duplex.from({ readable, writable }).on("error", () => {});
}

export async function checkServable(projects: Projects, tools: Tools, head: Head): Promise<void> {
  const { entry = "", files } = await programAt(projects, tools, head);
  const shows = showsOf(entry, files);
  if (shows === "window")
    throw new Refusal("A window has no link. `!play STEPS` films it in use, as in `!play key Space; wait 2`.");
  if (shows !== "app" && shows !== "page")
    throw new Refusal("This program serves no page, so it has no preview. `!run` runs it.");
  const obstacle = await tools.verifier.obstacle(entry);
  if (obstacle) throw new Refusal(`The program cannot be run here. ${obstacle}`);
}

/** Resolves once the app listens. Anyone with the link can use it, so it runs on stand-ins for the project's secrets. */
export function startLiveApp(projects: Projects, tools: Tools, head: Head, signal: AbortSignal): Promise<LiveApp> {
  async function start(): Promise<LiveApp> {
    const program = await programAt(projects, tools, head);
    const veil = await veilOf(projects.contents(head.id), head, { env: program.env });
    const served = await tools.verifier.serve({ ...program, ...(await masked(program, veil)) }, signal);
    if (served.kind === "unavailable") throw new Refusal(veil.hide(served.advice));
    if (served.kind === "needsApproval")
      throw new Refusal(`It needs ${some(served.packages)}, which a manager has yet to allow.`);
    const { line, ended } = served;
    const hasSpoken = once(line, "readable").then(
      () => line.readableLength > 0,
      () => false,
    );
    if (!(await Promise.race([hasSpoken, ended.then(() => false)]))) {
      const { stdout = "", stderr = "", exceeded } = (await ended) ?? {};
      throw new Refusal(
        lines(
          `Version ${head.version?.number} did not start.`,
          exceeded?.reason,
          printable(stdout + stderr).slice(-3_000),
        ),
      );
    }
    const session = connect("http://app", { createConnection: () => line }).on("error", () => line.destroy());
    const destroy = () => session.destroy();
    ended.then(destroy, destroy);
    const { entry = "" } = program;
    return {
      connect: () => connectionIn(session),
      home: showsOf(entry, program.files) === "page" && entry !== "index.html" ? `/${encodeURI(entry)}` : undefined,
      ended,
    };
  }
  // Its packages and files are held for as long as it runs.
  return new Promise((resolve, reject) => {
    const run = async () => {
      const app = await start();
      resolve(app);
      await app.ended;
    };
    projects.checkouts.during(head.id, run).catch(reject);
  });
}
