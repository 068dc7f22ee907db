import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { basename } from "node:path";
import { createInterface, type Interface } from "node:readline";
import { isCommandName } from "../../src/chat/commands.ts";
import type { Attachment, Input } from "../../src/chat/platform.ts";
import type { LocalAttachment } from "../../src/engine/router/attachments.ts";
import { Refusal } from "../../src/errors.ts";
import { code, some } from "../../src/text/markdown.ts";
import { plainScreen, promptScreen, type Screen } from "./screen.ts";
import type { Terminal } from "./terminal.ts";

export interface Console {
  interactive: boolean;
  reader: Interface;
  /** Taken at once, since readline drops the lines that come before it is asked for. */
  typed: AsyncIterable<string>;
  screen: Screen;
}

export function openLines(interactive: boolean): Console {
  const reader = createInterface({
    input: process.stdin,
    output: interactive ? process.stdout : undefined,
    prompt: "› ",
    crlfDelay: Number.POSITIVE_INFINITY,
  });
  const typed = reader[Symbol.asyncIterator]();
  return {
    interactive,
    reader,
    typed,
    screen: interactive ? promptScreen(process.stdout, reader) : plainScreen(process.stdout),
  };
}

/** Reads lines until `/quit` or their end. Piped ones wait until the last is answered; typed ones never wait. */
export async function converse(
  terminal: Terminal,
  { interactive, reader, typed }: Console,
  quiet: () => Promise<void>,
): Promise<void> {
  const attachments: Attachment[] = [];
  reader.on("SIGINT", () => terminal.interrupt() || reader.close());
  if (interactive) reader.prompt();
  for await (const raw of typed) {
    const line = raw.replace(/^\ufeff/, "").trim();
    if (/^\/(quit|exit)$/i.test(line)) break;
    try {
      if (/^\/attach\b/i.test(line)) attachments.push(...(await attach(terminal, line.slice("/attach".length).trim())));
      else if (line || attachments.length > 0) await terminal.submit(inputOf(terminal, line), attachments.splice(0));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      terminal.tell({ text: error.message });
    }
    if (interactive) reader.prompt(true);
    else await quiet();
  }
  if (attachments.length > 0) terminal.tell({ text: "The attached files were not sent, since no line followed them." });
  reader.close();
}

function inputOf(terminal: Terminal, line: string): Input {
  const [, word, rest] = /^\/(\w+)(\s[\s\S]*)?$/.exec(line) ?? [];
  if (word === undefined) return { kind: "text", text: line };
  if (/^\d+$/.test(word)) {
    const button = terminal.buttons[Number(word) - 1];
    if (!button) throw new Refusal(`There is no button ${word} on offer.`);
    return { kind: "button", id: button.id };
  }
  // "/health should return 200" is feedback, while a lone "/nxt" is a slip.
  return rest && !isCommandName(word.toLowerCase())
    ? { kind: "text", text: line }
    : { kind: "typed", line: line.slice(1) };
}

async function attach(terminal: Terminal, typed: string): Promise<LocalAttachment[]> {
  if (!typed) throw new Refusal("Name a file, a folder or a zip, as in `/attach data.csv`.");
  // Dragging a file into a terminal quotes its path, or escapes its spaces.
  const path = typed
    .replace(/^(["'])(.*)\1$/, "$2")
    .replaceAll("\\ ", " ")
    .replace(/^~(?=\/)/, homedir());
  const upload = await (await import("../../src/transfer/upload.ts")).readPaths([path]);
  const { files, leftOut } = upload;
  const skipped = leftOut.length > 0 ? ` Left out: ${some(leftOut, 12)}.` : "";
  terminal.tell({
    text: `${files.size > 0 ? `${code(path)} goes with your next line.` : "Nothing is attached."}${skipped}`,
  });
  if (files.size === 0) return [];
  return [{ name: basename(path), size: 0, read: () => readFile(path), upload: { ...upload, leftOut: [] } }];
}
