import { setTimeout as sleep } from "node:timers/promises";
import { DeliveryError, type Incoming } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import type { Action } from "../../project/event.ts";
import type { Head } from "../../project/head.ts";
import { button } from "../../project/messages/buttons.ts";
import { code, count, figure, lines, shorten } from "../../text/markdown.ts";
import { Mutex } from "../mutex.ts";
import type { Listing } from "../store/keys.ts";
import { checkMayStart, isAdmin, isHome, isOperator, wouldExpose } from "./access.ts";
import type { RouterDeps } from "./deps.ts";
import { explainingTo } from "./submit.ts";

const LISTED_PROJECTS = 10;
const SEARCHED_PROJECTS = 50;
const DELIVERY_PATIENCE_MS = 5_000;
const resuming = new Mutex();

async function projectsOf({ core: { projects } }: RouterDeps, { place, person }: Incoming, most: number) {
  const listings = await projects.managedBy(place, person.id);
  const heads = await projects.heads(listings.slice(0, most));
  return { heads: heads.toSorted((a, b) => b.updatedAt - a.updatedAt), more: listings.length - most };
}

/** For an admin, this server's newest projects of other people, among those that are `wanted`. */
async function othersProjects(office: RouterDeps, incoming: Incoming, wanted: (listing: Listing) => boolean) {
  const { projects } = office.core;
  const { person, place } = incoming;
  if (isOperator(place) || !isAdmin(office.access, person, place)) return [];
  const heads = await projects.heads((await projects.all()).filter(wanted).slice(0, SEARCHED_PROJECTS));
  return heads.filter((head) => isHome(head, place) && !head.managers.includes(person.id));
}

/** `resume` with no name. */
export async function listProjects(office: RouterDeps, incoming: Incoming): Promise<void> {
  const { heads, more } = await projectsOf(office, incoming, LISTED_PROJECTS);
  // The answer to a typed message may be there for the whole channel to read.
  const shown = [...heads, ...(await othersProjects(office, incoming, () => true))]
    .filter((head) => incoming.input.kind !== "text" || !wouldExpose(head, incoming.place))
    .slice(0, LISTED_PROJECTS);
  if (shown.length === 0)
    throw new Refusal("You have no project here yet. Start one with `/newproject Make an analog clock`.");
  const rows = shown.map(({ name, phase, version, creator }) => {
    const owner = creator.id === incoming.person.id ? "" : `, by ${code(shorten(creator.name, 40))}`;
    return `- ${code(name)}: ${phase}${version ? `, version ${version.number}` : ""}${owner}`;
  });
  await incoming.answer({
    text: lines(
      "Which project?",
      ...rows,
      more > 0 && `…and ${count(more, "older one")}, which \`/resume NAME\` finds.`,
    ),
    buttons: shown.map((head) => button(head, shorten(head.name, 70), "resume")),
  });
}

export async function projectNamed(office: RouterDeps, incoming: Incoming, typed: string): Promise<Head> {
  const { projects } = office.core;
  const { place, person } = incoming;
  const name = typed
    .trim()
    .replace(/^["“`](.*)["”`]$/, "$1")
    .normalize();
  const isNamed = (listing: Listing) => listing.name.toLowerCase() === name.toLowerCase();
  const head =
    (await projects.named(place, person.id, shorten(name, 100))) ??
    (await projects.head((await projects.managedBy(place, person.id)).find(isNamed)?.id)) ??
    (await othersProjects(office, incoming, isNamed))[0];
  if (!head) throw new Refusal(`You have no project named ${code(shorten(name, 100))} here. \`/resume\` lists yours.`);
  return head;
}

export async function latestInChannel(office: RouterDeps, incoming: Incoming): Promise<Head | undefined> {
  const { heads } = await projectsOf(office, incoming, SEARCHED_PROJECTS);
  return heads.find(({ thread }) => thread.channel === incoming.place.channel);
}

/** Posts a recap in the project's thread, or in a new one if that is gone. */
export function resumeProject(office: RouterDeps, incoming: Incoming, { id }: Head, confirmed: boolean): Promise<void> {
  // The second click of a double click must find the thread that the first one opened.
  return resuming.run(id, async () => {
    const head = await office.core.projects.head(id);
    if (head) await reopen(office, incoming, head, confirmed);
  });
}

async function reopen(office: RouterDeps, incoming: Incoming, head: Head, confirmed: boolean): Promise<void> {
  const { front } = office;
  const { person, place } = incoming;
  const tell = place.thread === head.thread.thread ? explainingTo(incoming) : undefined;
  const submit = (id: string, action: Action) =>
    front.submit(head, { id, at: incoming.at }, { person, action, notices: [] }, tell);

  if (await stillExists(office, head)) {
    // This mends a damaged index entry, without which the thread's replies are not heard.
    await office.core.projects.index(head);
    await front.recover([head.id]);
    await submit(incoming.id, { kind: "command", name: "resume", options: {}, files: [] });
    if (place.thread === head.thread.thread) return;
    // A locked thread can be read, so only a failed post shows that it is of no use.
    const patience = sleep(DELIVERY_PATIENCE_MS, undefined, { ref: false });
    await Promise.race([front.courier.roundEnded(head.id), patience]);
    if (front.courier.obstacle(head.id) === undefined)
      return incoming.answer({ text: `${code(head.name)} carries on in its thread.`, link: head.thread });
  }

  await checkMayStart(office, person, place);
  if (wouldExpose(head, place) && !confirmed) {
    return incoming.answer({
      text: "That project's thread is gone, and it was in a private channel or thread. Everyone who can read this channel would see its plan and code.",
      buttons: [button(head, "Reopen it here", "resume", { value: "here", style: "danger" })],
    });
  }
  const thread = await incoming.openThread(head.name, shorten(head.request, 1_500));
  await submit(`${incoming.id}:move`, { kind: "move", thread });
}

async function stillExists({ front }: RouterDeps, { thread }: Head): Promise<boolean> {
  if (thread.thread === "") return false;
  return front.platform.history(thread, Date.now()).then(
    () => true,
    (error) => !(error instanceof DeliveryError && error.fault === "gone"),
  );
}

export async function showUsage({ access, core }: RouterDeps, { person, place, answer }: Incoming): Promise<void> {
  if (!isAdmin(access, person, place))
    throw new Refusal("Only admins see everyone's spending. `!budget` in a thread shows that project's.");
  const users = (await core.ledger.usageToday(place)).toSorted((a, b) => b.tokens - a.tokens);
  const total = users.reduce((sum, { tokens }) => sum + tokens, 0);
  await answer({
    text: lines(
      `${count(total, "token")} used here since midnight UTC. Each person may use ${figure(core.caps.userDaily)} a day, and the whole bot ${figure(core.caps.daily)}.`,
      ...users.slice(0, 20).map(({ name, tokens }) => `- ${code(shorten(name, 40))}: ${figure(tokens)}`),
    ),
  });
}
