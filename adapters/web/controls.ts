import type { Input } from "../../src/chat/platform.ts";
import type { Core } from "../../src/engine/core.ts";
import { commandAction, type Entry } from "../../src/engine/entry.ts";
import { checkLength } from "../../src/engine/uploads.ts";
import { Refusal } from "../../src/errors.ts";
import type { NamedFile } from "../../src/files/files.ts";
import type { PersonEvent } from "../../src/project/event.ts";
import type { Head } from "../../src/project/head.ts";
import type { Recipe } from "../../src/recipes/recipe.ts";
import { isTable } from "../../src/recipes/tables.ts";
import { unpack } from "../../src/transfer/upload.ts";
import type { WebPlatform } from "./platform.ts";
import { actionsOf } from "./projects.ts";
import type { PageAction, Received, Started } from "./views.ts";

export interface Controls {
  core: Core;
  web: WebPlatform;
  entry: Entry;
  recipes(): Promise<Map<string, Recipe>>;
  /** Why this process cannot run steps. */
  obstacle?: string;
  /** Resolves once this process runs steps. */
  work(): Promise<void>;
}

export interface PageOrder {
  request: string;
  recipe: string;
  /** `auto` plans, approves and iterates by itself, and `steps` waits for a word after each step. */
  mode: string;
  files: NamedFile[];
}

/** A reply or a command, or else a button's id. */
export interface PageMessage {
  text: string;
  button: string;
  files: NamedFile[];
}

const ACTIONS: Record<PageAction, PersonEvent["action"]> = {
  stop: commandAction("stop"),
  auto: commandAction("auto"),
  allow: { kind: "click", click: "allow", value: "" },
  deny: { kind: "click", click: "deny", value: "" },
};

export async function startFromPage(controls: Controls, { request, recipe, mode, files }: PageOrder): Promise<Started> {
  if (!request.trim()) throw new Refusal("Say what to build, as in: Make an analog clock");
  if (mode !== "auto" && mode !== "steps") throw new Refusal("The mode must be auto or steps.");
  const upload = await unpack(files);
  if ((await controls.recipes()).get(recipe.toLowerCase())?.needsTable && ![...upload.files.keys()].some(isTable)) {
    throw new Refusal(`The ${recipe} recipe works on a table. Attach a .csv, .tsv or .xlsx file.`);
  }
  await readyToWork(controls);
  const loop = mode === "auto" ? { kind: "auto" as const } : undefined;
  return controls.entry.start({ request: request.trim(), recipe, upload, loop });
}

/** What is refused here stays in the page's field. Whatever else is wrong with it is answered in the thread. */
export async function say(controls: Controls, head: Head, message: PageMessage): Promise<Received> {
  const { platform } = head.thread;
  if (platform !== "web") throw new Refusal(`This project's thread is elsewhere (${platform}). Reply to it there.`);
  const input = inputOf(message);
  await readyToWork(controls);
  return { leadsTo: (await controls.web.receive(head, input, message.files))?.id };
}

function inputOf({ text, button, files }: PageMessage): Input {
  const isEmpty = !text.trim() && files.length === 0;
  if (button && !isEmpty) throw new Refusal("Send a button by itself, with no text and no files.");
  if (button) return { kind: "button", id: button };
  if (isEmpty) throw new Refusal("Write a reply or a command, or attach a file.");
  checkLength(text, "That message");
  // "/health should return 200" is feedback, while a lone "/nxt" is a slip.
  return /^\/\w+$/.test(text.trim()) ? { kind: "typed", line: text.trim().slice(1) } : { kind: "text", text };
}

export async function act(controls: Controls, head: Head, name: string): Promise<void> {
  const action = actionsOf(head).find((offered) => offered === name);
  if (!action) throw new Refusal(name === "stop" ? "Nothing is running." : "That cannot be done to this project now.");
  if (action !== "stop") await readyToWork(controls);
  await controls.entry.submit(head.id, ACTIONS[action]);
}

async function readyToWork({ obstacle, work }: Controls): Promise<void> {
  if (obstacle) throw new Refusal(obstacle);
  await work();
}
