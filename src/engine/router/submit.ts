import type { Press } from "../../chat/buttons.ts";
import { COMMANDS, isCommandName } from "../../chat/commands.ts";
import type { Invocation } from "../../chat/parse.ts";
import type { Incoming } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { type Action, Click } from "../../project/event.ts";
import type { Head } from "../../project/head.ts";
import type { FileRef } from "../../project/schema.ts";
import { readAddress } from "../../project/speech.ts";
import { deliveredFiles } from "../../project/tree.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { code, lines, some } from "../../text/markdown.ts";
import { joinUploads } from "../../transfer/intake.ts";
import type { Submitted } from "../inboxes.ts";
import { checkRoom, type Screened, screen, storeFiles } from "../uploads.ts";
import { checkMayAct } from "./access.ts";
import { download } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";
import { answer } from "./deps.ts";

/** One person's event, at the project that it is for. */
export interface Visit {
  deps: RouterDeps;
  incoming: Incoming;
  head: Head;
}

async function submit({ deps, incoming, head }: Visit, action: Action, notices: string[] = []): Promise<void> {
  const { id, name } = incoming.person;
  void explainObstacle(
    deps,
    incoming,
    await deps.inboxes.submit(head, incoming, { person: { id, name }, action, notices }),
  );
}

/** A private answer can get through where the thread takes nothing. */
export async function explainObstacle(deps: RouterDeps, incoming: Incoming, submitted: Submitted): Promise<void> {
  const obstacle = await submitted.obstacle;
  const remedy = "My messages are kept, and `/resume` in a channel moves the project to a new thread.";
  if (obstacle !== undefined) await answer(deps, incoming, lines(`I cannot post in that thread. ${obstacle}`, remedy));
}

/** A guest's files are never fetched. They are named with the notice that the first reply gets. */
async function takeGuestReply(visit: Visit, typed: string): Promise<void> {
  const { deps, incoming, head } = visit;
  const { text, notices } = await screen(typed, joinUploads([]), deps.secrets);
  const names = incoming.attachments.map(({ name }) => name);
  const isFirst = !head.guests.some(({ person }) => person.id === incoming.person.id);
  if (isFirst && names.length > 0) notices.push(`I skipped ${some(names)}: only a manager's files are read.`);
  return submit(visit, { kind: "guest", text }, notices);
}

async function store({ deps, head }: Visit, screened: Screened): Promise<FileRef[]> {
  const contents = deps.projects.contents(head.id);
  await checkRoom(contents, deliveredFiles(head), screened);
  return storeFiles(contents, screened);
}

export async function takeReply(visit: Visit, typed: string): Promise<void> {
  const { deps, incoming, head } = visit;
  const { secrets } = deps;
  if (!head.managers.includes(incoming.person.id)) {
    if (typed.trim() || incoming.attachments.length > 0) await takeGuestReply(visit, typed);
    return;
  }
  const sent = await download(typed, incoming.attachments);
  const screened = await screen(sent.text, sent.upload, secrets);
  await submit(
    visit,
    { kind: "reply", ...readAddress(screened.text), files: await store(visit, screened) },
    screened.notices,
  );
}

export async function takeCommand(visit: Visit, { name, options }: Invocation, stamp?: number): Promise<void> {
  const { deps, incoming, head } = visit;
  const { secrets } = deps;
  checkMayAct(deps.access, head, incoming.person, incoming.place, name);
  const takesFiles = COMMANDS[name].options.some((option) => option.type === "file");
  const typed = Object.values(options).join(" ");
  const { upload } = await download(typed, takesFiles ? incoming.attachments : [], { asTheyAre: true });
  const screened = await screen(typed, upload, secrets);
  const ignored = takesFiles
    ? []
    : incoming.attachments.map(
        (file) => `\`${name}\` takes no file, so I skipped ${code(file.name)}. Send it as a reply of its own.`,
      );
  const action = {
    kind: "command" as const,
    name,
    options: Object.fromEntries(Object.entries(options).map(([key, value]) => [key, maskSecrets(value, secrets)])),
    files: await store(visit, screened),
    stamp,
  };
  await submit(visit, action, [...screened.notices, ...ignored]);
}

export async function takePress(visit: Visit, { action, value, stamp }: Press): Promise<void> {
  const { deps, incoming, head } = visit;
  if (isCommandName(action)) {
    const option = COMMANDS[action].options[0]?.name;
    return takeCommand(visit, { name: action, options: option && value ? { [option]: value } : {} }, stamp);
  }
  const click = Click.safeParse(action).data;
  if (!click) throw new Refusal("That button is not one of mine.");
  checkMayAct(deps.access, head, incoming.person, incoming.place, click);
  await submit(visit, { kind: "click", click, value: value ?? "", stamp });
}
