import { LRUCache } from "lru-cache";
import { help } from "../../chat/help.ts";
import type { Invocation } from "../../chat/parse.ts";
import type { Incoming, Person, Place } from "../../chat/platform.ts";
import { splitText } from "../../chat/split.ts";
import { messageOf, Refusal } from "../../errors.ts";
import type { Head } from "../../project/head.ts";
import { maskKeys } from "../../secrets/mask.ts";
import { code, some } from "../../text/markdown.ts";
import { heavyWork } from "../heavy-work.ts";
import { Mutex } from "../mutex.ts";
import { Receipts } from "../store/receipts.ts";
import { isHome, isOperator, mayResume } from "./access.ts";
import { CatchUp } from "./catch-up.ts";
import type { RouterDeps } from "./deps.ts";
import { type Intent, intentOf } from "./intent.ts";
import { foundProject } from "./new-project.ts";
import { Quotas } from "./quota.ts";
import { latestInChannel, listProjects, projectNamed, resumeProject, showUsage } from "./resume.ts";
import { takeCommand, takePress, takeReply } from "./submit.ts";

const MAX_SUGGESTIONS = 25;
const LIGHT_BYTES = 64 * 1024;

/** Where one platform's events come in: it works out what each means, and for which project. */
export class Router {
  readonly office: RouterDeps;
  readonly catchUp: CatchUp;
  readonly receipts: Receipts;
  private readonly threads = new Mutex();
  private readonly answered = new LRUCache<string, true>({ max: 5_000 });
  /** Messages that could not be stored, and whose senders know that they will be read again. */
  private readonly postponed = new LRUCache<string, true>({ max: 5_000 });
  private readonly quotas: Quotas;

  constructor(office: RouterDeps) {
    this.office = office;
    this.receipts = new Receipts(office.core.projects.records, office.front.platform.name);
    this.quotas = new Quotas(office);
    this.catchUp = new CatchUp(office, {
      inTurn: (place, work) => this.threads.run(`${place.channel}:${place.thread}`, work),
      handle: (incoming) => this.handle(incoming),
    });
  }

  /** Events of one thread are taken in order, after any that the thread got while we were away. */
  receive(incoming: Incoming): Promise<void> {
    const { channel, thread } = incoming.place;
    return this.threads.run(`${channel}:${thread ?? incoming.id}`, async () => {
      await this.catchUp.before(incoming);
      await this.handle(incoming);
    });
  }

  async suggest(topic: "project" | "recipe", typed: string, person: Person, place: Place): Promise<string[]> {
    const { core, recipes } = this.office;
    const names =
      topic === "recipe"
        ? [...(await recipes()).keys()]
        : (await core.projects.managedBy(place, person.id)).map(({ name }) => name);
    return names.filter((name) => name.toLowerCase().includes(typed.trim().toLowerCase())).slice(0, MAX_SUGGESTIONS);
  }

  private async handle(incoming: Incoming): Promise<void> {
    const { projects, measure } = this.office.core;
    const { place } = incoming;
    const key = `${place.channel}:${incoming.id}`;
    let head: Head | undefined;
    try {
      if (this.answered.has(key) || (await this.receipts.has(incoming))) return;
      head = place.thread === undefined ? undefined : await projects.inThread({ ...place, thread: place.thread });
      if (head && (await projects.inbox(head.id).has(incoming.id))) return await this.receipts.add(incoming);
      const intent = intentOf(incoming.input, head !== undefined);
      if (intent.kind === "none") return;
      measure({ kind: "event", platform: place.platform });
      const excess = this.postponed.has(key) ? undefined : await this.quotas.check(incoming, intent);
      if (excess?.say) await this.answer(incoming, excess.say);
      const isAnswered = excess ?? (await this.weighed(incoming, intent, () => this.route(incoming, intent, head)));
      if (isAnswered) await this.remember(incoming, head);
    } catch (error) {
      if (!(error instanceof Refusal)) return this.apologise(incoming, key, head, error);
      await this.answer(incoming, error.message);
      await this.remember(incoming, head).catch(() => undefined);
    }
    if (!incoming.lostAnswer?.()) this.answered.set(key, true);
    await this.receipts.add(incoming);
  }

  /** Keeps an event that the project itself never got from being answered again after a restart. */
  private async remember(incoming: Incoming, head: Head | undefined): Promise<void> {
    if (head && incoming.input.kind === "text")
      await this.office.core.projects.inbox(head.id).push(incoming, undefined, head.consumed);
  }

