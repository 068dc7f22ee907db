import { setTimeout as sleep } from "node:timers/promises";
import type { Discussion, Host, Incoming, Input, MessageContent, Place, Thread } from "../../src/chat/platform.ts";
import { Mutex } from "../../src/engine/mutex.ts";
import { messageOf, Refusal } from "../../src/errors.ts";
import { paragraphs } from "../../src/text/markdown.ts";
import { type Asker, answer } from "./answer.ts";
import { mentionedIn, textInput } from "./decode.ts";
import { Directory } from "./directory.ts";
import { attachment } from "./download.ts";
import { quotesIn, tablesIn } from "./extras.ts";
import { patiently, repeatableFault, writeFault } from "./faults.ts";
import { projectForm } from "./form.ts";
import { type HumanMessage, isForBot, isHuman, isSpoken, type SlackMessage, timeOf } from "./message.ts";
import type { Session } from "./session.ts";
import type { Threads } from "./threads.ts";

/** Who used a command, a button or a form, and where. */
export interface Interaction extends Asker {
  id: string;
  workspace: string;
  /** The person's user name, for when Slack will not tell a better one. */
  handle?: string;
}

type Replies = Pick<Incoming, "answer" | "lostAnswer" | "openThread">;

/** A form must open within three seconds, with or without its list of recipes. */
const RECIPES_WAIT_MS = 1500;
const MOST_MESSAGES = 500;
const MOST_NAMES = 20;

const idOf = ({ workspace, channel }: Pick<Place, "workspace" | "channel">, ts: string) =>
  `${workspace}:${channel}:${ts}`;

/** Turns what people do into the product's events, and hands them over in order within each thread. */
export class Inbound {
  readonly #session: Session;
  readonly #threads: Threads;
  readonly #host: Host;
  readonly #directory: Directory;
  readonly #lines = new Mutex();

  constructor(session: Session, threads: Threads, host: Host) {
    this.#session = session;
    this.#threads = threads;
    this.#host = host;
    this.#directory = new Directory(session);
  }

