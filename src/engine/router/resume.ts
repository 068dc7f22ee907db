import { setTimeout as sleep } from "node:timers/promises";
import type { Incoming } from "../../chat/platform.ts";
import { hasFault, isOperator } from "../../chat/platform.ts";
import { Refusal } from "../../errors.ts";
import type { Action } from "../../project/event.ts";
import type { Head } from "../../project/head.ts";
import { hasThread } from "../../project/head.ts";
import { button } from "../../project/messages/buttons.ts";
import { code, count, figure, lines, shorten } from "../../text/markdown.ts";
import { commandAction } from "../entry.ts";
import { Mutex } from "../mutex.ts";
import type { Listing } from "../store/keys.ts";
import { checkMayStart, isAdmin, isHome, mayResume, wouldExpose } from "./access.ts";
import type { RouterDeps } from "./deps.ts";
import { explainObstacle } from "./submit.ts";

const LISTED_PROJECTS = 10;
const SEARCHED_PROJECTS = 50;
const DELIVERY_PATIENCE_MS = 5_000;
const resuming = new Mutex();

async function projectsOf({ projects }: RouterDeps, { place, person }: Incoming, most: number) {
  const listings = await projects.managedBy(place, person.id);
  const heads = await projects.heads(listings.slice(0, most));
  return { heads: heads.toSorted((a, b) => b.updatedAt - a.updatedAt), more: listings.length - most };
}

/** For an admin, this server's newest projects of other people, among those that are `wanted`. */
async function othersProjects(deps: RouterDeps, incoming: Incoming, wanted: (listing: Listing) => boolean) {
  const { projects } = deps;
  const { person, place } = incoming;
  if (isOperator(place) || !isAdmin(deps.access, person, place)) return [];
  const heads = await projects.heads((await projects.all()).filter(wanted).slice(0, SEARCHED_PROJECTS));
  return heads.filter((head) => isHome(head, place) && !head.managers.includes(person.id));
}

/** With a name, or with no project of the sender's here, it is answered outside the project. */
export async function routeResume(
  deps: RouterDeps,
  incoming: Incoming,
  options: { name?: string },
  meant: Head | undefined,
) {
  if (options.name && meant) return resumeProject(deps, incoming, meant, false);
  return meant && mayResume(deps.access, meant, incoming) ? "pass" : listProjects(deps, incoming);
}

async function listProjects(deps: RouterDeps, incoming: Incoming): Promise<void> {
  const { heads, more } = await projectsOf(deps, incoming, LISTED_PROJECTS);
  // The answer to a typed message may be there for the whole channel to read.
  const shown = [...heads, ...(await othersProjects(deps, incoming, () => true))]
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

export async function projectNamed(deps: RouterDeps, incoming: Incoming, typed: string): Promise<Head> {
  const { projects } = deps;
  const { place, person } = incoming;
  const name = typed
    .trim()
    .replace(/^["“`](.*)["”`]$/, "$1")
    .normalize();
  const isNamed = (listing: Listing) => listing.name.toLowerCase() === name.toLowerCase();
  const head =
    (await projects.named(place, person.id, shorten(name, 100))) ??
    (await projects.head((await projects.managedBy(place, person.id)).find(isNamed)?.id)) ??
    (await othersProjects(deps, incoming, isNamed))[0];
  if (!head) throw new Refusal(`You have no project named ${code(shorten(name, 100))} here. \`/resume\` lists yours.`);
  return head;
}

export async function latestInChannel(deps: RouterDeps, incoming: Incoming): Promise<Head | undefined> {
  const { heads } = await projectsOf(deps, incoming, SEARCHED_PROJECTS);
  return heads.find(({ thread }) => thread.channel === incoming.place.channel);
}

/** Posts a recap in the project's thread, or in a new one if that is gone. */
export function resumeProject(deps: RouterDeps, incoming: Incoming, { id }: Head, confirmed: boolean): Promise<void> {
  // The second click of a double click must find the thread that the first one opened.
  return resuming.run(id, async () => {
    const head = await deps.projects.head(id);
    if (head) await reopen(deps, incoming, head, confirmed);
  });
}

async function reopen(deps: RouterDeps, incoming: Incoming, head: Head, confirmed: boolean): Promise<void> {
  const { inboxes } = deps;
  const { person, place } = incoming;
  const isInThread = place.thread === head.thread.thread;
  async function submit(id: string, action: Action): Promise<void> {
    const submitted = await inboxes.submit(head, { id, at: incoming.at }, { person, action, notices: [] });
    if (isInThread) void explainObstacle(deps, incoming, submitted);
  }

  if (await stillExists(deps, head)) {
    // This mends a damaged index entry, without which the thread's replies are not heard.
    await deps.projects.index(head);
    await inboxes.recover([head.id]);
    await submit(incoming.id, commandAction("resume"));
    if (isInThread) return;
    // A locked thread can be read, so only a failed post shows that it is of no use.
    const patience = sleep(DELIVERY_PATIENCE_MS, undefined, { ref: false });
    if ((await Promise.race([inboxes.delivered(head.id), patience])) === undefined)
      return incoming.answer({ text: `${code(head.name)} carries on in its thread.`, link: head.thread });
  }

  await checkMayStart(deps, person, place);
  if (wouldExpose(head, place) && !confirmed) {
    return incoming.answer({
      text: "That project's thread is gone, and it was in a private channel or thread. Everyone who can read this channel would see its plan and code.",
      buttons: [button(head, "Reopen it here", "resume", { value: "here", style: "danger" })],
    });
  }
  const thread = await incoming.openThread(head.name, shorten(head.request, 1_500));
  await submit(`${incoming.id}:move`, { kind: "move", thread });
}

async function stillExists({ platform }: RouterDeps, head: Head): Promise<boolean> {
  if (!hasThread(head)) return false;
  return platform.history(head.thread, Date.now()).then(
    () => true,
    (error) => !hasFault(error, "gone"),
  );
}

export async function showUsage(
  { access, ledger, caps }: RouterDeps,
  { person, place, answer }: Incoming,
): Promise<void> {
  if (!isAdmin(access, person, place))
    throw new Refusal("Only admins see everyone's spending. `!budget` in a thread shows that project's.");
  const users = (await ledger.usageToday(place)).toSorted((a, b) => b.tokens - a.tokens);
  const total = users.reduce((sum, { tokens }) => sum + tokens, 0);
  await answer({
    text: lines(
      `${count(total, "token")} used here since midnight UTC. Each person may use ${figure(caps.userDaily)} a day, and the whole bot ${figure(caps.daily)}.`,
      ...users.slice(0, 20).map(({ name, tokens }) => `- ${code(shorten(name, 40))}: ${figure(tokens)}`),
    ),
  });
}
