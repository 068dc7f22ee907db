import type { Core } from "../../src/engine/core.ts";
import { commandAction, type Entry } from "../../src/engine/entry.ts";
import { Refusal } from "../../src/errors.ts";
import type { NamedFile } from "../../src/files/files.ts";
import type { PersonEvent } from "../../src/project/event.ts";
import type { Head } from "../../src/project/head.ts";
import type { Recipe } from "../../src/recipes/recipe.ts";
import { unpack } from "../../src/transfer/upload.ts";
import { actionsOf } from "./projects.ts";
import type { PageAction, Started } from "./views.ts";

export interface Controls {
  core: Core;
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
  files: NamedFile[];
}

const ACTIONS: Record<PageAction, PersonEvent["action"]> = {
  stop: commandAction("stop"),
  auto: commandAction("auto"),
  allow: { kind: "click", click: "allow", value: "" },
  deny: { kind: "click", click: "deny", value: "" },
};

/** Starts a project that plans, approves and iterates by itself. */
export async function startFromPage(controls: Controls, { request, recipe, files }: PageOrder): Promise<Started> {
  if (!request.trim()) throw new Refusal("Say what to build, as in: Make an analog clock");
  const upload = await unpack(files);
  await readyToWork(controls);
  return controls.entry.start({ request: request.trim(), recipe, upload, loop: { kind: "auto" } });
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