  /** A zip or a repository can hold far more than its size shows. */
  private weighed<T>(incoming: Incoming, intent: Intent, work: () => Promise<T>): Promise<T> {
    const { attachments, person, place, id } = incoming;
    const repo = intent.kind === "command" ? intent.command.options.repo : undefined;
    const heavy = attachments.filter(({ name, size }) => size > LIGHT_BYTES || /\.zip$/i.test(name));
    if (isOperator(place) || (repo === undefined && heavy.length === 0)) return work();
    const name = `Your message with ${some([...heavy.map((file) => file.name), ...(repo ? [`repo:${repo}`] : [])])}`;
    return heavyWork(
      this.office.core,
      { id: `${place.platform}:${place.channel}:${id}`, person: person.id, name },
      work,
    );
  }

  /** True if the event was answered here, and so did not pass through the thread's inbox. */
  private async route(
    incoming: Incoming,
    intent: Exclude<Intent, { kind: "none" }>,
    here: Head | undefined,
  ): Promise<boolean> {
    const { office } = this;
    if (intent.kind === "command") return this.routeCommand(incoming, intent.command, here);
    if (intent.kind === "reply") {
      if (here) await takeReply({ office, incoming, head: here }, intent.text);
      return false;
    }
    const { press } = intent;
    const head = await office.core.projects.head(press.project.slice(0, 40));
    const isResume = press.action === "resume";
    if (!head || !isHome(head, incoming.place) || (isResume && !mayResume(office.access, head, incoming))) {
      throw new Refusal("That project is gone, or is not yours. `/resume` lists your projects.");
    }
    await this.catchUp.beforeVisit(incoming, head);
    await (isResume
      ? resumeProject(office, incoming, head, press.value === "here")
      : takePress({ office, incoming, head }, press));
    return false;
  }

  private async routeCommand(incoming: Incoming, command: Invocation, here: Head | undefined): Promise<boolean> {
    const { office } = this;
    const { name, options } = command;
    if (name === "help") await this.answer(incoming, help(incoming.place.platform));
    else if (name === "usage") await showUsage(office, incoming);
    else if (name === "newproject")
      await this.catchUp.duringFounding(incoming, foundProject(office, incoming, options));
    else if (name === "resume" && options.name)
      await resumeProject(office, incoming, await this.visit(incoming, options.name), false);
    else if (name === "resume" && !(here && mayResume(office.access, here, incoming)))
      await listProjects(office, incoming);
    else {
      const head = options.project
        ? await this.visit(incoming, options.project)
        : (here ?? (await this.meantFromOutside(incoming, name)));
      await takeCommand({ office, incoming, head }, command);
      if (head.id === here?.id) return false;
      await incoming.answer({ text: `The answer is in the thread of ${code(head.name)}.`, link: head.thread });
    }
    return true;
  }

  private async visit(incoming: Incoming, projectName: string): Promise<Head> {
    const head = await projectNamed(this.office, incoming, projectName);
    await this.catchUp.beforeVisit(incoming, head);
    return head;
  }

  /** Slack's slash commands can only be typed outside a thread, so they mean the latest project in the channel. */
  private async meantFromOutside(incoming: Incoming, name: string): Promise<Head> {
    const isSlash = incoming.place.platform === "slack" && incoming.input.kind === "typed";
    const head = isSlash ? await latestInChannel(this.office, incoming) : undefined;
    if (head) return this.catchUp.beforeVisit(incoming, head).then(() => head);
    throw new Refusal(
      `\`${name}\` works in a project's thread, and there is none here. Start one with \`/newproject\`, or return to one with \`/resume\`.`,
    );
  }

  /** After a failure of ours. A message in a project's thread is read again, so a second one would count twice. */
  private async apologise(incoming: Incoming, key: string, head: Head | undefined, error: unknown): Promise<void> {
    this.office.core.log.error({ err: error }, "An event could not be stored");
    const isKept = head !== undefined && incoming.input.kind === "text" && !isOperator(incoming.place);
    if (isKept) void this.catchUp.retry(head.id);
    else await this.receipts.add(incoming);
    if (this.postponed.has(key)) return;
    this.postponed.set(key, true);
    const next = isKept ? "I will keep trying, so there is no need to send it again" : "Try again";
    await this.answer(
      incoming,
      `I could not store that, so nothing has changed: ${messageOf(error)}. ${next}. Tell the bot's operator if it goes on.`,
    );
  }

  private async answer(incoming: Incoming, text: string): Promise<void> {
    const { core, front } = this.office;
    for (const piece of splitText(maskKeys(text, core.secrets), front.platform.limits.text)) {
      await incoming
        .answer({ text: piece })
        .catch((error) => core.log.warn({ error: messageOf(error) }, "An answer was not delivered"));
    }
  }
}
