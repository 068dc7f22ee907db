import { LRUCache } from "lru-cache";
import { COMMANDS } from "../../chat/commands.ts";
import type { Incoming, Person, Place } from "../../chat/platform.ts";
import { isOperator } from "../../chat/platform.ts";
import { messageOf, Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { code, some } from "../../text/markdown.ts";
import { HANDLERS } from "../commands.ts";
import { heavyWork } from "../heavy-work.ts";
import type { Receipts } from "../store/receipts.ts";
import { isHome, mayResume } from "./access.ts";
import type { RouterDeps } from "./deps.ts";
import { answer } from "./deps.ts";
import { type Intent, intentOf } from "./intent.ts";
import { repositoryMeant } from "./new-project.ts";
import { Quotas } from "./quota.ts";
import { latestInChannel, projectNamed, resumeProject } from "./resume.ts";
import { takeCommand, takePress, takeReply, takeRevision } from "./submit.ts";

const MAX_SUGGESTIONS = 25;
const LIGHT_BYTES = 64 * 1024;

/** What the router leaves to whoever reads the platform's history. */
export interface Unstored {
  /** The project in whose thread the message has to be read again. */
  project: string;
}

/** Works out what each event means and for which project, checks that it is allowed, and hands it on. */
export class Router {
  private readonly deps: RouterDeps;
  private readonly receipts: Receipts;
  private readonly quotas: Quotas;
  private readonly answered = new LRUCache<string, true>({ max: 5_000 });
  /** Messages that could not be stored, and whose senders know that they will be read again. */
  private readonly postponed = new LRUCache<string, true>({ max: 5_000 });

  constructor(deps: RouterDeps, receipts: Receipts) {
    this.deps = deps;
    this.receipts = receipts;
    this.quotas = new Quotas(deps);
  }

  async suggest(topic: "project" | "recipe", typed: string, person: Person, place: Place): Promise<string[]> {
    const { projects, recipes } = this.deps;
    const names =
      topic === "recipe"
        ? [...(await recipes()).keys()]
        : (await projects.managedBy(place, person.id)).map(({ name }) => name);
    return names.filter((name) => name.toLowerCase().includes(typed.trim().toLowerCase())).slice(0, MAX_SUGGESTIONS);
  }

  /** The project that an event in a channel is for, if it is for any. */
  async visitedBy(incoming: Incoming): Promise<Head | undefined> {
    const meant = async () => projectMeant(this.deps, incoming, intentOf(incoming.input), undefined);
    return meant().catch(() => undefined);
  }

  /** Never rejects. */
  async handle(incoming: Incoming): Promise<Unstored | undefined> {
    const { projects, measure } = this.deps;
    const { place } = incoming;
    const key = `${place.channel}:${incoming.id}`;
    let head: Head | undefined;
    try {
      if (this.answered.has(key) || (await this.receipts.has(incoming))) return;
      head = place.thread === undefined ? undefined : await projects.inThread({ ...place, thread: place.thread });
      if (head && (await projects.inbox(head.id).has(incoming.id))) return void (await this.receipts.add(incoming));
      const intent = intentOf(incoming.input, head);
      if (intent.kind === "none") return;
      measure({ kind: "event", platform: place.platform });
      const excess = this.postponed.has(key) ? undefined : await this.quotas.check(incoming, intent);
      if (excess?.say) await answer(this.deps, incoming, excess.say);
      const isAnswered = excess ?? (await this.weighed(incoming, intent, () => this.route(incoming, intent, head)));
      if (isAnswered) await this.remember(incoming, head);
    } catch (error) {
      if (!(error instanceof Refusal)) return this.apologise(incoming, key, head, error);
      await answer(this.deps, incoming, error.message);
      await this.remember(incoming, head).catch(() => undefined);
    }
    if (!incoming.lostAnswer?.()) this.answered.set(key, true);
    return void (await this.receipts.add(incoming));
  }

  /** Takes these waiting replies as the thread now has them. Never rejects. */
  async revise(head: Head, isMeant: (id: string) => boolean): Promise<void> {
    const { deps } = this;
    const waiting = head.waiting.flatMap(({ sent }) => (sent && isMeant(sent.id) ? sent : []));
    if (waiting.length === 0) return;
    try {
      const standing = await deps.platform.history(head.thread, Math.min(...waiting.map(({ at }) => at)));
      for (const { id } of waiting)
        await takeRevision(
          deps,
          head,
          id,
          standing.find((each) => each.id === id),
        );
    } catch (error) {
      deps.log.warn({ project: head.id, error: messageOf(error) }, "A waiting reply could not be read again");
    }
  }

  /** Keeps an event that the project itself never got from being answered again after a restart. */
  private async remember(incoming: Incoming, head: Head | undefined): Promise<void> {
    if (head && incoming.input.kind === "text")
      await this.deps.projects.inbox(head.id).push(incoming, undefined, head.consumed);
  }

  /** A zip or a repository can hold far more than its size shows. */
  private weighed<T>(incoming: Incoming, intent: Intent, work: () => Promise<T>): Promise<T> {
    const { attachments, person, place, id } = incoming;
    const { name: command, options } =
      intent.kind === "command" ? intent.command : { name: undefined, options: undefined };
    const repo =
      command === "newproject" && options ? repositoryMeant(this.deps.repositories, incoming, options) : undefined;
    const heavy = attachments.filter(({ name, size }) => size > LIGHT_BYTES || /\.zip$/i.test(name));
    if (isOperator(place) || (repo === undefined && heavy.length === 0)) return work();
    const name = `Your message with ${some([...heavy.map((file) => file.name), ...(repo ? [`repo:${repo}`] : [])])}`;
    return heavyWork(this.deps, { id: `${place.platform}:${place.channel}:${id}`, person: person.id, name }, work);
  }

  /** True if the event was answered here, and so did not pass through the thread's inbox. */
  private async route(
    incoming: Incoming,
    intent: Exclude<Intent, { kind: "none" }>,
    here: Head | undefined,
  ): Promise<boolean> {
    const { deps } = this;
    const head = await projectMeant(deps, incoming, intent, here);
    if (intent.kind === "command") {
      const { name, options } = intent.command;
      const { route } = HANDLERS[name];
      if ((route && (await route(deps, incoming, options, head)) !== "pass") || !head) return true;
      await takeCommand({ deps, incoming, head }, intent.command);
      if (head.id === here?.id) return false;
      await incoming.answer({ text: `The answer is in the thread of ${code(head.name)}.`, link: head.thread });
      return true;
    }
    if (!head) return false;
    if (intent.kind === "reply") await takeReply({ deps, incoming, head }, intent.text);
    else if (intent.press.action === "resume") await resumeProject(deps, incoming, head, intent.press.value === "here");
    else await takePress({ deps, incoming, head }, intent.press);
    return false;
  }

  /** After a failure of ours. A message in a project's thread is read again, so a second one would count twice. */
  private async apologise(
    incoming: Incoming,
    key: string,
    head: Head | undefined,
    error: unknown,
  ): Promise<Unstored | undefined> {
    this.deps.log.error({ err: error }, "An event could not be stored");
    const isKept = head !== undefined && incoming.input.kind === "text" && !isOperator(incoming.place);
    if (!isKept) await this.receipts.add(incoming);
    if (!this.postponed.has(key)) {
      this.postponed.set(key, true);
      const next = isKept ? "I will keep trying, so there is no need to send it again" : "Try again";
      const apology = `I could not store that, so nothing has changed: ${messageOf(error)}. ${next}. Tell the bot's operator if it goes on.`;
      await answer(this.deps, incoming, apology);
    }
    return isKept ? { project: head.id } : undefined;
  }
}

/** `here` is the project of the thread that the event came from. Throws a Refusal if one is needed and there is none. */
async function projectMeant(
  deps: RouterDeps,
  incoming: Incoming,
  intent: Intent,
  here: Head | undefined,
): Promise<Head | undefined> {
  if (intent.kind === "press") {
    const { project, action } = intent.press;
    const head = await deps.projects.head(project.slice(0, 40));
    if (head && isHome(head, incoming.place) && (action !== "resume" || mayResume(deps.access, head, incoming)))
      return head;
    throw new Refusal("That project is gone, or is not yours. `/resume` lists your projects.");
  }
  if (intent.kind !== "command") return here;
  const { name, options } = intent.command;
  const named = name === "resume" ? options.name : options.project;
  if (named) return projectNamed(deps, incoming, named);
  if (here || COMMANDS[name].anywhere) return here;
  // Slack's slash commands can only be typed outside a thread, so they mean the latest project in the channel.
  const isSlash = incoming.place.platform === "slack" && incoming.input.kind === "typed";
  const head = isSlash ? await latestInChannel(deps, incoming) : undefined;
  if (head) return head;
  throw new Refusal(
    `\`${name}\` works in a project's thread, and there is none here. Start one with \`/newproject\`, or return to one with \`/resume\`.`,
  );
}
