import { setTimeout as sleep } from "node:timers/promises";
import type { Host, Incoming, Input, Place, Thread } from "../../src/chat/platform.ts";
import { Mutex } from "../../src/engine/mutex.ts";
import { messageOf } from "../../src/errors.ts";
import { type Asker, answer } from "./answer.ts";
import { textInput } from "./decode.ts";
import { Directory } from "./directory.ts";
import { attachment } from "./download.ts";
import { writeFault } from "./faults.ts";
import { projectForm } from "./form.ts";
import { type HumanMessage, isForBot, isHuman, type SlackMessage, timeOf } from "./message.ts";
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
    const id = `${workspace}:${channel}:${message.ts}`;
    const replies = this.#replies({ id, workspace, channel, thread, user: message.user }, place, timeOf(message.ts));
    return {
      id,
      at: timeOf(message.ts),
      person: await this.#directory.person(workspace, message.user),
      place,
      input: textInput(message.text ?? "", this.#session.bot.userId),
      attachments: await Promise.all((message.files ?? []).map((file) => attachment(this.#session, file))),
      ...replies,
      openThread: thread ? replies.openThread : async () => ({ ...place, thread: message.ts }),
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
