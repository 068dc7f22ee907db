import { randomUUID } from "node:crypto";
import type { Incoming, Place } from "../../src/chat/platform.ts";
import { interject } from "../../src/engine/consume.ts";
import type { RouterDeps } from "../../src/engine/router/deps.ts";
import { foundProject, projectIdOf } from "../../src/engine/router/new-project.ts";
import { screen } from "../../src/engine/router/screen.ts";
import { Refusal } from "../../src/errors.ts";
import type { NamedFile } from "../../src/files/files.ts";
import type { PersonEvent } from "../../src/project/event.ts";
import type { Head } from "../../src/project/head.ts";
import { unpack } from "../../src/transfer/upload.ts";
import { actionsOf } from "./projects.ts";
import type { PageAction, Started } from "./views.ts";

export interface Controls {
  office: RouterDeps;
  /** Why this process cannot run steps. */
  obstacle?: string;
  /** Resolves once this process runs steps. */
  work(): Promise<void>;
}

export interface Order {
  request: string;
  recipe: string;
  files: NamedFile[];
}

const PLACE: Place = { platform: "web", workspace: "local", channel: "dashboard", private: true };
const OPERATOR = { id: "operator", name: "the operator" };

const ACTIONS: Record<PageAction, PersonEvent["action"]> = {
  stop: { kind: "command", name: "stop", options: {}, files: [] },
  auto: { kind: "command", name: "auto", options: {}, files: [] },
  allow: { kind: "click", click: "allow", value: "" },
  deny: { kind: "click", click: "deny", value: "" },
};

/** Starts a project that plans, approves and iterates by itself. */
export async function startProject(controls: Controls, { request, recipe, files }: Order): Promise<Started> {
  const { office } = controls;
  if (!request.trim()) throw new Refusal("Say what to build, as in: Make an analog clock");
  const upload = await unpack(files);
  await readyToWork(controls);
  const id = randomUUID();
  const incoming: Incoming = {
    id,
    at: Date.now(),
    person: { ...OPERATOR, roles: [] },
    place: PLACE,
    input: { kind: "typed", line: "newproject" },
    attachments: [],
    answer: async () => {},
    openThread: async () => ({ ...PLACE, thread: id }),
  };
  await foundProject(office, incoming, { request, recipe, upload, auto: true });
  return { id: projectIdOf(incoming), notices: (await screen(request, upload, office.core.secrets)).notices };
}

export async function act(controls: Controls, head: Head, name: string): Promise<void> {
  const { core, front } = controls.office;
  const action = actionsOf(head).find((offered) => offered === name);
  if (!action) throw new Refusal(name === "stop" ? "Nothing is running." : "That cannot be done to this project now.");
  if (action !== "stop") await readyToWork(controls);
  const delivery = { id: randomUUID(), at: Date.now() };
  const event = { person: OPERATOR, action: ACTIONS[action], notices: [] };
  await (head.thread.platform === "web" ? front.submit(head, delivery, event) : interject(core, head, delivery, event));
}

async function readyToWork({ obstacle, work }: Controls): Promise<void> {
  if (obstacle) throw new Refusal(obstacle);
  await work();
}