  async message(channel: Place, message: SlackMessage): Promise<void> {
    this.#directory.learn(channel.channel, channel.private);
    const { userId } = this.#session.bot;
    if (!isHuman(message, userId)) return;
    const thread = message.thread_ts === message.ts ? undefined : message.thread_ts;
    if (!thread && !isForBot(message, userId)) return;
    await this.#lines.run(`${channel.channel}:${thread ?? message.ts}`, async () => {
      await this.#host.receive(await this.#fromMessage(thread ? { ...channel, thread } : channel, message));
    });
  }

  /** A message in a thread was edited or deleted. */
  revised(thread: Omit<Thread, "private">, ts: string): Promise<void> {
    return this.#lines.run(`${thread.channel}:${thread.thread}`, () => this.#host.revised(thread, idOf(thread, ts)));
  }

  interaction(from: Interaction, input: Input): Promise<void> {
    const at = Date.now();
    return this.#lines.run(`${from.channel}:${from.thread ?? from.id}`, async () => {
      try {
        const [person, place] = await this.#identify(from);
        await this.#host.receive({
          id: from.id,
          at,
          person,
          place,
          input,
          attachments: [],
          ...this.#replies(from, place),
        });
      } catch (error) {
        const text = `I could not look up this channel. ${writeFault(error).message}. Try again.`;
        await answer(this.#session, from, { text });
      }
    });
  }

  async history(thread: Thread, since: number): Promise<Incoming[]> {
    return this.translate(thread, await this.#threads.replies(thread, since));
  }

  async discussion(thread: Thread, after: number, before: number): Promise<Discussion> {
    const { bot, signal } = this.#session;
    const all = await patiently(() => this.#threads.whole(thread, after), signal).catch((error) => {
      throw new Refusal(
        `I could not read this thread. ${repeatableFault(error).message}. Mention me again in a moment.`,
      );
    });
    const spoken = all.filter(
      ({ ts = "0", ...message }) => timeOf(ts) > after && timeOf(ts) <= before && isSpoken(message, bot),
    );
    const read = spoken.filter((_, index) => index === 0 || index >= spoken.length - MOST_MESSAGES);
    const messages = read.map(async (message) => {
      const { user = "", bot_id, username, bot_profile } = message;
      const author = bot_id ? (username ?? bot_profile?.name ?? "An app") : await this.#directory.name(user);
      return { ...(await this.#read(thread, message)), author, isByApp: Boolean(bot_id) };
    });
    return { messages: await Promise.all(messages), isCut: read.length < spoken.length };
  }

  /** Of messages from a place's history, those that people wrote. */
  translate(place: Place, messages: SlackMessage[]): Promise<Incoming[]> {
    const written = messages.filter((message) => isHuman(message, this.#session.bot.userId));
    return Promise.all(written.map((message) => this.#fromMessage(place, message)));
  }

  /** If no form can be shown, the bare command goes on to the product, which explains how to type a request. */
  async offerForm(from: Interaction, triggerId: string): Promise<void> {
    const { client, log } = this.#session;
    const suggested = this.#identify(from).then(([person, place]) => this.#host.suggest("recipe", "", person, place));
    const recipes = await Promise.race([suggested.catch(() => []), sleep(RECIPES_WAIT_MS, [], { ref: false })]);
    try {
      await client.views.open({ trigger_id: triggerId, view: projectForm(from, recipes) });
    } catch (error) {
      log.warn({ platform: "slack", error: messageOf(error) }, "the form did not open");
      await this.interaction(from, { kind: "typed", line: "newproject" });
    }
  }

  /** Resolves once everything that Slack was told had arrived has been handed over. */
  async drained(): Promise<void> {
    await this.#lines.drained();
  }

  async #identify({ workspace, channel, thread, user, handle }: Interaction) {
    const [person, isPrivate] = await Promise.all([
      this.#directory.person(workspace, user, handle),
      this.#directory.isPrivate(channel),
    ]);
    const place: Place = { platform: "slack", workspace, channel, private: isPrivate, ...(thread && { thread }) };
    return [person, place] as const;
  }

  async #fromMessage(place: Place, message: HumanMessage): Promise<Incoming> {
    const { workspace, channel, thread } = place;
    const id = idOf(place, message.ts);
    const replies = this.#replies({ id, workspace, channel, thread, user: message.user }, place, timeOf(message.ts));
    return {
      ...(await this.#read(place, message)),
      person: await this.#directory.person(workspace, message.user),
      place,
      ...replies,
      openThread: thread ? replies.openThread : async () => ({ ...place, thread: message.ts }),
    };
  }

  async #read(place: Place, message: SlackMessage): Promise<MessageContent> {
    const { ts = "0", text = "", files = [], attachments = [] } = message;
    const input = textInput(text, this.#session.bot.userId, place.thread !== undefined);
    const shared = [...files, ...attachments.flatMap((each) => each.files ?? [])];
    const names = mentionedIn(input.text)
      .slice(0, MOST_NAMES)
      .map(async (id) => [id, await this.#directory.name(id)]);
    const tables = tablesIn(message);
    return {
      id: idOf(place, ts),
      at: timeOf(ts),
      input: { ...input, text: paragraphs(input.text, ...tables) },
      attachments: await Promise.all(shared.map((file) => attachment(this.#session, file))),
      quotes: quotesIn(message),
      names: Object.fromEntries(await Promise.all(names)),
    };
  }

  #replies(from: Interaction, place: Place, writtenAt?: number): Replies {
    let isLost = false;
    return {
      answer: async ({ link, ...said }) => {
        if (!(await answer(this.#session, from, { ...said, link: link && this.#threads.linkTo(link) }))) isLost = true;
      },
      lostAnswer: () => isLost && writtenAt !== undefined,
      openThread: (title, opening) => this.#threads.open(place, from.id, title, opening, writtenAt),
    };
  }
}
