import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Terminal } from "../../adapters/terminal/terminal.ts";
import type { Shown } from "../../adapters/terminal/view.ts";
import type { Input } from "../../src/chat/platform.ts";
import { openApp } from "../../src/cli/app.ts";
import { toBytes } from "../../src/files/files.ts";
import { readSettings } from "../../src/settings.ts";
import type { ServerOptions } from "./model-server.ts";
import { scratch } from "./process.ts";
import { type Script, startTeam } from "./team.ts";

type Uploads = Record<string, string | Uint8Array>;

/** For a test that needs the sandbox. Others go without, which is much quicker. */
export const SANDBOXED = { THREADSMITH_SANDBOX: "auto" };

/** The whole product in this process, on real SQLite, spoken to through the terminal's adapter. */
export async function openSession(env: Record<string, string>) {
  const settings = readSettings({ THREADSMITH_SANDBOX: "off", ...env });
  const app = await openApp(settings);
  await app.work();
  const messages: Shown[] = [];
  const drafts: Shown[] = [];
  const terminal = new Terminal(
    (shown) => (shown.draft ? drafts : messages).push(shown),
    join(settings.THREADSMITH_DATA_DIR, "projects"),
  );
  const service = app.serve(terminal);
  await service.start({ recover: true });

  const send = (line: string, uploads: Uploads = {}) => {
    const input: Input = line.startsWith("/") ? { kind: "typed", line: line.slice(1) } : { kind: "text", text: line };
    const attachments = Object.entries(uploads).map(([name, content]) => {
      const bytes = typeof content === "string" ? toBytes(content) : content;
      return { name, size: bytes.length, read: async () => bytes };
    });
    return terminal.submit(input, attachments);
  };
  /** What was said from the start of `act` until all is quiet, as one text. */
  const heard = async (act: () => Promise<unknown>) => {
    const from = messages.length;
    await act();
    await service.dispatcher.quiet();
    return messages
      .slice(from)
      .map(({ text }) => text)
      .join("\n\n");
  };
  const pathOf = (name: string) => messages.flatMap(({ files }) => files).findLast((file) => file.name === name)?.path;
  let closed: Promise<void> | undefined;

  return {
    app,
    terminal,
    messages,
    drafts,
    /** Sends a line, and does not wait for the answer. */
    send,
    quiet: () => heard(async () => {}),
    say: (line: string, uploads?: Uploads) => heard(() => send(line, uploads)),
    /** Presses the last button offered whose label starts so. */
    press(label: string, among = messages) {
      const button = among.flatMap(({ buttons }) => buttons).findLast((offered) => offered.label.startsWith(label));
      if (!button) throw new Error(`No button ${label} was offered`);
      return heard(() => terminal.submit({ kind: "button", id: button.id }));
    },
    fileNames: () => messages.flatMap(({ files }) => files.map(({ name }) => name)),
    bytes: (name: string) => readFileSync(pathOf(name) ?? `no ${name} was attached`),
    read: (name: string) => readFileSync(pathOf(name) ?? `no ${name} was attached`, "utf8"),
    /** Of the newest project. */
    async head() {
      const [head] = await app.core.projects.heads((await app.core.projects.all()).slice(0, 1));
      if (!head) throw new Error("There is no project");
      return head;
    },
    close: () => (closed ??= app.close()),
  };
}

/** A session with a scripted team, for the length of one test. `env` opens the same store again. */
export async function startSession(script: Script = {}, settings: Record<string, string> = {}, server?: ServerOptions) {
  const team = await startTeam(script, server);
  const env = { ...team.env, THREADSMITH_DATA_DIR: scratch(), ...settings };
  const session = await openSession(env);
  onTestFinished(session.close);
  return { ...session, team, env };
}
