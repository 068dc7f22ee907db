import type { Press } from "../../chat/buttons.ts";
import { COMMANDS, isCommandName } from "../../chat/commands.ts";
import type { Invocation } from "../../chat/parse.ts";
import { type Incoming, isOperator } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import { toText } from "../../files/files.ts";
import { forgeOf } from "../../forge/open.ts";
import { type Action, Click } from "../../project/event.ts";
import type { Head, Reply } from "../../project/head.ts";
import type { FileRef } from "../../project/schema.ts";
import { readAddress } from "../../project/speech.ts";
import { deliveredFiles } from "../../project/tree.ts";
import { maskSecrets } from "../../secrets/mask.ts";
import { code, lines, paragraphs, shorten, some } from "../../text/markdown.ts";
import { joinUploads } from "../../transfer/intake.ts";
import type { Submitted } from "../inboxes.ts";
import { checkRoom, type Screened, screen, storeFiles } from "../uploads.ts";
import { checkMayAct, repositoryFor } from "./access.ts";
import { download, unpacked } from "./attachments.ts";
import type { RouterDeps } from "./deps.ts";
import { answer } from "./deps.ts";
import { readDiscussion } from "./discussion.ts";
import { intentOf } from "./intent.ts";
import { readIssues } from "./issues.ts";
import { quotesOf, withNames } from "./material.ts";

const LOG_WAIT_MS = 60_000;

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
  // Among people's talk, a mention that got no answer would read as an outage.
  if (!isFirst && head.sharedUntil !== undefined)
    throw new Refusal("Only this project's managers steer it. One of them can add you with `!invite`.");
  if (isFirst && names.length > 0) notices.push(`I skipped ${some(names)}: only a manager's files are read.`);
  return submit(visit, { kind: "guest", text }, notices);
}

async function store({ deps, head }: Visit, screened: Screened): Promise<FileRef[]> {
  const contents = deps.projects.contents(head.id);
  await checkRoom(contents, deliveredFiles(head), screened);
  return storeFiles(contents, screened);
}

export async function takeReply(visit: Visit, typed: string): Promise<void> {
  const { incoming, head } = visit;
  if (!head.managers.includes(incoming.person.id)) {
    if (typed.trim() || incoming.attachments.length > 0) await takeGuestReply(visit, typed);
    return;
  }
  const { reply, notices } = await readReply(visit, typed);
  await submit(visit, { kind: "reply", ...reply }, notices);
}

/** All that a manager's message holds and brings. */
async function readReply(visit: Visit, typed: string): Promise<{ reply: Reply; notices: string[] }> {
  const { deps, incoming, head } = visit;
  const { id, at, person } = incoming;
  const { thread, sharedUntil: after } = head;
  const sent = await download(withNames(typed, incoming), incoming.attachments);
  const talk =
    after === undefined ? undefined : await readDiscussion(deps, incoming, { thread, after, takesTables: false });
  const upload = joinUploads([await unpacked(talk?.files ?? []), sent.upload]);
  // A bare mention after some talk points at that talk.
  const own = sent.text || (talk?.quoted.length ? "Take in what was said since." : "");
  const screened = await screen(paragraphs(own, ...quotesOf(incoming, deps.secrets)), upload, deps.secrets);
  const issues = await readIssues(deps, repositoryFor(deps.repositories, head, person), [
    screened.text,
    ...(talk?.quoted ?? []),
  ]);
  const reply = {
    ...readAddress(screened.text),
    files: await store(visit, screened),
    quoted: [...(talk?.quoted ?? []), ...issues.quoted],
    readUntil: talk && at,
    // Only a chat's messages can be read again.
    sent: isOperator(thread) ? undefined : { id, at },
  };
  return { reply, notices: [...(talk?.notices ?? []), ...issues.notices, ...screened.notices] };
}

/** `now` is the waiting reply as it stands, unless it was deleted. One that is no reply any more is withdrawn too. */
export async function takeRevision(deps: RouterDeps, head: Head, id: string, now: Incoming | undefined): Promise<void> {
  const read = async (incoming: Incoming) => {
    const intent = intentOf(incoming.input, head);
    return intent.kind === "reply" ? (await readReply({ deps, incoming, head }, intent.text)).reply : undefined;
  };
  const refused = async (error: unknown) => {
    if (!now || !(error instanceof Refusal)) throw error;
    return void (await answer(deps, now, error.message));
  };
  const reply = now && (await read(now).catch(refused));
  await deps.inboxes.submit(head, undefined, {
    person: head.actor,
    action: { kind: "revise", id, reply },
    notices: [],
  });
}

export async function takeCommand(visit: Visit, { name, options }: Invocation, stamp?: number): Promise<void> {
  const { deps, incoming, head } = visit;
  const { secrets } = deps;
  checkMayAct(deps, head, incoming, name);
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
    link: name === "pr" ? deps.platform.linkTo?.(head.thread) : undefined,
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
  checkMayAct(deps, head, incoming, click);
  const text = click === "handOver" ? await handedOver(visit, value) : undefined;
  await submit(visit, { kind: "click", click, value: value ?? "", stamp, text });
}

/** A comment as the thread was shown it, or a check's report with its log. */
async function handedOver({ deps, incoming, head }: Visit, key: string | undefined): Promise<string | undefined> {
  const remark = head.pull?.remarks.find((each) => each.key === key);
  const repository = repositoryFor(deps.repositories, head, incoming.person);
  if (!remark || !repository) return undefined;
  const text = toText(await deps.projects.contents(head.id).bytes(remark.hash)) ?? "";
  if (!remark.log) return text || "The forge holds no log of it.";
  const log = await (await forgeOf(repository))?.log(remark.log, AbortSignal.timeout(LOG_WAIT_MS)).catch((error) => {
    throw new Refusal(
      `I could not fetch that log, so nothing was handed over. Paste the part that matters. ${error instanceof Refusal ? error.message : ""}`,
    );
  });
  return paragraphs(shorten(text, 1_500), maskSecrets(log ?? "", deps.secrets));
}
